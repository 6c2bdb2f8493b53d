//! The database: opening and migrating it, transactions, and short ways to run a query.

pub mod files;
pub mod listing;
pub mod projects;
pub mod reference;

use std::{
    fs::{self, TryLockError},
    ops::{Deref, DerefMut},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use beakr_sdk::{Error, text};
use jiff::{SignedDuration, Timestamp};
use rusqlite::{
    Connection, ErrorCode, OptionalExtension, Params, Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Fault, Result};

/// Step `n` takes the schema from version `n` to the next. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("1.sql")];
const POLL: Duration = Duration::from_millis(10);

/// Where the engine under `home` keeps everything.
pub fn database_path(home: &Path) -> PathBuf {
    home.join("local").join("beakr.db")
}

pub struct Store {
    pub path: PathBuf,
    idle: Mutex<Vec<Db>>,
    /// Writers in one process queue here, which is quicker than SQLite's polling.
    writing: Mutex<()>,
}

impl Store {
    pub fn open(home: &Path) -> beakr_sdk::Result<Self> {
        let path = database_path(home);
        let folder = path.parent().unwrap_or(home);
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|cause| Error::io("create", folder, cause))?;
        let store = Self { path, idle: Mutex::default(), writing: Mutex::default() };
        let shown = store.path.display();
        store.migrate().map_err(|fault| match fault.status {
            500 => Error::failed(format!("Cannot open {shown}. {}", fault.message))
                .with_fix("restore it from a backup, or move it away to start afresh"),
            _ => fault.into(),
        })?;
        Ok(store)
    }

    fn migrate(&self) -> Result<()> {
        let pending = |db: &Db| {
            let version: i64 = db.one("PRAGMA user_version", [])?;
            usize::try_from(version).ok().and_then(|version| MIGRATIONS.get(version..)).ok_or_else(|| {
                let (path, known) = (self.path.display(), MIGRATIONS.len());
                let message = format!("{path} has schema version {version}, and this beakr knows only up to {known}.");
                Fault::new(409, "newer_database", message).fix("update beakr; the database has not been changed")
            })
        };
        if self.read(pending)?.is_empty() {
            return Ok(());
        }
        // Switching to WAL needs the file to itself, and SQLite does not wait for that.
        let db = self.connect()?;
        for attempt in 0.. {
            match db.0.pragma_update(None, "journal_mode", "wal") {
                Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && wait(attempt) => {}
                outcome => {
                    outcome?;
                    break;
                }
            }
        }
        self.write(|db| {
            let steps = pending(db)?;
            steps.iter().try_for_each(|step| db.0.execute_batch(step))?;
            if steps.len() == MIGRATIONS.len() {
                db.create_project("Personal", "personal")?;
            }
            Ok(db.0.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?)
        })
    }

    fn connect(&self) -> Result<Db> {
        let mut connection = Connection::open(&self.path)?;
        connection.busy_handler(Some(wait))?;
        connection.set_prepared_statement_cache_capacity(128);
        // In WAL mode NORMAL survives a killed process; a power cut can undo the last commits but not corrupt.
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768;
             PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY;",
        )?;
        Ok(Db(connection))
    }

    /// Runs `work` on one consistent view of the database.
    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact("BEGIN", work)
    }

    /// Runs `work` as the only writer, keeping all of its changes or none.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let _turn = lock(&self.writing);
        self.transact("BEGIN IMMEDIATE", work)
    }

    /// A connection that fails or panics midway is dropped, which rolls it back.
    fn transact<T>(&self, begin: &str, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle).pop();
        let db = idle.map_or_else(|| self.connect(), Ok)?;
        db.run(begin, [])?;
        let outcome = work(&db);
        match &outcome {
            Ok(_) => _ = db.run("COMMIT", [])?,
            Err(_) if db.run("ROLLBACK", []).is_ok() => {}
            Err(_) => return outcome,
        }
        lock(&self.idle).push(db);
        outcome
    }

    /// A lock among processes, which the system drops when its holder dies.
    ///
    /// None if another process has it. That comes after a pause if `retrying`, so that the caller can ask again at once.
    pub fn take_turn(&self, extension: &str, retrying: bool) -> Result<Option<fs::File>> {
        let file = beakr_sdk::files::open_lock(self.path.with_extension(extension))
            .map_err(|error| Fault::new(500, "internal_error", error.to_string()))?;
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if retrying => thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(cause)) => return Err(cause.into()),
        }
        Ok(None)
    }

    /// Closes the idle connections. The last one to close folds the log into the database file.
    pub fn close(&self) {
        lock(&self.idle).clear();
    }
}

/// Pauses for another process's write, giving up after about a minute.
fn wait(attempt: i32) -> bool {
    thread::sleep(Duration::from_millis(2));
    attempt < 30_000
}

/// Locks data that stays valid even if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A connection inside a transaction.
pub struct Db(Connection);

impl Db {
    /// Returns how many rows changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    pub fn last_rowid(&self) -> i64 {
        self.0.last_insert_rowid()
    }

    pub fn find<T: Record>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, T::read).optional()?)
    }

    /// A row that is known to exist.
    pub fn one<T: Record>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, T::read)?)
    }

    pub fn all<T: Record>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, T::read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Visits rows that are too many to copy.
    pub fn each(
        &self,
        sql: &str,
        params: impl Params,
        visit: impl FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, visit)?.collect::<rusqlite::Result<()>>()?)
    }
}

/// What a row can be read as: a `record!`, its first column, or a pair of its first two.
pub trait Record: Sized {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self>;
}

macro_rules! first_column {
    ($($kind:ty),*) => {$(
        impl Record for $kind {
            fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
                row.get(0)
            }
        }
    )*};
}
first_column!(i64, bool, String, Option<String>, Vec<u8>);

impl<T: DeserializeOwned> Record for Json<T> {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        row.get(0)
    }
}

impl<A: FromSql, B: FromSql> Record for (A, B) {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok((row.get(0)?, row.get(1)?))
    }
}

/// A value that is JSON text in the database.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// Ids start with the time, so new rows land at the end of each index however large it is.
pub fn new_id() -> String {
    let random = *Uuid::new_v4().as_bytes();
    let tail = std::array::from_fn(|at| random[at + 6]);
    let millis = Timestamp::now().as_millisecond().unsigned_abs();
    uuid::Builder::from_unix_timestamp_millis(millis, &tail).into_uuid().to_string()
}

pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    text::hex(Sha256::digest(bytes))
}

/// Times have a fixed width, so they sort as text.
pub fn now() -> String {
    after(0)
}

pub fn after(seconds: i64) -> String {
    format!("{:.6}", Timestamp::now() + SignedDuration::from_secs(seconds))
}
