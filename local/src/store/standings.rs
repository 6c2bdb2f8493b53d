//! What files say of their place among others, and the names that others know them by.

use beakr_readers::standing::Standing;

use super::{Db, Json};
use crate::Result;

record! {
    pub struct Claimant {
        id: String,
        project: String,
        path: String,
        said: Json<Standing>,
    }
}

impl Db {
    /// For a file whose text has just been stored.
    pub fn put_standing(&self, file: &str, standing: &Standing, names: &[String]) -> Result<()> {
        if standing.tells() {
            self.run("INSERT INTO standings VALUES (?, ?)", &[&file, &Json(standing)])?;
        }
        names.iter().try_for_each(|name| self.run("INSERT OR IGNORE INTO file_names VALUES (?, ?)", &[&file, name]))
    }

    /// The files of these projects that are out of date, or say that others are.
    pub fn claimants(&self, projects: &[String]) -> Result<Vec<Claimant>> {
        let sql = "SELECT id, project, path, said FROM standings CROSS JOIN files ON id = file
            WHERE removed_from IS NULL AND +project IN (SELECT value FROM json_each(?)) ORDER BY path";
        self.all(sql, &[&Json(projects)])
    }

    /// The id and path of each file that goes by `name`.
    pub fn files_called(&self, project: &str, name: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT id, path FROM file_names CROSS JOIN files ON id = file
            WHERE file_names.name = ? AND +project = ? AND removed_from IS NULL";
        self.all(sql, &[&name, &project])
    }

    /// The id of each passage of these files, with its file.
    pub fn passages_by_file(&self, files: &[&String]) -> Result<Vec<(i64, String)>> {
        self.all("SELECT passages.id, file FROM json_each(?) CROSS JOIN passages ON file = value", &[&Json(files)])
    }
}
