//! Stores passages, and puts their terms in the full-text index.

use std::collections::HashMap;

use beakr_readers::{languages::Languages, outline::Span, terms};

use super::{Db, File, Json, TRANSCRIPT};
use crate::Result;

/// What a passage belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    File,
    /// The file that a conversation was compounded into.
    Transcript,
    Page,
    Conversation,
}

impl Owner {
    pub fn of(file: &File) -> Self {
        if file.kind == TRANSCRIPT { Self::Transcript } else { Self::File }
    }

    fn column(self) -> &'static str {
        match self {
            Self::File | Self::Transcript => "file",
            Self::Page => "page",
            Self::Conversation => "conversation",
        }
    }

    /// A term that all of one project's passages of this kind have, so that the index does the filtering.
    pub fn partition(self, project: &str) -> String {
        format!("{}{}", if self == Self::Transcript { TRANSCRIPT } else { self.column() }, project.replace('-', ""))
    }
}

record! {
    #[derive(Default)]
    pub struct Passage {
        file: Option<String>,
        page: Option<String>,
        conversation: Option<String>,
        /// The id of its section on the page.
        section: String,
        /// The path and title of its file, or the title of its page.
        title: String,
        heading: String,
        /// The header of the table that it starts in.
        header: String,
        line: usize,
        pdf_page: Option<usize>,
        languages: i64,
        is_transcript: bool,
        /// Where it lies in its file's text, if it does. Then only that range is stored.
        start: Option<usize>,
        size: Option<usize>,
        text: String,
    }
}

impl Passage {
    /// The file or page that it is from.
    pub fn document(&self) -> Option<(Owner, &str)> {
        let file = self.file.as_deref().map(|file| (Owner::File, file));
        file.or(self.page.as_deref().map(|page| (Owner::Page, page)))
    }

    /// Whether it is a part of a CSV file or the like.
    pub fn is_delimited(&self) -> bool {
        !self.header.is_empty() && !self.header.starts_with('|')
    }
}

/// The terms about a whole file or page that each of its passages is also found by.
#[derive(Default)]
pub struct Title(String, Languages);

impl Title {
    pub fn new(text: &str, languages: Languages) -> Self {
        Self(terms::indexed(text, languages), languages)
    }
}

/// A passage that is ready to store. Making one is the slow part, and needs no transaction.
pub struct Entry {
    /// The position of its section in the page.
    section: usize,
    passage: Passage,
    /// Those of its heading, and those of its text.
    terms: [String; 2],
}

impl Entry {
    /// `languages` are those of its document, if they are known.
    pub fn new(section: usize, heading: &str, Span { line, text }: Span<'_>, languages: Languages) -> Self {
        let own = languages.of_part(text);
        let passage =
            Passage { heading: heading.into(), line, languages: own.0, text: text.into(), ..Passage::default() };
        Self { section, passage, terms: [heading, text].map(|text| terms::indexed(text, own)) }
    }

    /// It is a part of its file's text.
    pub fn at(self, start: Option<usize>, pdf_page: Option<usize>) -> Self {
        Self { passage: Passage { start, pdf_page, ..self.passage }, ..self }
    }

    /// It starts in a table with this header, and is found by the column names.
    pub fn under(mut self, header: &str) -> Self {
        if header.starts_with('|') {
            self.also_found_by(header);
        }
        self.passage.header = header.into();
        self
    }

    pub fn also_found_by(&mut self, words: &str) {
        self.terms[0] += &terms::indexed(words, Languages(self.passage.languages));
    }
}

/// Passages that are stored and not yet in the index.
///
/// FTS5 writes a segment whenever most other statements run, so a batch indexes all of its passages last.
#[must_use]
#[derive(Default)]
pub struct Unindexed {
    partition: String,
    title: String,
    rows: Vec<(i64, [String; 2])>,
}

impl Unindexed {
    pub fn index(self, db: &Db) -> Result<()> {
        let sql = "INSERT INTO terms (rowid, shelf, title, heading, body) VALUES (?, ?, ?, ?, ?)";
        for (id, [heading, body]) in self.rows {
            db.run(sql, &[&id, &self.partition, &self.title, &heading, &body])?;
        }
        Ok(())
    }
}

