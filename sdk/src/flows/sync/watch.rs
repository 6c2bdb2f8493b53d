//! Follows a folder as it changes.
//!
//! An event says only that something happened. What did is read from the disk once it is quiet, so that a save by
//! rename is one changed file, and a checkout is the difference between its two ends. The disk is also read now and
//! then with no event, since some file systems send none, and any can lose some.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::time::{Instant, sleep, timeout};

use super::{folder::Folder, listener::Listener, plan::Plan, synced::Synced};
use crate::{
    Beakr, Result,
    flows::{
        copying::{Absence, Action, Cause},
        tree::{self, Tree, ancestors},
        upload::{hashes::Hashes, item::Item, scan::Found},
    },
};

const QUIET: Duration = Duration::from_millis(100);
/// A folder that is never quiet is still synced this often.
const LONGEST_WAIT: Duration = Duration::from_millis(800);
/// How long a file must stay away to count as deleted.
const ABSENCE: Duration = Duration::from_millis(500);
/// How long git may hold its lock before that is taken for one that a crash left.
const CHECKOUT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_secs(2);
/// A large folder is polled less often, so that reading it takes no more than one part in this many of the time.
const POLL_SHARE: u32 = 50;

/// A folder that is being watched.
pub struct Watch {
    folder: Folder,
    listener: Listener,
    hashes: Arc<Hashes>,
    /// The SHA-256 of each file that needs nothing more until it changes.
    settled: HashMap<String, String>,
    /// The paths that have been on the disk while it watched, and so can be seen to vanish.
    seen: HashSet<String>,
    poll: Duration,
    /// The branch or commit that was checked out at the last round.
    head: Option<Vec<u8>>,
}

impl Watch {
    /// Starts to watch. The first round compares every file.
    pub fn start(folder: Folder) -> Result<Self> {
        let (listener, hashes) = (Listener::default(), Arc::new(folder.saved_hashes()));
        listener.changed.notify_one();
        Ok(Self {
            head: head(folder.directory()),
            folder: folder.force(false),
            listener,
            hashes,
            settled: HashMap::new(),
            seen: HashSet::new(),
            poll: POLL,
        })
    }

    /// Goes on from what `first`, the plan that catches up, found.
    pub fn after(mut self, first: &Plan) -> Self {
        self.hashes = first.hashes.clone().unwrap_or(self.hashes);
        // What it is yet to send may fail.
        let unsent: HashSet<_> = first.comparison.sendings.iter().map(|sending| &sending.item.path).collect();
        let settled = self.hashes.iter().filter(|(path, _)| !unsent.contains(path));
        self.settled = settled.map(|(path, (sha256, _))| (path.clone(), sha256.clone())).collect();
        let skipped = first.comparison.removals.iter().filter(|it| !it.claims && matches!(it.cause, Cause::Skipped(_)));
        self.seen = self.hashes.keys().chain(skipped.map(|removal| &removal.path)).cloned().collect();
        self
    }

    /// Waits for the folder to change, and syncs that change. It deletes only files that it saw vanish.
    ///
    /// After an error, such as a folder that is gone or a server that is down, the next call tries again.
    pub async fn next(&mut self, beakr: &Beakr) -> Result<Synced> {
        loop {
            _ = timeout(self.poll, self.listener.changed.notified()).await;
            let is_news = |it: &Synced| !it.changes.is_empty() || !it.kept.is_empty() || !it.behind.is_empty();
            if let Some(synced) = self.round(beakr).await?.filter(is_news) {
                return Ok(synced);
            }
        }
    }

