//! Takes away the block of context that the Python client and earlier releases left in Codex's global `AGENTS.md`,
//! where every folder's sessions read it.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use beakr_sdk::{Error, ErrorKind, Result, auth::Home};

use super::home::home;
use crate::{
    caller::Caller,
    edit::{Change, Edit},
    paths,
};

const START: &str = "<!-- beakr:context:start -->";
const END: &str = "<!-- beakr:context:end -->";

/// Where the block is: from the first line that opens one to the last line that closes one.
fn find(text: &str) -> Result<Option<Range<usize>>> {
    let lines = |marker: &'static str| {
        let is_alone = move |at: &usize| {
            let (before, after) = (&text[..*at], &text[at + marker.len()..]);
            before.rsplit('\n').take(1).chain(after.lines().take(1)).all(|rest| rest.trim().is_empty())
        };
        text.match_indices(marker).map(|(at, _)| at).filter(is_alone)
    };
    match (lines(START).next(), lines(END).last()) {
        (None, None) => Ok(None),
        (Some(start), Some(end)) if start < end => Ok(Some(start..end + END.len())),
        _ => Err(Error::new(ErrorKind::Io, "AGENTS.md was left alone: its Beakr block lacks a start or an end.")
            .with_code("invalid_file")
            .with_fix(format!("delete what is left of the lines from {START} to {END}"))),
    }
}

/// The instructions files that have one.
fn files(state: &Home) -> impl Iterator<Item = Result<PathBuf>> {
    let with_block = |name| {
        let path = home()?.join(name);
        Ok(find(Edit::open(state, &path)?.text())?.map(|_| path))
    };
    ["AGENTS.override.md", "AGENTS.md"].map(with_block).into_iter().filter_map(Result::transpose)
}

/// Takes the block out of each file that has one.
pub fn remove(caller: &Caller<'_>) -> Vec<Result<Change>> {
    let cut = |file: &mut Edit| {
        find(file.text())?.into_iter().for_each(|block| file.remove_lines(block));
        Ok(())
    };
    files(caller.settings.home()).map(|path| Edit::change(caller, &path?, cut)).collect()
}

/// A file that has the block, and the harm in that.
pub(super) fn status(state: &Home) -> Result<Option<(PathBuf, Error)>> {
    let harm = |path: &Path| {
        Error::failed(format!("{} gives one project's context to Codex in every folder.", paths::short(path)))
            .with_fix("run `beakr hooks install --client codex`, which takes it out")
    };
    Ok(files(state).next().transpose()?.map(|path| (path.clone(), harm(&path))))
}
