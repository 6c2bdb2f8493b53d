//! Disk space: deleting on a full disk, removing the traces of what was deleted, and giving the room back.

use std::{
    collections::HashSet,
    fs,
    io::{self, Read},
    path::PathBuf,
    time::Duration,
};

use super::{Db, Store, lock, packing::Packed};
use crate::{Result, stamps::now};

/// The reserve is this share of the database, within these bounds.
const RESERVE_SHARE: u64 = 32;
const RESERVE_BYTES: (u64, u64) = (512 << 10, 64 << 20);
/// After a deletion the database is written anew, which clears the stray copies that SQLite can leave in a page when
/// it moves a row. That costs as much as the database is large, so above this size it is left to the chores.
const REWRITTEN_BYTES: u64 = 32 << 20;
/// On a full disk, room is given back this many pages at a time, so that the log stays within the reserve.
const SHRINK_PAGES: i64 = 32;
const READER_PATIENCE: Duration = Duration::from_secs(2);
const ID_CHARS: usize = 36;

impl Store {
    /// As [`write`](Self::write), for work that deletes. On a full disk it may use up the reserve.
    pub fn free<T>(&self, work: impl Fn(&Db) -> Result<T>) -> Result<T> {
        match self.write(&work) {
            Err(fault) if fault.is_disk_full() => {}
            outcome => return outcome,
        }
        _ = fs::remove_file(self.reserve());
        _ = self.empty_log();
        let (_turn, db) = (lock(&self.writing), self.connect()?);
        // Zeroing the freed pages would put each of them in the log. They are cut off or overwritten straight after.
        db.connection.execute_batch("PRAGMA secure_delete = FAST; BEGIN IMMEDIATE")?;
        let done = work(&db)?;
        db.run("COMMIT", &[]).map(|_| done)
    }

    /// Whether something that was deleted may still have traces.
    pub fn is_untidy(&self) -> Result<bool> {
        self.read(|db| db.one("SELECT EXISTS (SELECT 1 FROM erased)", &[]))
    }

    /// Drops what has expired, clears the traces of what was deleted, and sets the reserve aside.
    pub fn tidy(&self) -> Result<()> {
        self.tidy_up_to(REWRITTEN_BYTES)
    }

    /// As [`tidy`](Self::tidy), however long it takes.
    pub fn tidy_fully(&self) -> Result<()> {
        self.tidy_up_to(u64::MAX)
    }

    fn tidy_up_to(&self, rewritten_bytes: u64) -> Result<()> {
        self.free(drop_expired)?;
        self.drop_abandoned_parts()?;
        let (free, all) = self.read(|db| db.one::<(i64, i64)>(PAGE_COUNTS, &[]))?;
        let last: i64 = self.read(|db| db.one("SELECT coalesce(max(number), 0) FROM erased", &[]))?;
        if last > 0 || free * 4 > all {
            self.shrink()?;
        }
        if last > 0 {
            self.free(forget_erased)?;
            let is_small = self.size() <= rewritten_bytes;
            if !is_small || self.rewrite().is_err() {
                self.shrink()?;
            }
            if self.empty_log()? && is_small {
                self.write(|db| db.run("DELETE FROM erased WHERE number <= ?", &[&last]))?;
            }
        }
        // Where there is no room for it, the next write tries again.
        _ = self.set_reserve_aside();
        Ok(())
    }

    /// Cuts the free pages off the end of the file.
    fn shrink(&self) -> Result<()> {
        let cut =
            |pages: i64| self.free(|db| db.each(&format!("PRAGMA incremental_vacuum({pages})"), &[], &mut |_| Ok(())));
        let free = || self.read(|db| db.one::<i64>(PAGE_COUNTS, &[]));
        match cut(0) {
            Err(fault) if fault.is_disk_full() => {
                for _ in 0..=free()? / SHRINK_PAGES {
                    self.empty_log()?;
                    cut(SHRINK_PAGES)?;
                }
            }
            outcome => outcome?,
        }
        self.empty_log().map(drop)
    }

    /// Writes the database anew. One that format 1 made cannot shrink in any other way.
    fn rewrite(&self) -> Result<()> {
        let db = self.connect()?;
        let _turn = lock(&self.writing);
        if self.size() > REWRITTEN_BYTES {
            db.connection.execute_batch("PRAGMA temp_store = FILE")?;
        }
        Ok(db.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")?)
    }

    /// Folds the log into the database and cuts it to nothing. False if a reader still needs it.
    fn empty_log(&self) -> Result<bool> {
        let db = self.connect()?;
        db.connection.busy_timeout(READER_PATIENCE)?;
        Ok(!db.one::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", &[])?)
    }

    /// A file whose only use is to be removed, since deleting needs room for the log.
    fn reserve(&self) -> PathBuf {
        self.path.with_extension("reserve")
    }

    fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    fn set_reserve_aside(&self) -> io::Result<()> {
        let wanted = (self.size() / RESERVE_SHARE).clamp(RESERVE_BYTES.0, RESERVE_BYTES.1);
        let mut reserve = fs::File::options().append(true).create(true).open(self.reserve())?;
        match wanted.checked_sub(reserve.metadata()?.len()) {
            Some(lacking) => io::copy(&mut io::repeat(1).take(lacking), &mut reserve).map(drop),
            None => reserve.set_len(wanted),
        }
    }
}

impl Db {
    /// Has the next tidying clear the traces of what was taken from the thing with this id.
    pub fn note_erased(&self, id: &str) -> Result<()> {
        self.run("INSERT INTO erased (id) VALUES (?)", &[&id])
    }
}

const PAGE_COUNTS: &str = "SELECT * FROM pragma_freelist_count, pragma_page_count";

fn drop_expired(db: &Db) -> Result<()> {
    let now = now();
    db.run("DELETE FROM uploads WHERE status != 'completed' AND expires_at < ?", &[&now])?;
    db.run("DELETE FROM replies WHERE expires_at < ?", &[&now])?;
    db.run("DELETE FROM tokens WHERE expires_at < ?", &[&now])
}

/// Removes the names and words of what was deleted from where no foreign key reaches.
fn forget_erased(db: &Db) -> Result<()> {
    let mut erased = HashSet::<String>::from_iter(db.all("SELECT id FROM erased", &[])?);
    erased.extend(db.all("UPDATE uploads SET path = '' WHERE file IN (SELECT id FROM erased) RETURNING id", &[])?);
    let mut keys = Vec::new();
    db.each("SELECT key, body FROM replies", &[], &mut |row| {
        let Packed(body) = row.get(1)?;
        if body.split('"').any(|text| text.len() == ID_CHARS && erased.contains(text)) {
            keys.push(row.get::<_, String>(0)?);
        }
        Ok(())
    })?;
    keys.iter().try_for_each(|key| db.run("DELETE FROM replies WHERE key = ?", &[&key]))?;
    // The index only marks a passage as deleted. Its words go when the segments are merged.
    db.run("INSERT INTO terms (terms) VALUES ('optimize')", &[])
}
