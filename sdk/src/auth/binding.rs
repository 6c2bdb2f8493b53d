//! `.beakr/project.json`: ties a directory to a project, and records its consent to capture.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{LOCAL_IDENTITY, home, origin};
use crate::{
    Error, ErrorKind, Result, files,
    runtime::{Object, files::resolve},
};

/// The one key that a file may hold with no project.
const SESSION_LISTS: &str = "session_scope";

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
        let user = home::user_home().ok().map(|user| resolve(&user));
        let start = resolve(&std::path::absolute(directory).ok()?);
        start.ancestors().find(|above| Some(*above) != user.as_deref() && file_in(above).exists()).map(Into::into)
    }

    /// The binding of exactly this directory. A corrupt one is an error that names it.
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let path = file_in(directory);
        let Some(stored) = files::read_json::<Object>(&path)? else { return Ok(None) };
        if stored.keys().all(|key| key == SESSION_LISTS) && !stored.is_empty() {
            return Ok(None);
        }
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

    /// What its file has under a key that is not one of its fields.
    pub fn other(&self, key: &str) -> Option<&Value> {
        self.stored.get(key)
    }

    /// Sets such a key, or with `None` removes it.
    pub fn set_other(&mut self, key: &str, value: Option<Value>) {
        self.stored.retain(|other, _| other != key);
        self.stored.extend(value.map(|value| (key.into(), value)));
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
        let (mut json, before) = (self.to_json(), files::read_json::<Value>(self.path()).ok().flatten());
        before
            .as_ref()
            .and_then(|before| before.get(SESSION_LISTS))
            .into_iter()
            .for_each(|lists| json[SESSION_LISTS] = lists.clone());
        files::write_atomic(self.path(), format!("{json:#}\n"))
    }

    /// The lists for sessions in the nearest file, which need not name a project.
    pub(crate) fn session_lists(directory: &Path) -> Result<Option<Value>> {
        let Some(nearest) = Self::nearest_directory(directory) else { return Ok(None) };
        Ok(files::read_json::<Object>(file_in(&nearest))?.and_then(|mut stored| stored.remove(SESSION_LISTS)))
    }

    /// Sets or clears those lists, and says whether the file changed.
    pub(crate) fn set_session_lists(directory: &Path, lists: Option<Value>) -> Result<bool> {
        let path = file_in(&Self::nearest_directory(directory).unwrap_or(directory.into()));
        let mut stored = files::read_json::<Object>(&path)?.unwrap_or_default();
        if stored.get(SESSION_LISTS) == lists.as_ref() {
            return Ok(false);
        }
        stored.retain(|key, _| key != SESSION_LISTS);
        stored.extend(lists.map(|lists| (SESSION_LISTS.into(), lists)));
        if stored.is_empty() {
            files::remove(path)
        } else {
            files::write_atomic(path, format!("{:#}\n", Value::from(stored))).map(|()| true)
        }
    }
}

fn file_in(directory: &Path) -> PathBuf {
    directory.join(".beakr").join("project.json")
}
