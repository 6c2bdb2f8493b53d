//! A document as a page: a section for each heading, cited to its lines or PDF page.

use std::collections::{HashMap, HashSet};

use beakr_sdk::text;
use rusqlite::params;

use super::{Citation, Head, Page, Section, rows::Table, section_id};
use crate::{
    Result,
    extract::{
        Extracted, Format,
        outline::{self, Span},
    },
    search::{Entry, Title, languages::Languages},
    store::{
        Db,
        files::{File, TRANSCRIPT},
        reference::Place,
    },
};

/// A page shows this much of its document. All of the document is searched and can be read.
const MAX_PAGE_BYTES: usize = 1 << 20;
const MAX_SECTIONS: usize = 2000;
/// Once its page is full, a transcript grows without being read again.
pub const MAX_TRANSCRIPT_PAGE_BYTES: usize = 32 << 10;
pub(super) const AUTHOR: &str = "indexer";

/// A file that has been read and cut up, and is ready to store.
pub struct Document {
    pub title: String,
    pub summary: String,
    /// The words about the whole file that each of its passages is also found by.
    pub searched_as: Title,
    pub sections: Vec<Section>,
    pub entries: Vec<Entry>,
    pub extracted: Extracted,
    /// The text is the original, byte for byte.
    pub verbatim: bool,
}

impl Document {
    pub fn new(file: &File, format: Format, extracted: Extracted, original: &[u8]) -> Self {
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
        let languages = Languages::of(&extracted.text);
        let searched_as = Title::new(&format!("{title} {path} {}", description.unwrap_or_default()), languages);

        let columns = format.header_line(&extracted.text);
        let columns = columns.map(|line| &line[..line.floor_char_boundary(outline::MAX_HEADER_BYTES)]);
        let mut room = if file.kind == TRANSCRIPT { MAX_TRANSCRIPT_PAGE_BYTES } else { MAX_PAGE_BYTES };
        let (mut sections, mut entries) = (Vec::new(), Vec::new());
        for (at, part) in parts.iter().enumerate() {
            let mut passages = part.body.passages();
            // A heading with nothing under it, or below it, is all that there is to find.
            if passages.is_empty() && part.level > 0 && parts.get(at + 1).is_none_or(|next| next.level <= part.level) {
                passages.push(Span::new(part.line, &part.title));
            }
            let position = sections.len();
            entries.extend(passages.iter().zip(outline::table_headers(&passages)).map(|(span, header)| {
                let entry = Entry::new(position, &part.trail, *span, languages).under(columns.unwrap_or(header));
                entry.on_page(part.pdf_page).within(&extracted.text, 0)
            }));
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
        // Front matter is never quoted, but its tags and names find the document.
        if let Some((first, matter)) = entries.first_mut().zip(outline::front_matter_block(&extracted.text)) {
            first.also_found_by(matter);
        }
        let verbatim = extracted.text.as_bytes() == original;
        Self { title, summary, searched_as, sections, entries, extracted, verbatim }
    }
}

impl Db {
    /// Brings a file's page, if it is to have one, in line with a new reading. Returns the id of each section.
    pub fn file_document(&self, file: &File, document: &mut Document) -> Result<Vec<String>> {
        // A file that is not queued has the same bytes as before, and a newer reader.
        let old = if file.status == "queued" { None } else { self.text_of(&file.id)? };
        match (old, self.head_of_file(&file.id)?) {
            (Some(old), Some(head)) if old.text == document.extracted.text => {
                let page = self.load(head)?;
                self.relate(&page)?;
                let cited =
                    page.sections.iter().rev().flat_map(|shown| shown.citations.iter().map(|c| (&c.key, &shown.id)));
                let ids: HashMap<_, _> = cited.collect();
                let id =
                    |section: &Section| ids.get(&section.citations[0].key).map_or(String::new(), |id| (*id).clone());
                return Ok(document.sections.iter().map(id).collect());
            }
            (Some(old), _) => self.follow_rereading(file, &old.text, &document.extracted.text)?,
            (None, _) => {}
        }
        if !file.ingest {
            return Ok(Vec::new());
        }
        self.mirror(file, document.title.clone(), document.summary.clone(), std::mem::take(&mut document.sections))
    }

    /// Makes or renews a file's page, keeping what people wrote on it.
    fn mirror(&self, file: &File, title: String, summary: String, mut sections: Vec<Section>) -> Result<Vec<String>> {
        let mut page = match self.head_of_file(&file.id)? {
            Some(head) => self.load(head)?,
            None => Page::new(&file.project, title.clone(), "document"),
        };
        let before = page.clone();
        page.sections.retain(|section| !section.from_file);
        // A title or summary that a person may have chosen stays.
        let (is_ours, returns) = (!self.was_revised(&page.head.id, 0)?, page.head.bring_back());
        if is_ours || self.summary_is_of(&page.head, file)? {
            (page.head.file, page.head.summary) = (Some(file.id.clone()), summary);
        }
        if is_ours || returns {
            let title = if is_ours { title } else { before.head.title.clone() };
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

    /// Takes a file's text out of every search and off its page. The page stays, for when the text returns.
    pub fn withdraw_document(&self, file: &File, note: &str) -> Result<()> {
        if let Some(head) = self.head_of_file(&file.id)? {
            let before = self.load(head)?;
            let mut page = before.clone();
            page.sections.retain(|section| !section.from_file);
            if !self.was_revised(&page.head.id, 0)? || self.summary_is_of(&page.head, file)? {
                page.head.summary.clear();
            }
            self.hide_if_blank(&mut page)?;
            if page != before {
                self.save(&mut page, note, AUTHOR)?;
            }
        }
        self.run("DELETE FROM passages WHERE file = ?", [&file.id])?;
        self.run("DELETE FROM texts WHERE file = ?", [&file.id]).map(drop)
    }

    /// A page with nothing to show waits out of sight, unless others hang from it.
    pub(super) fn hide_if_blank(&self, page: &mut Page) -> Result<()> {
        if page.sections.is_empty() && !page.head.archived && self.children(&page.head)?.is_empty() {
            (page.head.archived, page.head.withdrawn) = (true, true);
        }
        Ok(())
    }

    /// Whether anybody but the indexer has changed the page since this revision.
    pub(super) fn was_revised(&self, page: &str, since: i64) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM revisions WHERE page = ? AND number > ? AND author != ?)";
        self.one(sql, params![page, since, AUTHOR])
    }

    /// Whether the page's summary is blank, or words from the text that `file` has had until now.
    fn summary_is_of(&self, head: &Head, file: &File) -> Result<bool> {
        let text = self.text_of(&file.id)?.map(|whole| whole.text).unwrap_or_default();
        Ok(head.is_summed_up_from(&text))
    }
}

impl Head {
    pub(super) fn is_summed_up_from(&self, text: &str) -> bool {
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        letters(&text[..text.floor_char_boundary(MAX_PAGE_BYTES)]).contains(&letters(&self.summary))
    }
}
