//! The briefing, and the user's earlier conversations.

use beakr_sdk::{
    Call, Error, Result, api,
    models::{AgentContext, ConversationImported, ConversationPage, ConversationSearchPage},
    render::Rendered,
    runtime::{Field, Formats},
    text,
};
use serde_json::Value;

use crate::{
    paging::{lines, page},
    request::Request,
};

const MAX_RANKED: i64 = 25;
const MAX_SUMMARY_CHARS: usize = 500;
const NONE_FOUND: &str = "No conversations found.";

pub async fn context(request: &Request<'_>) -> Result<Rendered> {
    Ok(Rendered::new(request.fetch::<AgentContext>(&api::conversations::CONTEXT).await?.content))
}

pub async fn conversations_search(request: &Request<'_>) -> Result<Rendered> {
    // Only the plain list can filter by client.
    if request.get("query").is_none() || request.get("client").is_some() {
        return page(request, request.call(&api::conversations::LIST), |reply| {
            let found = reply.json::<ConversationPage>()?.data.into_iter();
            Ok(lines(found.map(|one| row(one.title, &one.client, &one.updated_at, &one.id, one.summary)), NONE_FOUND))
        })
        .await;
    }
    let limit = request.get("limit").and_then(Value::as_i64).map(|limit| limit.min(MAX_RANKED));
    page(request, request.call(&api::conversations::SEARCH).with("match", "any").with("limit", limit), |reply| {
        let found = reply.json::<ConversationSearchPage>()?.data.into_iter();
        let rows =
            found.map(|hit| row(hit.title, &hit.kind, &hit.updated_at.unwrap_or_default(), &hit.id, hit.summary));
        Ok(lines(rows, NONE_FOUND))
    })
    .await
}

fn row(title: Option<String>, kind: &str, time: &str, id: &str, summary: Option<String>) -> String {
    let title = title.map_or("Untitled".into(), |title| text::one_line(&title));
    let summary = text::clip(&text::one_line(&summary.unwrap_or_default()), MAX_SUMMARY_CHARS);
    let date = time.get(..10).unwrap_or("undated");
    format!("- {title} ({kind}, {date}, id: {id})\n  {summary}").trim_end().into()
}

pub async fn import_conversation(request: &Request<'_>) -> Result<Rendered> {
    if request.list("messages").is_empty() && request.get("summary").is_none() {
        return Err(request.refuse("Give messages or a summary."));
    }
    let batches = batches(request)?;
    let (mut created, mut last) = (false, ConversationImported::default());
    for (sent, call) in batches.iter().enumerate() {
        if sent > 0 {
            request.report(format!("Sent {sent} of {} batches", batches.len()));
        }
        last = request.beakr().execute(call).await.map_err(|error| resume(error, call, sent))?.json()?;
        created |= last.created;
    }
    let verb = if created { "Imported" } else { "Updated" };
    let mut rendered =
        Rendered::new(format!("{verb} conversation {} (stored: {}).", last.conversation_id, last.stored));
    if batches.len() > 1 {
        rendered.content += &format!(" Sent {} messages in {} batches.", request.list("messages").len(), batches.len());
    }
    Ok(rendered)
}

/// As many requests as the contract's bounds call for. All are checked before any is sent.
fn batches(request: &Request<'_>) -> Result<Vec<Call>> {
    let import = &api::conversations::IMPORT;
    let chunks = |name| {
        let bound = import.input(name).and_then(|field: &Field| field.shape.max).map_or(usize::MAX, |max| max as usize);
        request.list(name).chunks(bound)
    };
    let (mut messages, mut files) = (chunks("messages"), chunks("files_touched"));
    let base = request.get("base_index").and_then(Value::as_u64).unwrap_or(0);
    let rest = request.call(import).with("messages", [(); 0]).with("files_touched", [(); 0]);
    let (mut calls, mut sent) = (Vec::new(), 0);
    for batch in 0..messages.len().max(files.len()).max(1) {
        let turns = messages.next().unwrap_or_default();
        let mut call = rest.clone().with("messages", turns).with("files_touched", files.next().unwrap_or_default());
        if batch > 0 {
            call.set("base_index", base.saturating_add(sent));
        }
        call.check(Formats::Ignore).map_err(|error| match sent {
            0 => request.refuse(error.message()),
            _ => request.refuse(format!("Counting from message {sent}: {}", error.message())),
        })?;
        sent += turns.len() as u64;
        calls.push(call);
    }
    Ok(calls)
}

/// Says where to go on from, if the server holds some of the messages.
fn resume(error: Error, failed: &Call, batches_sent: usize) -> Error {
    let ours = failed.get("base_index").filter(|_| batches_sent > 0);
    let Some(index) = error.details().get("expected_base_index").or(ours).and_then(Value::as_u64) else { return error };
    let own = error.fix().map(|fix| format!("{}; then ", fix.trim_end_matches('.'))).unwrap_or_default();
    error.with_fix(format!("{own}send only the messages after the first {index}, with base_index={index}"))
}
