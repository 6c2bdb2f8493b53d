//! `beakr compound`, by hand and as the Stop and SessionEnd hooks.

use std::{
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use beakr_sdk::{Beakr, Error, Result, models::ImportInClient};
use serde_json::{Value, json};

use super::{
    capture::{Capture, Outcome, Reason, Request},
    event::{self, Event},
    log,
    rollouts::{self, Imported},
    transcript::Transcript,
};
use crate::{Context, args, hosts, output::Mode};

/// `beakr compound`.
pub async fn run(cx: &Context, mut args: args::Compound) -> Result<()> {
    if args.hook {
        return super::end_hook("compound", hook(cx, &mut args).await);
    }
    if args.id.is_none() && args.from_transcript.is_none() && !args.from_codex_sessions {
        return Err(Error::usage("There is nothing to compound.")
            .with_fix("give a conversation's id, --from-transcript FILE or --from-codex-sessions"));
    }
    if wants_detaching(cx, &args) {
        let home = cx.settings()?.home();
        event::detach(home, ["--detached-child".into()])?;
        let log = log::path(home).display().to_string();
        return cx.out.show(&json!({"background": true, "log": log}), || {
            cx.out.text(&format!("Started. Failures go to {log}."))
        });
    }
    let result = send(cx, cx.beakr().await?, &args).await;
    if args.detached_child { super::end_hook("compound", result) } else { result }
}

/// The agent waits for this, so it checks consent and hands over. It never opens the transcript.
async fn hook(cx: &Context, args: &mut args::Compound) -> Result<()> {
    if event::is_nested() && !args.detached_child {
        return Ok(());
    }
    let event = if args.detached_child { Event::default() } else { Event::read() };
    let directory = args.session_cwd.clone().unwrap_or_else(|| event.directory());
    let settings = cx.settings()?;
    if !settings.binding_offline(&directory).is_some_and(|binding| binding.capture) {
        return Ok(());
    }
    let mut more = vec!["--detached-child".into(), "--session-cwd".into(), directory.clone().into()];
    if args.id.is_none() && args.from_transcript.is_none() && !args.from_codex_sessions {
        let path = event.transcript_path.ok_or_else(|| Error::usage("The agent named no transcript."))?;
        more.extend(["--from-transcript".into(), path.clone().into()]);
        args.from_transcript = Some(path);
    }
    if wants_detaching(cx, args) {
        return event::detach(settings.home(), more);
    }
    args.session_cwd = Some(directory);
    send(cx, &super::hook_client(cx).await?, args).await
}

fn wants_detaching(cx: &Context, args: &args::Compound) -> bool {
    args.background && !args.detached_child && cx.globals.writes() == beakr_sdk::Writes::Send
}

async fn send(cx: &Context, beakr: &Beakr, args: &args::Compound) -> Result<()> {
    let request = Request {
        automatic: args.hook,
        project_id: args.project.clone(),
        swept: args.from_codex_sessions,
        compound_after: Some(if args.force { 0.0 } else { args.min_interval }),
        ..Request::default()
    };
    if let Some(id) = &args.id {
        let reply = beakr.conversations().compound(id).await?;
        let line = match reply.status.as_deref() {
            Some("nothing_to_compound") => format!("Conversation {id} has nothing new to compound."),
            _ => format!("Conversation {id} is queued for compounding."),
        };
        return if args.hook { Ok(()) } else { cx.out.show(&reply, || cx.out.text(&line)) };
    }
    let Some(path) = &args.from_transcript else {
        let age = args.since_hours.and_then(|hours| Duration::try_from_secs_f64(hours.max(0.0) * 3600.0).ok());
        let since = age.and_then(|age| SystemTime::now().checked_sub(age)).unwrap_or(UNIX_EPOCH);
        let Sweep { outcomes, failure } = sweep(cx, beakr, since, &request).await?;
        if !cx.globals.dry_run && !args.hook && (failure.is_none() || !outcomes.is_empty()) {
            cx.out.show(&outcomes, || outcomes.iter().for_each(|outcome| describe(cx, outcome)))?;
            if outcomes.is_empty() {
                cx.out.note("No Codex session has changed.");
            }
        }
        return failure.map_or(Ok(()), Err);
    };
    let client = args.client.as_deref().map(ImportInClient::from);
    let capture = Capture::open(cx.settings()?, beakr).await?;
    let read = if args.hook { Transcript::read } else { read_named };
    let mut transcript = read(path, client.as_ref())?;
    transcript.directory = transcript.directory.or_else(|| args.session_cwd.clone());
    import_one(cx, capture, &transcript, &request).await
}

/// Reads a transcript that a person named, and refuses one with nothing to send.
pub(super) fn read_named(path: &Path, client: Option<&ImportInClient>) -> Result<Transcript> {
    let transcript = Transcript::read(path, client)?;
    if transcript.messages.is_empty() {
        let whose = client.map_or("Claude Code or Codex", ImportInClient::as_str);
        return Err(Error::usage(format!("{} holds no {whose} messages.", path.display()))
            .with_fix("give the file as the agent wrote it, in UTF-8 with one JSON object a line, and no --client"));
    }
    Ok(transcript)
}

/// Imports one session, or previews that, and reports.
pub(super) async fn import_one(
    cx: &Context,
    mut capture: Capture<'_>,
    transcript: &Transcript,
    request: &Request,
) -> Result<()> {
    let skipped = transcript.skipped_lines;
    let warning = format!("Lines of the transcript that are broken or too long were skipped: {skipped}.");
    match (skipped, request.automatic) {
        (0, _) => {}
        (_, true) => log::write(cx.settings()?.home(), &warning),
        (_, false) => cx.out.warn(&warning),
    }
    if cx.globals.dry_run {
        return show_preview(cx, &capture.preview(transcript, request).await?);
    }
    let outcome = capture.run(transcript, request).await?;
    if request.automatic {
        log::write(cx.settings()?.home(), &format!("compound: {}", json!(outcome)));
        return Ok(());
    }
    show(cx, &outcome)
}

pub(super) fn show(cx: &Context, outcome: &Outcome) -> Result<()> {
    cx.out.show(outcome, || describe(cx, outcome))
}

/// What came of importing several sessions.
#[derive(Default)]
pub(super) struct Sweep {
    pub outcomes: Vec<Outcome>,
    /// The last failure. Any earlier ones were shown as warnings.
    pub failure: Option<Error>,
}

/// Imports the Codex sessions that changed at or after `since`. Under `--dry-run` it prints the requests instead.
pub(super) async fn sweep(cx: &Context, beakr: &Beakr, since: SystemTime, request: &Request) -> Result<Sweep> {
    let settings = cx.settings()?;
    let mut capture = Capture::open(settings, beakr).await?;
    let (mut imported, mut sweep, mut preview) = (Imported::load(settings), Sweep::default(), Vec::new());
    for rollout in rollouts::modified_since(&hosts::codex_home()?, since) {
        if imported.has(&rollout) {
            continue;
        }
        let result = match Transcript::read(&rollout.path, Some(&ImportInClient::Codex)) {
            Ok(transcript) if cx.globals.dry_run => {
                preview.extend(capture.preview(&transcript, request).await?);
                continue;
            }
            Ok(transcript) => capture.run(&transcript, request).await,
            Err(error) => Err(error),
        };
        match result {
            Ok(Outcome { reason: Some(Reason::CaptureOff | Reason::NoMessages), .. }) => {}
            Ok(outcome) => {
                // A session with work left over is looked at again, changed or not.
                if !matches!(outcome.reason, Some(Reason::Throttled | Reason::Queued)) {
                    imported.add(&rollout)?;
                }
                sweep.outcomes.push(outcome);
            }
            Err(error) => {
                let (hopeless, message) = (super::capture::is_outage(&error), error.message());
                let message = format!("{}: {message}", rollout.path.display());
                if let Some(earlier) = sweep.failure.replace(error.with_message(message)) {
                    cx.out.warn(&earlier.to_string());
                }
                if hopeless {
                    break;
                }
            }
        }
    }
    if cx.globals.dry_run {
        show_preview(cx, &preview)?;
    }
    Ok(sweep)
}

pub(super) fn show_preview(cx: &Context, requests: &[Value]) -> Result<()> {
    cx.out.note(if requests.is_empty() { "Dry run: there is nothing to send." } else { "Dry run: this was not sent." });
    cx.out.show(&json!({"dry_run": true, "requests": requests}), || {
        for request in requests {
            let [method, url] = ["method", "url"].map(|key| request[key].as_str().unwrap_or_default());
            cx.out.text(&format!("{method} {url}\n{:#}", request["body"]));
        }
    })
}

fn describe(cx: &Context, outcome: &Outcome) {
    if cx.out.mode() == Mode::Human {
        return cx.out.text(&sentence(outcome));
    }
    let data = json!(outcome);
    let fields = ["session_id", "new_messages", "redacted", "compounded", "reason"]
        .into_iter()
        .filter(|key| !data[key].is_null());
    let fields = fields.map(|key| format!("{key}={}", crate::output::plain_text(&data[key])));
    cx.out.cells([outcome.conversation_id.clone().unwrap_or("-".into())].into_iter().chain(fields));
}

pub(super) fn sentence(outcome: &Outcome) -> String {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let (session, messages) = (&outcome.session_id, counted(outcome.new_messages, "new message"));
    let mut line = match (outcome.reason, &outcome.conversation_id) {
        (Some(Reason::Queued), _) => format!("Session {session}: {messages} queued until Beakr can be reached."),
        (_, Some(id)) => format!("Session {session}: {messages} saved in conversation {id}."),
        (_, None) => format!("Session {session}: nothing was sent."),
    };
    if outcome.redacted > 0 {
        line += &format!(" Redacted {}.", counted(outcome.redacted, "secret"));
    }
    line + match outcome.reason {
        _ if outcome.compounded => " It is queued for compounding.",
        Some(Reason::Throttled) => " It was compounded a short while ago; --force compounds it again.",
        _ => "",
    }
}
