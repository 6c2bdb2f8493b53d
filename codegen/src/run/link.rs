//! Gives a program that is not compiled a command of its own.

use std::{
    env, fs,
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use super::{
    cache::{Refreshed, refresh},
    target::Target,
};
use crate::{Error, Result};

const HEAD: &str = "#!/bin/sh\n# Written by beakr-codegen link.\n";

/// Fetches the contract, and writes into `folder` a script that runs `target`. Only an earlier link is replaced.
pub fn link(target: &Target, folder: Option<PathBuf>) -> Result<(PathBuf, Refreshed)> {
    if cfg!(not(unix)) {
        return Err(Error::at("link", "needs a POSIX shell. To fix: put the `run` command in a script of your own"));
    }
    let folder = folder.or_else(|| Some(env::home_dir()?.join(".local/bin")));
    let folder = folder.ok_or_else(|| Error::at("link", "has no home folder to write in. To fix: give --bin DIR"))?;
    let path = path::absolute(folder.join(&target.name)).map_err(|cause| Error::at("--bin", cause))?;
    // One elsewhere on the PATH would be hidden by the link, or would answer in its place.
    let elsewhere: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let elsewhere = elsewhere.iter().map(|folder| folder.join(&target.name)).filter(|other| other.is_file());
    let is_foreign =
        |it: &PathBuf| it.symlink_metadata().is_ok() && !fs::read(it).is_ok_and(|it| it.starts_with(HEAD.as_bytes()));
    if let Some(other) = [path.clone()].into_iter().chain(elsewhere).find(is_foreign) {
        return Err(Error::at(other.display(), "is another program of this name. To fix: choose another name"));
    }
    let refreshed = refresh(target)?;
    write(target, &path).map_err(|cause| Error::at(path.display(), cause))?;
    Ok((path, refreshed))
}

fn write(target: &Target, path: &Path) -> io::Result<()> {
    let words = [env::current_exe()?.to_string_lossy().into(), "run".into()].into_iter().chain(target.flags());
    let line = shlex::try_join(Vec::from_iter(words).iter().map(String::as_str)).map_err(io::Error::other)?;
    let folder = path.parent().unwrap_or(path);
    let mut staged = fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder))?;
    writeln!(staged, "{HEAD}exec {line} -- \"$@\"")?;
    // The contract's address may hold a password.
    #[cfg(unix)]
    staged.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(staged.into_temp_path().persist(path)?)
}
