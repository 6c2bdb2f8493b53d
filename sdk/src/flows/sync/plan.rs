//! Compares the disk with the project, and decides what may be deleted.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::PathBuf,
    sync::Arc,
};

use super::{folder::Folder, synced::Synced};
use crate::{
    Beakr, Error, Result,
    flows::{
        copying::{Absence, Action, Cause, Change, Claim, Comparison, Sides},
        remember, spelling, trash,
        tree::{self, Stored, Tree, ancestors},
        upload::{Report, SkipReason, Skipped, Uploaded, hashes::Hashes, item::Item, rules::Narrowing, scan::Found},
    },
};

/// What a sync of one folder would do. Making it only reads.
#[must_use = "nothing changes until it is applied"]
pub struct Plan {
    pub(super) folder: Folder,
    pub(super) comparison: Comparison,
    /// Those of the files on the disk, if they are not the ones that were saved.
    pub(super) hashes: Option<Arc<Hashes>>,
    /// The files of the project that the plan was made against.
    stored: Vec<Stored>,
    refused: Vec<Uploaded>,
    skipped: Vec<Skipped>,
    /// The folders whose files were listed, if not all were.
    listed: Option<HashSet<String>>,
    claims_folders: bool,
}

impl Folder {
    /// Reads the folder and the project. A folder that is missing, unreadable or has nothing to send is an error,
    /// since it is more likely a drive that is not mounted than a wish to delete everything.
    pub async fn plan(&self, beakr: &Beakr) -> Result<Plan> {
        let known = Arc::new(self.saved_hashes());
        let both = futures_util::future::join(self.scan(beakr, &known), async {
            let tree = Tree::load(beakr, self.project_id(), self.folder_id()).await?;
            Ok::<_, Error>((tree.files_below(beakr, &self.name()).await?, tree))
        });
        let (found, listed) = both.await;
        let (found, (stored, tree)) = (found?, listed?);
        let is_known =
            |item: &Item| known.get(&item.path).is_some_and(|it| it.0 == item.sha256 && it.1 == item.vouching);
        let is_saved = known.len() == found.items.len() && found.items.iter().all(is_known);
        let hashes = (!is_saved).then(|| Arc::new(found.items.iter().map(Item::as_seen).collect()));
        Ok(Plan { hashes, ..Plan::new(beakr, self.clone(), found, tree, stored, None).await? })
    }

    pub(super) async fn scan(&self, beakr: &Beakr, known: &Arc<Hashes>) -> Result<Found> {
        let shown = self.directory().display();
        if self.name().is_empty() || self.directory().is_file() {
            return Err(
                Error::usage(format!("{shown} is not a folder that can be synced.")).with_fix("use `beakr upload`")
            );
        }
        let mut found = self.upload().scan_for(beakr, Arc::clone(known)).await?;
        if found.items.is_empty() {
            let empty = Error::failed(format!("{shown} has no files to sync, so nothing was changed."))
                .with_code("nothing_to_sync")
                .with_fix("check the folder and its ignore rules; `beakr folders rm` removes one from the project");
            return Err(found.refused.pop().and_then(|file| file.error).unwrap_or(empty));
        }
        Ok(found)
    }

    /// Tells why a path of the project is not among the files that a scan found.
    pub(super) fn absences<'a>(
        &'a self,
        refused: &'a [Uploaded],
        skipped: &'a [Skipped],
    ) -> Result<impl Fn(&str) -> Absence + Sync + 'a> {
        let refused: HashSet<_> = refused.iter().map(|file| file.path.trim_end_matches('/')).collect();
        let skipped: HashMap<_, _> = skipped.iter().map(|it| (it.path.trim_end_matches('/'), it.reason)).collect();
        let narrowing = Narrowing::of(&self.upload())?;
        Ok(move |path: &str| match ancestors(path).find_map(|path| skipped.get(path)) {
            _ if ancestors(path).any(|path| refused.contains(path)) => Absence::OutOfSight,
            _ if path.split_once('/').is_some_and(|(_, below)| narrowing.leaves_out(below.trim_start_matches('/'))) => {
                Absence::OutOfSight
            }
            // `remember` writes to a folder called `notes`, and a note has no copy on any disk.
            None if remember::is_note(path) && self.folder_id().is_none() => Absence::Foreign,
            None => Absence::Gone,
            // What a link leads to may only be out of reach.
            Some(SkipReason::LinkOutside | SkipReason::LinkedFolder | SkipReason::Excluded) => Absence::OutOfSight,
            Some(_) if self.lacks(path) => Absence::Gone,
            Some(reason @ (SkipReason::Ignored | SkipReason::Empty)) => Absence::Skipped(*reason),
            Some(_) => Absence::OutOfSight,
        })
    }

    /// Where a path of the project is on the disk.
    fn on_disk(&self, path: &str) -> PathBuf {
        spelling::on_disk(&self.directory().join(path.split_once('/').map_or("", |(_, below)| below)))
    }

    fn lacks(&self, path: &str) -> bool {
        let gone = |cause: io::Error| matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        self.on_disk(path).symlink_metadata().err().is_some_and(gone)
    }
}

