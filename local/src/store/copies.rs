//! A copy of the whole database, and putting one back. Other commands may run meanwhile.

use std::path::Path;

use rusqlite::{
    Connection,
    backup::{Backup, StepResult},
};

use super::{Store, lock};
use crate::{Fault, Result};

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
        let _turn = lock(&self.writing);
        other.read(|db| copy_pages(&db.connection, &mut self.connect()?.connection))
    }
}

fn copy_pages(from: &Connection, to: &mut Connection) -> Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(Fault::busy()),
    }
}
