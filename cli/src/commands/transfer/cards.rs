//! `beakr kb sync`.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use beakr_sdk::{
    Error, ErrorKind, Result,
    flows::card_files::{CardAction, CardChange, CardFolder, CardsSynced},
};

use super::{destination, shared};
use crate::{Context, View, args, progress, prose};

/// How long a watch rests between rounds, with the local engine and with a server.
const REST: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(3)];
/// A large folder is read less often, so that this takes no more than one part in this many of the time.
const SHARE: u32 = 10;

pub async fn run(cx: &Context, args: args::KbSync) -> Result<()> {
    let (settings, directory) = (cx.settings()?, CardFolder::new(&args.dir, "")?.directory().to_owned());
    let noted = CardFolder::noted(settings, None)?.into_iter().find(|it| it.directory() == directory);
    if args.stop {
        let folder = noted.ok_or_else(|| Error::usage("No cards have been synced with that folder."))?;
        cx.guard_file(&settings.home().join("synced"))?;
        folder.stop(settings)?;
        cx.out.note(&format!("{} is no longer synced. Its files and the cards stay.", directory.display()));
        return shared::list_cards(cx, &folder, false);
    }
    // A folder keeps its project, wherever the command is run.
    let folder = match noted.filter(|_| cx.typed("project").is_null() && cx.value("mine") != true) {
        Some(folder) => folder,
        None => {
            let folder = CardFolder::new(&directory, destination(cx, args.project).await?)?.with_settings(settings);
            folder.check_place(settings)?;
            if !cx.globals.dry_run {
                cx.guard_file(&directory)?;
                cx.beakr().await?.projects().get(folder.project_id()).await?;
                folder.note(settings, Path::new("."))?;
                shared::list_cards(cx, &folder, true)?;
            }
            folder
        }
    };
    let folder = folder.accept(args.accept);
    let (synced, consented) = once(cx, &folder, args.yes).await?;
    cx.print(view(cx, View::of(&synced), &synced))?;
    if cx.globals.dry_run {
        cx.out.note("Dry run: nothing was changed.");
    } else if args.watch {
        cx.out.note("Watching for changes. Press Ctrl-C to stop.");
        return follow(cx, folder, args.yes, synced).await;
    }
    synced.check().and(consented)
}

/// Syncs, and then asks about the cards whose files are gone. Everything else is done whatever the answer.
pub async fn once(cx: &Context, folder: &CardFolder, yes: bool) -> Result<(CardsSynced, Result<()>)> {
    if cx.globals.read_only && !cx.globals.dry_run {
        cx.guard_file(folder.directory())?;
    }
    let spinner = progress::spinner(cx, "Syncing cards");
    let mut synced = folder.sync(cx.beakr().await?).await?;
    drop(spinner);
    let missing = synced.paths(CardAction::Missing);
    if missing.is_empty() || cx.globals.dry_run {
        return Ok((synced, Ok(())));
    }
    let (listed, cards) = (missing.join("\n"), prose::counted(missing.len() as u64, "card"));
    let consented = cx.confirm(&format!("Gone from {}:\n{listed}\nArchive {cards}?", synced.folder), yes);
    if consented.is_ok() {
        let later = folder.clone().archiving(missing).sync(cx.beakr().await?).await?;
        synced.changes.retain(|it| it.action != CardAction::Missing);
        for change in later.changes {
            if let Err(at) = synced.changes.binary_search_by(|it| it.path.cmp(&change.path)) {
                synced.changes.insert(at, change);
            }
        }
    }
    Ok((synced, consented))
}

/// Says what is new in each round, until the process is stopped. With `yes`, a card is archived once its file has been
/// missing for two rounds, as an editor or a checkout may take a file away for a moment.
pub async fn follow(cx: &Context, folder: CardFolder, yes: bool, mut last: CardsSynced) -> Result<()> {
    let (mut rest, mut last_failure) = (REST[usize::from(!cx.settings()?.is_local())], None);
    let least = rest;
    while !cx.out.is_closed() {
        tokio::time::sleep(rest).await;
        let (started, gone) = (Instant::now(), if yes { last.paths(CardAction::Missing) } else { Vec::new() });
        match folder.clone().archiving(gone).sync(cx.beakr().await?).await {
            Ok(synced) => {
                let mut news = synced.clone();
                let is_done = |it: &CardChange| matches!(it.action, CardAction::Written | CardAction::Accepted);
                news.changes.retain(|change| is_done(change) || !last.changes.contains(change));
                if !news.changes.is_empty() {
                    cx.print(view(cx, View::of(&news), &news))?;
                }
                (last, last_failure) = (synced, None);
            }
            Err(error) if error.kind() == ErrorKind::Auth || error.code() == "read_only" => return Err(error),
            Err(error) if last_failure.as_deref() == Some(error.message()) => {}
            Err(error) => {
                cx.out.warn(&format!("{} Still watching.", error.message()));
                last_failure = Some(error.message().to_owned());
            }
        }
        rest = least.max(started.elapsed() * SHARE).min(least * SHARE);
    }
    Ok(())
}

pub fn view(cx: &Context, view: View, synced: &CardsSynced) -> View {
    let change = |view: View, CardChange { action, path, proposal_id, reason, notes, .. }: &CardChange| {
        let (path, said) = (format!("{}/{path}", synced.folder), Vec::from_iter(reason.iter().chain(notes).cloned()));
        let sentence =
            said.iter().fold(format!("{:8} {path}", action.to_string()), |all, it| format!("{all}\n{:9}{it}", ""));
        let more =
            proposal_id.iter().map(|id| format!("proposal={id}")).chain(said.iter().map(|it| format!("reason={it}")));
        view.line(sentence, [action.to_string(), path].into_iter().chain(more))
    };
    let waits = !cx.globals.dry_run && synced.changes.iter().any(|change| change.proposal_id.is_some());
    view.each(&synced.changes, change)
        .text(format!("{}: {}.", synced.folder, synced.summary()))
        .when(waits, |it| it.next("kb proposals review"))
}
