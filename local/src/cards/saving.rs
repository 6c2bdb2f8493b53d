//! Loads and saves pages, keeping their history, links and passages in step.

use beakr_readers::{
    languages::Languages,
    outline::{self, Span},
};
use beakr_sdk::flows::citations::without_tokens;

use super::Page;
use crate::{
    Result,
    store::{Db, Entry, File, Head, Owner, Title},
};

impl Page {
    pub fn load(db: &Db, head: Head) -> Result<Self> {
        let revision = head.revision;
        Self::load_revision(db, head, revision)
    }

    pub fn load_revision(db: &Db, head: Head, revision: i64) -> Result<Self> {
        let (title, sections) = db.revision(&head, revision)?;
        Ok(Self { head: Head { title, revision, ..head }, sections })
    }

    /// The page made from this file.
    pub(super) fn of_file(db: &Db, file: &File) -> Result<Option<Self>> {
        db.head_of_file(&file.id)?.map(|head| Self::load(db, head)).transpose()
    }

    /// Stores it as its next revision.
    pub(super) fn save(&mut self, db: &Db, note: &str, author: &str) -> Result<()> {
        let written = self.is_written();
        db.save_head(&mut self.head, written)?;
        db.add_revision(&self.head, &self.sections, note, author)?;
        self.relate(db)?;
        self.index(db)
    }

    /// A page with nothing to show waits out of sight, unless others hang from it.
    pub(super) fn hide_if_blank(&mut self, db: &Db) -> Result<()> {
        if self.sections.is_empty() && !self.head.archived && !db.has_children(&self.head)? {
            (self.head.archived, self.head.withdrawn) = (true, true);
        }
        Ok(())
    }

    /// What mirrors a document is found through that document's passages, so only the rest is indexed.
    pub fn index(&self, db: &Db) -> Result<()> {
        let Head { id, project, title, summary, aliases, archived, .. } = &self.head;
        let mut entries = Vec::new();
        for (at, section) in self.sections.iter().enumerate().filter(|(_, section)| !section.from_file && !archived) {
            let (body, heading) = (without_tokens(&section.body), format!("{title} › {}", section.title));
            let passages = Span::new(1, &body).passages();
            let entry = |span: &Span<'_>| Entry::new(at, heading.trim_end_matches([' ', '›']), *span, Languages::NONE);
            entries.extend(
                passages.iter().zip(outline::table_headers(&passages)).map(|(span, header)| entry(span).under(header)),
            );
        }
        let ids: Vec<_> = self.sections.iter().map(|section| section.id.clone()).collect();
        let names = format!("{title} {} {summary}", aliases.join(" "));
        db.put_passages((Owner::Page, id), project, Title::new(&names, Languages::of(&names)), &ids, entries)?.index(db)
    }
}
