//! A folder for a copy of the database that is being made or checked, and must not outlive that.

use std::{fs, io, path::Path};

use beakr_sdk::runtime::unfinished::Unfinished;
use tempfile::TempDir;

const LOCK: &str = "in-use.lock";

pub struct Scratch {
    _lock: fs::File,
    folder: TempDir,
    _listed: Unfinished,
}

impl Scratch {
    /// A new private folder in `parent`. It goes when it is dropped, or on Ctrl-C.
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        sweep(parent, prefix);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let (folder, _listed) = Unfinished::create(|| builder.prefix(prefix).tempdir_in(parent), TempDir::path)?;
        let _lock = fs::File::create(folder.path().join(LOCK))?;
        _lock.lock()?;
        Ok(Self { _lock, folder, _listed })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Deletes those that a killed process left in `parent`.
pub fn sweep(parent: &Path, prefix: &str) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && fs::File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}
