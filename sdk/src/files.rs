//! Reads the files that people keep, and replaces them without ever leaving half of one.

use std::path::Path;

#[cfg(feature = "flows")]
pub(crate) use beakr_runtime::files::put_in_place;
pub use beakr_runtime::files::{
    MAX_FILE_BYTES, if_present, open_lock, read, read_text, remove, sync_folder, write_atomic, write_private,
};
use serde::de::DeserializeOwned;

use crate::{Result, text};

/// A JSON file, or `None` if it is missing or blank. An error names the path and the line, and shows no key.
pub fn read_json<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<Option<T>> {
    beakr_runtime::files::read_json(path).map_err(|error| {
        let message = text::mask(error.message());
        error.with_message(message)
    })
}

/// Each JSON file in a folder, if there is one, in the order of their paths.
#[cfg(feature = "flows")]
pub(crate) fn read_each<T: DeserializeOwned>(folder: &Path) -> Result<Vec<(std::path::PathBuf, T)>> {
    let entries = if_present(folder.read_dir().map_err(|cause| crate::Error::io("read", folder, cause)))?;
    let mut paths: Vec<_> = entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    paths.sort();
    paths.into_iter().filter_map(|path| Some(read_json(&path).transpose()?.map(|read| (path, read)))).collect()
}
