//! Gives a program that is not compiled a command of its own.

use std::{
    env, fs, io,
    path::{self, Path, PathBuf},
};

use super::{
    cache::{Refreshed, refresh},
    files::replace_as,
    target::Target,
};
use crate::{
    Error, Result,
    maintain::fetch::{describe, is_url},
};

const HEAD: &str = "#!/bin/sh\n# Written by beakr-codegen link.\n";
/// What bash, zsh or fish does itself, and never looks for on the PATH.
const SHELL_WORDS: &str = "abbr alias and argparse autoload begin bg bind bindkey block break builtin bye caller case cd \
    chdir command commandline compgen complete compopt contains continue coproc count declare dirs disable disown do done \
    echo elif else emit emulate enable end esac eval exec exit export false fc fg fi float for foreach function functions \
    getopts hash help history if in integer jobs kill let limit local logout mapfile math nocorrect noglob not or path \
    popd print printf pushd pwd r random read readarray readonly rehash repeat return sched select set setopt shift shopt \
    source status string suspend switch test then time times trap true type typeset ulimit umask unalias unset unsetopt \
    until wait whence where which while zle zmodload zstyle";

/// A link that was written.
#[derive(Debug)]
pub struct Linked {
    /// The script.
    pub path: PathBuf,
    /// The flags that an earlier link there had, and this one has not.
    pub replaced: Vec<String>,
    /// What it runs.
    pub program: Refreshed,
}

/// Fetches the contract, and writes into `folder` a script that runs `target`. Only an earlier link is replaced.
pub fn link(target: &Target, folder: Option<PathBuf>) -> Result<Linked> {
    if cfg!(not(unix)) {
        return Err(Error::at("link", "needs a POSIX shell. To fix: put the `run` command in a script of your own"));
    }
    if SHELL_WORDS.split(' ').any(|word| word == target.name) {
        return Err(Error::at(
            &target.name,
            "is a word of the shell, which would not run the link. To fix: choose another name",
        ));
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
    let (program, replaced) = (refresh(target)?, replaced(target, &path));
    write(target, &path).map_err(|cause| Error::at(path.display(), cause))?;
    Ok(Linked { path, replaced, program })
}

fn replaced(target: &Target, path: &Path) -> Vec<String> {
    let (earlier, flags) = (fs::read_to_string(path).ok().and_then(|script| shlex::split(&script)), target.flags());
    let shown = |word: String| {
        let (flag, value) = word.split_once('=').filter(|_| word.starts_with("--") && !flags.contains(&word))?;
        Some(format!("{flag} {}", if is_url(value) { describe(value) } else { value.into() }))
    };
    earlier.into_iter().flatten().filter_map(shown).collect()
}

fn write(target: &Target, path: &Path) -> io::Result<()> {
    let start = [env::current_exe()?.to_string_lossy().into(), "run".into(), "--linked".into()];
    let words = Vec::from_iter(start.into_iter().chain(target.flags()));
    let line = shlex::try_join(words.iter().map(String::as_str)).map_err(io::Error::other)?;
    replace_as(path, format!("{HEAD}exec {line} -- \"$@\"\n").as_bytes(), 0o700)
}
