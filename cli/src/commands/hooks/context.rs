//! `beakr context`, by hand and as the hook for the start of a session or for a prompt.

use std::{env, path::Path, time::Duration};

use beakr_agents::{
    capture, consent,
    hooks::{Firing, Purpose},
    hosts, recall,
};
use beakr_sdk::{
    Beakr, Call, Error, Reply, Result, api::conversations::CONTEXT, files, flows::projects, models::AgentContext,
};

use super::shared::{end_hook, hook_client};
use crate::{Context, View, args};

/// How long a session's start, and a prompt, may wait for Beakr. `--request-timeout` changes either.
pub(super) const START_BUDGET: Duration = Duration::from_secs(10);
const RECALL_BUDGET: Duration = Duration::from_secs(3);
/// The contract's least and usual `budget_chars`.
const LEAST_CHARS: usize = 2000;
const USUAL_CHARS: u64 = 24_000;

/// `beakr context`.
pub async fn run(cx: &Context, args: args::Context) -> Result<View> {
    if args.hook {
        return Ok(end_hook("context", hook(cx, args).await));
    }
    let (beakr, mut call) = (cx.beakr().await?, args.call);
    if let Some(since) = args.since {
        if !cx.installation().await?.lists(&CONTEXT, "since") {
            return Err(Error::usage("This Beakr installation does not take --since.").with_fix("leave it out"));
        }
        call.set("since", since);
    }
    let reply = fetch(cx, beakr, &mut call).await?;
    let content = reply.json::<AgentContext>()?.content;
    let view = View::default().with_json(reply.bytes().clone());
    let Some(path) = &args.out else { return Ok(view.text(content)) };
    cx.guard_file(path)?;
    files::write_atomic(path, format!("{}\n", content.trim_end()))?;
    Ok(view.note(format!("Wrote {}.", path.display())))
}

/// Sends `call`, for the working directory's usual project unless it names one.
pub(super) async fn fetch(cx: &Context, beakr: &Beakr, call: &mut Call) -> Result<Reply> {
    if call.get("project_id").is_none()
        && let Some(usual) = cx.settings()?.usual_project(beakr).await
    {
        call.set("project_id", projects::resolve(beakr, &usual).await?);
    }
    beakr.execute(call).await
}

/// Gives up on `work` when a person has waited long enough for it.
pub(super) async fn within<T>(cx: &Context, budget: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    capture::within(cx.globals.request_timeout.unwrap_or(budget), work).await
}

async fn hook(cx: &Context, args: args::Context) -> Result<()> {
    let owner = args.client.as_deref().map_or(Ok(hosts::DEFAULT), hosts::named)?;
    let purpose = if args.recall { Purpose::Recall } else { Purpose::Start };
    let Some(firing) = Firing::read(cx.settings()?.home(), owner, purpose) else { return Ok(()) };
    env::set_current_dir(&firing.directory).map_err(|cause| Error::io("enter", &firing.directory, cause))?;
    let reply = match args.recall {
        true => within(cx, RECALL_BUDGET, on_prompt(cx, &firing)).await?.map(|text| firing.reply(&text, "")),
        false => Some(within(cx, START_BUDGET, on_start(cx, &firing, args.call)).await?),
    };
    reply.into_iter().for_each(|reply| cx.out.verbatim(reply.as_bytes()));
    Ok(())
}

async fn on_start(cx: &Context, firing: &Firing, mut call: Call) -> Result<String> {
    let (beakr, here) = (hook_client(cx, firing.host.id(), firing.conversation()).await?, Path::new("."));
    let notice = format!("\n\n{}", consent::notice(here, cx.settings()?.binding(&beakr, here).await.as_ref()));
    // The server knows best what to leave out.
    if let Some(room) = firing.room(&notice) {
        let asked = call.get("budget_chars").and_then(|chars| chars.as_u64()).unwrap_or(USUAL_CHARS);
        call.set("budget_chars", asked.min(room.max(LEAST_CHARS) as u64));
    }
    let context: AgentContext = fetch(cx, &beakr, &mut call).await?.json()?;
    Ok(firing.reply(context.content.trim_end(), &notice))
}

/// A prompt is part of a private conversation, so it is sent only from a directory that is bound to a project.
async fn on_prompt(cx: &Context, firing: &Firing) -> Result<Option<String>> {
    let (settings, here) = (cx.settings()?, Path::new("."));
    let typed = firing.host.prompt(&firing.event);
    let Some(query) =
        typed.filter(|_| settings.binding_offline(here).is_some()).and_then(|prompt| recall::query(&prompt))
    else {
        return Ok(None);
    };
    let beakr = hook_client(cx, firing.host.id(), firing.conversation()).await?;
    match settings.binding(&beakr, here).await {
        Some(binding) => recall::passages(&beakr, binding.project_id, query).await,
        None => Ok(None),
    }
}