impl Db {
    pub fn passage(&self, id: i64) -> Result<Passage> {
        let sql = "SELECT passages.*, files.kind IS ?2 AS is_transcript,
                concat_ws(' ', files.path, (SELECT title FROM pages WHERE id = page), (SELECT title FROM pages WHERE file = files.id)) AS title
            FROM passages LEFT JOIN files ON files.id = passages.file WHERE passages.id = ?1";
        let mut passage: Passage = self.one(sql, &[&id, &TRANSCRIPT])?;
        if let (Some(file), Some(start), Some(size)) = (&passage.file, passage.start, passage.size) {
            passage.text = self.text_between(file, start, start + size)?;
        }
        Ok(passage)
    }

    /// The first few passages of a file or page.
    pub fn opening_passages(&self, owner: Owner, id: &str) -> Result<Vec<i64>> {
        self.all(&format!("SELECT id FROM passages WHERE {} = ? ORDER BY id LIMIT 4", owner.column()), &[&id])
    }

    /// The section and heading that a file ends in.
    pub fn last_heading(&self, file: &str) -> Result<Option<(String, String)>> {
        self.find("SELECT section, heading FROM passages WHERE file = ? ORDER BY id DESC LIMIT 1", &[&file])
    }

    /// Every passage of these files and pages.
    pub fn passages_of(&self, documents: &[String]) -> Result<Vec<i64>> {
        let sql = "SELECT passages.id FROM json_each(?1) CROSS JOIN passages ON file = value
            UNION ALL SELECT passages.id FROM json_each(?1) CROSS JOIN passages ON page = value";
        self.all(sql, &[&Json(documents)])
    }

    /// Deletes the passages of a conversation but for those of its first `kept` messages. Says how many still have any.
    pub fn trim_passages(&self, conversation: &str, kept: i64) -> Result<i64> {
        self.run("DELETE FROM passages WHERE conversation = ? AND line > ?", &[&conversation, &kept])?;
        self.run("DELETE FROM passages WHERE conversation = ? AND line = 0", &[&conversation])?;
        self.one("SELECT coalesce(max(line), 0) FROM passages WHERE conversation = ?", &[&conversation])
    }

    /// Replaces the passages of one file or page. One with the same words as before keeps its vector.
    ///
    /// A file's old text must still be stored. `sections` has the id for each position.
    pub fn put_passages(
        &self,
        (owner, id): (Owner, &str),
        project: &str,
        title: Title,
        sections: &[String],
        entries: Vec<Entry>,
    ) -> Result<Unindexed> {
        let (column, mut vectors) = (owner.column(), HashMap::new());
        let sql = format!("SELECT id, vector FROM passages CROSS JOIN vectors ON passage = id WHERE {column} = ?");
        for (old, vector) in self.all::<(i64, Vec<u8>)>(&sql, &[&id])? {
            let Passage { heading, text, .. } = self.passage(old)?;
            vectors.insert((heading, text), vector);
        }
        let kept = |Entry { passage, .. }: &Entry| vectors.get(&(passage.heading.clone(), passage.text.clone()));
        let kept: Vec<_> = if vectors.is_empty() { Vec::new() } else { entries.iter().map(kept).collect() };
        self.run(&format!("DELETE FROM passages WHERE {column} = ?"), &[&id])?;
        let added = self.add_passages((owner, id), project, title, sections, entries)?;
        for ((passage, _), vector) in added.rows.iter().zip(kept) {
            vector.map_or(Ok(()), |vector| self.put_vector(*passage, None, vector))?;
        }
        Ok(added)
    }

    pub fn add_passages(
        &self,
        (owner, id): (Owner, &str),
        project: &str,
        Title(title, mut all_languages): Title,
        sections: &[String],
        entries: Vec<Entry>,
    ) -> Result<Unindexed> {
        let insert = format!(
            "INSERT INTO passages ({}, section, heading, header, line, pdf_page, languages, start, size, text)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            owner.column()
        );
        let mut rows = Vec::new();
        for Entry { section, passage, terms } in entries {
            let Passage { heading, header, line, pdf_page, languages, start, text, .. } = passage;
            let (section, own) =
                (sections.get(section).map_or("", String::as_str), if start.is_some() { "" } else { &text });
            self.run(
                &insert,
                &[&id, &section, &heading, &header, &line, &pdf_page, &languages, &start, &text.len(), &own],
            )?;
            rows.push((self.connection.last_insert_rowid(), terms));
            all_languages.0 |= languages;
        }
        self.run("UPDATE languages SET bits = bits | ?1 WHERE bits | ?1 != bits", &[&all_languages.0])?;
        Ok(Unindexed { partition: owner.partition(project), title, rows })
    }
}
