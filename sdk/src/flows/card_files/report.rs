//! What a sync of cards did, or would do.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::{Error, ErrorKind, Result};

/// What happened to one card. Where several things did, the last of these is told.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CardAction {
    /// Nothing, and there is something to know about it.
    #[default]
    Left,
    /// Its file was given what has changed in the project.
    Written,
    /// It was archived in the project, so its file was deleted.
    Removed,
    /// What has changed in its file waits for review.
    Proposed,
    /// What has changed in its file is in the project.
    Accepted,
    /// Its file is gone. The card stays until [`archiving`](super::CardFolder::archiving) names it.
    Missing,
    /// Its file is gone, and it was archived.
    Archived,
    /// Both sides changed one part of it, and it has both versions.
    Conflict,
    /// Its file or its change was refused. Both sides keep what they have.
    Failed,
}

impl fmt::Display for CardAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One line of the result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CardChange {
    /// What happened.
    pub action: CardAction,
    /// The path of its file in the folder.
    pub path: String,
    /// The proposal that waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal_id: Option<String>,
    /// What collided, or why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What the file says and the project does not: a source or a parent that it lacks, or a dismissed change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The changes to one folder of cards.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use = "some files may have been refused; call `check`"]
pub struct CardsSynced {
    /// The folder's name.
    pub folder: String,
    /// In the order of the paths.
    pub changes: Vec<CardChange>,
    /// How many cards were in step already.
    pub unchanged: usize,
}

impl CardsSynced {
    /// The paths of the cards to which `action` happened.
    pub fn paths(&self, action: CardAction) -> Vec<&str> {
        self.changes.iter().filter(|change| change.action == action).map(|change| &*change.path).collect()
    }

    /// Fails with the code `cards_refused` if a file was, or else with `changed_on_both_sides` if changes collided.
    pub fn check(&self) -> Result<()> {
        let [failed, collided] = [CardAction::Failed, CardAction::Conflict].map(|action| self.paths(action).len());
        let cards = |count: usize| if count == 1 { "1 card was".into() } else { format!("{count} cards were") };
        match (failed, collided) {
            (0, 0) => Ok(()),
            (0, _) => Err(Error::new(
                ErrorKind::Conflict,
                format!("{} changed on both sides. Nothing is lost.", cards(collided)),
            )
            .with_code("changed_on_both_sides")
            .with_fix("in each file keep the version that is right, and run this again")),
            _ => Err(Error::failed(format!("{} not synced.", cards(failed))).with_code("cards_refused")),
        }
    }

    /// The counts, as in `2 written, 1 proposed, 40 unchanged`.
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::new();
        self.changes.iter().for_each(|change| *counts.entry(change.action).or_insert(0) += 1);
        let counts = counts.iter().map(|(action, count)| format!("{count} {action}"));
        counts.chain([format!("{} unchanged", self.unchanged)]).collect::<Vec<_>>().join(", ")
    }
}

/// The changes so far, by path.
#[derive(Default)]
pub(super) struct Changes(pub BTreeMap<String, CardChange>);

impl Changes {
    pub fn of(&mut self, path: &str) -> &mut CardChange {
        self.0.entry(path.into()).or_insert_with(|| CardChange { path: path.into(), ..CardChange::default() })
    }

    pub fn say(&mut self, path: &str, action: CardAction) -> &mut CardChange {
        let change = self.of(path);
        change.action = change.action.max(action);
        change
    }

    pub fn fail(&mut self, path: &str, error: &Error) {
        self.say(path, CardAction::Failed).reason = Some(error.message().into());
    }
}
