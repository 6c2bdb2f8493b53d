//! The database, and all of the engine's SQL. Here it is opened, and transactions begin and end.

#[macro_use]
mod db;

mod access;
mod captured;
mod conversations;
mod copies;
mod files;
mod folders;
mod history;
mod index;
mod links;
mod listing;
mod migration;
mod models;
mod packing;
mod pages;
mod passages;
mod projects;
mod proposals;
mod queue;
mod reference;
mod space;
mod standings;
mod texts;
mod trash;
mod uploads;
mod vectors;
mod verify;

use std::{
    fs::{self, TryLockError},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use beakr_sdk::Error;
use rusqlite::{Connection, OpenFlags};

pub use self::{
    access::Token,
    conversations::{Conversation, Filed},
    copies::Contents,
    db::{Db, Json},
    files::{Arrival, File, FileFilter, TRANSCRIPT, Version, check_expected},
    folders::{Folder, base_name, check_path, path_in},
    history::{INDEXER, Revision},
    index::Query,
    links::{Edge, Link},
    listing::{Listing, Paging},
    pages::{Head, PageFilter},
    passages::{Entry, Owner, Passage, Title, Unindexed},
    projects::{Project, Projects},
    proposals::Proposal,
    standings::Claimant,
    texts::Text,
    uploads::{Part, Upload},
};
use crate::{Fault, Result, stamps::new_id};

const POLL: Duration = Duration::from_millis(10);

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

    /// As [`open`](Self::open), for a command that has nothing to do without one.
    pub fn existing(home: &Path) -> beakr_sdk::Result<Self> {
        if !database_path(home).exists() {
            return Err(
                Error::failed("The local engine holds nothing yet.").with_fix("run `beakr --local upload PATH`")
            );
        }
        Self::open(home)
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
        connection.pragma_update(None, "cache_size", -db::CACHE_KIB)?;
        db::add_functions(&connection)?;
        Ok(Db { connection, run: self.run.clone(), memo: Default::default() })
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
        let mut db = idle.map_or_else(|| self.connect(), Ok)?;
        db.memo.take();
        // A pragma acts when it is prepared, so it cannot come from the cache.
        statements.iter().try_for_each(|sql| db.connection.execute_batch(sql))?;
        Ok(db)
    }

    /// A connection that fails or panics midway is dropped, which rolls it back.
    fn conclude<T>(&self, db: Db, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let outcome = work(&db);
        match &outcome {
            Ok(_) => db.run("COMMIT", &[])?,
            Err(_) if db.run("ROLLBACK", &[]).is_ok() => {}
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
