//! What both sides were at the last copy, kept in the state folder. It holds paths and digests, and no text.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Error, Result, auth::Settings, files, flows::spelling::composed, text};

const FOLDER: &str = "copied";
const LOCAL: &str = "local";

/// The record of one pair of places. With no state folder it lasts as long as this value and its clones.
#[derive(Debug, Clone)]
pub(crate) enum Record<T> {
    File(PathBuf),
    Memory(Arc<Mutex<Option<T>>>),
}

impl<T> Default for Record<T> {
    fn default() -> Self {
        Self::Memory(Arc::default())
    }
}

impl<T: Clone + Default + Serialize + DeserializeOwned> Record<T> {
    /// `places` names projects by their ids and not by an address, which changes with a port or a proxy.
    pub fn of(home: &Path, is_local: bool, places: &Value) -> Self {
        let name = text::hex(&Sha256::digest(places.to_string())[..16]);
        let folder = home.join(FOLDER).join(if is_local { LOCAL } else { "remote" });
        Self::File(folder.join(format!("{name}.json")))
    }

    pub fn exists(&self) -> bool {
        matches!(self, Self::File(path) if path.exists())
    }

    /// `None` before the first copy.
    pub fn read(&self) -> Result<Option<T>> {
        match self {
            Self::File(path) => files::read_json(path),
            Self::Memory(kept) => Ok(kept.lock().unwrap_or_else(PoisonError::into_inner).clone()),
        }
    }

    /// Waits until no other process has a turn. It lasts as long as the file that is returned.
    pub async fn take_turn(&self) -> Result<Option<fs::File>> {
        let Self::File(path) = self else { return Ok(None) };
        let turn = files::open_lock(path.with_extension("turn"))?;
        loop {
            match turn.try_lock() {
                Ok(()) => return Ok(Some(turn)),
                Err(fs::TryLockError::WouldBlock) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
                Err(fs::TryLockError::Error(cause)) => return Err(Error::io("lock", path, cause)),
            }
        }
    }

    /// Changes it as it is now, so that two runs at once keep each other's entries.
    pub fn update(&self, change: impl FnOnce(&mut T)) -> Result<()> {
        let path = match self {
            Self::File(path) => path,
            Self::Memory(kept) => {
                change(kept.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default());
                return Ok(());
            }
        };
        let lock = files::open_lock(path.with_extension("lock"))?;
        lock.lock().map_err(|cause| Error::io("lock", path, cause))?;
        let mut record = self.read()?.unwrap_or_default();
        change(&mut record);
        files::write_private(path, serde_json::to_vec(&record).unwrap_or_default())
    }
}

/// Forgets what was copied to or from the local engine, which after a restore no longer holds it.
pub fn forget_local(settings: &Settings) -> Result<()> {
    let folder = settings.home().join(FOLDER).join(LOCAL);
    files::if_present(fs::remove_dir_all(&folder).map_err(|cause| Error::io("delete", &folder, cause))).map(drop)
}

/// The record of a set of files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Copies {
    /// Sets the names of this side's conflict copies apart from any other's.
    pub tag: String,
    #[serde(deserialize_with = "by_composed_path")]
    pub files: BTreeMap<String, Copied>,
    /// What a run was about to make of each path: a file with this SHA-256, or none. If the other side turns out to
    /// be so, the run got that far before it was killed.
    pub underway: Vec<(String, Option<String>)>,
}

/// An earlier release recorded each path as the disk spelled it.
fn by_composed_path<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, Copied>, D::Error> {
    let mut files = BTreeMap::<String, Copied>::deserialize(from)?;
    let decomposed: Vec<_> = files.extract_if(.., |path, _| composed(path) != *path).collect();
    for (path, file) in decomposed {
        files.entry(composed(&path).into()).or_insert(file);
    }
    Ok(files)
}

/// One file at the last copy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Copied {
    /// What it was on both sides.
    pub sha256: String,
    /// The id of that version at the other end.
    pub version: Option<String>,
    /// The latest version that somebody else had put there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
}

impl Copied {
    pub fn sent(sha256: String, version: &Option<String>) -> Self {
        Self { sha256, version: version.clone(), received: None }
    }

    pub fn found(sha256: String, version: &Option<String>) -> Self {
        Self { received: version.clone(), ..Self::sent(sha256, version) }
    }
}
