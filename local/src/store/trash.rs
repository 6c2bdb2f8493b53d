//! The trash: files that a sync removed. No search finds them, and they keep their ids and versions.

use super::{Db, File};
use crate::{
    Result,
    stamps::{after, now},
};

const KEPT_SECONDS: i64 = 30 * 24 * 60 * 60;

impl Db {
    pub fn removed_file(&self, id: &str) -> Result<Option<File>> {
        self.find("SELECT * FROM removed_files WHERE id = lower(?)", &[&id])
    }

    /// Those that were at `path`, the latest first.
    pub fn removed_from(&self, project: &str, path: &str) -> Result<Vec<File>> {
        self.all(
            "SELECT * FROM removed_files WHERE project = ? AND path = composed(?) ORDER BY updated_at DESC",
            &[&project, &path],
        )
    }

    /// Those that were at `path`, or held one side of a conflict over it.
    pub fn removed_copies_of(&self, project: &str, path: &str) -> Result<Vec<File>> {
        let stem = path.rsplit_once('.').filter(|(_, ending)| !ending.contains('/')).map_or(path, |(stem, _)| stem);
        let sql = "SELECT * FROM removed_files WHERE project = ?1 AND path > ?2 || ' (conflict ' AND path < ?2 || ' (conflict!'";
        let mut copies: Vec<File> = self.all(sql, &[&project, &stem])?;
        copies.retain(|copy| copy.path.ends_with(&format!("){}", &path[stem.len()..])));
        Ok([self.removed_from(project, path)?, copies].concat())
    }

    /// Those that were anywhere below the folder at `path`.
    pub fn removed_below(&self, project: &str, path: &str) -> Result<Vec<File>> {
        let sql = "SELECT * FROM removed_files WHERE project = ?1 AND path > ?2 || '/' AND path < ?2 || '0'";
        self.all(sql, &[&project, &path])
    }

    pub fn expired_trash(&self) -> Result<Vec<File>> {
        self.all("SELECT * FROM removed_files WHERE status = 'removed' AND +updated_at < ?", &[&after(-KEPT_SECONDS)])
    }

    /// Its text must have been withdrawn.
    pub fn put_in_trash(&self, file: &File) -> Result<()> {
        let sql = "UPDATE files SET removed_from = path, path = '/' || id, folder = NULL, status = 'removed',
            problem = NULL, problem_code = NULL, updated_at = ? WHERE id = ? AND removed_from IS NULL";
        self.run(sql, &[&now(), &file.id])
    }
}
