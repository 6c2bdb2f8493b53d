//! `beakr compound`, by hand and as the Stop and SessionEnd hooks.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use beakr_agents::{
    capture::{Capture, Request},
    consent, event,
    hooks::{Firing, Purpose},
    hosts::{
        self,
        codex::sweep::{self, Sweep},
    },
    log,
};
use beakr_sdk::{Beakr, Error, Result};
use serde_json::json;

use super::{
    outcome::{describe, import_one, show_preview},
    shared::{caller, end_hook, hook_client},
};
use crate::{Context, View, args};

/// `beakr compound`.
pub async fn run(cx: &Context, mut args: args::Compound) -> Result<View> {
    if args.hook {
        return Ok(end_hook("compound", hook(cx, &mut args).await));
    }
    if args.id.is_none() && args.from_transcript.is_none() && !args.from_codex_sessions {
        return Err(Error::usage("There is nothing to compound.")
            .with_fix("give a conversation's id, --from-transcript FILE or --from-codex-sessions"));
    }
    if wants_detaching(cx, &args) {
        let home = cx.settings()?.home();
        event::detach(home, ["--detached-child".into()])?;
        let log = log::path(home).display().to_string();
        return Ok(View::of(&json!({"background": true, "log": log})).text(format!("Started. Failures go to {log}.")));
    }
    let result = send(cx, cx.beakr().await?, &args).await;
    if args.detached_child { Ok(end_hook("compound", result.and_then(|view| cx.print(view)))) } else { result }
}

/// The agent waits for this, so it checks consent and hands over. It never opens the transcript.
async fn hook(cx: &Context, args: &mut args::Compound) -> Result<()> {
    let owner = args.client.as_deref().map_or(Ok(hosts::DEFAULT), hosts::named)?;
    if let Some(line) = owner.acknowledgement().filter(|_| !args.detached_child) {
        cx.out.verbatim(format!("{line}\n").as_bytes());
    }
    let settings = cx.settings()?;
    if !args.detached_child {
        let Some(firing) = Firing::read(settings.home(), owner, Purpose::Capture) else { return Ok(()) };
        let mut more = vec!["--detached-child".into()];
        args.conversation = firing.conversation();
        more.extend(args.conversation.iter().map(|id| format!("--conversation={id}").into()));
        if args.session_cwd.is_none() {
            more.extend(["--session-cwd".into(), firing.directory.clone().into()]);
        }
        if !consent::allows_capture(settings, args.session_cwd.get_or_insert(firing.directory)) {
            return Ok(());
        }
        if args.id.is_none() && args.from_transcript.is_none() && !args.from_codex_sessions {
            let Some(path) = firing.host.transcript(settings, &firing.event)? else { return Ok(()) };
            more.extend(["--from-transcript".into(), path.clone().into()]);
            args.from_transcript = Some(path);
        }
        if wants_detaching(cx, args) {
            return event::detach(settings.home(), more);
        }
    }
    cx.print(send(cx, &hook_client(cx, owner.id(), args.conversation.clone()).await?, args).await?)
}

fn wants_detaching(cx: &Context, args: &args::Compound) -> bool {
    args.background && !args.detached_child && cx.globals.writes() == beakr_sdk::Writes::Send
}

async fn send(cx: &Context, beakr: &Beakr, args: &args::Compound) -> Result<View> {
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
        return Ok(if args.hook { View::default() } else { View::of(&reply).text(line) });
    }
    let Some(path) = &args.from_transcript else {
        let age = args.since_hours.and_then(|hours| Duration::try_from_secs_f64(hours.max(0.0) * 3600.0).ok());
        let since = age.and_then(|age| SystemTime::now().checked_sub(age)).unwrap_or(UNIX_EPOCH);
        let Sweep { outcomes, preview, withheld, failure } = sweep::run(&caller(cx)?, beakr, since, &request).await?;
        let view = if cx.globals.dry_run {
            show_preview(&preview)
        } else if args.hook || (failure.is_some() && outcomes.is_empty()) {
            View::default()
        } else {
            let advice = "Run `beakr hooks capture on` there, or name one with --from-transcript.";
            let note = match withheld {
                0 => outcomes.is_empty().then(|| "No Codex session has changed.".into()),
                _ => {
                    Some(format!("Sessions not sent, as their directories do not allow capture: {withheld}. {advice}"))
                }
            };
            View::of(&outcomes).each(&outcomes, describe).each(note, View::note)
        };
        return Ok(view.ending(failure.map_or(Ok(()), Err)));
    };
    let capture = Capture::open(&caller(cx)?, beakr).await?;
    let read = if args.hook { hosts::read_transcript } else { hosts::read_named_transcript };
    let mut transcript = read(path, args.client.as_deref())?;
    transcript.directory = transcript.directory.or_else(|| args.session_cwd.clone());
    import_one(cx, capture, &transcript, &request).await
}
