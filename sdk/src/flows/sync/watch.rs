//! Follows a folder as it changes.
//!
//! An event says only that something happened. What did is read from the disk once it is quiet, so that a save by
//! rename is one changed file, and a checkout is the difference between its two ends.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use super::{
    changes::Synced,
    folder::Folder,
    plan::{Plan, ancestors},
};
use crate::{
    Beakr, Error, Result,
    flows::{
        tree::{self, Tree},
        upload::{hashes::Hashes, item::Item, rules, scan::Found},
    },
};

const QUIET: Duration = Duration::from_millis(100);
/// A folder that is never quiet is still synced this often.
const LONGEST_WAIT: Duration = Duration::from_millis(800);
/// How long a file must stay away to count as deleted.
const ABSENCE: Duration = Duration::from_millis(500);
/// How long git may hold its lock before that is taken for one that a crash left.
const CHECKOUT: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_secs(2);

/// A folder that is being watched. Start it before the first sync, so that no change falls between the two.
pub struct Watch {
    folder: Folder,
    changed: Arc<Notify>,
    listener: Listener,
    seen: Hashes,
    failing: bool,
}

struct Listener {
    _watcher: RecommendedWatcher,
    /// The folder itself was moved, deleted or replaced, after which the watcher hears no more.
    deaf: Arc<AtomicBool>,
    id: Option<u64>,
}

impl Listener {
    /// No event tells that a folder above was renamed, or on Windows that this one was.
    fn has_lost(&self, directory: &Path) -> bool {
        self.deaf.load(Ordering::Relaxed) || identity(directory) != self.id
    }
}

impl Watch {
    /// Starts to listen.
    pub fn start(folder: Folder) -> Result<Self> {
        let changed = Arc::default();
        Ok(Self {
            listener: listen(folder.directory(), &changed)?,
            folder,
            changed,
            seen: Hashes::new(),
            failing: false,
        })
    }

    /// Takes the files that `first`, the plan that catches up, found as those that may be seen to vanish.
    pub fn after(self, first: &Plan) -> Self {
        Self { seen: first.found.items.iter().map(Item::as_seen).collect(), ..self }
    }

    /// Waits for the folder to change, and syncs that change. It deletes only files that it saw vanish.
    ///
    /// After an error, such as a folder that is gone or a server that is down, the next call tries again.
    pub async fn next(&mut self, beakr: &Beakr) -> Result<Synced> {
        loop {
            let is_told = timeout(RETRY, self.changed.notified()).await.is_ok();
            if !is_told && !self.failing && !self.listener.has_lost(self.folder.directory()) {
                continue;
            }
            self.failing = true;
            let synced = self.round(beakr).await?;
            self.failing = synced.as_ref().is_some_and(|synced| synced.upload.stopped.is_some());
            if let Some(synced) = synced.filter(|synced| !synced.changes.is_empty() || !synced.kept.is_empty()) {
                return Ok(synced);
            }
        }
    }

    async fn round(&mut self, beakr: &Beakr) -> Result<Option<Synced>> {
        let mut found = self.settled(beakr).await?;
        if self.vanished(&found).next().is_some() {
            sleep(ABSENCE).await;
            found = self.settled(beakr).await?;
        }
        let differs = |item: &&Item| self.seen.get(&item.path).is_none_or(|(sha256, _)| *sha256 != item.sha256);
        let touched = found.items.iter().filter(differs).map(|item| item.folder());
        let above_vanished = self.vanished(&found).flat_map(|path| ancestors(tree::split(path).0));
        let folders: HashSet<String> = touched.chain(above_vanished).map(Into::into).collect();
        let mut seen: Hashes = found.items.iter().map(Item::as_seen).collect();
        if folders.is_empty() {
            self.seen = seen;
            return Ok(None);
        }
        let tree = Tree::load(beakr, self.folder.project_id(), self.folder.folder_id()).await?;
        let stored = tree.files_in(beakr, folders.iter().cloned().collect()).await?;
        let all = found.items.len();
        found.items.retain(|item| folders.contains(item.folder()));
        let elsewhere = all - found.items.len();
        let plan = Plan::new(self.folder.clone(), found, tree, stored, self.seen.clone(), Some(folders));
        let mut synced = plan.only_vanished().apply(beakr).await?;
        synced.unchanged += elsewhere;
        synced.kept.retain(|path| self.seen.contains_key(path));
        // What was not stored differs again at the next round.
        for file in synced.upload.files.iter().filter(|file| file.error.is_some()) {
            seen.entry(file.path.clone()).and_modify(|entry| *entry = Default::default());
        }
        let mut saved = self.folder.seen();
        saved.extend(seen.clone());
        self.folder.save_seen(&saved);
        self.seen = seen;
        Ok(Some(synced))
    }

    /// The files on the disk, once nothing is moving them.
    async fn settled(&mut self, beakr: &Beakr) -> Result<Found> {
        let (started, directory) = (Instant::now(), self.folder.directory());
        while started.elapsed() < LONGEST_WAIT && timeout(QUIET, self.changed.notified()).await.is_ok() {}
        let is_fresh = |lock: PathBuf| {
            lock.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age < CHECKOUT))
        };
        while directory.ancestors().any(|above| is_fresh(above.join(".git").join("index.lock"))) {
            sleep(QUIET).await;
        }
        if self.listener.has_lost(directory) {
            self.listener = listen(directory, &self.changed)?;
        }
        self.folder.scan(beakr, &self.seen).await
    }

    fn vanished<'a>(&'a self, found: &'a Found) -> impl Iterator<Item = &'a str> {
        let present: HashSet<_> = found.items.iter().map(|item| &item.path).collect();
        self.seen.keys().filter(move |path| !present.contains(path)).map(String::as_str)
    }
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// Which folder is at this path. To keep the handle itself would keep its disk from being ejected.
fn identity(directory: &Path) -> Option<u64> {
    Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(same_file::Handle::from_path(directory).ok()?))
}

fn listen(directory: &Path, changed: &Arc<Notify>) -> Result<Listener> {
    let root = directory.canonicalize().map_err(|cause| Error::io("read", directory, cause))?;
    let (deaf, id) = (Arc::<AtomicBool>::default(), identity(&root));
    let (changed, top, top_changed) = (Arc::clone(changed), root.clone(), Arc::clone(&deaf));
    let matters = move |path: &PathBuf| {
        top_changed.fetch_or(*path == top, Ordering::Relaxed);
        let is_rules = rules::IGNORE_FILES.iter().any(|name| path.ends_with(name));
        path.strip_prefix(&top).is_ok_and(|inner| is_rules || !rules::is_hidden(inner))
    };
    // Reading the folder makes events too. An error means that some were lost.
    let handle = move |event: notify::Result<Event>| match event {
        Ok(Event { kind: EventKind::Access(_), .. }) => {}
        Ok(event) if !event.need_rescan() && !event.paths.iter().any(&matters) => {}
        _ => changed.notify_one(),
    };
    let watching = notify::recommended_watcher(handle)
        .and_then(|mut watcher| watcher.watch(&root, RecursiveMode::Recursive).map(|()| watcher));
    let watcher = watching.map_err(|cause| Error::failed(format!("Cannot watch {}: {cause}.", directory.display())))?;
    Ok(Listener { _watcher: watcher, deaf, id })
}
