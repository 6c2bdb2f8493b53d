//! `beakr conversations import`: saves a transcript, or any conversation written as JSON.

use std::path::Path;

use beakr_agents::{
    capture::{self, Capture, Request},
    hosts,
    transcript::{Classification, Transcript},
};
use beakr_sdk::{
    Error, Result,
    models::{ImportIn, ImportInClient, MessageInRole},
};
use serde_json::{Value, json};

use super::{outcome, shared::caller};
use crate::{Context, View, args, input, resolve};

/// `beakr conversations import`.
pub async fn run(cx: &Context, args: args::ConversationsImport) -> Result<View> {
    let client = args.client.as_deref().map(ImportInClient::from);
    let Some(path) = args.from_transcript.as_ref().or(args.file.as_ref()) else {
        return Err(Error::usage("There is nothing to import.").with_fix("pass --from-transcript FILE or --file FILE"));
    };
    // Standard input may take its time, and must not hold up the hooks' turn.
    let written = args.file.is_some().then(|| read_json(path, client)).transpose()?;
    let capture = Capture::open(&caller(cx)?, cx.beakr().await?).await?;
    let (transcript, stated) = match written {
        Some(conversation) => conversation,
        None => (hosts::read_named_transcript(path, args.client.as_deref())?, ImportIn::default()),
    };
    if args.interactive && transcript.classification == Classification::Headless {
        return Err(Error::usage("The transcript records a headless session, which no person typed.")
            .with_fix("leave out --interactive"));
    }
    let summary = args.summary.or(stated.summary.into_value());
    let project_id = args.project.or(stated.project_id.into_value());
    if transcript.messages.is_empty() {
        let summary = summary.ok_or_else(|| {
            Error::usage("The conversation has no messages.").with_fix("add `messages`, or pass --summary")
        })?;
        let project = resolve::project(cx, project_id).await?;
        return Ok(outcome::show(&capture::send_summary(cx.beakr().await?, &transcript, summary, project).await?));
    }
    let request = Request {
        project_id,
        compound_after: (args.compound || stated.compound == Some(true)).then_some(0.0),
        whole: true,
        summary: summary.or_else(|| Some(transcript.summary())),
        full_text: args.full_text.or(stated.store_full_text.into_value()),
        interactive: Some(args.interactive),
        ..Request::default()
    };
    outcome::import_one(cx, capture, &transcript, &request).await
}

/// Reads the body of an import request, or just its messages. Returns the conversation and the other fields.
fn read_json(path: &Path, client: Option<ImportInClient>) -> Result<(Transcript, ImportIn)> {
    let refuse = |problem: String| {
        Error::usage(format!("{} is not a conversation: {problem}.", input::name(path))).with_fix(
            r#"write it as {"session_id": "...", "messages": [{"role": "user", "content": "..."}]}, or pass an agent's transcript to --from-transcript"#,
        )
    };
    let mut body = match serde_json::from_str(&input::text(path)?).map_err(|cause| refuse(cause.to_string()))? {
        Value::Array(messages) => json!({"messages": messages}),
        body @ Value::Object(_) => body,
        _ => return Err(refuse("it is neither an object nor a list".into())),
    };
    if client.is_some() || body["client"].is_null() {
        body["client"] = json!(client.unwrap_or(ImportInClient::Generic));
    }
    if body["session_id"].is_null() {
        // The same id would make each import replace the last, so it follows the file, or the text piped in.
        let source = path.canonicalize().map_or_else(|_| body.to_string(), |path| path.display().to_string());
        body["session_id"] = format!("file-{}", &beakr_sdk::auth::sha256(&source)[..16]).into();
    }
    let mut body: ImportIn = serde_json::from_value(body).map_err(|cause| refuse(cause.to_string()))?;
    if let Some(unknown) = body.extra.keys().next() {
        return Err(refuse(format!("`{unknown}` is not a field of one")));
    }
    if body.base_index.value().is_some_and(|index| *index != 0) {
        return Err(refuse("`base_index` makes it a part of one".into()));
    }
    let mut messages = body.messages.take().unwrap_or_default();
    for (index, message) in messages.iter_mut().enumerate() {
        message.role = message.role.as_str().to_lowercase().as_str().into();
        if let MessageInRole::Unrecognized(role) = &message.role {
            return Err(refuse(format!("message {} has the role `{role}`, not `user` or `assistant`", index + 1)));
        }
    }
    let transcript = Transcript {
        client: body.client.clone(),
        session_id: body.session_id.clone(),
        title: body.title.value().cloned(),
        messages,
        files_touched: body.files_touched.take().unwrap_or_default(),
        tools_used: body.tools_used.take().unwrap_or_default(),
        sources_read: body.sources_read.take().unwrap_or_default(),
        ..Transcript::default()
    };
    Ok((transcript, body))
}
