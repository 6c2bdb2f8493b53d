//! A copy of the whole database, and putting one back. Other commands may run meanwhile.

use std::path::Path;

use rusqlite::{
    Connection,
    backup::{Backup, StepResult},
};
use serde::Serialize;

use super::{Db, Store, lock};
use crate::{Fault, Result};

/// How much a backup holds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Contents {
    /// How many projects.
    pub projects: i64,
    /// How many files.
    pub files: i64,
    /// How many pages.
    pub pages: i64,
    /// How many conversations.
    pub conversations: i64,
}

impl Db {
    pub fn contents(&self) -> Result<Contents> {
        let count = |table| self.one(&format!("SELECT count(*) FROM {table}"), &[]);
        Ok(Contents {
            projects: count("projects")?,
            files: count("current_files")?,
            pages: count("pages WHERE NOT withdrawn")?,
            conversations: count("conversations")?,
        })
    }
}

impl Store {
    /// Writes the database as it is at one moment to `file`, which must be empty.
    pub fn copy_to(&self, file: &Path) -> Result<()> {
        let mut copy = Connection::open(file)?;
        self.read(|db| copy_pages(&db.connection, &mut copy))?;
        // One file with no log, and with no trace of what has been deleted.
        Ok(copy.execute_batch("PRAGMA journal_mode = DELETE; INSERT INTO terms (terms) VALUES ('optimize'); VACUUM")?)
    }

    /// Replaces all that the database holds, in one transaction.
    pub fn copy_from(&self, other: &Self) -> Result<()> {
        let turn = lock(&self.writing);
        other.read(|db| copy_pages(&db.connection, &mut self.connect()?.connection))?;
        drop(turn);
        self.write(|db| db.note_erased(""))
    }
}

fn copy_pages(from: &Connection, to: &mut Connection) -> Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(Fault::busy()),
    }
}
