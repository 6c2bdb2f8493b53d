//! Files, their versions and their bytes.

use beakr_sdk::text;
use sha2::{Digest, Sha256};

use super::{
    Db, Folder, Projects,
    listing::{Listing, Order, Paging},
    path_in,
};
use crate::{
    Fault, Result,
    stamps::{new_id, now},
};

/// The kind of a file that a conversation was compounded into.
pub const TRANSCRIPT: &str = "transcript";
/// A passage is read a chunk at a time, so they are small.
pub(super) const CHUNK_BYTES: usize = 128 << 10;

record! {
    /// A file with its current version.
    #[derive(Clone)]
    pub struct File {
        id: String,
        project: String,
        path: String,
        name: String,
        title: String,
        description: Option<String>,
        kind: String,
        version: String,
        /// It becomes a page as well.
        ingest: bool,
        status: String,
        problem: Option<String>,
        problem_code: Option<String>,
        attempts: i64,
        /// The version of the readers that last read it.
        reader: i64,
        created_at: String,
        updated_at: String,
        number: i64,
        content: String,
        size: i64,
        hash: String,
        mime: String,
        upload_path: Option<String>,
    }
}

record! {
    pub struct Version in "versions" {
        id: String,
        file: String,
        number: i64,
        content: String,
        size: i64,
        hash: String,
        mime: String,
        created_at: String,
    }
}

/// Which files of some projects a list has.
#[derive(Default)]
pub struct FileFilter {
    /// Those in the trash, and no others. They are in no folder.
    pub in_trash: bool,
    pub folder: Option<String>,
    pub at_the_top: bool,
    pub failed: bool,
    /// The last name of the path.
    pub named: Option<String>,
    /// Some of the title or path.
    pub words: Option<String>,
}

/// Bytes that are already in `chunks`, and what to file them as.
#[derive(Default)]
pub struct Arrival<'a> {
    pub project: &'a str,
    pub folder: Option<&'a Folder>,
    pub name: &'a str,
    pub title: Option<&'a str>,
    pub description: Option<&'a str>,
    pub kind: &'a str,
    pub ingest: bool,
    pub content: &'a str,
    pub size: i64,
    pub hash: &'a str,
    pub mime: &'a str,
    pub upload_path: Option<&'a str>,
}

impl File {
    /// `noted 2026-05-02`, if it is a note. Notes are added to and seldom corrected, so a reader needs their order.
    pub fn noted(&self) -> Option<String> {
        let day = self.updated_at.get(..10).filter(|_| beakr_sdk::flows::remember::is_note(&self.path))?;
        Some(format!("noted {day}"))
    }

    /// Where it stands in the contract's words for Knowledge. None if that was not asked for.
    pub fn knowledge_status(&self) -> Option<&str> {
        self.ingest.then(|| match &*self.status {
            "indexed" if self.problem.is_some() => "incomplete",
            "indexed" => "created",
            other => other,
        })
    }
}

/// Refuses to go on if somebody has changed what is at `path` since the caller looked. Empty expects no file.
pub fn check_expected(path: &str, file: Option<&File>, sha256: Option<&str>) -> Result<()> {
    if sha256.is_none_or(|expected| expected.eq_ignore_ascii_case(file.map_or("", |file| &file.hash))) {
        return Ok(());
    }
    Err(Fault::new(409, "changed_meanwhile", format!("Somebody else has just changed {path}.")).fix("try again"))
}

impl Db {
    pub fn file(&self, id: &str) -> Result<Option<File>> {
        self.find("SELECT * FROM current_files WHERE id = lower(?)", &[&id])
    }

    /// In the trash, a file has a path that nothing links to.
    pub fn path_of(&self, file: &str) -> Result<Option<String>> {
        self.find("SELECT path FROM files WHERE id = ?", &[&file])
    }

    pub fn file_at(&self, project: &str, path: &str) -> Result<Option<File>> {
        self.find("SELECT * FROM current_files WHERE project = ? AND path = composed(?)", &[&project, &path])
    }

    /// The files in path order, after the one with this path and id.
    pub fn files_after(&self, projects: &Projects, path: &str, id: &str) -> Result<Vec<File>> {
        let sql =
            "SELECT * FROM current_files WHERE project IN (SELECT value FROM json_each(?)) AND (path, id) > (?, ?)
            ORDER BY path, id";
        self.all(sql, &[projects, &path, &id])
    }

