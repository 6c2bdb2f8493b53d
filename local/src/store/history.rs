//! The revisions of a page. The latest is kept whole, and each earlier one as what differs from the next.

use std::thread;

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Db, Head, Projects,
    listing::{Listing, Order, Paging},
    packing::{Packed, delta, inflate, restore},
};
use crate::{Fault, Result};

/// The author of the revisions that only follow a file.
pub const INDEXER: &str = "indexer";
/// Fewer pages than this are not worth a thread.
const LEAST_SHARE: usize = 32;

record! {
    pub struct Revision {
        number: i64,
        title: String,
        note: String,
        author: String,
        created_at: String,
    }
}

impl Db {
    /// The title and the sections of one revision.
    pub fn revision<T: DeserializeOwned>(&self, head: &Head, number: i64) -> Result<(String, Vec<T>)> {
        let sql = "SELECT title FROM revisions WHERE page = ? AND number = ?";
        let Some(title) = self.find(sql, &[&head.id, &number])? else {
            let fault = Fault::new(404, "revision_not_found", format!("\"{}\" has no revision {number}.", head.title));
            return Err(fault.fix(format!("choose one from 1 to {}", head.revision)));
        };
        Ok((title, serde_json::from_str(&self.sections_at(&head.id, number)?)?))
    }

    pub fn list_revisions(&self, page: &str, paging: Paging) -> Result<Listing<Revision>> {
        let sql = "SELECT page AS id, number, title, note, author, created_at FROM revisions WHERE page = ?";
        self.listing(sql, &[&page], Order::Down("printf('%09d', number)"), paging)
    }

    /// Some of the latest revisions of one page or of all, and how many there are.
    pub fn log(
        &self,
        projects: &Projects,
        page: Option<String>,
        skip: usize,
        most: usize,
    ) -> Result<(Vec<Revision>, usize)> {
        let from = "FROM revisions JOIN pages ON id = page
            WHERE project IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR page = ?2)";
        let columns = "number, revisions.title, note, author, revisions.created_at";
        self.window(columns, from, &[projects, &page], "revisions.rowid", (skip, most))
    }

    /// Whether anybody but the indexer has changed the page since this revision.
    pub fn was_revised(&self, page: &str, since: i64) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM revisions WHERE page = ? AND number > ? AND author != ?)";
        self.one(sql, &[&page, &since, &INDEXER])
    }

    /// The sections of one revision, as JSON.
    pub(super) fn sections_at(&self, page: &str, number: i64) -> Result<String> {
        let (mut deltas, mut next) = (Vec::new(), number);
        loop {
            match self.stored_sections(page, next)? {
                (Packed(delta), true) => deltas.push(delta),
                (Packed(whole), false) => {
                    return deltas.iter().rev().try_fold(whole, |later, delta| restore(delta, &later));
                }
            }
            next += 1;
        }
    }

    /// Those of `heads` whose latest sections, as JSON, `may_match`. Inflating is most of the work, so cores share it.
    pub fn sift<'a>(&self, heads: &'a [Head], may_match: impl Fn(&Head, &str) -> bool + Sync) -> Result<Vec<&'a Head>> {
        let sql = "SELECT sections FROM revisions WHERE page = ? AND number = ? AND typeof(sections) = 'blob'";
        let packed = heads.iter().map(|head| Ok((head, self.find::<Vec<u8>>(sql, &[&head.id, &head.revision])?)));
        let packed = packed.collect::<Result<Vec<_>>>()?;
        // What cannot be read here is kept, for the caller to read or to fail on.
        let keeps = |(head, packed): &&(&'a Head, Option<Vec<u8>>)| {
            let json = packed.as_ref().and_then(|packed| String::from_utf8(inflate(packed).ok()?).ok());
            json.is_none_or(|json| may_match(head, &json))
        };
        let share = packed.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(LEAST_SHARE);
        let sift = |part: &[_]| Vec::from_iter(part.iter().filter(keeps).map(|(head, _)| *head));
        thread::scope(|scope| {
            let parts = Vec::from_iter(packed.chunks(share).map(|part| scope.spawn(move || sift(part))));
            let kept = parts.into_iter().map(|part| part.join().map_err(|_| Fault::internal("a search stopped")));
            Ok(kept.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn stored_sections(&self, page: &str, number: i64) -> Result<(Packed, bool)> {
        self.one("SELECT sections, is_delta FROM revisions WHERE page = ? AND number = ?", &[&page, &number])
    }

    /// Stores a revision that has `later` after it, or else is the latest.
    fn store_sections(&self, page: &str, number: i64, sections: &str, later: Option<&str>) -> Result<()> {
        let stored = later.map_or_else(|| Ok(Packed(sections.into())), |later| delta(sections, later))?;
        let sql = "UPDATE revisions SET sections = ?, is_delta = ? WHERE page = ? AND number = ?";
        self.run(sql, &[&stored, &later.is_some(), &page, &number])
    }

    pub fn add_revision(&self, head: &Head, sections: &[impl Serialize], note: &str, author: &str) -> Result<()> {
        let (Head { id, title, revision, updated_at, .. }, sections) = (head, serde_json::to_string(sections)?);
        if *revision > 1 {
            self.store_sections(id, revision - 1, &self.sections_at(id, revision - 1)?, Some(&sections))?;
        }
        let sql = "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, 0)";
        self.run(sql, &[&id, &revision, &title, &note, &author, &updated_at, &Packed(sections)])
    }

    /// Passes every revision through `change`. No proposal may be based on one that it alters.
    pub fn rewrite_history<T>(&self, page: &str, mut change: impl FnMut(&mut Vec<T>)) -> Result<()>
    where
        T: Clone + PartialEq + Serialize + DeserializeOwned,
    {
        // The next revision, as it was and as it is now.
        let mut later = None::<(String, String)>;
        for number in self.all("SELECT number FROM revisions WHERE page = ? ORDER BY number DESC", &[&page])? {
            let old = match (self.stored_sections(page, number)?, &later) {
                ((Packed(delta), true), Some((later, _))) => restore(&delta, later)?,
                ((Packed(whole), _), _) => whole,
            };
            let before: Vec<T> = serde_json::from_str(&old)?;
            let mut sections = before.clone();
            change(&mut sections);
            let new = if sections == before { old.clone() } else { serde_json::to_string(&sections)? };
            self.store_sections(page, number, &new, later.as_ref().map(|(_, later)| &**later))?;
            later = Some((old, new));
        }
        Ok(())
    }
}
