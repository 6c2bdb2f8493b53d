//! A document as a page: a section for each heading, cited to its lines or PDF page.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
};

use beakr_readers::{
    Extracted, Format,
    languages::Languages,
    outline::{self, Span},
    standing::Standing,
};
use beakr_sdk::{
    flows::{
        cards::{Table, section_id},
        citations::Place,
    },
    text,
};

use super::{
    Citation, MAX_PAGE_BYTES, MAX_SECTIONS, Page, Section,
    following::{follow_edit, follow_move, follow_rereading},
    sums_up,
};
use crate::{
    Result,
    search::names_of,
    store::{Db, Entry, File, INDEXER, Owner, TRANSCRIPT, Title, Unindexed},
};

/// Once its page is full, a transcript grows without being read again.
pub const MAX_TRANSCRIPT_PAGE_BYTES: usize = 32 << 10;

/// Files with these endings are prose even if they have no heading. In code and data, `status` is about something else.
const PROSE: [&str; 6] = ["md", "markdown", "mdx", "txt", "rst", "pdf"];

/// A file that has been read and cut up, and is ready to store.
pub struct Document {
    title: String,
    summary: String,
    /// The words about the whole file that each of its passages is also found by.
    searched_as: Title,
    standing: Standing,
    /// What a file that supersedes it may call it.
    names: Vec<String>,
    sections: Vec<Section>,
    entries: Vec<Entry>,
    pub extracted: Extracted,
    /// The text is the original, byte for byte.
    verbatim: bool,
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
        let ending = file.name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default();
        let is_prose = PROSE.contains(&&*ending) || parts.iter().any(|part| part.level > 0);
        let (mut standing, mut names) = (Standing::default(), Vec::new());
        if is_prose && file.kind != TRANSCRIPT {
            standing = Standing::of(&extracted.text);
            names = names_of(&file.path, &title, &standing.aliases);
        }
        let (description, aliases) = (description.unwrap_or_default(), standing.aliases.join(" "));
        let searched_as = Title::new(&format!("{title} {path} {description} {aliases}"), languages);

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
                entry.at(span.offset_in(&extracted.text), part.pdf_page)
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
                body: format!("{shown}{cut}\n\n{}", citation.token()).trim_start_matches('\n').into(),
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
        Self { title, summary, searched_as, standing, names, sections, entries, extracted, verbatim }
    }

    /// Replaces all that came from the file's earlier reading.
    pub fn store(&mut self, db: &Db, file: &File) -> Result<Unindexed> {
        let (ids, owner) = (self.renew_page(db, file)?, (Owner::of(file), &*file.id));
        let passages =
            db.put_passages(owner, &file.project, take(&mut self.searched_as), &ids, take(&mut self.entries))?;
        db.put_text(file, &self.extracted.text, &self.extracted.pages, self.verbatim)?;
        db.put_standing(&file.id, &self.standing, &self.names).map(|()| passages)
    }

    /// Brings the file's page, if it is to have one, in line with this reading. Returns the id of each section.
    fn renew_page(&mut self, db: &Db, file: &File) -> Result<Vec<String>> {
        // A file that is not queued has the same bytes as before, and a newer reader.
        let old = if file.status == "queued" { None } else { db.text_of(&file.id)? };
        match old {
            Some(old)
                if old.text == self.extracted.text
                    && let Some(page) = Page::of_file(db, file)? =>
            {
                page.relate(db)?;
                let cited =
                    page.sections.iter().rev().flat_map(|shown| shown.citations.iter().map(|c| (&c.key, &shown.id)));
                let ids: HashMap<_, _> = cited.collect();
                let id =
                    |section: &Section| ids.get(&section.citations[0].key).map_or(String::new(), |id| (*id).clone());
                return Ok(self.sections.iter().map(id).collect());
            }
            Some(old) => follow_rereading(db, file, &old.text, &self.extracted.text)?,
            None => {}
        }
        // A first version is cited already if it brings back a file that was deleted.
        let is_back = file.number == 1 && !db.heads_citing(&file.id)?.is_empty();
        if is_back {
            follow_move(db, file)?;
        }
        if file.number > 1 || is_back {
            follow_edit(db, file, &self.extracted.text, &self.extracted.pages)?;
        }
        if file.ingest { self.mirror(db, file) } else { Ok(Vec::new()) }
    }

    /// Makes or renews a file's page, keeping what people wrote on it.
    fn mirror(&mut self, db: &Db, file: &File) -> Result<Vec<String>> {
        let mut page =
            Page::of_file(db, file)?.unwrap_or_else(|| Page::new(&file.project, self.title.clone(), "document"));
        let before = page.clone();
        let old: Vec<_> = page.sections.extract_if(.., |section| section.from_file).collect();
        // A title or summary that a person may have chosen stays.
        let (is_ours, returns) = (!db.was_revised(&page.head.id, 0)?, page.head.bring_back());
        if is_ours || is_summed_up_from(db, &page, file)? {
            (page.head.file, page.head.summary) = (Some(file.id.clone()), take(&mut self.summary));
        }
        if is_ours || returns {
            let title = if is_ours { &self.title } else { &before.head.title };
            let numbered = (2..).map(|number| format!("{title} ({}, {number})", file.path));
            for candidate in [title.clone(), format!("{title} ({})", file.path)].into_iter().chain(numbered) {
                page.head.title = candidate;
                if !db.title_is_taken(&page.head)? {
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
        // A heading keeps the id that its section has, by whichever rule that was made.
        let mut had = HashMap::<_, Vec<_>>::new();
        old.into_iter().rev().for_each(|section| had.entry(section.title).or_default().push(section.id));
        for section in &mut self.sections {
            let same = had.get_mut(&section.title).and_then(Vec::pop).filter(|id| !taken.contains(id));
            section.id = same.unwrap_or_else(|| section_id(&section.title, |id| taken.contains(id)));
            taken.insert(section.id.clone());
        }
        let ids = self.sections.iter().map(|section| section.id.clone()).collect();
        page.sections.splice(..0, take(&mut self.sections));
        if page != before {
            page.save(db, &format!("Indexed {}, version {}", file.path, file.number), INDEXER)?;
        }
        Ok(ids)
    }
}

/// Takes a file's text out of every search and off its page. The page stays, for when the text returns.
pub fn withdraw(db: &Db, file: &File, note: &str) -> Result<()> {
    if let Some(before) = Page::of_file(db, file)? {
        let mut page = before.clone();
        page.sections.retain(|section| !section.from_file);
        if !db.was_revised(&page.head.id, 0)? || is_summed_up_from(db, &page, file)? {
            page.head.summary.clear();
        }
        page.hide_if_blank(db)?;
        if page != before {
            page.save(db, note, INDEXER)?;
        }
    }
    db.delete_text(&file.id)
}

/// Whether the page's summary is blank, or words from the text that `file` has had until now.
fn is_summed_up_from(db: &Db, page: &Page, file: &File) -> Result<bool> {
    Ok(sums_up(&page.head.summary, &db.text_of(&file.id)?.map(|whole| whole.text).unwrap_or_default()))
}
