//! The folders that `run` and `link` keep files in, and how they write one.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crate::{Error, Result};

/// A file that was written more lately could be written again within the same tick of its clock.
pub(super) const SETTLED: Duration = Duration::from_secs(2);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const UNUSED_DAYS: u32 = 30;

/// Our folder in the one that an XDG `variable` names, which is `usual` in the home folder.
pub(super) fn folder(variable: &str, usual: &str) -> Result<PathBuf> {
    let named = env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { variable }).map(PathBuf::from);
    let all = named.filter(|folder| folder.is_absolute()).or_else(|| Some(env::home_dir()?.join(usual)));
    Ok(all
        .ok_or_else(|| Error::at("the home folder", format!("is unknown. To fix: set {variable}")))?
        .join("beakr-codegen"))
}

/// Puts a whole file in place, for its owner alone: a document or its address can be private.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_as(path, bytes, 0o600)
}

/// The same, with these Unix permissions.
pub(super) fn replace_as(
    path: &Path,
    bytes: &[u8],
    #[cfg_attr(not(unix), expect(unused))] mode: u32,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut staged = fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder))?;
    staged.write_all(bytes)?;
    // Any edit now moves its time, so the next calls need not hash a program's files to see that there was none.
    _ = staged.as_file().set_modified(SystemTime::now() - SETTLED);
    #[cfg(unix)]
    staged.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    Ok(staged.into_temp_path().persist(path)?)
}

/// How long ago a file was written.
pub(super) fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

/// Keeps [`prune`] from a file. Many systems do not record when one is read.
pub(super) fn mark_used(path: &Path) {
    if age(path).is_some_and(|age| age > DAY) {
        _ = fs::File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

/// Removes the files of `folder` that have long been unused, if they `can_go`.
pub(super) fn prune(folder: &Path, can_go: impl Fn(&Path) -> bool) {
    let is_unused = |path: &PathBuf| can_go(path) && age(path).is_some_and(|age| age > DAY * UNUSED_DAYS);
    entries(folder).into_iter().filter(is_unused).for_each(|path| _ = fs::remove_file(path));
}

pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
