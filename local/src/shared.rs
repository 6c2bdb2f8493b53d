//! What every request and the indexer share.

use std::sync::atomic::{AtomicBool, Ordering};

use beakr_readers::Format;
use beakr_sdk::Secret;

use crate::{
    grants::{Grant, Grants, PREFIX},
    pace::Pace,
    stamps::{new_secret, now},
    store::{File, Store},
};

/// This many plain files and bytes are indexed in about a tenth of a second.
const QUICK_FILES: i64 = 200;
const QUICK_BYTES: i64 = 1 << 20;

pub struct Shared {
    pub store: Store,
    pub pace: Pace,
    pub grants: Grants,
    pub url: String,
    pub key: Secret,
    /// Its clients may not know of each other.
    pub has_many_clients: AtomicBool,
}

impl Shared {
    pub fn new(store: Store, url: String) -> Self {
        let (pace, grants, has_many_clients) = Default::default();
        Self { store, pace, grants, url, key: new_secret("bk_test_").into(), has_many_clients }
    }

    /// Gives the indexer a moment for the files that are queued by now, so that an upload shows in the very next reply.
    ///
    /// Among many clients they may be another's, so only a read that `asks_for_progress` waits for slow ones.
    pub fn catch_up(&self, asks_for_progress: bool) {
        let (asked, is_patient) = (now(), asks_for_progress || !self.has_many_clients.load(Ordering::Relaxed));
        self.pace.catch_up(|| {
            let queued = self.store.read(|db| db.queued(Some(&self.store.run), QUICK_FILES + 1)).unwrap_or_default();
            let is_quick = queued.len() as i64 <= QUICK_FILES && queued.iter().map(effort).sum::<i64>() <= QUICK_BYTES;
            if is_patient { !queued.is_empty() } else { is_quick && queued.iter().any(|file| file.updated_at <= asked) }
        });
    }

    pub fn url_for(&self, grant: Grant) -> String {
        format!("{}{PREFIX}{}", self.url, self.grants.give(grant))
    }
}

/// The size of a plain file that takes about as long to index.
fn effort(file: &File) -> i64 {
    if Format::of(&file.name).is_some_and(|format| format.needs_child()) {
        (32 << 10) + 4 * file.size
    } else {
        file.size
    }
}
