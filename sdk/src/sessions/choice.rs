//! The projects of a session, and the memory of them in a folder.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Error, Result, auth::Binding, models::SessionOut};

/// What a session may reach. The default leaves that to the organization: it is then automatic, or waits for a person.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The projects to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_project_ids: Option<Vec<String>>,
    /// Those of them to write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_project_ids: Option<Vec<String>>,
    /// Read every project, and write none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_everything: bool,
}

impl Choice {
    /// The projects with these ids. One that is written is read too.
    pub fn picked(read: impl IntoIterator<Item = String>, write: impl IntoIterator<Item = String>) -> Self {
        let distinct = |ids: Vec<String>| {
            Vec::from_iter(beakr_runtime::IndexMap::<_, _>::from_iter(ids.into_iter().map(|id| (id, ()))).into_keys())
        };
        let write = distinct(write.into_iter().collect());
        let read = distinct(read.into_iter().chain(write.clone()).collect());
        Self { read_project_ids: Some(read), write_project_ids: Some(write), read_everything: false }
    }

    /// Every project to read, and none to write.
    pub fn everything() -> Self {
        Self { read_everything: true, ..Self::default() }
    }

    /// The lists of `session`.
    pub fn of(session: &SessionOut) -> Self {
        let [read, write] =
            [&session.read_projects, &session.write_projects].map(|all| all.iter().map(|it| it.id.clone()));
        Self::picked(read, write)
    }

    /// The lists that `directory` remembers. A memory that cannot be read is an error, as no lists may be a wider reach.
    pub fn remembered(directory: &Path) -> Result<Option<Self>> {
        let lists =
            Binding::session_lists(directory)?.filter(|lists| !lists.is_null()).map(serde_json::from_value::<Self>);
        let lists = lists.transpose().map_err(|cause| {
            let error = Error::usage(format!("Cannot understand the projects that this folder remembers: {cause}."));
            error.with_fix("run `beakr session forget`")
        })?;
        Ok(lists
            .map(|it| Self::picked(it.read_project_ids.unwrap_or_default(), it.write_project_ids.unwrap_or_default())))
    }

    /// Has `directory` remember the lists of `session`, if that asks for it and was started there.
    pub fn remember(directory: &Path, session: &SessionOut) -> Result<()> {
        let here = std::path::absolute(directory).unwrap_or_default();
        let is_here = session.folder.as_deref().is_none_or(|folder| here.starts_with(folder));
        if session.remember_folder && session.status == "active" && session.mode.as_deref() == Some("picked") && is_here
        {
            Binding::set_session_lists(directory, Some(json!(Self::of(session))))?;
        }
        Ok(())
    }

    /// Clears the memory of `directory`, and says whether it had one.
    pub fn forget(directory: &Path) -> Result<bool> {
        Binding::set_session_lists(directory, None)
    }
}
