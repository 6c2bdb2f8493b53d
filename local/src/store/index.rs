//! Asks the full-text index. Its column `shelf` holds the partition that each passage is in.

use beakr_readers::languages::Languages;

use super::Db;
use crate::Result;

/// An FTS5 query. Its phrases hold only letters, digits and spaces, so nothing typed can be FTS5 syntax.
pub struct Query(pub(super) String);

impl Query {
    pub fn any(phrases: &[impl AsRef<str>]) -> Self {
        Self(format!("(\"{}\")", phrases.iter().map(AsRef::as_ref).collect::<Vec<_>>().join("\" OR \"")))
    }

    /// Every passage of these partitions.
    pub fn within(partitions: &[String]) -> Self {
        Self(format!("shelf: {}", Self::any(partitions).0))
    }

    pub fn and(self, other: &Self) -> Self {
        Self(format!("{} AND {}", self.0, other.0))
    }
}

impl Db {
    /// The languages whose stems it may hold, and how many passages.
    pub fn index_stats(&self) -> Result<(Languages, i64)> {
        let (bits, passages) = self.one("SELECT bits, (SELECT count(*) FROM terms_docsize) FROM languages", &[])?;
        Ok((Languages(bits), passages))
    }

    /// The ids of the passages that match, in order.
    pub fn matching(&self, query: &Query) -> Result<Vec<i64>> {
        self.all("SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rowid", &[&query.0])
    }

    pub fn count_matching(&self, query: &Query) -> Result<i64> {
        self.one("SELECT count(*) FROM terms WHERE terms MATCH ?", &[&query.0])
    }

    pub fn conversations_matching(&self, query: &Query) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT conversation FROM terms JOIN passages ON id = terms.rowid WHERE terms MATCH ?";
        self.all(sql, &[&query.0])
    }

    /// Each passage that matches, with FTS5's BM25 score. A heading counts twice.
    pub fn bm25(&self, query: &Query) -> Result<Vec<(i64, f64)>> {
        self.all("SELECT rowid, -bm25(terms, 0, 1, 2, 1) FROM terms WHERE terms MATCH ?", &[&query.0])
    }
}
