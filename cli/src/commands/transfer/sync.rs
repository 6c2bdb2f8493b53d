//! `beakr sync`.

use std::{collections::HashSet, path::Path, time::Duration};

use beakr_sdk::{
    Error, ErrorKind, Result,
    auth::Binding,
    flows::{
        card_files::{CardFolder, CardsSynced},
        sync::{Change, Folder, Plan, Synced, Watch},
        upload::SkipReason,
        wait,
    },
};
use futures_util::future::{try_join, try_join_all};
use serde_json::json;

use super::{cards, destination, report, shared};
use crate::{Context, View, args, commands::research::origins::Origins, output::quote, progress, prose};

const FIRST_INDEXING: Duration = Duration::from_secs(3600);

pub async fn run(cx: &Context, args: args::Sync) -> Result<()> {
    let (settings, timeout) = (cx.settings()?, progress::timeout(args.timeout)?);
    let mut folders = folders(cx, &args).await?;
    let mut of_cards = if args.dirs.is_empty() { CardFolder::noted(settings, Path::new("."))? } else { Vec::new() };
    of_cards.retain(|folder| cx.typed("project").is_null() || args.project.as_deref() == Some(folder.project_id()));
    if folders.is_empty() && (of_cards.is_empty() || !args.ours.is_empty()) {
        let listed = settings.binding_offline(Path::new(".")).filter(|_| settings.is_local() && !args.stop);
        let listed = listed.map(|binding| shared::unnoted(cx, &binding)).transpose()?.unwrap_or_default();
        return Err(Error::usage("No such folder has been synced from here.").with_fix(match listed {
            (documents, cards) if documents.is_empty() && cards.is_empty() => "run `beakr sync DIR` once",
            _ => "run `beakr init`, which syncs the folders that this directory's binding lists",
        }));
    }
    for path in args.ours.iter().map(|path| path.trim_start_matches("./")) {
        let at = folders.iter().position(|folder| path.starts_with(&format!("{}/", folder.name()))).unwrap_or(0);
        folders[at] = folders[at].clone().ours(path);
    }
    if args.stop {
        return stop(cx, &folders);
    }
    let (mut plans, mut watches) = (Vec::new(), Vec::new());
    for folder in &folders {
        let watch = args.watch.then(|| Watch::start(folder.clone())).transpose()?;
        let spinner = progress::spinner(cx, &format!("Reading {}", folder.name()));
        let plan = folder.plan(cx.beakr().await?).await.map_err(|error| match error.status() {
            Some(404) if args.dirs.is_empty() => error.with_fix(format!(
                "if its project was deleted, run `beakr sync --stop {}`",
                quote(&folder.directory().to_string_lossy())
            )),
            _ => error,
        })?;
        drop(spinner);
        let exposed = plan.exposed();
        if !exposed.is_empty() {
            let exposed = report::some_of(cx, &exposed);
            cx.out.warn(&format!(
                "These may hold credentials, and the project has them: {exposed}. `files rm` erases one."
            ));
        }
        watches.extend(watch.map(|watch| watch.after(&plan)));
        plans.push(if args.watch && !args.force { plan.only_vanished() } else { plan });
    }
    if cx.globals.dry_run {
        let previews: Vec<_> = plans.iter().map(Plan::preview).collect();
        let (cards, checked) = sync_cards(cx, &of_cards, &args, timeout).await?;
        show(cx, &previews, &cards, true)?;
        cx.out.note("Dry run: nothing was changed.");
        return previews.iter().try_for_each(Synced::check).and(checked);
    }
    // What is to be kept back is noted first, since the run that answers the question may be a bare `sync --yes`.
    let is_named = !cx.globals.read_only && !args.dirs.is_empty();
    for folder in folders.iter().filter(|_| is_named && !(args.exclude.is_empty() && args.include.is_empty())) {
        folder.note(settings, Path::new("."))?;
    }
    if !args.yes && plans.iter().any(|plan| plan.deletions().chain(plan.claims()).next().is_some()) {
        match consent(cx, &plans) {
            Err(_) if args.watch => plans = plans.into_iter().map(Plan::without_deletions).collect(),
            answer => answer?,
        }
    }
    let (mut all, mut waited) = (Vec::new(), Ok(()));
    for (folder, plan) in folders.iter().zip(plans) {
        if is_named {
            folder.note(settings, Path::new("."))?;
            shared::list_documents(cx, folder, true)?;
            Origins::note(cx, folder.project_id(), &[folder.directory()]);
        }
        let mut synced = plan.apply_with(cx.beakr().await?, super::meter(cx)).await?;
        waited = waited.and(settle(cx, &mut synced, args.wait, timeout).await);
        // A sync that was killed has stored files that this one finds unchanged, and that may still be queued.
        if synced.unchanged > 0 && settings.is_local() {
            waited = waited
                .and(wait::project_knowledge(cx.beakr().await?, folder.project_id(), timeout, |_| {}).await.map(drop));
        }
        all.push(synced);
    }
    let (cards, checked) =
        sync_cards(cx, &of_cards, &args, timeout).await.unwrap_or_else(|error| (Vec::new(), Err(error)));
    show(cx, &all, &cards, true)?;
    if !args.watch {
        return waited.and(all.iter().try_for_each(Synced::check)).and(checked);
    } else if cards.len() < of_cards.len() {
        return checked;
    }
    cx.out.note("Watching for changes. Press Ctrl-C to stop.");
    let documents = watches.into_iter().map(|watch| follow(cx, watch, args.wait, timeout));
    let cards =
        of_cards.into_iter().zip(cards).map(|(it, first)| cards::follow(cx, it.accept(args.accept), args.yes, first));
    try_join(try_join_all(documents), try_join_all(cards)).await.map(drop)
}

