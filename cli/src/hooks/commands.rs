//! `beakr hooks install`, `uninstall`, `status`, `recall` and `flush`.

use beakr_sdk::Result;
use serde_json::json;

use super::{Agent, Installed, capture::Capture, claude, compound, queue::Queue};
use crate::{Context, args, setup::edit::Change};

/// `beakr hooks install`.
pub async fn install(cx: &Context, args: args::HooksInstall) -> Result<()> {
    let mut changes = Vec::new();
    for agent in agents(&args.client) {
        changes.push(super::install(cx, agent).await);
    }
    report(cx, changes)?;
    if !cx.globals.dry_run && !super::status(cx)?.capture {
        cx.out.note("Nothing is captured in a repository until you run `beakr hooks capture on` there.");
    }
    Ok(())
}

/// `beakr hooks uninstall`.
pub async fn uninstall(cx: &Context, args: args::HooksUninstall) -> Result<()> {
    report(cx, agents(&args.client).map(|agent| super::uninstall(cx, agent)).collect())
}

/// `beakr hooks recall`.
pub async fn recall(cx: &Context, args: args::HooksRecall) -> Result<()> {
    if args.state != "status" {
        let change = claude::install(cx, Some(args.state == "on"));
        if cx.globals.dry_run {
            return report(cx, vec![change]);
        }
        change?;
    }
    let (claude, on) = claude::status(cx)?;
    let line = match on {
        true => "Recall is on: in a bound repository, each prompt is sent to Beakr as a search.",
        false => "Recall is off.",
    };
    cx.out.show(&json!({"recall": on, "path": claude.path.to_string_lossy()}), || cx.out.text(line))
}

/// `beakr hooks status`.
pub async fn status(cx: &Context, _: args::HooksStatus) -> Result<()> {
    let status = super::status(cx)?;
    let word = |on| if on { "on" } else { "off" }.to_owned();
    let file = |agent: &Installed| {
        let state = if agent.installed { "installed" } else { "not installed" };
        [state.into(), agent.problem.clone().unwrap_or_else(|| agent.path.display().to_string())]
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
        ("claude", file(&status.claude)),
        ("codex", file(&status.codex)),
        ("recall", [word(status.recall), String::new()]),
        ("capture", [word(status.capture), place]),
        ("learning", [word(status.learning), String::new()]),
        ("queue", [waiting, format!("failures are logged in {}", status.log.display())]),
    ];
    cx.out.show(&status, || {
        for (name, [state, detail]) in rows {
            match cx.out.mode() {
                crate::output::Mode::Human => cx.out.text(format!("{name:10}{state:15}{detail}").trim_end()),
                _ => cx.out.cells([name, &state, &detail].into_iter().filter(|cell| !cell.is_empty())),
            }
        }
    })?;
    if status.queue.entries > 0 {
        cx.next("hooks flush");
    }
    Ok(())
}

/// `beakr hooks flush`.
pub async fn flush(cx: &Context, _: args::HooksFlush) -> Result<()> {
    let (settings, mut sent) = (cx.settings()?, 0);
    let queue = Queue::of(settings.home());
    if !queue.files().is_empty() {
        let mut capture = Capture::open(settings, cx.beakr().await?).await?;
        if cx.globals.dry_run {
            return compound::show_preview(cx, &capture.preview_flush(None).await?);
        }
        sent = capture.flush(None).await?;
    }
    let left = queue.health();
    if left.entries > 0 {
        cx.out.note(&format!("What is left in {} belongs to another account or installation.", left.path.display()));
    }
    let line = format!("Batches sent: {sent}. Still queued: {}.", left.entries);
    cx.out.show(&json!({"sent": sent, "queued": left.entries}), || cx.out.text(&line))
}

fn agents(client: &str) -> impl Iterator<Item = Agent> {
    let named = [("claude", Agent::Claude), ("codex", Agent::Codex)].into_iter();
    named.filter(move |(name, _)| client == "all" || client.starts_with(name)).map(|(_, agent)| agent)
}

/// Shows what changed, then fails if a file had to be left alone. One bad file does not hold up another.
fn report(cx: &Context, results: Vec<Result<Change>>) -> Result<()> {
    let changes: Vec<_> = results.iter().flatten().collect();
    if !changes.is_empty() {
        cx.out.show(&changes, || {
            for change in &changes {
                match &change.diff {
                    Some(diff) => cx.out.text(diff),
                    None => cx.out.cells([&crate::output::plain_text(&json!(change.action)), &change.path]),
                }
            }
        })?;
    }
    results.into_iter().try_for_each(|result| result.map(drop))
}
