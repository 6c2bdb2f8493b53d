//! Uploads and their parts, and clearing away those that never ended.

use super::{Db, File, Store, lock};
use crate::{Fault, Result, stamps::now};

/// Every process that takes uploads in has a share of this lock.
const RECEIVING: &str = "receiving.lock";

record! {
    #[derive(Clone, Default)]
    pub struct Upload in "uploads" {
        id: String,
        batch: String,
        project: String,
        folder: Option<String>,
        path: String,
        mime: String,
        size: Option<i64>,
        hash: Option<String>,
        part_size: i64,
        ingest: bool,
        status: String,
        file: Option<String>,
        version: Option<String>,
        created_at: String,
        expires_at: String,
    }
}

record! {
    pub struct Part {
        number: i64,
        size: i64,
        hash: String,
    }
}

impl Upload {
    pub fn part_count(&self) -> i64 {
        (self.size.unwrap_or(1) - 1) / self.part_size + 1
    }

    pub fn check_open(&self) -> Result<()> {
        match (&*self.status, &self.file) {
            ("open", _) if self.expires_at > now() => Ok(()),
            ("open", _) => Err(Fault::new(409, "upload_expired", "This upload has expired.").fix("start it again")),
            (_, Some(file)) => {
                Err(Fault::new(409, "upload_completed", "This upload is already complete.")
                    .detail("artifact_id", &**file))
            }
            (status, _) => Err(Fault::new(409, "upload_not_open", format!("This upload is {status}."))),
        }
    }
}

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
        if self.read(|db| db.find::<String>(sql, &[]))?.is_none() {
            return Ok(());
        }
        let Some(_alone) = self.take_turn(RECEIVING, false)? else { return Ok(()) };
        self.free(|db| db.all::<String>(sql, &[])?.iter().try_for_each(|upload| db.drop_parts(upload)))
    }
}

impl Db {
    pub fn first_of_batch(&self, batch: &str) -> Result<Option<Upload>> {
        self.find("SELECT * FROM uploads WHERE batch = lower(?)", &[&batch])
    }

    pub fn files_of_batch(&self, batch: &str) -> Result<Vec<File>> {
        let sql = "SELECT * FROM current_files WHERE id IN (SELECT file FROM uploads WHERE batch = ?) ORDER BY path";
        self.all(sql, &[&batch])
    }

    pub fn parts(&self, upload: &str) -> Result<Vec<Part>> {
        self.all("SELECT * FROM parts WHERE upload = ? ORDER BY number", &[&upload])
    }

    pub fn put_part(&self, upload: &str, number: i64, bytes: &[u8], hash: &str) -> Result<()> {
        if self.get::<Upload>(upload)?.is_none_or(|upload| upload.status != "open") {
            return Err(Fault::new(409, "upload_not_open", "This upload is no longer open."));
        }
        self.put_bytes(upload, number, bytes)?;
        self.run("INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?)", &[&upload, &number, &bytes.len(), &hash])
    }

    /// Its bytes now belong to the current version of `file`.
    pub fn complete_upload(&self, upload: &str, file: &File) -> Result<()> {
        let sql = "UPDATE uploads SET status = 'completed', file = ?, version = ? WHERE id = ?";
        self.run(sql, &[&file.id, &file.version, &upload])?;
        self.run("DELETE FROM parts WHERE upload = ?", &[&upload])
    }

    pub fn drop_parts(&self, upload: &str) -> Result<()> {
        self.run("DELETE FROM chunks WHERE content = ?", &[&upload])?;
        self.run("DELETE FROM parts WHERE upload = ?", &[&upload])
    }

    /// Deletes the unfinished uploads to the path of `file`, and those with the content of one of its versions.
    pub(super) fn drop_uploads_of(&self, file: &File) -> Result<()> {
        let sql = "DELETE FROM uploads WHERE status != 'completed' AND expires_at > '' AND project = ?1 AND (
            concat_ws('/', (SELECT path FROM folders WHERE id = folder), path) = ?2
            OR EXISTS (SELECT 1 FROM versions WHERE versions.file = ?3 AND (versions.hash = uploads.hash
                OR versions.hash IN (SELECT hash FROM parts WHERE upload = uploads.id))))";
        self.run(sql, &[&file.project, &file.path, &file.id])
    }
}