/// Cards come last, since their citations are looked for in the documents.
async fn sync_cards(
    cx: &Context,
    folders: &[CardFolder],
    args: &args::Sync,
    timeout: Duration,
) -> Result<(Vec<CardsSynced>, Result<()>)> {
    let (mut all, mut checked) = (Vec::new(), Ok(()));
    for folder in folders {
        if args.wait || cx.settings()?.is_local() {
            wait::project_knowledge(cx.beakr().await?, folder.project_id(), timeout, |_| {}).await?;
        }
        let (synced, consented) = cards::once(cx, &folder.clone().accept(args.accept), args.yes).await?;
        checked = checked.and(synced.check()).and(consented);
        all.push(synced);
    }
    Ok((all, checked))
}

/// Takes on the folders that a teammate's binding lists, and syncs them.
pub async fn adopt(cx: &Context, binding: &Binding) -> Result<(Vec<Synced>, Vec<CardsSynced>)> {
    let (settings, beakr, (documents, of_cards)) = (cx.settings()?, cx.beakr().await?, shared::unnoted(cx, binding)?);
    let (mut all, mut cards) = (Vec::new(), Vec::new());
    // A folder is noted once it is in, so that a run which was killed is finished by the next.
    for folder in &documents {
        let mut synced = folder.plan(beakr).await?.without_deletions().apply_with(beakr, super::meter(cx)).await?;
        settle(cx, &mut synced, true, FIRST_INDEXING).await?;
        Origins::note(cx, folder.project_id(), &[folder.directory()]);
        folder.note(settings, &binding.directory)?;
        all.push(synced);
    }
    for folder in of_cards {
        folder.check_place(settings)?;
        wait::project_knowledge(beakr, folder.project_id(), FIRST_INDEXING, |_| {}).await?;
        cards.push(folder.clone().accept(true).sync(beakr).await?);
        folder.note(settings, &binding.directory)?;
    }
    Ok((all, cards))
}

async fn folders(cx: &Context, args: &args::Sync) -> Result<Vec<Folder>> {
    let settings = cx.settings()?;
    if args.dirs.is_empty() || args.stop {
        let named: Vec<_> = args.dirs.iter().map(|dir| Folder::new(dir, "")).collect::<Result<_>>()?;
        let mut noted = Folder::noted(settings, Some(Path::new(".")).filter(|_| !args.stop))?;
        noted.retain(|folder| cx.typed("project").is_null() || args.project.as_deref() == Some(folder.project_id()));
        noted.retain(|folder| named.is_empty() || named.iter().any(|named| named.directory() == folder.directory()));
        return Ok(noted.into_iter().map(|it| it.force(args.force)).collect());
    }
    let (project, mut folders) = (destination(cx, args.project.clone()).await?, Vec::<Folder>::new());
    for dir in &args.dirs {
        let mut folder = Folder::new(dir, &project)?.with_settings(settings).ignore_files(!args.no_ignore);
        folder = args.folder.iter().fold(folder, Folder::inside);
        folder = args.include.iter().fold(folder, Folder::include);
        folder = args.exclude.iter().fold(folder, Folder::exclude).force(args.force);
        if !args.reset {
            let typed = folder.options().len();
            folder = folder.with_noted_options(settings)?;
            if folder.options().len() > typed {
                let typed = |(flag, pattern): (&str, Option<&str>)| {
                    pattern.map_or(flag.into(), |it| format!("{flag} {}", quote(it)))
                };
                let options = folder.options().into_iter().map(typed).collect::<Vec<String>>().join(" ");
                cx.out.note(&format!("Syncing {} with {options}, as saved. --reset forgets that.", folder.name()));
            }
        }
        if CardFolder::noted(settings, None)?.iter().any(|cards| folder.directory().starts_with(cards.directory())) {
            return Err(Error::usage(format!("{} holds cards.", dir.display())).with_fix("run `beakr kb sync` on it"));
        } else if folders.iter().any(|other| other.name() == folder.name()) {
            let error = Error::usage(format!(
                "Two of the folders are called {}, and each would undo the other.",
                folder.name()
            ));
            return Err(error.with_fix("sync each by itself, with its own --folder"));
        }
        folders.push(folder);
    }
    Ok(folders)
}

