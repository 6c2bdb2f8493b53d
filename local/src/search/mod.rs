//! The full-text index: passages go in as terms, and come out ranked by BM25.

mod question;
pub mod terms;

use std::collections::HashMap;

use beakr_sdk::text;
use rusqlite::params;

pub use question::Question;

use crate::{Result, extract::outline::Span, store::Db, store::reference::Place};

/// A term in over a quarter of all passages says little. Past this many, it is not worth ranking them all.
const COMMON: i64 = 5000;
/// Two words of the question side by side count this much again.
const PAIR_WEIGHT: f64 = 0.4;
/// The best passages gain from the words of the question in the opening of their document.
const RERANKED: usize = 60;
const OPENING_CHARS: usize = 1000;
const OPENING_WEIGHT: f64 = 0.5;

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

    /// The passages on `shelves` that hold any of the question, best first, each scored relative to the best.
    pub fn search<'a>(
        &'a self,
        question: &Question,
        shelves: &[String],
    ) -> Result<impl Iterator<Item = Result<(Passage, f64)>> + use<'a>> {
        let total: i64 = self.one("SELECT count(*) FROM terms_docsize", [])?;
        let terms = self.telling_terms(question, total)?;
        let mut scores = HashMap::<i64, f64>::new();
        if !terms.is_empty() && !shelves.is_empty() {
            // Terms hold only letters and digits, so inside quotes nothing that was typed can be FTS5 syntax.
            let query = format!("(\"{}\") AND shelf: (\"{}\")", terms.join("\" OR \""), shelves.join("\" OR \""));
            let found: Vec<i64> = self.all("SELECT rowid FROM terms WHERE terms MATCH ?", [query])?;
            scores.extend(found.into_iter().map(|id| (id, 0.0)));
        }
        let pairs = question.pairs.iter().filter(|(a, b)| terms.contains(&&**a) && terms.contains(&&**b));
        let pairs = pairs.map(|(a, b)| (format!("{a} {b}"), PAIR_WEIGHT));
        let mut rarities = Vec::new();
        for (phrase, weight) in terms.iter().map(|term| (term.to_string(), 1.0)).chain(pairs) {
            let sql = "SELECT rowid, -bm25(terms, 0, 1, 2, 1) FROM terms WHERE terms MATCH ?";
            let found: Vec<(i64, f64)> = self.all(sql, [format!("\"{phrase}\"")])?;
            let odds = ((total as f64 - found.len() as f64) + 0.5) / (found.len() as f64 + 0.5);
            rarities.push((format!(" {phrase} "), weight * odds.ln_1p()));
            let weight = weight * smoothing(odds);
            for (id, score) in found {
                scores.entry(id).and_modify(|sum| *sum += weight * score);
            }
        }
        let mut ranked = Vec::from_iter(scores);
        let sort = |ranked: &mut [(i64, f64)]| ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        sort(&mut ranked);
        for (id, score) in ranked.iter_mut().take(RERANKED) {
            let opening = format!(" {}", terms::indexed(&self.opening(*id)?));
            for (phrase, rarity) in &rarities {
                let count = opening.matches(phrase).count() as f64;
                *score += OPENING_WEIGHT * rarity * count * 2.2 / (count + 1.2);
            }
        }
        sort(&mut ranked);
        let best = ranked.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
        let load = move |(id, score)| Ok((self.one("SELECT * FROM passages WHERE id = ?", [id])?, score / best));
        Ok(ranked.into_iter().map(load))
    }

    /// How the file or page of a passage begins, which says what the whole of it is about.
    fn opening(&self, passage: i64) -> Result<String> {
        let owners: (Option<String>, Option<String>) =
            self.one("SELECT file, page FROM passages WHERE id = ?", [passage])?;
        let (owner, id) = match owners {
            (Some(file), _) => (Owner::File, file),
            (_, Some(page)) => (Owner::Page, page),
            _ => return Ok(String::new()),
        };
        let sql = format!("SELECT text FROM passages WHERE {} = ? ORDER BY id LIMIT 4", owner.column());
        Ok(text::clip(&self.all::<String>(&sql, [id])?.join("\n"), OPENING_CHARS))
    }

    /// The terms that occur at all, less those that are nearly everywhere unless there are no others.
    fn telling_terms<'a>(&self, question: &'a Question, total: i64) -> Result<Vec<&'a str>> {
        let mut counted = Vec::new();
        for (term, _) in &question.terms {
            let count: i64 = self.one("SELECT count(*) FROM terms WHERE terms MATCH ?", [format!("\"{term}\"")])?;
            counted.extend((count > 0).then_some((count, term.as_str())));
        }
        let rarest = counted.iter().map(|(count, _)| *count).min().unwrap_or_default();
        counted.retain(|(count, _)| *count <= COMMON.max(total / 4).max(rarest));
        Ok(counted.into_iter().map(|(_, term)| term).collect())
    }
}

/// Trades FTS5's inverse document frequency for the smoothed one.
///
/// FTS5 gives no weight to a term that half of all passages have, which in a few files is most terms.
fn smoothing(odds: f64) -> f64 {
    odds.ln_1p() / if odds > 1.0 { odds.ln() } else { 1e-6 }
}
