//! Gives a Codex that runs no hooks its context, as a profile: a private file that it reads only when it is named.
//!
//! The global `AGENTS.md` would reach the sessions of every folder, and `--config` everyone who can list processes.

use std::{ffi::OsString, fs, path::PathBuf};

use beakr_sdk::{
    Error, Result, Writes,
    auth::{sha256, variable},
    files,
};
use toml_edit::{DocumentMut, value};

use super::{home, launch};
use crate::{caller::Caller, paths};

const PREFIX: &str = "beakr-context-";
const INSTRUCTIONS: &str = "developer_instructions";

fn path(name: &str) -> Result<PathBuf> {
    Ok(home::home()?.join(format!("{name}.config.toml")))
}

fn read(path: PathBuf) -> Result<DocumentMut> {
    let text = files::if_present(files::read_text(&path))?.unwrap_or_default();
    text.parse().map_err(|_| Error::failed(format!("{} is not TOML.", path.display())).with_fix("correct the file"))
}

/// Saves `context` for the working directory, and has `arguments` name it. The user's own profile and instructions stay.
pub fn add(caller: &Caller<'_>, arguments: &mut Vec<OsString>, context: &str) -> Result<()> {
    let settings = caller.settings;
    let theirs =
        launch::option(arguments, "-p", "--profile").map(|(at, name)| (at, name.to_string_lossy().into_owned()));
    // Runs that share a file have the same context, so they may overlap.
    let subject = (paths::here(".")?, settings.identity(), settings.account().name(), variable("BEAKR_PROJECT_ID"));
    let name = format!("{PREFIX}{}", &sha256(&format!("{subject:?}{:?}", theirs.as_ref().map(|(_, name)| name)))[..16]);
    // Codex may save settings to the profile in use, so ours is not written afresh.
    let mut profile = read(path(theirs.as_ref().map_or(&name, |(_, name)| name))?)?;
    let base = read(home::config()?)?;
    let own = profile.get(INSTRUCTIONS).filter(|_| theirs.is_some()).or(base.get(INSTRUCTIONS));
    let text = format!("{}\n\n{context}", own.and_then(|own| own.as_str()).unwrap_or_default());
    profile[INSTRUCTIONS] = value(text.trim_start());
    if caller.writes == Writes::Refuse {
        return Err(Error::usage("--read-only allows no file to be written."));
    } else if caller.writes == Writes::Send {
        files::write_private(path(&name)?, profile.to_string())?;
    }
    arguments.splice(theirs.map_or(0..0, |(at, _)| at), ["--profile".into(), name.into()]);
    Ok(())
}

/// Deletes every profile of ours.
pub(super) fn remove(caller: &Caller<'_>) -> Result<()> {
    let all = fs::read_dir(home::home()?).into_iter().flatten().flatten().filter(|_| caller.writes == Writes::Send);
    let mut ours = all.filter(|file| file.file_name().to_string_lossy().starts_with(PREFIX));
    ours.try_for_each(|file| files::remove(file.path()).map(drop))
}
