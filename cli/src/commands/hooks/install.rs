//! `beakr hooks install`, `uninstall`, `status`, `recall` and `flush`.

use beakr_agents::{
    Host, Scope,
    capture::{self, Capture},
    edit::Change,
    hooks::{self, Installed},
    hosts,
};
use beakr_sdk::Result;
use serde_json::json;

use super::{outcome, shared::caller};
use crate::{
    Context, View, args,
    output::{cells, plain_text},
};

/// `beakr hooks install`.
pub async fn install(cx: &Context, args: args::HooksInstall) -> Result<()> {
    let (caller, chosen) = (caller(cx)?, with_hooks(&args.client, false)?);
    cx.print(report(chosen.iter().flat_map(|host| hooks::install(&caller, *host)).collect()))?;
    if !cx.globals.dry_run {
        say_what_is_left(cx, &chosen)?;
    }
    Ok(())
}

/// Says what is still off, or waits for the user, now that these agents have their hooks.
pub fn say_what_is_left(cx: &Context, chosen: &[&dyn Host]) -> Result<()> {
    let status = hooks::status(cx.settings()?)?;
    let agents: Vec<_> = among(&status.agents, chosen).filter(|agent| agent.installed).collect();
    agents.iter().filter_map(|agent| agent.warning.as_ref()).for_each(|warning| cx.out.warn(&warning.to_string()));
    if !agents.is_empty() && !status.capture {
        cx.out.note("Nothing is captured in a repository until you run `beakr hooks capture on` there.");
    }
    if agents.iter().any(|agent| agent.can_recall() && !agent.recall) {
        cx.out.note("Prompts get no passages until you run `beakr hooks recall on`.");
    }
    Ok(())
}

/// `beakr hooks uninstall`.
pub async fn uninstall(cx: &Context, args: args::HooksUninstall) -> Result<View> {
    let caller = caller(cx)?;
    Ok(report(with_hooks(&args.client, true)?.into_iter().flat_map(|host| hooks::uninstall(&caller, host)).collect()))
}

/// `beakr hooks recall`.
pub async fn recall(cx: &Context, args: args::HooksRecall) -> Result<View> {
    let (caller, on) = (caller(cx)?, args.state == "on");
    let mut chosen = match &args.client {
        Some(client) => vec![hosts::named(client)?],
        None => {
            let has_hooks = |agent: &&Installed| agent.recall || agent.installed && !agent.stand_in;
            let agents = hooks::status(caller.settings)?.agents;
            agents.iter().filter(|agent| agent.can_recall()).filter(has_hooks).map(|agent| agent.host).collect()
        }
    };
    if chosen.is_empty() {
        chosen.push(hosts::DEFAULT);
    }
    if args.state != "status" {
        let changes: Vec<_> = chosen.iter().flat_map(|host| hooks::set_recall(&caller, *host, on)).collect();
        if cx.globals.dry_run {
            return Ok(report(changes));
        }
        changes.into_iter().try_for_each(|change| change.map(drop))?;
    }
    let status = hooks::status(caller.settings)?;
    let recalling: Vec<_> = among(&status.agents, &chosen).filter(|agent| agent.recall).collect();
    recalling.iter().filter_map(|agent| agent.warning.as_ref()).for_each(|warning| cx.out.warn(&warning.to_string()));
    let titles: Vec<_> = recalling.iter().map(|agent| agent.host.title()).collect();
    let line = match titles.join(", ") {
        titles if titles.is_empty() => "Recall is off.".into(),
        titles => {
            format!("Recall is on for {titles}: in a bound repository, each prompt is sent to Beakr as a search.")
        }
    };
    let clients: Vec<_> = recalling.iter().map(|agent| agent.host.id()).collect();
    let path = among(&status.agents, &chosen).next().map(|agent| agent.path.to_string_lossy());
    Ok(View::of(&json!({"recall": !clients.is_empty(), "path": path, "clients": clients})).text(line))
}

/// `beakr hooks status`.
pub async fn status(cx: &Context, _: args::HooksStatus) -> Result<View> {
    let status = hooks::status(cx.settings()?)?;
    let word = |on| if on { "on" } else { "off" }.to_owned();
    let file = |agent: &Installed| {
        let state = if agent.installed { "installed" } else { "not installed" };
        let fault = agent.problem.as_ref().or(agent.warning.as_ref());
        (agent.host.short_id(), [state.into(), fault.map_or(agent.path.display().to_string(), ToString::to_string)])
    };
    let place =
        status.directory.as_ref().map_or("this folder has no project".into(), |path| path.display().to_string());
    let waiting = format!(
        "{} of {}{}",
        status.queue.entries,
        status.queue.capacity,
        if status.queue.healthy { "" } else { ", stuck" }
    );
    let rows = [
        ("recall", [word(status.recall), String::new()]),
        ("capture", [word(status.capture), place]),
        ("learning", [word(status.learning), String::new()]),
        ("queue", [waiting, format!("failures are logged in {}", status.log.display())]),
    ];
    let view = View::of(&status).each(status.agents.iter().map(file).chain(rows), |view, (name, [state, detail])| {
        let cells = [name, &state, &detail].into_iter().filter(|cell| !cell.is_empty());
        view.line(format!("{name:10}{state:15}{detail}").trim_end(), cells)
    });
    Ok(view.when(status.queue.entries > 0, |view| view.next("hooks flush")))
}

/// `beakr hooks flush`.
pub async fn flush(cx: &Context, _: args::HooksFlush) -> Result<View> {
    let (settings, mut sent) = (cx.settings()?, 0);
    if capture::queue_health(settings.home()).entries > 0 {
        let mut capture = Capture::open(&caller(cx)?, cx.beakr().await?).await?;
        if cx.globals.dry_run {
            return Ok(outcome::show_preview(&capture.preview_flush().await?));
        }
        sent = capture.flush().await?;
    }
    let left = capture::queue_health(settings.home());
    if left.entries > 0 {
        cx.out.note(&format!("What is left in {} belongs to another account or installation.", left.path.display()));
    }
    let line = format!("Batches sent: {sent}. Still queued: {}.", left.entries);
    Ok(View::of(&json!({"sent": sent, "queued": left.entries})).text(line))
}

fn with_hooks(client: &str, removing: bool) -> Result<Vec<&'static dyn Host>> {
    Ok(hosts::chosen(client, Scope::User, removing)?.into_iter().filter(|host| host.hooks().is_some()).collect())
}

fn among<'a>(agents: &'a [Installed], chosen: &[&dyn Host]) -> impl Iterator<Item = &'a Installed> {
    agents.iter().filter(|agent| chosen.iter().any(|host| host.id() == agent.host.id()))
}

/// Shows what changed, then fails if a file had to be left alone. One bad file does not hold up another.
fn report(results: Vec<Result<Change>>) -> View {
    let changes: Vec<_> = results.iter().flatten().collect();
    let line = |it: &&Change| it.diff.clone().unwrap_or_else(|| cells([&plain_text(&json!(it.action)), &it.path]));
    let view = if changes.is_empty() { View::default() } else { View::of(&changes) };
    view.each(changes.iter().map(line), View::text).ending(results.into_iter().try_for_each(|result| result.map(drop)))
}
