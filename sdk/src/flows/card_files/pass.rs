//! What one pass over the cards knows, and how it reads a page.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    card::Card,
    disk::Disk,
    folder::CardFolder,
    report::{CardAction, Changes},
    spelling::Sources,
    stored::Stored,
};
use crate::{
    Beakr, Error, ErrorKind, Result, files::if_present, flows::cards::source_rows, models::WikiPageSummary, render,
};

/// The input by which an installation finds the page of a document.
pub(super) const OF_FILE: &str = "of_file";

pub(super) struct Pass<'a, 'b> {
    pub beakr: &'a Beakr,
    pub folder: &'a CardFolder,
    pub writes: bool,
    /// Whether the installation gives each document a page.
    pub has_mirrors: bool,
    pub is_last: bool,
    pub tag: String,
    /// A digest of all titles, since a card's file has those of its parent and of the cards that it cites.
    pub titles: String,
    pub listed: HashMap<String, WikiPageSummary>,
    pub by_title: HashMap<String, String>,
    /// The pages that have a file.
    pub taken: HashSet<String>,
    pub disk: Disk,
    /// The id and hash of each of this folder's proposals that waits, by its summary.
    pub pending: HashMap<String, (String, Option<String>)>,
    pub sources: &'b mut Sources<'a>,
    pub changes: &'b mut Changes,
    pub archived: Option<HashSet<String>>,
    /// Whether each file is the transcript of a conversation.
    pub is_private: HashMap<String, bool>,
    pub staged: Vec<Staged>,
    pub goes_again: bool,
}

/// A proposal to accept, and what to call that.
pub(super) struct Staged {
    pub id: String,
    pub hash: Option<String>,
    pub action: CardAction,
}

pub(super) enum Found {
    Stored(Box<Stored>),
    Archived,
    Nothing,
}

/// Whether it would be the same for every other card.
pub(super) fn is_fatal(error: &Error) -> bool {
    error.is_transient() || error.kind() == ErrorKind::Auth || error.code() == "read_only"
}

/// Whether somebody wrote at the same moment.
pub(super) fn is_race(error: &Error) -> bool {
    ["page_changed", "file_changed", "proposal_conflict", "title_taken"].contains(&error.code())
}

impl Pass<'_, '_> {
    /// The page for a file that has none on record.
    pub async fn find(&mut self, card: &Card) -> Result<Found> {
        let is_mirror = self.has_mirrors && !card.file.is_empty();
        let id = if is_mirror {
            let request = self.beakr.knowledge().page_by_title(&card.file).project_id(self.folder.project_id());
            if_present(request.with_field(OF_FILE, true).await)?.map(|page| page.id)
        } else {
            // An earlier title leads to a page only if no file has its present one.
            let id = self.by_title.get(&card.title.to_lowercase()).cloned();
            id.filter(|id| {
                let title = self.listed[id].title.to_lowercase();
                let mut cards = self.disk.files.values().filter_map(|file| file.card.as_ref().ok());
                title == card.title.to_lowercase() || cards.all(|other| other.title.to_lowercase() != title)
            })
        };
        let Some(id) = id.filter(|id| !self.taken.contains(id)) else { return Ok(Found::Nothing) };
        Ok(match self.load(&id).await? {
            Found::Stored(stored) if is_mirror || stored.card.file.is_empty() => Found::Stored(stored),
            _ => Found::Nothing,
        })
    }

    pub async fn load(&mut self, id: &str) -> Result<Found> {
        let beakr = self.beakr;
        if !self.listed.contains_key(id) {
            if self.archived.is_none() {
                let listed = beakr.knowledge().pages().project_id(self.folder.project_id()).archived(true).limit(200);
                self.archived = Some(listed.stream().all().await?.into_iter().map(|page| page.id).collect());
            }
            if self.archived.as_ref().is_some_and(|archived| archived.contains(id)) {
                return Ok(Found::Archived);
            }
        }
        let Some(page) = if_present(beakr.knowledge().page(id).await)? else { return Ok(Found::Nothing) };
        let records: Vec<_> = source_rows(beakr, id).await?.iter().map(render::page_source).collect();
        // Each request sees its own moment, and the keys in one revision may name nothing in the next.
        if beakr.knowledge().page(id).await?.revision != page.revision {
            return Err(Error::failed("The card keeps being changed.").with_code("page_changed"));
        }
        let (own, mut private) = (page.extra.get("file_id").and_then(Value::as_str), HashSet::new());
        let cited: Vec<_> =
            records.iter().filter_map(|record| record["location"]["file_id"].as_str()).chain(own).collect();
        for file in cited {
            if !self.is_private.contains_key(file) {
                let found = if_present(beakr.files().get(file).await)?;
                self.is_private.insert(file.into(), found.is_some_and(|it| it.artifact_type.as_str() == "transcript"));
            }
            private.extend(self.is_private[file].then(|| file.to_owned()));
        }
        Ok(match own.is_some_and(|file| private.contains(file)) {
            true => Found::Nothing,
            false => Found::Stored(Stored::new(page, records, &private).into()),
        })
    }
}