    /// `sort_by` is `title`, `path`, `created_at` or `updated_at`.
    pub fn list_files(
        &self,
        projects: &Projects,
        only: FileFilter,
        (sort_by, ascending): (&str, bool),
        paging: Paging,
    ) -> Result<Listing<File>> {
        let key = match sort_by {
            "title" => "lower(title)",
            "path" => "path",
            "created_at" => "created_at",
            _ => "updated_at",
        };
        // A condition that is always there would keep SQLite from its index.
        let conditions = [
            (only.folder.is_some() && !only.in_trash, "folder = lower(?2)"),
            (only.folder.is_some() && only.in_trash, "FALSE"),
            (only.at_the_top, if only.in_trash { "NOT instr(path, '/')" } else { "folder IS NULL" }),
            (only.failed, "status = 'failed'"),
            (only.named.is_some(), "name = ?3"),
        ];
        let conditions = String::from_iter(conditions.iter().filter(|it| it.0).flat_map(|it| [it.1, " AND "]));
        let sql = format!(
            "SELECT * FROM {} WHERE {conditions} +project IN (SELECT value FROM json_each(?1))
            AND (?4 IS NULL OR instr(plain(title || ' ' || path), plain(?4)))",
            if only.in_trash { "removed_files" } else { "current_files" }
        );
        let order = if ascending { Order::Up(key) } else { Order::Down(key) };
        self.listing(&sql, &[projects, &only.folder, &only.named, &only.words], order, paging)
    }

    pub fn list_versions(&self, file: Option<String>, paging: Paging) -> Result<Listing<Version>> {
        self.listing("SELECT * FROM versions WHERE file = ?", &[&file], Order::Up("printf('%09d', number)"), paging)
    }

    /// What is directly in a folder.
    pub fn folder_contents(&self, id: &str) -> Result<(Vec<File>, Vec<Folder>)> {
        let files = self.all("SELECT * FROM current_files WHERE folder = ?", &[&id])?;
        Ok((files, self.all("SELECT * FROM folders WHERE parent = ?", &[&id])?))
    }

    /// Stores a change to its title, kind or description.
    pub fn relabel(&self, file: &File) -> Result<()> {
        let sql = "UPDATE files SET title = ?, kind = ?, description = ?, updated_at = ? WHERE id = ?";
        self.run(sql, &[&file.title, &file.kind, &file.description, &now(), &file.id])
    }

    /// Deletes it for good, with its versions, text and passages, and the unfinished uploads of it.
    pub fn delete_file(&self, file: &File) -> Result<()> {
        self.drop_uploads_of(file)?;
        if !self.heads_citing(&file.id)?.is_empty() {
            self.run(
                "INSERT INTO missed_files VALUES (?, ?, ?, ?)",
                &[&file.id, &file.project, &file.path, &file.hash],
            )?;
        }
        self.run("DELETE FROM files WHERE id = ?", &[&file.id])
    }