impl Plan {
    pub(super) async fn new(
        beakr: &Beakr,
        folder: Folder,
        Found { items, refused, skipped, .. }: Found,
        tree: Tree,
        stored: Vec<Stored>,
        listed: Option<HashSet<String>>,
    ) -> Result<Self> {
        let base = folder.base()?;
        let claim = match (folder.is_forced(), &listed) {
            (_, Some(_)) => Claim::Recorded,
            (true, None) => Claim::Forced,
            (false, None) => Claim::Adopted,
        };
        let is_first = base.is_none();
        let mut comparison = {
            let sides = Sides {
                here: items,
                absence: &folder.absences(&refused, &skipped)?,
                there: &stored,
                covers: &|path| listed.as_ref().is_none_or(|listed| listed.contains(path)),
                forced: if listed.is_none() { &folder.ours } else { &[] },
                record: folder.record(),
                cache: folder.cache(),
                tree,
                base,
                claim,
            };
            Comparison::new(beakr, sides).await?
        };
        if is_first && claim == Claim::Adopted {
            folder.yield_to_rivals(&mut comparison)?;
        }
        let claims_folders = claim == Claim::Forced || (is_first && claim == Claim::Adopted);
        Ok(Self { folder, comparison, hashes: None, stored, refused, skipped, listed, claims_folders })
    }

    /// The paths of the files that it deletes from the project. A file that moves is among them only if the
    /// installation cannot move it, or it is not this folder's.
    pub fn deletions(&self) -> impl Iterator<Item = &str> {
        let removals = self.comparison.removals.iter().filter(|removal| !self.comparison.is_harmless(removal));
        removals.map(|removal| removal.path.as_str())
    }

    /// The paths of the files that it replaces or deletes although no sync of this folder left them so. There are none
    /// but at the first sync, or with [`force`](Folder::force).
    pub fn claims(&self) -> impl Iterator<Item = &str> {
        let replaced = self.comparison.sendings.iter().filter(|it| it.claims).map(|it| it.item.path.as_str());
        replaced.chain(self.comparison.removals.iter().filter(|it| it.claims).map(|it| it.path.as_str()))
    }

    /// Whether the installation keeps what is deleted in a [`trash`].
    pub fn has_trash(&self) -> bool {
        trash::exists(&self.comparison.installation)
    }

    /// The files that look like secrets, and that the project has all the same.
    pub fn exposed(&self) -> Vec<String> {
        let secrets = self.skipped.iter().filter(|it| it.reason == SkipReason::Credential).map(|it| &it.path);
        let secrets: HashSet<_> = secrets.collect();
        self.stored.iter().map(|stored| &stored.path).filter(|path| secrets.contains(path)).cloned().collect()
    }

    /// Deletes nothing, and replaces nothing that is among its [`claims`](Self::claims).
    pub fn without_deletions(mut self) -> Self {
        let can_move = self.comparison.can_move();
        self.comparison.unclaim();
        self.comparison.removing(|it| it.cause == Cause::Settled || (can_move && it.moves_to.is_some()));
        Self { claims_folders: false, ..self }
    }

    /// Deletes only the files that an earlier run found on this disk, and that have vanished since.
    pub fn only_vanished(mut self) -> Self {
        self.comparison.removing(|removal| !removal.claims && !matches!(removal.cause, Cause::Skipped(_)));
        Self { claims_folders: false, ..self }
    }

    /// The folders that this leaves with nothing in them, by path and id, innermost first.
    pub(super) fn emptied(&self) -> Vec<(String, String)> {
        let Comparison { removals, sendings, vacated, tree, .. } = &self.comparison;
        if removals.is_empty() && vacated.is_empty() && !self.claims_folders {
            return Vec::new();
        }
        let removed: HashSet<_> = removals.iter().map(|removal| &removal.file.id).collect();
        let staying = self.stored.iter().filter(|stored| !removed.contains(&stored.file.id)).map(|stored| &stored.path);
        let staying = staying.chain(sendings.iter().map(|sending| &sending.item.path));
        let mut needed: HashSet<_> = staying.flat_map(|path| ancestors(tree::split(path).0)).collect();
        let left = removals.iter().map(|removal| &removal.path).chain(vacated);
        let left: HashSet<_> = left.flat_map(|path| ancestors(tree::split(path).0)).collect();
        let name = self.folder.name();
        let folders: Vec<_> = tree.folders_in(&name).collect();
        for (path, _) in &folders {
            let is_listed = self.listed.as_ref().is_none_or(|listed| listed.contains(*path));
            let is_ours = || left.contains(path) || (self.claims_folders && !self.folder.on_disk(path).is_dir());
            if !(needed.contains(path) || (is_listed && is_ours())) {
                needed.extend(ancestors(path));
            }
        }
        let emptied = folders.into_iter().rev().filter(|(path, _)| !needed.contains(path));
        emptied.map(|(path, id)| (path.into(), id.into())).collect()
    }

    /// What [`apply`](Self::apply) would report, if nothing fails.
    pub fn preview(&self) -> Synced {
        let mut changes = self.comparison.changes();
        changes.extend(self.emptied().iter().map(|(path, _)| Change::new(Action::Deleted, format!("{path}/"))));
        let failure =
            |file: &Uploaded| Change::new(Action::Failed, &file.path).because(file.error.as_ref().map(Error::message));
        changes.extend(self.refused.iter().map(failure));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let upload = Report {
            project_id: self.folder.project_id().into(),
            files: self.refused.clone(),
            skipped: self.skipped.clone(),
            ..Report::default()
        };
        let Comparison { unchanged, kept, behind, .. } = &self.comparison;
        Synced {
            folder: self.folder.name(),
            changes,
            unchanged: *unchanged,
            kept: kept.clone(),
            behind: behind.clone(),
            upload,
        }
    }
}

impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plan").field("folder", &self.folder).finish_non_exhaustive()
    }
}
