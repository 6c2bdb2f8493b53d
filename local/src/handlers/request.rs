//! What a handler works with: one transaction, and a caller who may see only some projects.

use std::cell::Cell;

use beakr_sdk::{models::ProposalFiledBy, text};
use jiff::Timestamp;

use super::{extensions::Extensions, folder_prefix};
use crate::{
    Fault, Result,
    cards::{Citer, Page},
    search::Scope,
    shared::Shared,
    store::{Db, File, Folder, Head, Json, Project, Projects, Token, check_expected},
};

/// The engine has one user, in one organization.
pub const USER_ID: &str = "00000000-0000-4000-8000-000000000001";
pub const USER_NAME: &str = "Local user";
pub const ORGANIZATION_ID: &str = "00000000-0000-4000-8000-000000000002";

pub struct Request<'a> {
    pub db: &'a Db,
    pub engine: &'a Shared,
    /// None for the engine's own key.
    pub token: Option<&'a Token>,
    pub filed_by: &'a ProposalFiledBy,
    pub extensions: &'a Extensions,
    /// It came with `Prefer: quick`, as a hook's does.
    pub prefers_quick: bool,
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
        if let Some(project) = self.db.get::<Project>(reference)?.filter(|project| self.may_see(&project.id)) {
            return Ok(project);
        }
        let mut all = self.db.projects()?;
        all.retain(|project| self.may_see(&project.id));
        let near = text::near_matches(reference, all.iter().map(|project| project.name.as_str()));
        let advice = near.first().map(|name| format!("did you mean \"{name}\"?"));
        let from_a_clone = "if this directory's binding came with a clone, run `beakr init` to make the project here";
        let advice = advice.or(text::is_id(reference).then(|| from_a_clone.into()));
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
            None => self.db.project_ids()?.into_iter().filter(|id| self.may_see(id)).collect(),
        }))
    }

    /// `scope`, as the caller has asked to search it.
    pub fn searching(&self, scope: Scope, projects: &Projects) -> Result<Scope> {
        let scope = scope.only(self.narrowed(projects)?);
        Ok(scope.quick(self.prefers_quick).explained(self.extensions.is_on("explain")))
    }

    /// The ids of the files and pages that the caller has narrowed a search to. None if nothing is ruled out.
    fn narrowed(&self, projects: &Projects) -> Result<Option<Vec<String>>> {
        let time = |name: &str| {
            let unclear = |_| Fault::invalid(format!("{name} must be a time such as 2026-05-04T00:00:00Z."));
            let given = self.extensions.text(name);
            given.map(|text| text.parse::<Timestamp>().map(|time| format!("{time:.6}")).map_err(unclear)).transpose()
        };
        match [self.extensions.text("path_prefix").map(folder_prefix), time("updated_since")?, time("updated_before")?]
        {
            [None, None, None] => Ok(None),
            bounds => self.db.changed_below(projects, bounds).map(Some),
        }
    }

    /// Where a write goes: the project named, or else the personal one.
    pub fn target(&self, reference: Option<&str>) -> Result<Project> {
        match (reference.filter(|reference| !reference.is_empty()), self.token.map(|token| &token.projects[..])) {
            (Some(reference), _) => self.project(reference),
            (None, Some([only])) => self.project(only),
            (None, Some(_)) => Err(Fault::invalid("This token reaches several projects.").fix("name one of them")),
            (None, None) => self.db.personal_project(),
        }
    }

    pub fn folder(&self, id: &str) -> Result<Folder> {
        self.db
            .get::<Folder>(id)?
            .filter(|folder| self.may_see(&folder.project))
            .ok_or_else(|| Fault::missing("folder", id))
    }

    /// The folder with this id, if one is given, which must be in `project`.
    pub fn folder_in(&self, project: &str, id: Option<&str>) -> Result<Option<Folder>> {
        let Some(id) = id else { return Ok(None) };
        let foreign = || Fault::new(400, "invalid_folder", format!("This project has no folder {id}."));
        self.db.get::<Folder>(id)?.filter(|folder| folder.project == project).ok_or_else(foreign).map(Some)
    }

    pub fn head(&self, id: &str) -> Result<Head> {
        self.db.get::<Head>(id)?.filter(|head| self.may_see(&head.project)).ok_or_else(|| Fault::missing("page", id))
    }

    /// The page that a door's `page` argument names, within its `scope`.
    pub fn page(&self, scope: Option<&str>, reference: &str) -> Result<Page> {
        let projects = self.projects(scope)?;
        let missing = match self.db.head_named(&projects, reference) {
            Ok(head) => return Page::load(self.db, head),
            Err(fault) if fault.status == 404 => fault,
            Err(fault) => return Err(fault),
        };
        let (pending, _) = self.db.proposals(&projects, "pending", 0, i32::MAX as usize)?;
        Err(match pending.iter().find(|it| it.page.is_none() && it.title.eq_ignore_ascii_case(reference.trim())) {
            Some(creating) => {
                missing.fix(format!("it is only proposed so far; accept the proposal {} first", creating.id))
            }
            None => missing,
        })
    }

    pub fn citer(&self, page: &Page) -> Result<Citer<'_>> {
        Ok(Citer::new(self.db, self.projects(None)?, page))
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
