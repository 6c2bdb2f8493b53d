//! The full-text index: passages go in as terms, and come out ranked by BM25 and, with a model, by meaning.

pub mod meaning;
mod question;
mod rank;
pub mod terms;

use rusqlite::params;

pub use question::Question;

use crate::{Result, extract::outline::Span, store::Db, store::reference::Place};

/// What a passage belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    File,
    Page,
    Conversation,
}

impl Owner {
    fn column(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Page => "page",
            Self::Conversation => "conversation",
        }
    }

    /// A term that all of one project's passages of this kind have, so that the index does the filtering.
    pub fn shelf(self, project: &str) -> String {
        format!("{}{}", self.column(), project.replace('-', ""))
    }
}

/// The shelves of these kinds in these projects.
pub fn shelves(owners: &[Owner], projects: &[String]) -> Vec<String> {
    owners.iter().flat_map(|owner| projects.iter().map(|project| owner.shelf(project))).collect()
}

/// A passage that is ready to store. Making one is the slow part, and needs no transaction.
pub struct Entry {
    /// The position of its section in the page.
    pub section: usize,
    heading: String,
    line: usize,
    pdf_page: Option<usize>,
    text: String,
    terms: [String; 2],
}

impl Entry {
    pub fn new(section: usize, heading: &str, span: Span<'_>, pdf_page: Option<usize>) -> Self {
        let terms = [terms::indexed(heading), terms::indexed(span.text)];
        Self { section, heading: heading.into(), line: span.line, pdf_page, text: span.text.into(), terms }
    }
}

record! {
    pub struct Passage {
        file: Option<String>,
        page: Option<String>,
        conversation: Option<String>,
        /// The id of its section on the page.
        section: String,
        heading: String,
        line: i64,
        pdf_page: Option<i64>,
        text: String,
    }
}

impl Passage {
    /// The heading and the text together, which is what a question is graded against.
    pub fn whole(&self) -> String {
        format!("{}\n{}", self.heading, self.text)
    }

    /// The part that answers `question` best, where it is, and its first and last line.
    pub fn excerpt(&self, question: &Question) -> (String, Place, [usize; 2]) {
        let (first, last, text) = question.excerpt(&self.text);
        let [first, last] = [first, last].map(|index| self.line as usize + index);
        (text, self.pdf_page.map_or(Place::Lines(first, last), |page| Place::Page(page as usize)), [first, last])
    }
}

/// Passages that are stored and not yet in the index.
///
/// FTS5 writes a segment whenever most other statements run, so a batch indexes all of its passages last.
#[must_use]
#[derive(Default)]
pub struct Unsearched {
    shelf: String,
    title: String,
    rows: Vec<(i64, [String; 2])>,
}

impl Unsearched {
    pub fn index(self, db: &Db) -> Result<()> {
        let sql = "INSERT INTO terms (rowid, shelf, title, heading, body) VALUES (?, ?, ?, ?, ?)";
        for (id, [heading, body]) in self.rows {
            db.run(sql, params![id, self.shelf, self.title, heading, body])?;
        }
        Ok(())
    }
}

impl Db {
    /// Replaces the passages of one file, page or conversation. `sections` has the id for each position.
    pub fn put_passages(
        &self,
        (owner, id): (Owner, &str),
        project: &str,
        title: &str,
        sections: &[String],
        entries: Vec<Entry>,
    ) -> Result<Unsearched> {
        let (column, shelf, title) = (owner.column(), owner.shelf(project), terms::indexed(title));
        self.run(&format!("DELETE FROM passages WHERE {column} = ?"), [id])?;
        let insert = format!(
            "INSERT INTO passages ({column}, section, heading, line, pdf_page, text) VALUES (?, ?, ?, ?, ?, ?)"
        );
        let mut rows = Vec::new();
        for Entry { section, heading, line, pdf_page, text, terms } in entries {
            let section = sections.get(section).map_or("", String::as_str);
            self.run(&insert, params![id, section, heading, line as i64, pdf_page.map(|page| page as i64), text])?;
            rows.push((self.last_rowid(), terms));
        }
        Ok(Unsearched { shelf, title, rows })
    }
}
