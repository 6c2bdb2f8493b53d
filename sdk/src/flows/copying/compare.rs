//! The rule, applied to a set of files: what to send, move and delete, and what to leave.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    Changed, ancestry, changed,
    changes::{Action, Change},
    record::{Copied, Copies, Record},
};
use crate::{
    Beakr, Error, Result,
    api::files::UPDATE,
    flows::{
        installation::Installation,
        trash,
        tree::{self, Stored, Tree},
        upload::{SkipReason, item::Item},
    },
    models::ArtifactOut,
};

/// Why this side offers no file at a path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absence {
    Gone,
    /// It is there, and is not to be at the other end.
    Skipped(SkipReason),
    /// Only the other end is meant to have it.
    Foreign,
    /// Nothing can be told, or the caller has asked to leave it alone.
    OutOfSight,
}

/// Which files of the other end may be replaced and deleted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim {
    /// Those that are still as this side left them.
    Recorded,
    /// With no record yet, all of them.
    Adopted,
    /// All of them.
    Forced,
}

pub(crate) struct Sides<'a> {
    pub here: Vec<Item>,
    pub absence: &'a (dyn Fn(&str) -> Absence + Sync),
    pub there: &'a [Stored],
    /// Whether `here` and `there` cover the folder at this path.
    pub covers: &'a (dyn Fn(&str) -> bool + Sync),
    pub tree: Tree,
    pub record: Record<Copies>,
    pub base: Option<Copies>,
    pub claim: Claim,
    /// The paths at which this side is to replace the other, whatever that holds.
    pub forced: &'a [String],
    pub cache: Option<std::path::PathBuf>,
}

/// A file to send. Its item has the destination, and the file that is there.
pub(crate) struct Sending {
    pub item: Item,
    pub action: Action,
    /// It replaces a file that is not this side's.
    pub claims: bool,
}

/// A file to take from its path at the other end.
pub(crate) struct Removal {
    pub path: String,
    pub file: Box<ArtifactOut>,
    pub(super) sha256: String,
    pub cause: Cause,
    /// It is not this side's.
    pub claims: bool,
    pub moves_to: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Gone,
    Skipped(SkipReason),
    /// Another file has the same path.
    Twin,
    /// It held this side of a conflict that is over.
    Settled,
}

/// What a copy would do. Making it only reads.
pub(crate) struct Comparison {
    pub sendings: Vec<Sending>,
    pub removals: Vec<Removal>,
    /// The id at the other end of each file that is the same there, or is kept as a conflict copy.
    pub same: HashMap<String, String>,
    pub unchanged: usize,
    /// Files that only the other end has.
    pub kept: Vec<String>,
    /// Files that were changed or deleted at the other end, and not here.
    pub behind: Vec<String>,
    /// The path of this side's copy, by that of each file that both sides changed.
    pub conflicts: BTreeMap<String, String>,
    /// Paths that this side had, and that neither has now.
    pub vacated: Vec<String>,
    pub installation: Installation,
    pub tree: Tree,
    pub(super) record: Record<Copies>,
    /// What the record should say already, where it does not.
    pub(super) learned: Vec<(String, Option<Copied>)>,
    pub(super) resolved: HashSet<String>,
    pub(super) tag: String,
    pub(super) is_first: bool,
}

/// The files at each path of the other end, the latest first.
type There<'a> = HashMap<&'a str, Vec<&'a ArtifactOut>>;

