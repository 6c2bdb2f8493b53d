//! The database: opening it, transactions, and short ways to run a query.

mod copies;
pub mod files;
pub mod listing;
mod migration;
pub mod packing;
pub mod projects;
pub mod reference;
mod space;
pub mod texts;
pub mod trash;
pub mod unfinished;
mod verify;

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
    Connection, OpenFlags, OptionalExtension, Params, Row, ToSql,
    functions::FunctionFlags,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Fault, Result, search::terms};

const POLL: Duration = Duration::from_millis(10);
const CACHE_KIB: i64 = 32 << 10;
const SCAN_CACHE_KIB: i64 = 1 << 10;

/// Where the engine under `home` keeps everything.
pub fn database_path(home: &Path) -> PathBuf {
    home.join("local").join("beakr.db")
}

pub struct Store {
    pub path: PathBuf,
    /// Marks the files that were queued through this value.
    pub run: String,
    idle: Mutex<Vec<Db>>,
    /// Writers in one process queue here, which is quicker than SQLite's polling.
    writing: Mutex<()>,
    /// Held from the first upload that this process takes in.
    receiving: Mutex<Option<fs::File>>,
}

impl Store {
    pub fn open(home: &Path) -> beakr_sdk::Result<Self> {
        let path = database_path(home);
        let folder = path.parent().unwrap_or(home);
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|cause| Error::io("create", folder, cause))?;
        let store = Self::at(path);
        let shown = store.path.display();
        store.migrate().map_err(|fault| match fault.status {
            500 | 507 => Fault { message: format!("Cannot open {shown}. {}", fault.message), ..fault },
            _ => fault,
        })?;
        Ok(store)
    }

    /// The database at `path`, as it is.
    pub fn at(path: PathBuf) -> Self {
        Self { path, run: new_id(), idle: Mutex::default(), writing: Mutex::default(), receiving: Mutex::default() }
    }

    fn connect(&self) -> Result<Db> {
        self.set_up(Connection::open(&self.path)?)
    }

    fn set_up(&self, mut connection: Connection) -> Result<Db> {
        connection.busy_handler(Some(wait))?;
        connection.set_prepared_statement_cache_capacity(128);
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
             PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY;",
        )?;
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        let plain = |call: &mut rusqlite::functions::Context<'_>| {
            Ok(call.get::<Option<String>>(0)?.map(|text| terms::plain(&text)))
        };
        connection.create_scalar_function(
            "plain",
            1,
            FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC,
            plain,
        )?;
        Ok(Db { connection, run: self.run.clone() })
    }

    /// Runs `work` on one consistent view of the database.
    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        match self.begin(&["BEGIN"]) {
            Ok(db) => self.conclude(db, work),
            Err(fault) if fault.is_about_disk() => work(&self.connect_frozen().ok_or(fault)?),
            Err(fault) => Err(fault),
        }
    }

    /// Reads the file alone, where the disk has no place for the log's index. None if the log holds anything.
    fn connect_frozen(&self) -> Option<Db> {
        if fs::metadata(self.path.with_extension("db-wal")).is_ok_and(|log| log.len() > 0) {
            return None;
        }
        let address = url::Url::from_file_path(std::path::absolute(&self.path).ok()?).ok()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        self.set_up(Connection::open_with_flags(format!("{address}?immutable=1"), flags).ok()?).ok()
    }

    /// Runs `work` as the only writer, keeping all of its changes or none. They are on the disk when it returns.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let _turn = lock(&self.writing);
        self.conclude(self.begin(&["PRAGMA synchronous = FULL", "BEGIN IMMEDIATE"])?, work)
    }

    /// For changes that would be made again if a power cut undid them. The next [`write`](Self::write) flushes them too.
    pub fn write_unflushed<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let _turn = lock(&self.writing);
        self.conclude(self.begin(&["PRAGMA synchronous = NORMAL", "BEGIN IMMEDIATE"])?, work)
    }

    fn begin(&self, statements: &[&str]) -> Result<Db> {
        let idle = lock(&self.idle).pop();
        let db = idle.map_or_else(|| self.connect(), Ok)?;
        // A pragma acts when it is prepared, so it cannot come from the cache.
        statements.iter().try_for_each(|sql| db.connection.execute_batch(sql))?;
        Ok(db)
    }

    /// A connection that fails or panics midway is dropped, which rolls it back.
    fn conclude<T>(&self, db: Db, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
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
        let file = self.lock_file(extension)?;
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) if retrying => thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(cause)) => return Err(cause.into()),
        }
        Ok(None)
    }

    /// A share of such a lock. Nobody can take the turn while any is held.
    pub fn share(&self, extension: &str) -> Result<fs::File> {
        let file = self.lock_file(extension)?;
        Ok(file.lock_shared().map(|()| file)?)
    }

    fn lock_file(&self, extension: &str) -> Result<fs::File> {
        Ok(fs::File::options().read(true).append(true).create(true).open(self.path.with_extension(extension))?)
    }

    /// Closes the idle connections. The last one to close folds the log into the database file.
    pub fn close(&self) {
        lock(&self.idle).clear();
        lock(&self.receiving).take();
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
pub struct Db {
    connection: Connection,
    run: String,
}

impl Db {
    /// For `work` that reads many pages once each. Making room to keep them would cost more than reading them.
    pub fn scan<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.connection.pragma_update(None, "cache_size", -SCAN_CACHE_KIB)?;
        let outcome = work();
        self.connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        outcome
    }

    /// Returns how many rows changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    pub fn last_rowid(&self) -> i64 {
        self.connection.last_insert_rowid()
    }

    pub fn find<T: Record>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, T::read).optional()?)
    }

    /// A row that is known to exist.
    pub fn one<T: Record>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, T::read)?)
    }

    pub fn all<T: Record>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, T::read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Visits rows that are too many to copy.
    pub fn each(
        &self,
        sql: &str,
        params: impl Params,
        visit: impl FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, visit)?.collect::<rusqlite::Result<()>>()?)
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
