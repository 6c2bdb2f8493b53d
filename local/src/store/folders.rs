//! Folders, and the paths that they give to what is in them.

use beakr_sdk::flows::spelling::composed;

use super::{
    Db, Projects,
    listing::{Listing, Order, Paging},
};
use crate::{
    Fault, Result,
    stamps::{new_id, now},
};

const MAX_DEPTH: usize = 64;
const MAX_NAME_BYTES: usize = 1024;

record! {
    #[derive(Clone)]
    pub struct Folder in "folders" {
        id: String,
        project: String,
        parent: Option<String>,
        path: String,
        description: Option<String>,
        created_at: String,
    }
}

/// The last name of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In composed Unicode, as every path is stored.
pub fn path_in(folder: Option<&Folder>, name: &str) -> String {
    composed(&folder.map_or_else(|| name.into(), |folder| format!("{}/{name}", folder.path))).into()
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

impl Db {
    /// With `one_level` or a `parent`, only the folders that have that parent, or none.
    pub fn list_folders(
        &self,
        projects: &Projects,
        parent: Option<String>,
        one_level: bool,
        paging: Paging,
    ) -> Result<Listing<Folder>> {
        let level = if parent.is_some() || one_level { "parent IS ?2" } else { "?2 IS NULL" };
        let sql = format!("SELECT * FROM folders WHERE +project IN (SELECT value FROM json_each(?1)) AND {level}");
        self.listing(&sql, &[projects, &parent], Order::Up("path"), paging)
    }

    pub fn folder_at(&self, project: &str, path: &str) -> Result<Option<Folder>> {
        self.find("SELECT * FROM folders WHERE project = ? AND path = composed(?)", &[&project, &path])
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
        let (project, parent) = (project.into(), parent.map(|parent| parent.id.clone()));
        let folder = Folder { id: new_id(), project, parent, path, description: None, created_at: now() };
        self.put(&folder).map(|()| folder)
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

    /// Renames or moves a folder, with all that is below it. Says whether that is a change.
    pub fn move_folder(&self, folder: &mut Folder, parent: Option<&Folder>, name: &str) -> Result<bool> {
        let path = path_in(parent, name);
        if path == folder.path {
            return Ok(false);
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
            self.run(&sql, &[&folder.project, &folder.path, &path])?;
        }
        (folder.parent, folder.path) = (parent.map(|parent| parent.id.clone()), path);
        self.put(folder).map(|()| true)
    }
}
