//! The two ends of a push, and what it tells its caller.

use std::{collections::BTreeMap, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    Beakr, Error, Result,
    flows::{
        copying::{self, Record},
        upload::Uploaded,
    },
};

pub(super) struct Ends<'a> {
    pub from: &'a Beakr,
    pub to: &'a Beakr,
    pub source: &'a str,
    /// `None` in a preview, if the project is yet to be made.
    pub target: Option<&'a str>,
    pub write: bool,
    pub force: bool,
    /// The files and cards that are forced alone.
    pub ours: &'a [String],
    pub home: Option<&'a Path>,
}

impl Ends<'_> {
    /// The record of the `files` or the `cards`.
    pub fn record<T: Clone + Default + Serialize + DeserializeOwned>(&self, of: &str) -> Record<T> {
        let places = json!(["push", of, self.source, self.target]);
        self.home.map_or_else(Record::default, |home| Record::of(home, true, &places))
    }
}

/// What became of a project.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[must_use = "some files or cards may have failed; call `check`"]
pub struct Pushed {
    /// What the project is called at the other end.
    pub project: String,
    /// Its id there, unless a preview found that it has yet to be made.
    pub project_id: Option<String>,
    /// The files that were sent.
    pub files: Vec<Uploaded>,
    /// How many files were there already.
    pub unchanged_files: usize,
    /// The files that both ends changed, each with the path at which this end's is kept beside the other.
    pub conflicts: BTreeMap<String, String>,
    /// The cards, and the pages of files that somebody wrote on.
    pub cards: Vec<PushedCard>,
    /// What could not travel, or not as it was.
    pub left_behind: Vec<String>,
}

/// What became of one card.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PushedCard {
    /// Its title.
    pub title: String,
    /// `proposed`, `accepted`, `unchanged`, `left` as it is at the other end, or `failed`.
    pub result: &'static str,
    /// The proposal that carries it.
    pub proposal_id: Option<String>,
    /// Why it failed, or was left or not accepted; or what both ends changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Pushed {
    /// Fails if a file was not stored or is in conflict, or a card was not proposed.
    pub fn check(&self) -> Result<()> {
        let files = self.files.iter().filter(|file| file.id.is_none() && file.error.is_some()).count();
        match (files, self.cards.iter().filter(|card| card.result == "failed").count()) {
            (0, 0) => copying::check_conflicts(self.conflicts.len()),
            (files, cards) => {
                Err(Error::failed(format!("Not everything was pushed. Files that failed: {files}; cards: {cards}."))
                    .with_code("push_failed")
                    .with_fix("see the reasons above, and push again"))
            }
        }
    }
}
