//! `beakr sync`.

use std::{collections::HashSet, path::Path, time::Duration};

use beakr_sdk::{
    Error, ErrorKind, Result,
    flows::{
        sync::{Change, Folder, Plan, Synced, Watch},
        upload::SkipReason,
        wait,
    },
};
use futures_util::future::try_join_all;

use super::{destination, report};
use crate::{Context, View, args, commands::research::origins::Origins, output::quote, progress, prose};

pub async fn run(cx: &Context, args: args::Sync) -> Result<()> {
    let (settings, timeout) = (cx.settings()?, progress::timeout(args.timeout)?);
    let mut folders = folders(cx, &args).await?;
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
        let plan = folder.plan(cx.beakr().await?).await?;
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
        show(cx, &previews, true)?;
        cx.out.note("Dry run: nothing was changed.");
        return previews.iter().try_for_each(Synced::check);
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
    show(cx, &all, true)?;
    if !args.watch {
        return waited.and(all.iter().try_for_each(Synced::check));
    }
    cx.out.note("Watching for changes. Press Ctrl-C to stop.");
    try_join_all(watches.into_iter().map(|watch| follow(cx, watch, args.wait, timeout))).await.map(drop)
}

async fn folders(cx: &Context, args: &args::Sync) -> Result<Vec<Folder>> {
    let settings = cx.settings()?;
    if args.dirs.is_empty() || args.stop {
        let named: Vec<_> = args.dirs.iter().map(|dir| Folder::new(dir, "")).collect::<Result<_>>()?;
        let mut noted = Folder::noted(settings, Some(Path::new(".")).filter(|_| !args.stop))?;
        noted.retain(|folder| cx.typed("project").is_null() || args.project.as_deref() == Some(folder.project_id()));
        noted.retain(|folder| named.is_empty() || named.iter().any(|named| named.directory() == folder.directory()));
        let none = || Error::usage("No such folder has been synced from here.").with_fix("run `beakr sync DIR` once");
        return if noted.is_empty() {
            Err(none())
        } else {
            Ok(noted.into_iter().map(|it| it.force(args.force)).collect())
        };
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
        if folders.iter().any(|other| other.name() == folder.name()) {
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
            show(cx, std::slice::from_ref(&synced), false)?;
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

fn show(cx: &Context, all: &[Synced], first: bool) -> Result<()> {
    let change = |view: View, change: &Change| {
        let more = [("from", &change.from), ("reason", &change.reason)];
        let more = more.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
        view.line(line(change), [change.action.to_string(), change.path.clone()].into_iter().chain(more))
    };
    cx.print(View::of(&all).each(all, |view, synced| {
        view.each(&synced.changes, change).text(format!("{}: {}.", synced.folder, synced.summary()))
    }))?;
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
