//! What a sync will do, or did.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    Result,
    flows::{
        copying::{self, Action, Change},
        upload::Report,
    },
};

/// The changes to one folder.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[must_use = "some files may have failed; call `check`"]
pub struct Synced {
    /// The folder's name.
    pub folder: String,
    /// What differs, in the order of the paths.
    pub changes: Vec<Change>,
    /// How many files were the same already.
    pub unchanged: usize,
    /// Files that only the project has, and that are left there.
    pub kept: Vec<String>,
    /// Files that somebody changed or deleted in the project, and that are left so.
    pub behind: Vec<String>,
    /// The files that were sent, to wait for, and what was skipped.
    #[serde(skip)]
    pub upload: Report,
}

impl Synced {
    /// Fails if any file did, or with the code `changed_on_both_sides` if one is in conflict.
    pub fn check(&self) -> Result<()> {
        self.upload.check()?;
        copying::check_conflicts(self.changes.iter().filter(|change| change.action == Action::Conflict).count())
    }

    /// The counts, as in `2 added, 1 deleted, 340 unchanged`.
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::new();
        for change in
            self.changes.iter().filter(|change| !change.path.ends_with('/') || change.action == Action::Failed)
        {
            *counts.entry(change.action).or_insert(0) += 1;
        }
        let counts = counts.iter().map(|(action, count)| format!("{count} {action}"));
        counts.chain([format!("{} unchanged", self.unchanged)]).collect::<Vec<_>>().join(", ")
    }
}