    async fn round(&mut self, beakr: &Beakr) -> Result<Option<Synced>> {
        let mut found = self.read(beakr).await?;
        if !self.missing(&found)?.0.is_empty() {
            sleep(ABSENCE).await;
            found = self.read(beakr).await?;
        }
        let (vanished, skipped) = self.missing(&found)?;
        let differs = |item: &&Item| self.settled.get(&item.path) != Some(&item.sha256);
        let mut touched: HashMap<_, _> =
            found.items.iter().filter(differs).map(|it| (it.path.clone(), it.sha256.clone())).collect();
        let above_vanished = vanished.iter().flat_map(|path| ancestors(tree::split(path).0));
        let folders = touched.keys().chain(&skipped).map(|path| tree::split(path).0).chain(above_vanished);
        let folders: HashSet<String> = folders.map(Into::into).collect();
        let head = head(self.folder.directory());
        let has_switched = head != self.head;
        if folders.is_empty() {
            self.head = head;
            return Ok(None);
        }
        self.seen.extend(touched.keys().cloned());
        let tree = Tree::load(beakr, self.folder.project_id(), self.folder.folder_id()).await?;
        let stored = tree.files_in(beakr, folders.iter().cloned().collect()).await?;
        let all = found.items.len();
        found.items.retain(|item| folders.contains(item.folder()));
        let elsewhere = all - found.items.len();
        let mut plan = Plan::new(beakr, self.folder.clone(), found, tree, stored, Some(folders)).await?;
        // Another branch lacks files that are still wanted. Only those that nobody else has had a hand in go unasked.
        let base = if has_switched { self.folder.base()?.unwrap_or_default().files } else { Default::default() };
        let goes = |path: &String| vanished.contains(path) && base.get(path).is_none_or(|it| it.received.is_none());
        plan.comparison.removing(|it| goes(&it.path) || matches!(it.cause, Cause::Settled | Cause::Twin));
        let mut synced = plan.apply(beakr).await?;

        (self.head, synced.unchanged) = (head, synced.unchanged + elsewhere);
        // What was said of the other files of these folders still holds.
        synced.kept.retain(|path| vanished.contains(path) || skipped.contains(path));
        synced.behind.retain(|path| touched.contains_key(path));
        synced.changes.retain(|change| change.action != Action::Conflict || touched.contains_key(&change.path));
        let may_pass = synced.upload.files.iter().filter(|file| {
            file.error.as_ref().is_some_and(|error| {
                synced.upload.stopped.is_some() || matches!(error.code(), "file_changed" | "changed_meanwhile")
            })
        });
        for file in may_pass {
            touched.remove(&file.path);
            self.settled.remove(&file.path);
        }
        self.settled.retain(|path, _| !vanished.contains(path) && !skipped.contains(path));
        self.settled.extend(touched);
        self.seen.retain(|path| !vanished.contains(path));
        Ok(Some(synced))
    }

    /// The files on the disk, once nothing is moving them.
    async fn read(&mut self, beakr: &Beakr) -> Result<Found> {
        let (started, directory) = (Instant::now(), self.folder.directory());
        while started.elapsed() < LONGEST_WAIT && timeout(QUIET, self.listener.changed.notified()).await.is_ok() {}
        let is_fresh = |lock: PathBuf| {
            lock.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age < CHECKOUT))
        };
        while directory.ancestors().any(|above| is_fresh(above.join(".git").join("index.lock"))) {
            sleep(QUIET).await;
        }
        let (started, found) = (Instant::now(), self.folder.scan(beakr, &self.hashes).await);
        // Whatever is back in its place after a failure is another folder to the system.
        let found = found.inspect_err(|_| self.listener.forget())?;
        self.poll = POLL.max(started.elapsed() * POLL_SHARE).min(CHECKOUT);
        self.listener.cover(&found.folders);
        self.hashes = Arc::new(found.items.iter().map(Item::as_seen).collect());
        Ok(found)
    }

    /// The paths that have vanished, and those that have just come to be ignored or empty.
    fn missing(&self, found: &Found) -> Result<(HashSet<String>, HashSet<String>)> {
        let absence = self.folder.absences(&found.refused, &found.skipped)?;
        let (mut vanished, mut skipped) = (HashSet::new(), HashSet::new());
        for path in self.seen.iter().filter(|path| !self.hashes.contains_key(*path)) {
            match absence(path) {
                Absence::Gone | Absence::Foreign => _ = vanished.insert(path.clone()),
                Absence::Skipped(_) if self.settled.contains_key(path) => _ = skipped.insert(path.clone()),
                Absence::Skipped(_) | Absence::OutOfSight => {}
            }
        }
        Ok((vanished, skipped))
    }
}

/// Git's `HEAD`, which a pull or a commit leaves as it is.
fn head(directory: &Path) -> Option<Vec<u8>> {
    let git = directory.ancestors().map(|above| above.join(".git")).find(|git| git.exists())?;
    let linked =
        fs::read_to_string(&git).ok().map(|link| git.with_file_name(link.trim_start_matches("gitdir:").trim()));
    fs::read(linked.unwrap_or(git).join("HEAD")).ok()
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch").field("folder", &self.folder).finish_non_exhaustive()
    }
}