impl Comparison {
    pub async fn new(beakr: &Beakr, sides: Sides<'_>) -> Result<Self> {
        let Sides { here, absence, there: stored, covers, tree, record, base, claim, forced, cache } = sides;
        let claims_all = claim == Claim::Forced || (claim == Claim::Adopted && base.is_none());
        let Copies { tag, files: mut base, underway } = base.unwrap_or_default();
        let mut this = Self {
            is_first: tag.is_empty(),
            tag: if tag.is_empty() { uuid::Uuid::new_v4().to_string()[..6].into() } else { tag },
            sendings: Vec::new(),
            removals: Vec::new(),
            same: HashMap::new(),
            unchanged: 0,
            kept: Vec::new(),
            behind: Vec::new(),
            conflicts: BTreeMap::new(),
            vacated: Vec::new(),
            installation: Installation::default(),
            learned: Vec::new(),
            resolved: HashSet::new(),
            tree,
            record,
        };
        // A server that knows files only by their titles cuts a long name short.
        let long = here.iter().filter(|item| item.has_long_name());
        let long: HashMap<_, _> = long.map(|item| (item.titled_path(), item.path.clone())).collect();
        if let Some(path) = forced.iter().find(|path| here.iter().all(|item| item.path != **path)) {
            return Err(Error::usage(format!("This side has no file {path}.")).with_fix("give its path in the project"));
        }
        let (mut there, mut transcripts) = (There::new(), HashSet::new());
        for stored in stored.iter().rev() {
            there.entry(long.get(&stored.path).unwrap_or(&stored.path)).or_default().push(&stored.file);
            transcripts.extend(stored.is_transcript().then_some(&*stored.file.id));
        }
        let superseded = this.catch_up(underway, &mut base, &there, covers);

        let mut pending: Vec<_> = here.into_iter().rev().map(|item| (item, None)).collect();
        while let Some((mut item, copy_of)) = pending.pop() {
            let (was, mut files) = (base.remove(&item.path), there.remove(&*item.path).unwrap_or_default());
            let at = files.iter().position(|file| content(file, was.as_ref()) == item.sha256).unwrap_or(0);
            let file = (!files.is_empty()).then(|| files.remove(at));
            // If the disk has the name in both spellings, one file was refused, and the twin may be its copy.
            for twin in files.into_iter().filter(|_| absence(&item.path) != Absence::OutOfSight) {
                let sha256 = content(twin, was.as_ref());
                let is_ours = was.iter().chain(superseded.get(&item.path)).any(|was| was.sha256 == sha256);
                this.remove(&item.path, twin, sha256, Cause::Twin, is_ours, claims_all);
            }
            let theirs = file.map(|file| content(file, was.as_ref()));
            if let Some(file) = file.filter(|_| theirs.as_ref() == Some(&item.sha256)) {
                if was.is_none_or(|was| was.sha256 != item.sha256) {
                    this.learned.push((item.path.clone(), Some(Copied::found(item.sha256, &file.current_version_id))));
                }
                this.unchanged += usize::from(copy_of.is_none());
                this.same.insert(copy_of.unwrap_or(item.path), file.id.clone());
                continue;
            }
            let mut verdict =
                changed(was.as_ref().map(|was| (&was.sha256, &was.sha256)), Some(&item.sha256), theirs.as_ref());
            let is_transcript = file.is_some_and(|file| transcripts.contains(&*file.id));
            if forced.contains(&item.path) && !is_transcript {
                verdict = Changed::Here;
            } else if let Some(file) = file.filter(|_| verdict != Changed::There && !claims_all) {
                let was_both = verdict == Changed::Both;
                verdict = ancestry::second_look(beakr, verdict, &item, file, was.as_ref()).await;
                let taken_in = || Some(Copied::found(content(file, None), &file.current_version_id));
                this.learned.extend((was_both && verdict == Changed::Here).then(|| (item.path.clone(), taken_in())));
            }
            match (verdict, file) {
                (Changed::There, _) if !claims_all => {
                    // Whoever deletes or changes a conflict copy has settled the conflict.
                    copy_of.iter().for_each(|path| _ = this.conflicts.remove(path));
                    this.behind.push(copy_of.unwrap_or(item.path));
                }
                (Changed::Both, Some(_)) if (!claims_all || is_transcript) && copy_of.is_none() => {
                    let copy = conflict_copy(&item.path, &this.tag);
                    this.conflicts.insert(item.path.clone(), copy.clone());
                    let original = std::mem::replace(&mut item.path, copy);
                    item.label = None;
                    pending.push((item, Some(original)));
                }
                _ => {
                    item.expected = Some(theirs.unwrap_or_default());
                    item.existing = file.map(|file| Box::new(file.clone()));
                    let action = if file.is_some() { Action::Updated } else { Action::Added };
                    let claims = file.is_some() && verdict != Changed::Here && claims_all;
                    this.sendings.push(Sending { item, action, claims });
                }
            }
        }

        let mut rest: Vec<_> = there.into_iter().collect();
        rest.sort_by_key(|(path, _)| *path);
        for (path, files) in rest {
            let was = base.remove(path);
            let cause = match absence(path) {
                _ if was.is_some() && path.contains(&conflict_mark(&this.tag)) => Some(Cause::Settled),
                Absence::OutOfSight => continue,
                Absence::Foreign if was.is_none() => None,
                Absence::Foreign | Absence::Gone => Some(Cause::Gone),
                Absence::Skipped(reason) => Some(Cause::Skipped(reason)),
            };
            for file in files {
                let sha256 = content(file, was.as_ref());
                let is_ours =
                    changed(was.as_ref().map(|was| (&was.sha256, &was.sha256)), None, Some(&sha256)) == Changed::Here;
                match cause.filter(|_| !transcripts.contains(&*file.id)) {
                    Some(cause) => this.remove(path, file, sha256, cause, is_ours, claims_all),
                    None => this.kept.push(path.into()),
                }
            }
        }
        for path in base.into_keys().filter(|path| covers(tree::split(path).0) && absence(path) != Absence::OutOfSight)
        {
            this.learned.push((path.clone(), None));
            this.vacated.push(path);
        }

        if !this.sendings.is_empty() || !this.removals.is_empty() || !this.vacated.is_empty() || claims_all {
            this.installation = Installation::load(beakr, cache.as_deref()).await;
            this.find_moves(beakr).await;
            this.find_returns(beakr).await?;
        }
        Ok(this)
    }

