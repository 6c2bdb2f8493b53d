//! The system's events for a folder. They only make a watch quicker, so whatever fails here is no error.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher, event::ModifyKind};
use tokio::sync::Notify;

use crate::flows::upload::rules;

/// Linux watches folders one by one. Left to find them itself, the library follows links, and enters ignored folders.
const ONE_BY_ONE: bool = cfg!(any(target_os = "linux", target_os = "android"));

#[derive(Default)]
pub(super) struct Listener {
    pub changed: Arc<Notify>,
    watcher: Option<RecommendedWatcher>,
    folders: Vec<PathBuf>,
    /// A folder was moved, deleted or replaced, or events were lost.
    stale: Arc<AtomicBool>,
}

impl Listener {
    pub fn forget(&mut self) {
        self.stale.store(true, Ordering::Relaxed);
    }

    /// Listens to the folders that a scan has read, the top one first.
    pub fn cover(&mut self, folders: &[PathBuf]) {
        let folders = if ONE_BY_ONE { folders } else { &folders[..folders.len().min(1)] };
        if !self.stale.swap(false, Ordering::Relaxed) && self.folders == folders {
            return;
        }
        self.watcher = None;
        let (changed, stale) = (Arc::clone(&self.changed), Arc::clone(&self.stale));
        let (top, watched) =
            (folders.first().cloned().unwrap_or_default(), HashSet::<PathBuf>::from_iter(folders.to_vec()));
        let matters = move |path: &PathBuf| {
            let is_rules = rules::IGNORE_FILES.iter().any(|name| path.ends_with(name));
            is_rules || !rules::is_hidden(path.strip_prefix(&top).unwrap_or(Path::new("")))
        };
        let handle = move |event: notify::Result<Event>| {
            let is_lost = event.as_ref().map_or(true, |event| {
                let is_move = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
                event.need_rescan() || (is_move && event.paths.iter().any(|path| watched.contains(path)))
            });
            stale.fetch_or(is_lost, Ordering::Relaxed);
            // Reading the folder makes events too.
            if is_lost || event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(&matters)) {
                changed.notify_one();
            }
        };
        self.watcher = notify::recommended_watcher(handle).ok();
        let mode = if ONE_BY_ONE { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        if let Some(watcher) = &mut self.watcher {
            folders.iter().for_each(|folder| _ = watcher.watch(folder, mode));
        }
        self.folders = folders.to_vec();
        // Something may have changed between the scan and now.
        self.changed.notify_one();
    }
}
