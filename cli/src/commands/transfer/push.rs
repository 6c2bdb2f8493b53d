//! `beakr local push`.

use std::collections::BTreeMap;

use beakr_sdk::{
    Error, Result,
    flows::{
        projects,
        push::{Push, Pushed},
    },
};

use super::report;
use crate::{Context, View, args, output::quote, progress};

pub async fn run(cx: &Context, args: args::LocalPush) -> Result<()> {
    let (here, there) = (cx.settings_for(None, true)?, cx.settings_for(cx.globals.api_url.as_deref(), false)?);
    if cx.globals.api_url.is_none() && (there.is_local() || there.account().is_default()) {
        return Err(Error::usage("No destination is named.").with_fix("pass --api-url URL, or --account NAME"));
    }
    let (from, to) = (cx.builder_for(&here).await?.build()?, cx.builder_for(&there).await?.build()?);
    let named = match args.project {
        Some(name) => name,
        None => here
            .usual_project(&from)
            .await
            .ok_or_else(|| Error::usage("No project is named.").with_fix("pass -P NAME"))?,
    };
    let push = Push::of(projects::resolve(&from, &named).await?).with_settings(&here);
    let push = push.accept(args.accept).force(args.force).timeout(progress::timeout(args.timeout)?);
    let push = args.ours.into_iter().fold(push, Push::ours);
    if args.force {
        cx.confirm("Replace the files that others have changed there, and bring back what they removed?", args.yes)?;
    }
    let (push, spinner) = (args.into.into_iter().fold(push, Push::into_project), progress::spinner(cx, "Pushing"));
    let pushed = if cx.globals.dry_run { push.preview(&from, &to).await? } else { push.send(&from, &to).await? };
    drop(spinner);
    cx.print(view(&pushed))?;
    report::indexing(cx, &pushed.files, true);
    pushed.left_behind.iter().for_each(|what| cx.out.note(&format!("Not pushed: {what}")));
    if cx.globals.dry_run {
        cx.out.note("Dry run: nothing was sent.");
    } else if pushed.cards.iter().any(|card| card.result == "proposed") {
        cx.next(&format!("kb proposals review -P {}", quote(&pushed.project)));
    }
    pushed.check()
}

fn view(pushed: &Pushed) -> View {
    let files = pushed.files.iter().map(|file| {
        let refusal = file.error.as_ref().filter(|_| file.id.is_none());
        (file.outcome.to_string(), &*file.path, refusal.map(|error| error.message()))
    });
    let kept: Vec<_> = pushed
        .conflicts
        .iter()
        .map(|(path, copy)| (path, format!("changed on both sides; yours is kept as {copy}")))
        .collect();
    let files = files.chain(kept.iter().map(|(path, reason)| ("conflict".into(), &***path, Some(&**reason))));
    let cards = pushed.cards.iter().filter(|card| card.result != "unchanged");
    let cards = cards.map(|card| (card.result.into(), &*card.title, card.reason.as_deref()));
    let view = View::of(pushed).each(files.chain(cards), |view, (result, name, reason)| {
        let why = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        view.line(format!("{result:9} {name}{why}"), [&*result, name].into_iter().chain(reason))
    });
    let mut counts = BTreeMap::new();
    pushed.cards.iter().for_each(|card| *counts.entry(card.result).or_insert(0) += 1);
    let cards: Vec<_> = counts.iter().map(|(result, count)| format!("{count} {result}")).collect();
    let cards = if cards.is_empty() { "none".into() } else { cards.join(", ") };
    let (sent, unchanged) = (pushed.files.len(), pushed.unchanged_files);
    view.text(format!("{}. Files: {sent} sent, {unchanged} unchanged. Cards: {cards}.", pushed.project))
}