    /// The id for a new file: that of the deleted one which it brings back, so that citations lead to it again.
    fn id_for(&self, project: &str, path: &str, hash: &str) -> Result<String> {
        let sql = "DELETE FROM missed_files WHERE id = (SELECT id FROM missed_files
            WHERE (project = ?1 AND path = ?2) OR (project = ?1 AND hash = ?3)
            ORDER BY path = ?2 DESC, hash = ?3 DESC, rowid DESC) RETURNING id";
        Ok(self.find(sql, &[&project, &path, &hash])?.unwrap_or_else(new_id))
    }

    /// Gives a file another place, which takes it out of the trash. Its path is part of what is indexed.
    pub fn place_file(&self, file: &File, folder: Option<&Folder>, name: &str) -> Result<File> {
        let path = path_in(folder, name);
        self.check_free(&file.project, &path)?;
        self.run(
            "UPDATE files SET title = iif(title = name, composed(?1), title), name = composed(?1), path = ?2, folder = ?3,
                removed_from = NULL WHERE id = ?4",
            &[&name, &path, &folder.map(|folder| &folder.id), &file.id],
        )?;
        if path != file.path {
            self.run("UPDATE versions SET upload_path = NULL WHERE id = ?", &[&file.version])?;
        }
        self.queue(&file.id, false)?;
        self.one("SELECT * FROM current_files WHERE id = ?", &[&file.id])
    }

    /// Makes a file, or a new version of the one that is or was at that path, and queues it. Says which.
    pub fn admit(&self, arrival: &Arrival<'_>) -> Result<(File, &'static str)> {
        let Arrival { project, folder, name, title, description, kind, ingest, content, size, hash, mime, .. } =
            arrival;
        let (path, version, now) = (path_in(*folder, name), new_id(), now());
        if self.file_at(project, &path)?.is_none() {
            let removed = self.removed_from(project, &path)?;
            if let Some(file) = removed.iter().find(|file| file.hash == *hash).or(removed.first()) {
                self.place_file(file, *folder, name)?;
                return Ok((self.admit(arrival)?.0, "restored"));
            }
        }
        let (id, number, result) = match self.file_at(project, &path)? {
            Some(file) if file.hash == *hash => {
                self.run("DELETE FROM chunks WHERE content = ?", &[&content])?;
                if file.status == "failed" || (*ingest && !file.ingest) {
                    self.queue(&file.id, *ingest)?;
                }
                return Ok((file, "unchanged"));
            }
            Some(file) => {
                self.run(
                    // An uploader that only repeats the file's name does not undo a title that somebody chose.
                    "UPDATE files SET version = ?, title = coalesce(nullif(?, name), title),
                        description = coalesce(?, description) WHERE id = ?",
                    &[&version, &title, &description, &file.id],
                )?;
                self.queue(&file.id, *ingest)?;
                (file.id, file.number + 1, "versioned")
            }
            None => {
                self.check_free(project, &path)?;
                let id = self.id_for(project, &path, hash)?;
                let (folder, title) = (folder.map(|folder| &folder.id), title.unwrap_or(name));
                self.run(
                    "INSERT INTO files (id, project, folder, path, name, title, description, kind, version, ingest,
                        queued_by, status, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued', ?12, ?12)",
                    &[&id, &project, &folder, &path, &name, &title, &description, &kind, &version, &ingest, &self.run, &now],
                )?;
                (id, 1, "created")
            }
        };
        self.run(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            &[&version, &id, &number, &content, &size, &hash, &mime, &arrival.upload_path, &now],
        )?;
        Ok((self.one("SELECT * FROM current_files WHERE id = ?", &[&id])?, result))
    }

    pub fn put_bytes(&self, content: &str, part: i64, bytes: &[u8]) -> Result<()> {
        self.run("DELETE FROM chunks WHERE content = ? AND part = ?", &[&content, &part])?;
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.run("INSERT INTO chunks VALUES (?, ?, ?)", &[&content, &part, &chunk])?;
        }
        Ok(())
    }

    /// Adds to the current version of a file, which then has this hash.
    pub fn append_bytes(&self, file: &File, bytes: &[u8], hash: &str) -> Result<()> {
        let part = self.one("SELECT max(part) + 1 FROM chunks WHERE content = ?", &[&file.content])?;
        self.put_bytes(&file.content, part, bytes)?;
        self.run("UPDATE versions SET size = size + ?, hash = ? WHERE id = ?", &[&bytes.len(), &hash, &file.version])?;
        self.run("UPDATE files SET updated_at = ? WHERE id = ?", &[&now(), &file.id])
    }

    /// The rows that hold `content`, in order.
    pub fn chunk_ids(&self, content: &str) -> Result<Vec<i64>> {
        self.all("SELECT rowid FROM chunks WHERE content = ? ORDER BY part, rowid", &[&content])
    }

    pub fn chunk(&self, content: &str, id: i64) -> Result<Vec<u8>> {
        self.one("SELECT bytes FROM chunks WHERE rowid = ? AND content = ?", &[&id, &content])
    }

    pub fn copy_bytes(&self, content: &str, to: &mut dyn std::io::Write) -> Result<()> {
        self.chunk_ids(content)?.into_iter().try_for_each(|id| Ok(to.write_all(&self.chunk(content, id)?)?))
    }

    pub fn hash_of(&self, content: &str) -> Result<String> {
        let mut digest = Sha256::new();
        self.chunk_ids(content)?
            .into_iter()
            .try_for_each(|id| self.chunk(content, id).map(|chunk| digest.update(chunk)))?;
        Ok(text::hex(digest.finalize()))
    }
}