fn stop(cx: &Context, folders: &[Folder]) -> Result<()> {
    for folder in folders {
        cx.guard_file(&cx.settings()?.home().join("synced"))?;
        folder.stop(cx.settings()?)?;
        shared::list_documents(cx, folder, false)?;
        cx.out.note(&format!(
            "`beakr sync` no longer covers {}. The project keeps its files.",
            folder.directory().display()
        ));
    }
    Ok(())
}

fn consent(cx: &Context, plans: &[Plan]) -> Result<()> {
    let (mut lines, mut deleted, mut replaced) = (Vec::new(), 0, 0);
    for plan in plans {
        let (deletions, claims): (HashSet<_>, HashSet<_>) = (plan.deletions().collect(), plan.claims().collect());
        let needs_it = |change: &&Change| {
            claims.contains(&*change.path) || deletions.contains(change.from.as_deref().unwrap_or(&change.path))
        };
        lines.extend(plan.preview().changes.iter().filter(needs_it).map(line));
        (deleted, replaced) = (deleted + deletions.len(), replaced + claims.difference(&deletions).count());
    }
    let files = |count: usize| prose::counted(count as u64, "file");
    let question = match (deleted, replaced) {
        (_, 0) => format!("Delete {} from the project", files(deleted)),
        (0, _) => format!("Replace {} in the project", files(replaced)),
        _ => format!("Delete {} from the project, and replace {}", files(deleted), files(replaced)),
    };
    let fate = match plans.iter().all(|plan| plan.has_trash() || plan.deletions().next().is_none()) {
        _ if deleted == 0 => "",
        true => " The trash keeps what is deleted for 30 days.",
        false => " All earlier versions of what is deleted go too.",
    };
    let others = plans.iter().any(|plan| plan.claims().next().is_some());
    let others =
        if others { "No sync of this folder left the project so, and this may undo somebody's work.\n" } else { "" };
    cx.confirm(&format!("{}\n{others}{question}?{fate}", lines.join("\n")), false)
}

/// The local engine indexes before the command ends anyway, so there it costs nothing to say how that went.
async fn settle(cx: &Context, synced: &mut Synced, wait: bool, timeout: Duration) -> Result<()> {
    if synced.upload.stopped.is_some() || !(wait || cx.settings()?.is_local()) {
        return Ok(());
    }
    super::wait_indexed(cx, &mut synced.upload, timeout).await
}

/// Reports each round until the process is stopped. A failure that repeats is said once.
async fn follow(cx: &Context, mut watch: Watch, wait: bool, timeout: Duration) -> Result<()> {
    let mut last_failure = None;
    while !cx.out.is_closed() {
        let round = async {
            let mut synced = watch.next(cx.beakr().await?).await?;
            let waited = settle(cx, &mut synced, wait, timeout).await;
            show(cx, std::slice::from_ref(&synced), &[], false)?;
            waited.and(synced.upload.stopped.map_or(Ok(()), Err))
        };
        match round.await {
            Ok(()) => last_failure = None,
            Err(error) if error.kind() == ErrorKind::Auth || error.code() == "read_only" => return Err(error),
            Err(error) if last_failure.as_deref() == Some(error.message()) => {}
            Err(error) => {
                cx.out.warn(&format!("{} Still watching.", error.message()));
                last_failure = Some(error.message().to_owned());
            }
        }
    }
    Ok(())
}

fn show(cx: &Context, all: &[Synced], of_cards: &[CardsSynced], first: bool) -> Result<()> {
    let change = |view: View, change: &Change| {
        let more = [("from", &change.from), ("reason", &change.reason)];
        let more = more.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
        view.line(line(change), [change.action.to_string(), change.path.clone()].into_iter().chain(more))
    };
    let data = Vec::from_iter(all.iter().map(|it| json!(it)).chain(of_cards.iter().map(|it| json!(it))));
    let view = View::of(&data).each(all, |view, synced| {
        view.each(&synced.changes, change).text(format!("{}: {}.", synced.folder, synced.summary()))
    });
    cx.print(view.each(of_cards, |view, synced| cards::view(cx, view, synced)))?;
    for synced in all {
        // A secret is always named, since it may be a document that only looks like one.
        let names_all = first && (cx.globals.verbose || !synced.changes.is_empty());
        report::skipped(
            cx,
            synced.upload.skipped.iter().filter(|it| names_all || (first && it.reason == SkipReason::Credential)),
        );
        report::indexing(cx, &synced.upload.files, true);
        synced.upload.warnings.iter().for_each(|warning| cx.out.warn(warning));
        if !synced.kept.is_empty() {
            cx.out.note(&format!("Left in the project, with no match on disk: {}", report::some_of(cx, &synced.kept)));
        }
        if !synced.behind.is_empty() {
            let behind = report::some_of(cx, &synced.behind);
            cx.out.note(&format!("Changed or deleted in the project, and left so: {behind}. --ours PATH sends yours."));
        }
    }
    Ok(())
}

fn line(change: &Change) -> String {
    let from = change.from.as_ref().map(|from| format!("{from} -> ")).unwrap_or_default();
    let reason = change.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("{:8} {from}{}{reason}", change.action.to_string(), change.path)
}
