//! Finds folders and this program, and writes paths for people.

use std::{
    env,
    path::{Path, PathBuf},
};

use beakr_sdk::{Error, Result, auth::user_home};

/// The folder that `variable` names, else `default` in the home directory.
pub fn folder(variable: &str, default: &str) -> Result<PathBuf> {
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(folder) => Ok(folder.into()),
        None => Ok(user_home()?.join(default)),
    }
}

/// The absolute path of this program.
pub fn program() -> Result<PathBuf> {
    env::current_exe().map_err(|cause| Error::io("find", "this program", cause))
}

/// A path for a person to read, with `~` for their home.
pub fn short(path: impl AsRef<Path>) -> String {
    let below = user_home().ok().and_then(|home| Some(Path::new("~").join(path.as_ref().strip_prefix(home).ok()?)));
    below.as_deref().unwrap_or(path.as_ref()).display().to_string()
}

/// `path` in the working directory.
pub(crate) fn here(path: &str) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::io("find", "the working directory", cause))
}
