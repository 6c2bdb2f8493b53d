//! The bytes of uploads that never ended.

use rusqlite::params;

use super::{Db, Store, files::File, lock};
use crate::Result;

/// Every process that takes uploads in has a share of this lock.
const RECEIVING: &str = "receiving.lock";

impl Store {
    /// Tells other processes to leave unfinished uploads alone while this one lives.
    pub fn start_receiving(&self) -> Result<()> {
        let mut share = lock(&self.receiving);
        if share.is_none() {
            *share = Some(self.share(RECEIVING)?);
        }
        Ok(())
    }

    /// Drops what killed processes took in. An upload in several parts stays, since it can be resumed.
    pub(super) fn drop_abandoned_parts(&self) -> Result<()> {
        let sql = "SELECT id FROM uploads WHERE status != 'completed' AND expires_at > ''
            AND coalesce(size, 0) <= part_size AND EXISTS (SELECT 1 FROM parts WHERE upload = id)";
        if self.read(|db| db.find::<String>(sql, []))?.is_none() {
            return Ok(());
        }
        let Some(_alone) = self.take_turn(RECEIVING, false)? else { return Ok(()) };
        self.free(|db| db.all::<String>(sql, [])?.iter().try_for_each(|upload| db.drop_parts(upload)))
    }
}

impl Db {
    pub fn drop_parts(&self, upload: &str) -> Result<()> {
        self.run("DELETE FROM chunks WHERE content = ?", [upload])?;
        self.run("DELETE FROM parts WHERE upload = ?", [upload]).map(drop)
    }

    /// Deletes the unfinished uploads to the path of `file`, and those with the content of one of its versions.
    pub fn drop_uploads_of(&self, file: &File) -> Result<()> {
        let sql = "DELETE FROM uploads WHERE status != 'completed' AND expires_at > '' AND project = ?1 AND (
            concat_ws('/', (SELECT path FROM folders WHERE id = folder), path) = ?2
            OR EXISTS (SELECT 1 FROM versions WHERE versions.file = ?3 AND (versions.hash = uploads.hash
                OR versions.hash IN (SELECT hash FROM parts WHERE upload = uploads.id))))";
        self.run(sql, params![file.project, file.path, file.id]).map(drop)
    }
}
