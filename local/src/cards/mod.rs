//! Knowledge pages: sections with citations, and the one text that shows them.

pub mod citations;
mod citer;
pub mod dates;
mod document;
pub mod edits;
mod erasing;
mod following;
mod history;
mod links;
pub mod proposals;
mod rebasing;
pub mod rows;
mod saving;

use std::sync::LazyLock;

use beakr_sdk::text;
use regex::Regex;
use serde::{Deserialize, Serialize};

pub use citations::Citation;
pub use citer::Citer;
pub use document::{Document, MAX_TRANSCRIPT_PAGE_BYTES};

use crate::{
    Fault, Result,
    search::terms::slug,
    store::{Json, now},
};

const MAX_TITLE_CHARS: usize = 500;

static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<!--\s*sec:(\S+?)\s*-->").expect("a valid pattern"));

record! {
    /// A page without its text.
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Head {
        id: String,
        project: String,
        title: String,
        page_type: String,
        summary: String,
        parent: Option<String>,
        aliases: Json<Vec<String>>,
        previous_titles: Json<Vec<String>>,
        archived: bool,
        /// It is archived only because its file has no text for now.
        withdrawn: bool,
        /// The document that it was made from.
        file: Option<String>,
        /// 0 until it is first saved.
        revision: i64,
        created_at: String,
        updated_at: String,
    }
}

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

/// An id for a section with this title, other than those that are `taken`.
fn section_id(title: &str, taken: impl Fn(&str) -> bool) -> String {
    let name: String = slug(title).replace('-', "_").chars().take(48).collect();
    let stem = format!("sec_{}", if name.is_empty() { "text" } else { &name });
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    [stem.clone()].into_iter().chain(numbered).find(|id| !taken(id)).unwrap_or(stem)
}

impl Head {
    /// Undoes a withdrawal, and says whether there was one.
    fn bring_back(&mut self) -> bool {
        self.archived &= !self.withdrawn;
        std::mem::take(&mut self.withdrawn)
    }

    pub fn rename(&mut self, title: String) {
        let old = std::mem::replace(&mut self.title, title);
        if old != self.title && !self.previous_titles.contains(&old) {
            self.previous_titles.push(old);
        }
    }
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

    /// The text as the API gives it, with markers and citation tokens.
    pub fn content(&self) -> String {
        self.write(|section| section.marked(&section.body))
    }

    /// Plain Markdown that reads well with no Beakr.
    pub fn markdown(&self) -> String {
        self.write(|section| format!("{}{}", section.heading(), section.readable(true)))
    }

    fn write(&self, section: impl Fn(&Section) -> String) -> String {
        let blocks = [format!("# {}", self.head.title)].into_iter().chain(self.sections.iter().map(section));
        blocks.collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

impl Section {
    fn heading(&self) -> String {
        if self.title.is_empty() { String::new() } else { format!("## {}\n\n", self.title) }
    }

    /// `body` under this section's marker and heading.
    pub fn marked(&self, body: &str) -> String {
        format!("<!-- sec:{} -->\n{}{body}", self.id, self.heading()).trim_end().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_reads_back_as_the_same_sections() {
        let mut page = Page::new("p", "Acme".into(), "topic");
        let section =
            |title: &str, body: &str| Section { title: title.into(), body: body.into(), ..Section::default() };
        page.sections = vec![section("", "Intro."), section("Plan", "### Soon\n\nShip."), section("Plan", "")];
        page.name_sections().unwrap();
        assert_eq!(page.sections[2].id, "sec_plan_2");
        assert_eq!(edits::parse(&page.content(), "Acme"), page.sections);
    }
}
