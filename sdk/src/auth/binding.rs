//! `.beakr/project.json`: ties a directory to a project, and records its consent to capture.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{LOCAL_IDENTITY, home, origin};
use crate::{Error, ErrorKind, Result, files, runtime::Object};

/// A directory's project. It never supplies a credential or the address of the API.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// The directory that holds `.beakr`.
    pub directory: PathBuf,
    /// The project's id.
    pub project_id: String,
    /// The project's name when it was bound.
    pub name: Option<String>,
    /// The API that the project lives at, or `local`.
    pub base_url: Option<String>,
    /// The organization that it belongs to.
    pub org_id: Option<String>,
    /// Whether agent sessions here may be captured.
    pub capture: bool,
    /// Whether captured sessions may teach personal learning.
    pub learn_from_sessions: bool,
    /// The file as it was read, so that a rewrite keeps keys that this version does not know.
    stored: Object,
}

impl Binding {
    /// A binding that consents to nothing. It is not yet saved.
    pub fn new(directory: impl Into<PathBuf>, project_id: impl Into<String>) -> Self {
        Self {
            directory: directory.into(),
            project_id: project_id.into(),
            name: None,
            base_url: None,
            org_id: None,
            capture: false,
            learn_from_sessions: false,
            stored: Object::new(),
        }
    }

    /// The nearest binding at or above `directory`, whichever API it is for. A corrupt one means none.
    pub fn find(directory: &Path) -> Option<Self> {
        Self::read(&Self::nearest_directory(directory)?).ok()?
    }

    /// The nearest directory with a binding file. The user's home is passed over: its `.beakr` is the state folder.
    pub fn nearest_directory(directory: &Path) -> Option<PathBuf> {
        let user = home::user_home().ok().map(|user| home::resolve(&user));
        let start = home::resolve(&std::path::absolute(directory).ok()?);
        start.ancestors().find(|above| Some(*above) != user.as_deref() && file_in(above).exists()).map(Into::into)
    }

    /// The binding of exactly this directory. A corrupt one is an error that names it.
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let path = file_in(directory);
        let Some(stored) = files::read_json::<Object>(&path)? else { return Ok(None) };
        let text = |key| stored.get(key).and_then(Value::as_str).filter(|value| !value.is_empty()).map(String::from);
        let on = |key| stored.get(key) == Some(&Value::Bool(true));
        let project_id = text("project_id").ok_or_else(|| {
            Error::new(ErrorKind::Io, format!("{} has no project_id.", path.display()))
                .with_code("invalid_file")
                .with_fix("correct the file or delete it")
        })?;
        Ok(Some(Self {
            directory: directory.into(),
            project_id,
            name: text("name"),
            base_url: text("base_url"),
            org_id: text("org_id"),
            capture: on("capture"),
            learn_from_sessions: on("learn_from_sessions"),
            stored,
        }))
    }

    /// Whether it is for the installation with this [identity](super::Settings::identity).
    /// One that names no API is for any server, and not for the local engine.
    pub fn is_for(&self, identity: &str) -> bool {
        match self.base_url.as_deref() {
            None => identity != LOCAL_IDENTITY,
            Some(LOCAL_IDENTITY) => identity == LOCAL_IDENTITY,
            Some(address) => origin(address).as_deref() == Some(identity),
        }
    }

    /// The path of its file.
    pub fn path(&self) -> PathBuf {
        file_in(&self.directory)
    }

    /// What its file holds.
    pub fn to_json(&self) -> Value {
        let mut stored = self.stored.clone();
        stored.insert("project_id".into(), self.project_id.as_str().into());
        for (key, value) in [("name", &self.name), ("base_url", &self.base_url), ("org_id", &self.org_id)] {
            stored.insert(key.into(), value.as_deref().into());
        }
        for (key, on) in [("capture", self.capture), ("learn_from_sessions", self.learn_from_sessions)] {
            if on || stored.contains_key(key) {
                stored.insert(key.into(), on.into());
            }
        }
        stored.into()
    }

    /// Writes its file.
    pub fn save(&self) -> Result<()> {
        files::write_atomic(self.path(), format!("{:#}\n", self.to_json()))
    }
}

fn file_in(directory: &Path) -> PathBuf {
    directory.join(".beakr").join("project.json")
}
