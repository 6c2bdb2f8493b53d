//! Folders.

use beakr_sdk::{Nullable, models};

use super::without;
use crate::{
    Fault, Request, Result,
    cards::{self, Page},
    routes::folders::{Create, Delete, Get, Handlers, List, Resources, Update},
    store::{FileFilter, Folder, Json, base_name},
};

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::FolderPage> {
        without([("groups", input.group_id.is_some())])?;
        let projects = self.projects(input.project_id.as_deref())?;
        let parent = input.parent_folder_id.map(|id| self.folder(&id)).transpose()?.map(|folder| folder.id);
        let folders = self.db.list_folders(&projects, parent, input.root_only, (input.cursor, input.limit))?;
        Ok(paged!(FolderPage, folders, |folder| Ok(describe(folder))))
    }

    fn create(&self, input: Create) -> Result<models::Folder> {
        without([("groups", input.group_id.is_some())])?;
        let project = self.project(&input.project_id.ok_or_else(|| Fault::invalid("project_id is required."))?)?;
        let parent = self.folder_in(&project.id, input.parent_folder_id.as_deref())?;
        let folder = self.db.create_folder(&project.id, parent.as_ref(), name(&input.name)?)?;
        let folder = Folder { description: input.description, ..folder };
        self.db.put(&folder).map(|()| describe(folder))
    }

    fn get(&self, input: Get) -> Result<models::Folder> {
        self.folder(&input.folder_id).map(describe)
    }

    fn update(&self, input: Update) -> Result<models::Folder> {
        let mut folder = self.folder(&input.folder_id)?;
        let or_keep = |given: Nullable<String>, old: &Option<String>| {
            if given.is_absent() { old.clone() } else { given.into_value() }
        };
        let parent = self.folder_in(&folder.project, or_keep(input.parent_folder_id, &folder.parent).as_deref())?;
        let new_name = input.name.value().map_or(Ok(base_name(&folder.path)), |given| name(given))?.to_owned();
        folder.description = or_keep(input.description, &folder.description);
        self.move_folder(&mut folder, parent.as_ref(), &new_name)?;
        self.db.put(&folder).map(|()| describe(folder))
    }

    fn delete(&self, input: Delete) -> Result<models::FolderDeleted> {
        let folder = self.folder(&input.folder_id)?;
        let (files, mut inner) = self.db.folder_contents(&folder.id)?;
        let trash = match self.extensions.is_on("only_empty") {
            true if files.is_empty() && inner.is_empty() => Vec::new(),
            true => return Err(Fault::new(409, "folder_not_empty", format!("{} is not empty.", folder.path))),
            false => self.db.removed_below(&folder.project, &folder.path)?,
        };
        files.iter().chain(&trash).try_for_each(|file| cards::delete_file(self.db, file))?;
        self.db.delete::<Folder>(&folder.id)?;
        let parent = self.folder_in(&folder.project, folder.parent.as_deref())?;
        // One that takes this folder's name goes last, when the others are no longer below that path.
        inner.sort_by_key(|inner| base_name(&inner.path) == base_name(&folder.path));
        for inner in &inner {
            self.move_folder(&mut inner.clone(), parent.as_ref(), base_name(&inner.path))?;
        }
        Ok(model!(FolderDeleted { deleted: files.len() as i64, moved_to_parent: inner.len() as i64 }))
    }

    fn resources(&self, input: Resources) -> Result<models::ArtifactListResponse> {
        let Folder { id, project, .. } = self.folder(&input.folder_id)?;
        let only = FileFilter { folder: Some(id), ..FileFilter::default() };
        let files = self.db.list_files(&Json(vec![project]), only, ("path", true), (input.cursor, input.limit))?;
        Ok(paged!(ArtifactListResponse, files, |file| self.describe_file(file)))
    }
}

impl Request<'_> {
    /// After a folder has moved, its files have other names, and their links lead elsewhere.
    fn move_folder(&self, folder: &mut Folder, parent: Option<&Folder>, name: &str) -> Result<()> {
        if !self.db.move_folder(folder, parent, name)? {
            return Ok(());
        }
        let below = self.db.heads_below(&folder.project, &folder.path)?;
        below.into_iter().try_for_each(|head| Page::load(self.db, head)?.relate(self.db))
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