    /// Takes into `base` what a killed run got done. Gives the entries that this replaces.
    fn catch_up(
        &mut self,
        underway: Vec<(String, Option<String>)>,
        base: &mut BTreeMap<String, Copied>,
        there: &There<'_>,
        covers: &dyn Fn(&str) -> bool,
    ) -> HashMap<String, Copied> {
        let mut superseded = HashMap::new();
        for (path, sha256) in underway.into_iter().filter(|(path, _)| covers(tree::split(path).0)) {
            let latest = there.get(&*path).and_then(|files| files.first());
            if latest.map(|file| content(file, None)) == sha256 {
                let now = sha256.zip(latest).map(|(sha256, file)| Copied::sent(sha256, &file.current_version_id));
                self.vacated.extend(now.is_none().then(|| path.clone()));
                superseded.extend(base.remove_entry(&path));
                base.extend(now.clone().map(|now| (path.clone(), now)));
                self.learned.push((path.clone(), now));
            }
            self.resolved.insert(path);
        }
        superseded
    }

    fn remove(&mut self, path: &str, file: &ArtifactOut, sha256: String, cause: Cause, is_ours: bool, claims: bool) {
        if is_ours || claims {
            let (path, file) = (path.into(), Box::new(file.clone()));
            self.removals.push(Removal { path, file, sha256, cause, claims: !is_ours, moves_to: None });
        } else {
            self.kept.push(path.into());
        }
    }

    pub fn can_move(&self) -> bool {
        self.installation.lists(&UPDATE, trash::MOVE_TO)
    }

    /// Marks the new files that the trash has.
    async fn find_returns(&mut self, beakr: &Beakr) -> Result<()> {
        if trash::exists(&self.installation)
            && !self.tree.project_id().is_empty()
            && self.sendings.iter().any(|it| it.action == Action::Added)
        {
            let trash = trash::list(beakr, &self.installation, Some(self.tree.project_id())).await?;
            let paths: HashSet<_> = trash.iter().filter_map(|removed| self.tree.below_top(&removed.path)).collect();
            let back =
                self.sendings.iter_mut().filter(|it| it.action == Action::Added && paths.contains(&*it.item.path));
            back.for_each(|sending| sending.action = Action::Restored);
        }
        Ok(())
    }

    /// Drops the removals that `goes` does not allow. A file that was to move is then sent anew.
    pub fn removing(&mut self, goes: impl Fn(&Removal) -> bool) {
        self.kept.extend(self.removals.extract_if(.., |removal| !goes(removal)).map(|removal| removal.path));
    }

    /// Leaves alone whatever is not this side's.
    pub fn unclaim(&mut self) {
        self.removing(|removal| !removal.claims);
        self.behind.extend(self.sendings.extract_if(.., |sending| sending.claims).map(|sending| sending.item.path));
    }

    /// Whether the text that is removed is this side's own, and stays in the project.
    pub fn is_harmless(&self, removal: &Removal) -> bool {
        removal.cause == Cause::Settled || (removal.moves_to.is_some() && self.can_move() && !removal.claims)
    }

    /// One for each path that differs, in no order.
    pub fn changes(&self) -> Vec<Change> {
        let moves: HashMap<_, _> =
            self.removals.iter().filter_map(|it| Some((it.moves_to.as_ref()?, &it.path))).collect();
        let copies: HashSet<_> = self.conflicts.values().collect();
        let sent = self.sendings.iter().filter(|sending| !copies.contains(&sending.item.path));
        let sent = sent.map(|Sending { item, action, .. }| match moves.get(&item.path) {
            Some(from) => Change { from: Some((*from).clone()), ..Change::new(Action::Moved, &item.path) },
            None => Change::new(*action, &item.path),
        });
        let removed = self.removals.iter().filter(|removal| removal.moves_to.is_none()).map(|removal| {
            Change::new(Action::Deleted, &removal.path).because(match removal.cause {
                Cause::Gone => None,
                Cause::Skipped(reason) => Some(reason.to_string()),
                Cause::Twin => Some("a second file at this path".into()),
                Cause::Settled => Some("the conflict is over".into()),
            })
        });
        let conflicts = self.conflicts.iter().map(|(path, copy)| {
            Change::new(Action::Conflict, path).because(Some(format!("changed on both sides; yours is kept as {copy}")))
        });
        sent.chain(removed).chain(conflicts).collect()
    }
}

/// The SHA-256 of a stored file. Where the server gives none, only the version that was recorded is known.
pub(super) fn content(file: &ArtifactOut, was: Option<&Copied>) -> String {
    match (&file.checksum, was) {
        (Some(checksum), _) => checksum.to_lowercase(),
        (None, Some(was)) if was.version == file.current_version_id => was.sha256.clone(),
        (None, _) => file.current_version_id.clone().unwrap_or_else(|| file.id.clone()),
    }
}

fn conflict_mark(tag: &str) -> String {
    format!(" (conflict {tag})")
}

/// `docs/plan (conflict 3fa9c1).md`.
fn conflict_copy(path: &str, tag: &str) -> String {
    let name_at = path.rfind('/').map_or(0, |at| at + 1);
    let (stem, ending) = path.split_at(path.rfind('.').filter(|at| *at > name_at).unwrap_or(path.len()));
    format!("{stem}{}{ending}", conflict_mark(tag))
}
