//! Folders, files, their versions and their bytes.

use rusqlite::params;

use super::{Db, new_id, now};
use crate::{Fault, Result};

/// The kind of a file that a conversation was compounded into.
pub const TRANSCRIPT: &str = "transcript";
/// A passage is read a chunk at a time, so they are small.
pub(super) const CHUNK_BYTES: usize = 128 << 10;
const MAX_DEPTH: usize = 64;
const MAX_NAME_BYTES: usize = 1024;

record! {
    #[derive(Clone)]
    pub struct Folder {
        id: String,
        project: String,
        parent: Option<String>,
        path: String,
        description: Option<String>,
        created_at: String,
    }
}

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

/// The last name of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn path_in(folder: Option<&Folder>, name: &str) -> String {
    folder.map_or_else(|| name.into(), |folder| format!("{}/{name}", folder.path))
}

/// Refuses a path that is absolute, leaves its folder or could not be written to a disk.
pub fn check_path(path: &str) -> Result<()> {
    let problem = if path.split('/').any(|name| matches!(name.trim(), "" | "." | "..")) {
        "must be relative, with no empty, . or .. part".into()
    } else if path.contains(char::is_control) {
        "holds a control character".into()
    } else if path.split('/').count() > MAX_DEPTH || path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
        format!("is deeper than {MAX_DEPTH} folders or has a name of over {MAX_NAME_BYTES} bytes")
    } else {
        return Ok(());
    };
    Err(Fault::new(400, "invalid_path", format!("The path {path:?} {problem}.")))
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
        self.find("SELECT * FROM current_files WHERE id = lower(?)", [id])
    }

    pub fn file_at(&self, project: &str, path: &str) -> Result<Option<File>> {
        self.find("SELECT * FROM current_files WHERE project = ? AND path = ?", [project, path])
    }

    pub fn folder_at(&self, project: &str, path: &str) -> Result<Option<Folder>> {
        self.find("SELECT * FROM folders WHERE project = ? AND path = ?", [project, path])
    }

    /// Refuses a path that a file or folder already has.
    pub fn check_free(&self, project: &str, path: &str) -> Result<()> {
        check_path(path)?;
        if self.folder_at(project, path)?.is_some() || self.file_at(project, path)?.is_some() {
            return Err(Fault::new(400, "ambiguous_path", format!("\"{path}\" already names a file or folder."))
                .fix("choose another name"));
        }
        Ok(())
    }

    pub fn create_folder(&self, project: &str, parent: Option<&Folder>, name: &str) -> Result<Folder> {
        let path = path_in(parent, name);
        self.check_free(project, &path)?;
        self.one(
            "INSERT INTO folders (id, project, parent, path, created_at) VALUES (?, ?, ?, ?, ?) RETURNING *",
            params![new_id(), project, parent.map(|parent| &parent.id), path, now()],
        )
    }

    /// The folder that holds `path` below `folder`, made if need be. New ones are added to `made`.
    pub fn folder_for(
        &self,
        project: &str,
        mut folder: Option<Folder>,
        path: &str,
        made: &mut Vec<Folder>,
    ) -> Result<Option<Folder>> {
        for name in path.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/')) {
            folder = match self.folder_at(project, &path_in(folder.as_ref(), name))? {
                None => {
                    made.push(self.create_folder(project, folder.as_ref(), name)?);
                    made.last().cloned()
                }
                found => found,
            };
        }
        Ok(folder)
    }

    /// Renames or moves a folder, with all that is below it.
    pub fn move_folder(&self, folder: &Folder, parent: Option<&Folder>, name: &str) -> Result<()> {
        let path = path_in(parent, name);
        if path == folder.path {
            return Ok(());
        }
        if path.starts_with(&format!("{}/", folder.path)) {
            return Err(Fault::new(400, "invalid_folder", "A folder cannot be moved into itself."));
        }
        self.check_free(&folder.project, &path)?;
        for (table, column) in [("folders", "path"), ("files", "path"), ("files", "removed_from")] {
            // '0' is the character after '/'.
            let sql = format!(
                "UPDATE {table} SET {column} = ?3 || substr({column}, length(?2) + 1)
                 WHERE project = ?1 AND {column} > ?2 || '/' AND {column} < ?2 || '0'"
            );
            self.run(&sql, [&folder.project, &folder.path, &path])?;
        }
        let parent = parent.map(|parent| &parent.id);
        self.run("UPDATE folders SET parent = ?, path = ? WHERE id = ?", params![parent, path, folder.id])?;
        self.relate_below(&folder.project, &path)
    }

    /// Gives a file another place, which takes it out of the trash. Its path is part of what is indexed.
    pub fn place_file(&self, file: &File, folder: Option<&Folder>, name: &str) -> Result<File> {
        let path = path_in(folder, name);
        self.check_free(&file.project, &path)?;
        self.run(
            "UPDATE files SET title = iif(title = name, ?1, title), name = ?1, path = ?2, folder = ?3, removed_from = NULL
             WHERE id = ?4",
            params![name, path, folder.map(|folder| &folder.id), file.id],
        )?;
        if path != file.path {
            self.run("UPDATE versions SET upload_path = NULL WHERE id = ?", [&file.version])?;
        }
        self.queue(&file.id, false)?;
        self.one("SELECT * FROM current_files WHERE id = ?", [&file.id])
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
                self.run("DELETE FROM chunks WHERE content = ?", [content])?;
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
                    params![version, title, description, file.id],
                )?;
                self.queue(&file.id, *ingest)?;
                (file.id, file.number + 1, "versioned")
            }
            None => {
                self.check_free(project, &path)?;
                let (id, folder, title) = (new_id(), folder.map(|folder| &folder.id), title.unwrap_or(name));
                self.run(
                    "INSERT INTO files (id, project, folder, path, name, title, description, kind, version, ingest,
                        queued_by, status, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued', ?12, ?12)",
                    params![id, project, folder, path, name, title, description, kind, version, ingest, self.run, now],
                )?;
                (id, 1, "created")
            }
        };
        self.run(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![version, id, number, content, size, hash, mime, arrival.upload_path, now],
        )?;
        Ok((self.one("SELECT * FROM current_files WHERE id = ?", [id])?, result))
    }

    /// Has the indexer read a file again.
    pub fn queue(&self, file: &str, ingest: bool) -> Result<()> {
        self.run(
            "UPDATE files SET status = 'queued', attempts = 0, problem = NULL, problem_code = NULL,
                ingest = ingest OR ?, updated_at = ?, queued_by = ? WHERE id = ?",
            params![ingest, now(), self.run, file],
        )?;
        Ok(())
    }

    pub fn put_bytes(&self, content: &str, part: i64, bytes: &[u8]) -> Result<()> {
        self.run("DELETE FROM chunks WHERE content = ? AND part = ?", params![content, part])?;
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.run("INSERT INTO chunks VALUES (?, ?, ?)", params![content, part, chunk])?;
        }
        Ok(())
    }

    /// The rows that hold `content`, in order.
    pub fn chunk_ids(&self, content: &str) -> Result<Vec<i64>> {
        self.all("SELECT rowid FROM chunks WHERE content = ? ORDER BY part, rowid", [content])
    }

    pub fn chunk(&self, content: &str, id: i64) -> Result<Vec<u8>> {
        self.one("SELECT bytes FROM chunks WHERE rowid = ? AND content = ?", params![id, content])
    }

    pub fn each_chunk(&self, content: &str, mut take: impl FnMut(&[u8]) -> std::io::Result<()>) -> Result<()> {
        self.chunk_ids(content)?.into_iter().try_for_each(|id| Ok(take(&self.chunk(content, id)?)?))
    }
}
