//! Creates the database, or brings an older one up to date. That is one transaction, so a kill leaves it as it was.

use rusqlite::ErrorCode;

use super::{Db, Store, wait};
use crate::{Fault, Result};

/// Step `n` takes the schema from version `n` to the next. A released step never changes.
pub(super) const MIGRATIONS: &[&str] =
    &[include_str!("1.sql"), include_str!("2.sql"), include_str!("3.sql"), include_str!("4.sql")];

impl Store {
    pub fn migrate(&self) -> Result<()> {
        if self.read(|db| self.steps_due(db))?.is_empty() {
            return Ok(());
        }
        // Switching to WAL needs the file to itself, and SQLite does not wait for that.
        let db = self.connect()?;
        for attempt in 0.. {
            match db.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL") {
                Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && wait(attempt) => {}
                outcome => {
                    outcome?;
                    break;
                }
            }
        }
        self.write(|db| {
            let steps = self.steps_due(db)?;
            steps.iter().try_for_each(|step| db.connection.execute_batch(step))?;
            if steps.len() == MIGRATIONS.len() {
                db.create_project(None, "Personal", "personal")?;
            }
            Ok(db.connection.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?)
        })
    }

    fn steps_due(&self, db: &Db) -> Result<&'static [&'static str]> {
        let version: i64 = db.one("PRAGMA user_version", &[])?;
        usize::try_from(version).ok().and_then(|version| MIGRATIONS.get(version..)).ok_or_else(|| {
            let (path, known) = (self.path.display(), MIGRATIONS.len());
            let message = format!("{path} has schema version {version}, and this beakr knows only up to {known}.");
            Fault::new(409, "newer_database", message).fix("update beakr; the database has not been changed")
        })
    }
}
