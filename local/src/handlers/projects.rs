//! Projects.

use beakr_sdk::{Nullable, models, text};

use super::{
    request::{ORGANIZATION_ID, USER_ID, USER_NAME},
    without,
};
use crate::{
    Fault, Request, Result,
    routes::projects::{Create, Delete, Get, Handlers, List, Update},
    store::{Json, Project},
};

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::ProjectOutPage> {
        without([("groups", input.group_id.is_some())])?;
        let mut projects = self.projects(None)?;
        projects.retain(|_| input.owner_user_id.as_ref().is_none_or(|owner| owner == USER_ID));
        let projects = self.db.list_projects(&projects, (input.cursor, input.limit))?;
        Ok(paged!(ProjectOutPage, projects, |project: Project| {
            if !input.include_knowledge {
                return Ok(describe(project));
            }
            let count = |status| self.db.count_files(&Json(vec![project.id.clone()]), status);
            let (queued, failed) = (count("queued")?, count("failed")?);
            let activity =
                model!(ProjectKnowledgeActivity { queued: queued, running: 0, failed: failed, ready: queued == 0 });
            Ok(describe(project).knowledge(activity))
        }))
    }

    fn create(&self, input: Create) -> Result<models::ProjectOut> {
        self.require_key("create projects")?;
        without([("groups", input.group_id.is_some())])?;
        let id = self.extensions.text("with_id");
        if let Some(id) = id
            && (!text::is_id(id) || self.db.get::<Project>(id)?.is_some())
        {
            return Err(Fault::invalid("with_id must be a UUID that no project has."));
        }
        let mut project = self.db.create_project(id, name(&input.name)?, "standard")?;
        (project.description, project.tags.0) = (input.description, input.tags.unwrap_or_default());
        self.db.save_project(&mut project)?;
        Ok(describe(project))
    }

    fn get(&self, input: Get) -> Result<models::ProjectOut> {
        self.project(&input.project_id).map(describe)
    }

    fn update(&self, input: Update) -> Result<models::ProjectOut> {
        without([("groups", input.group_id.value().is_some())])?;
        let mut project = self.project(&input.project_id)?;
        if let Nullable::Value(new) = input.name {
            project.name = name(&new)?.into();
        }
        if let Nullable::Value(status) = input.status {
            project.status = status.to_string();
        }
        if !input.description.is_absent() {
            project.description = input.description.into_value();
        }
        if !input.tags.is_absent() {
            project.tags.0 = input.tags.into_value().unwrap_or_default();
        }
        self.db.save_project(&mut project)?;
        Ok(describe(project))
    }

    fn delete(&self, input: Delete) -> Result<()> {
        self.require_key("delete projects")?;
        match self.project(&input.project_id)? {
            project if project.kind == "personal" => {
                Err(Fault::new(400, "personal_project", "The personal project cannot be deleted."))
            }
            project => self.db.delete::<Project>(&project.id),
        }
    }
}

fn name(given: &str) -> Result<&str> {
    Some(given.trim()).filter(|name| !name.is_empty()).ok_or_else(|| Fault::invalid("The name is blank."))
}

fn describe(project: Project) -> models::ProjectOut {
    model!(ProjectOut {
        id: project.id,
        org_id: ORGANIZATION_ID,
        owner_user_id: USER_ID,
        owner_name: USER_NAME,
        name: project.name,
        slug: project.slug,
        description?: project.description,
        tags: project.tags.0,
        project_type: &*project.kind,
        status: &*project.status,
        member_count: 1,
        can_add_content: true,
        can_edit: true,
        can_edit_kb: true,
        can_manage_kb_profile: true,
        can_delete: project.kind != "personal",
        created_at: project.created_at,
        updated_at: project.updated_at,
    })
}
