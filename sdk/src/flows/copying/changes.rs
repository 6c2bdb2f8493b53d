//! What a copy does to each path, as its caller is told.

use std::fmt;

use serde::Serialize;

use crate::{Error, ErrorKind, Result};

/// What happens to one path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// The project did not have it.
    Added,
    /// It is back from the trash, with its versions and its page.
    Restored,
    /// Its content has changed.
    Updated,
    /// It was at another path. Where the installation cannot move a file, it is stored anew and the old one deleted.
    Moved,
    /// It is gone from the disk, or is now empty or ignored. A folder's path ends in `/`.
    Deleted,
    /// Both sides have changed it. The project keeps its file, and gets this side's beside it.
    Conflict,
    /// It could not be read or stored. The project keeps what it had.
    Failed,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One line of a plan or a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What happens.
    pub action: Action,
    /// To which path of the project.
    pub path: String,
    /// Where a moved file was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Why it failed, why it is deleted although the disk has it, or where this side of a conflict is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Change {
    pub(crate) fn new(action: Action, path: impl Into<String>) -> Self {
        Self { action, path: path.into(), from: None, reason: None }
    }

    pub(crate) fn because(self, reason: Option<impl ToString>) -> Self {
        Self { reason: reason.map(|reason| reason.to_string()), ..self }
    }
}

pub(crate) fn check_conflicts(count: usize) -> Result<()> {
    let files = match count {
        0 => return Ok(()),
        1 => "1 file was".into(),
        _ => format!("{count} files were"),
    };
    Err(Error::new(ErrorKind::Conflict, format!("{files} changed on both sides, and the project has both texts."))
        .with_code("changed_on_both_sides")
        .with_fix("merge the project's text into yours, and run this again with --ours PATH"))
}
