//! Where each file stands with the indexer, and what an upgrade has outdated.

use beakr_readers::VERSION;

use super::{Db, File, Projects};
use crate::{Result, stamps::now};

impl Db {
    /// Has the indexer read a file again.
    pub fn queue(&self, file: &str, ingest: bool) -> Result<()> {
        self.run(
            "UPDATE files SET status = 'queued', attempts = 0, problem = NULL, problem_code = NULL,
                ingest = ingest OR ?, updated_at = ?, queued_by = ? WHERE id = ?",
            &[&ingest, &now(), &self.run, &file],
        )
    }

    /// Some files that wait, of one run of the engine or of any.
    pub fn queued(&self, run: Option<&str>, most: i64) -> Result<Vec<File>> {
        let by = if run.is_some() { "queued_by = ?1" } else { "?1 IS NULL" };
        self.all(&format!("SELECT * FROM current_files WHERE status = 'queued' AND {by} LIMIT ?2"), &[&run, &most])
    }

    /// The runs besides this one that have files queued.
    pub fn other_runs(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT queued_by FROM files WHERE status = 'queued' AND queued_by != ?", &[&self.run])
    }

    pub fn count_attempts(&self, file: &str, more: i64) -> Result<()> {
        self.run("UPDATE files SET attempts = attempts + ? WHERE id = ?", &[&more, &file])
    }

    /// Says what today's readers made of a file.
    pub fn end_reading(&self, file: &str, status: &str, code: Option<&str>, problem: Option<String>) -> Result<()> {
        let sql = "UPDATE files SET status = ?, problem_code = ?, problem = ?, attempts = 0, reader = ? WHERE id = ?";
        self.run(sql, &[&status, &code, &problem, &VERSION, &file])
    }

    pub fn count_files(&self, projects: &Projects, status: &str) -> Result<i64> {
        let sql = "SELECT count(*) FROM files WHERE status = ? AND project IN (SELECT value FROM json_each(?))";
        self.one(sql, &[&status, projects])
    }

    /// Those that failed or were skipped, or with `indexed` those that were read in part.
    pub fn files_with_problems(&self, project: &str, status: &str) -> Result<Vec<File>> {
        let sql = "SELECT * FROM current_files WHERE status = ? AND project = ? AND problem IS NOT NULL ORDER BY +path";
        self.all(sql, &[&status, &project])
    }

    /// Files that older readers read.
    pub fn outdated_files(&self, most: i64) -> Result<Vec<File>> {
        self.all("SELECT * FROM current_files WHERE reader < ? AND +status != 'queued' LIMIT ?", &[&VERSION, &most])
    }

    /// Some pages and conversations whose index and history are still as format 1 wrote them.
    pub fn outdated_others(&self) -> Result<Vec<String>> {
        self.all("SELECT id FROM outdated LIMIT 20", &[])
    }

    /// Takes one off that list, and says whether it was on it.
    pub fn mark_renewed(&self, id: &str) -> Result<bool> {
        self.run("DELETE FROM outdated WHERE id = ?", &[&id]).map(|()| self.connection.changes() > 0)
    }
}
