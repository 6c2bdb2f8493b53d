//! A document as a page: a section for each heading, cited to its lines or PDF page.

use std::collections::HashSet;

use beakr_sdk::text;

use super::{Citation, Page, Section, rows::Table, section_id};
use crate::{
    Result,
    extract::{
        Extracted, Format,
        outline::{self, Span},
    },
    search::Entry,
    store::{Db, files::File, reference::Place},
};

/// A page shows this much of its document. All of the document is searched and can be read.
const MAX_PAGE_BYTES: usize = 1 << 20;
const MAX_SECTIONS: usize = 2000;
const AUTHOR: &str = "indexer";

/// A file that has been read and cut up, and is ready to store.
pub struct Document {
    pub title: String,
    pub summary: String,
    /// The words about the whole file that each of its passages is also found by.
    pub searched_as: String,
    pub sections: Vec<Section>,
    pub entries: Vec<Entry>,
    pub extracted: Extracted,
}

impl Document {
    pub fn new(file: &File, format: Format, extracted: Extracted) -> Self {
        let parts = format.outline(&extracted);
        let heading = parts.iter().find(|part| part.level > 0).filter(|part| part.level == 1 && !part.title.is_empty());
        let stem = file.name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.trim().is_empty());
        let declared = outline::front_matter(&extracted.text);
        let title = declared.title.as_ref().filter(|title| !title.trim().is_empty());
        let title = title.or(heading.map(|part| &part.title)).map_or(stem.unwrap_or(&file.name), String::as_str);
        let title = text::clip(&text::one_line(title), 200);
        let mut paragraphs = parts.iter().filter_map(|part| part.body.text.split("\n\n").next());
        let opening = paragraphs.find(|paragraph| paragraph.starts_with(char::is_alphanumeric)).unwrap_or_default();
        let description = declared.description.map(|description| text::clip(&description, 160));
        let summary = text::one_line(&text::clip(description.as_deref().unwrap_or(opening), 160));
        let path = file.path.rsplit_once('.').map_or(&*file.path, |(path, _)| path);
        let searched_as = format!("{title} {path} {}", description.unwrap_or_default());

        let (mut sections, mut entries, mut room) = (Vec::new(), Vec::new(), MAX_PAGE_BYTES);
        for (at, part) in parts.iter().enumerate() {
            let mut passages = part.body.passages();
            // A heading with nothing under it, or below it, is all that there is to find.
            if passages.is_empty() && part.level > 0 && parts.get(at + 1).is_none_or(|next| next.level <= part.level) {
                passages.push(Span::new(part.line, &part.title));
            }
            let position = sections.len();
            entries.extend(passages.iter().map(|span| Entry::new(position, &part.trail, *span, part.pdf_page)));
            if room == 0 || position == MAX_SECTIONS || (passages.is_empty() && part.title == title) {
                continue;
            }
            let last = if part.body.text.is_empty() { part.line } else { part.body.last_line() };
            let citation =
                Citation::of_file(file, Some(part.pdf_page.map_or(Place::Lines(part.line, last), Place::Page)));
            let shown = &part.body.text[..part.body.text.floor_char_boundary(room)];
            let cut = if shown.len() < part.body.text.len() { "\n\n[The rest is in the document.]" } else { "" };
            room = room.saturating_sub(part.body.text.len());
            sections.push(Section {
                title: part.title.clone(),
                body: format!("{shown}{cut}\n\n{{{{{}}}}}", citation.key).trim_start_matches('\n').into(),
                citations: vec![citation],
                from_file: true,
                ..Section::default()
            });
        }
        Self { title, summary, searched_as, sections, entries, extracted }
    }
}

impl Db {
    /// Makes or renews a file's page, keeping what people wrote on it. Returns the ids that `sections` got.
    pub fn file_document(
        &self,
        file: &File,
        title: String,
        summary: String,
        mut sections: Vec<Section>,
    ) -> Result<Vec<String>> {
        let mut page = match self.head_of_file(&file.id)? {
            Some(head) => self.load(head)?,
            None => Page::new(&file.project, title.clone(), "document"),
        };
        let before = page.clone();
        page.sections.retain(|section| !section.from_file);
        // A title or summary that a person may have chosen stays.
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM revisions WHERE page = ? AND author != ?)";
        if self.one(sql, [&page.head.id, AUTHOR])? {
            (page.head.file, page.head.summary) = (Some(file.id.clone()), summary);
            let numbered = (2..).map(|number| format!("{title} ({}, {number})", file.path));
            for candidate in [title.clone(), format!("{title} ({})", file.path)].into_iter().chain(numbered) {
                page.head.title = candidate;
                if !self.title_is_taken(&page.head)? {
                    break;
                }
            }
            if before.head.revision > 0 {
                let title = std::mem::replace(&mut page.head.title, before.head.title.clone());
                page.head.rename(title);
            }
        }
        let written = page.sections.iter().map(|section| section.id.clone());
        let mut taken: HashSet<_> = written.chain(Table::ALL.map(|table| table.section_id().into())).collect();
        for section in &mut sections {
            section.id = section_id(&section.title, |id| taken.contains(id));
            taken.insert(section.id.clone());
        }
        let ids = sections.iter().map(|section| section.id.clone()).collect();
        page.sections.splice(..0, sections);
        if page != before {
            self.save(&mut page, &format!("Indexed {}, version {}", file.path, file.number), AUTHOR)?;
        }
        Ok(ids)
    }

    /// Takes a file's text off its page, and deletes the page unless somebody wrote on it.
    pub fn withdraw_document(&self, file: &File, note: &str) -> Result<()> {
        let Some(head) = self.head_of_file(&file.id)? else { return Ok(()) };
        let mut page = self.load(head)?;
        page.sections.retain(|section| !section.from_file);
        if page.sections.is_empty() {
            self.run(
                "UPDATE pages SET parent = ? WHERE parent = ?",
                rusqlite::params![page.head.parent, page.head.id],
            )?;
            return self.run("DELETE FROM pages WHERE id = ?", [&page.head.id]).map(drop);
        }
        page.head.summary.clear();
        self.save(&mut page, note, AUTHOR)
    }
}
