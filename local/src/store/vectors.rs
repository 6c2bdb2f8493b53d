//! The vectors that the embedding model made, and the passages that wait for one, which a trigger lists.

use super::{Db, Projects, Query};
use crate::Result;

record! {
    /// A passage that has no vector yet.
    pub struct Waiting {
        /// Never used twice, so a vector cannot land on a passage or a model that replaced its own.
        ticket: i64,
        passage: i64,
        /// What it is about, and then what it says.
        text: String,
    }
}

impl Db {
    /// The ticket of the newest passage that waits. Any that is queued later has a higher one.
    pub fn last_ticket(&self) -> Result<i64> {
        self.one("SELECT coalesce(max(ticket), 0) FROM unembedded", &[])
    }

    /// How many passages wait with a ticket above `after`.
    pub fn count_waiting(&self, after: i64) -> Result<u64> {
        self.one("SELECT count(*) FROM unembedded WHERE ticket > ?", &[&after])
    }

    pub fn count_waiting_in(&self, projects: &Projects) -> Result<usize> {
        let sql = "SELECT count(*) FROM unembedded CROSS JOIN passages ON passages.id = passage
            LEFT JOIN files ON files.id = passages.file LEFT JOIN pages ON pages.id = passages.page
            WHERE coalesce(files.project, pages.project) IN (SELECT value FROM json_each(?))";
        self.one(sql, &[projects])
    }

    /// The newest of those with a ticket above `after`.
    pub fn waiting(&self, after: i64, most: i64) -> Result<Vec<Waiting>> {
        let sql =
            "SELECT ticket, passage, coalesce(own.title, mirror.title, files.name) || '. ' || heading || ' ' AS text
            FROM unembedded JOIN passages ON passages.id = passage LEFT JOIN pages own ON own.id = passages.page
            LEFT JOIN files ON files.id = passages.file LEFT JOIN pages mirror ON mirror.file = files.id
            WHERE ticket > ? ORDER BY ticket DESC LIMIT ?";
        let whole = |it: Waiting| Ok(Waiting { text: it.text + &self.passage(it.passage)?.text, ..it });
        self.all(sql, &[&after, &most])?.into_iter().map(whole).collect()
    }

    /// Gives a passage its vector, if it still waits, and with the `ticket` if one is given.
    pub fn put_vector(&self, passage: i64, ticket: Option<i64>, vector: &[u8]) -> Result<()> {
        let sql =
            "INSERT INTO vectors SELECT id, coalesce(file, page), ?3 FROM unembedded JOIN passages ON id = passage
            WHERE passage = ?1 AND ticket = coalesce(?2, ticket)";
        self.run(sql, &[&passage, &ticket, &vector])?;
        self.run("DELETE FROM unembedded WHERE passage = ? AND ticket = coalesce(?, ticket)", &[&passage, &ticket])
    }

    pub fn count_vectors(&self) -> Result<u64> {
        self.one("SELECT count(*) FROM vectors", &[])
    }

    pub fn vector(&self, passage: i64) -> Result<Vec<u8>> {
        self.one("SELECT vector FROM vectors WHERE passage = ?", &[&passage])
    }

    pub fn has_vectors(&self, query: &Query) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM terms JOIN vectors ON passage = terms.rowid WHERE terms MATCH ?)";
        self.one(sql, &[&query.0])
    }

    /// Gives `visit` the id, the document and the vector of each passage that matches, in order.
    pub fn each_vector(&self, query: &Query, mut visit: impl FnMut(i64, &[u8], &[u8])) -> Result<()> {
        // Reading straight on spares looking each one up, so small gaps are read through.
        for mut ids in self.matching(query)?.chunk_by(|a, b| b - a < 16) {
            let sql = "SELECT passage, document, vector FROM vectors WHERE passage BETWEEN ? AND ?";
            let (first, last) = (ids[0], ids[ids.len() - 1]);
            self.each(sql, &[&first, &last], &mut |row| {
                let passage: i64 = row.get(0)?;
                ids = &ids[ids.iter().take_while(|id| **id < passage).count()..];
                if ids.first() == Some(&passage) {
                    visit(passage, row.get_ref(1)?.as_bytes()?, row.get_ref(2)?.as_blob()?);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
