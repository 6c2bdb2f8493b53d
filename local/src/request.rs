//! What a handler works with: one transaction, and a caller who may see only some projects.

use std::cell::Cell;

use beakr_sdk::{models::ProposalFiledBy, text};
use rusqlite::params;

use crate::{
    Fault, Result,
    extensions::Extensions,
    search::Scope,
    shared::Shared,
    store::{
        Db, Json,
        files::{File, Folder, check_expected},
        projects::Project,
    },
};

pub use crate::store::projects::Projects;

/// The engine has one user, in one organization.
pub const USER_ID: &str = "00000000-0000-4000-8000-000000000001";
pub const USER_NAME: &str = "Local user";
pub const ORGANIZATION_ID: &str = "00000000-0000-4000-8000-000000000002";

record! {
    /// An end-user token. Only its hash is stored.
    pub struct Token {
        id: String,
        subject: String,
        scopes: Json<Vec<String>>,
        projects: Json<Vec<String>>,
        created_at: String,
        expires_at: String,
    }
}

pub struct Request<'a> {
    pub db: &'a Db,
    pub engine: &'a Shared,
    /// None for the engine's own key.
    pub token: Option<&'a Token>,
    pub filed_by: &'a ProposalFiledBy,
    pub extensions: &'a Extensions,
    /// The handler chose 201 over the route's usual status.
    pub created: Cell<bool>,
}

impl Request<'_> {
    /// Whose conversations these are: a token's subject, or nobody in particular.
    pub fn subject(&self) -> &str {
        self.token.map_or("", |token| &token.subject)
    }

    pub fn may_see(&self, project: &str) -> bool {
        self.token.is_none_or(|token| token.projects.iter().any(|allowed| allowed == project))
    }

    pub fn has_scope(&self, scope: &str) -> bool {
        self.token.is_none_or(|token| token.scopes.iter().any(|held| held == scope))
    }

    /// Refuses end-user tokens.
    pub fn require_key(&self, action: &str) -> Result<()> {
        match self.token {
            Some(_) => Err(Fault::new(403, "forbidden", format!("An end-user token cannot {action}."))),
            None => Ok(()),
        }
    }

    /// The project with this id or name.
    pub fn project(&self, reference: &str) -> Result<Project> {
        let by_id: Option<Project> = self.db.find("SELECT * FROM projects WHERE id = lower(?)", [reference])?;
        if let Some(project) = by_id.filter(|project| self.may_see(&project.id)) {
            return Ok(project);
        }
        let mut all: Vec<Project> = self.db.all("SELECT * FROM projects", [])?;
        all.retain(|project| self.may_see(&project.id));
        let near = text::near_matches(reference, all.iter().map(|project| project.name.as_str()));
        let advice = near.first().map(|name| format!("did you mean \"{name}\"?"));
        let wanted = reference.to_lowercase();
        all.retain(|project| project.name.to_lowercase() == wanted || project.slug == wanted);
        match all.pop() {
            Some(project) if all.is_empty() => Ok(project),
            Some(_) => Err(Fault::invalid(format!("Several projects are named \"{reference}\".")).fix("give its id")),
            None => Err(advice.into_iter().fold(Fault::missing("project", reference), Fault::fix)),
        }
    }

    /// The one project named, or else all that the caller may read.
    pub fn projects(&self, reference: Option<&str>) -> Result<Projects> {
        Ok(Json(match reference.filter(|reference| !reference.is_empty()) {
            Some(reference) => vec![self.project(reference)?.id],
            None => {
                let all: Vec<String> = self.db.all("SELECT id FROM projects", [])?;
                all.into_iter().filter(|id| self.may_see(id)).collect()
            }
        }))
    }

    /// The files and pages of these projects, as far as the caller has not narrowed them.
    pub fn files_and_pages(&self, projects: &Projects) -> Result<Scope> {
        Ok(Scope::files_and_pages(projects).only(self.narrowed(projects)?))
    }

    /// Where a write goes: the project named, or else the personal one.
    pub fn target(&self, reference: Option<&str>) -> Result<Project> {
        match (reference.filter(|reference| !reference.is_empty()), self.token.map(|token| &token.projects[..])) {
            (Some(reference), _) => self.project(reference),
            (None, Some([only])) => self.project(only),
            (None, Some(_)) => Err(Fault::invalid("This token reaches several projects.").fix("name one of them")),
            (None, None) => self.db.one("SELECT * FROM projects WHERE kind = 'personal'", []),
        }
    }

    pub fn folder(&self, id: &str) -> Result<Folder> {
        let folder: Option<Folder> = self.db.find("SELECT * FROM folders WHERE id = lower(?)", [id])?;
        folder.filter(|folder| self.may_see(&folder.project)).ok_or_else(|| Fault::missing("folder", id))
    }

    /// The folder with this id, if one is given, which must be in `project`.
    pub fn folder_in(&self, project: &str, id: Option<&str>) -> Result<Option<Folder>> {
        let Some(id) = id else { return Ok(None) };
        let sql = "SELECT * FROM folders WHERE id = lower(?) AND project = ?";
        let foreign = || Fault::new(400, "invalid_folder", format!("This project has no folder {id}."));
        self.db.find(sql, params![id, project])?.ok_or_else(foreign).map(Some)
    }

    pub fn file(&self, id: &str) -> Result<File> {
        self.db.file(id)?.filter(|file| self.may_see(&file.project)).ok_or_else(|| Fault::missing("file", id))
    }

    /// As [`file`](Self::file), though it may be in the trash, and must have the content that the caller expects.
    pub fn file_to_change(&self, id: &str) -> Result<File> {
        let file = self.db.removed_file(id)?.filter(|file| self.may_see(&file.project));
        let file = file.map_or_else(|| self.file(id), Ok)?;
        check_expected(&file.path, Some(&file), self.extensions.text("expected_sha256"))?;
        Ok(file)
    }
}
