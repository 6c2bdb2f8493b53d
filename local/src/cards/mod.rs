//! Knowledge pages: sections with citations. Their text is read and written by the SDK's `flows::cards`.

mod citations;
mod citer;
mod corrected;
pub mod dates;
mod described;
mod document;
pub mod edits;
mod erasing;
mod following;
mod links;
pub mod proposals;
mod rebasing;
mod rows;
mod saving;
mod stale;
mod standing;
mod words;

use std::collections::HashSet;

use beakr_sdk::{
    flows::cards::{section_id, write_page, write_section},
    text,
};
use serde::{Deserialize, Serialize};

pub use self::{
    citations::{Citation, UNVERIFIED},
    citer::Citer,
    corrected::is_supported,
    described::breadcrumb,
    document::{Document, MAX_TRANSCRIPT_PAGE_BYTES, withdraw},
    erasing::delete_file,
    following::follow_move,
    rows::stands_for,
    stale::list_stale,
};
use crate::{Fault, Result, stamps::now, store::Head};

const MAX_TITLE_CHARS: usize = 500;
const MAX_SECTIONS: usize = 2000;
/// A page shows this much of its document. All of the document is searched and can be read.
const MAX_PAGE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub head: Head,
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub id: String,
    pub title: String,
    /// Markdown, with `{{key}}` for each citation.
    pub body: String,
    pub citations: Vec<Citation>,
    pub event: Option<dates::Event>,
    /// It mirrors the page's document, and is replaced when that changes. Editing it ends that.
    pub from_file: bool,
}

/// One line of text, not too long, for a title.
pub fn title(given: &str) -> Result<String> {
    match text::one_line(given) {
        title if title.is_empty() => Err(Fault::invalid("The title is empty.")),
        title if title.chars().count() > MAX_TITLE_CHARS => {
            Err(Fault::invalid(format!("The title is longer than {MAX_TITLE_CHARS} characters.")))
        }
        title => Ok(title),
    }
}

/// Whether `summary` is blank, or words from `text`.
fn sums_up(summary: &str, text: &str) -> bool {
    letters(&text[..text.floor_char_boundary(MAX_PAGE_BYTES)]).contains(&letters(summary))
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Page {
    pub fn new(project: &str, title: String, page_type: &str) -> Self {
        // Random throughout, because the first eight digits also name the page.
        let id = uuid::Uuid::new_v4().to_string();
        let (project, page_type) = (project.into(), page_type.into());
        Self {
            head: Head { id, project, title, page_type, created_at: now(), ..Head::default() },
            sections: Vec::new(),
        }
    }

    /// The position of the section with this id or title.
    pub fn position(&self, name: &str) -> Result<usize> {
        let by_id = self.sections.iter().position(|section| section.id == name);
        by_id.or_else(|| self.sections.iter().position(|section| section.title == name)).ok_or_else(|| {
            let ids: Vec<_> = self.sections.iter().take(40).map(|section| section.id.as_str()).collect();
            Fault::new(404, "section_not_found", format!("\"{}\" has no section \"{name}\".", self.head.title))
                .fix(format!("use one of {}", ids.join(", ")))
        })
    }

    /// Gives an id to each section that lacks one, and refuses an id that is used twice.
    pub fn name_sections(&mut self) -> Result<()> {
        for at in 0..self.sections.len() {
            let Section { id, title, .. } = &self.sections[at];
            if id.is_empty() {
                self.sections[at].id = section_id(title, |id| self.sections.iter().any(|other| other.id == id));
            } else if id.contains(char::is_whitespace) || self.sections[..at].iter().any(|other| other.id == *id) {
                return Err(Fault::invalid(format!("The section id \"{id}\" is used twice or holds a space.")));
            }
        }
        Ok(())
    }

    pub fn citations(&self) -> impl Iterator<Item = &Citation> {
        self.sections.iter().flat_map(|section| &section.citations)
    }

    /// The id of each thing that it cites.
    pub fn sources(&self) -> HashSet<&String> {
        self.citations().map(|citation| &citation.source).collect()
    }

    /// Whether it is more than a mirror of a document.
    fn is_written(&self) -> bool {
        self.sections.iter().any(|section| !section.from_file)
    }

    /// The text as the API gives it, with markers and citation tokens.
    pub fn content(&self) -> String {
        write_page(&self.head.title, self.sections.iter().map(|it| write_section(Some(&it.id), &it.title, &it.body)))
    }
}
