//! Folders.

use beakr_sdk::{Nullable, models};
use rusqlite::params;

use super::without;
use crate::{
    Fault, Request, Result,
    cards::edits::shared,
    routes::folders::{Create, Delete, Get, Handlers, List, Resources, Update},
    store::{
        files::{File, Folder, base_name},
        listing::{Order, paged},
    },
};

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::FolderPage> {
        without([("groups", input.group_id.is_some())])?;
        let projects = self.projects(input.project_id.as_deref())?;
        let parent = input.parent_folder_id.map(|id| self.folder(&id)).transpose()?.map(|folder| folder.id);
        let level = if parent.is_some() || input.root_only { "parent IS ?2" } else { "?2 IS NULL" };
        let sql = format!("SELECT * FROM folders WHERE +project IN (SELECT value FROM json_each(?1)) AND {level}");
        let folders =
            self.db.listing(&sql, params![projects, parent], Order::Up("path"), (input.cursor, input.limit))?;
        Ok(paged!(FolderPage, folders, |folder| Ok(describe(folder))))
    }

    fn create(&self, input: Create) -> Result<models::Folder> {
        without([("groups", input.group_id.is_some())])?;
        let project = self.project(&input.project_id.ok_or_else(|| Fault::invalid("project_id is required."))?)?;
        let parent = self.folder_in(&project.id, input.parent_folder_id.as_deref())?;
        let folder = self.db.create_folder(&project.id, parent.as_ref(), name(&input.name)?)?;
        self.describe_folder(&folder, input.description)
    }

    fn get(&self, input: Get) -> Result<models::Folder> {
        self.folder(&input.folder_id).map(describe)
    }

    fn update(&self, input: Update) -> Result<models::Folder> {
        let folder = self.folder(&input.folder_id)?;
        let or_keep = |given: Nullable<String>, old: &Option<String>| {
            if given.is_absent() { old.clone() } else { given.into_value() }
        };
        let parent = self.folder_in(&folder.project, or_keep(input.parent_folder_id, &folder.parent).as_deref())?;
        let new_name = input.name.value().map_or(Ok(base_name(&folder.path)), |given| name(given))?;
        self.db.move_folder(&folder, parent.as_ref(), new_name)?;
        self.describe_folder(&folder, or_keep(input.description, &folder.description))
    }

    fn delete(&self, input: Delete) -> Result<models::FolderDeleted> {
        let folder = self.folder(&input.folder_id)?;
        let files: Vec<File> = self.db.all("SELECT * FROM current_files WHERE folder = ?", [&folder.id])?;
        let inner: Vec<Folder> = self.db.all("SELECT * FROM folders WHERE parent = ?", [&folder.id])?;
        let trash = match self.extensions.is_on("only_empty") {
            true if files.is_empty() && inner.is_empty() => Vec::new(),
            true => return Err(Fault::new(409, "folder_not_empty", format!("{} is not empty.", folder.path))),
            false => self.db.removed_below(&folder.project, &folder.path)?,
        };
        files.iter().chain(&trash).try_for_each(|file| self.db.delete_file(file))?;
        self.db.run("DELETE FROM folders WHERE id = ?", [&folder.id])?;
        let parent = self.folder_in(&folder.project, folder.parent.as_deref())?;
        // One that takes this folder's name goes last, when the others are no longer below that path.
        let (last, first): (Vec<_>, Vec<_>) =
            inner.iter().partition(|inner| base_name(&inner.path) == base_name(&folder.path));
        for inner in first.into_iter().chain(last) {
            self.db.move_folder(inner, parent.as_ref(), base_name(&inner.path))?;
        }
        Ok(model!(FolderDeleted { deleted: files.len() as i64, moved_to_parent: inner.len() as i64 }))
    }

    fn resources(&self, input: Resources) -> Result<models::ObjectPage> {
        let (folder, sql) = (self.folder(&input.folder_id)?, "SELECT * FROM current_files WHERE folder = ?");
        let files = self.db.listing(sql, params![folder.id], Order::Up("path"), (input.cursor, input.limit))?;
        Ok(paged!(ObjectPage, files, |file| shared(&self.describe_file(file)?)))
    }
}

impl Request<'_> {
    fn describe_folder(&self, folder: &Folder, description: Option<String>) -> Result<models::Folder> {
        let sql = "UPDATE folders SET description = ? WHERE id = ? RETURNING *";
        self.db.one(sql, params![description, folder.id]).map(describe)
    }
}

fn name(given: &str) -> Result<&str> {
    let slash =
        || Fault::new(400, "invalid_path", "A folder's name cannot hold a slash.").fix("make each level in turn");
    Some(given).filter(|name| !name.contains('/')).ok_or_else(slash)
}

fn describe(folder: Folder) -> models::Folder {
    let mut described = model!(Folder {
        id: folder.id,
        name: base_name(&folder.path),
        project_id: folder.project,
        parent_folder_id?: folder.parent,
        description?: folder.description,
    });
    described.extra.extend([("path".into(), folder.path.into()), ("created_at".into(), folder.created_at.into())]);
    described
}
