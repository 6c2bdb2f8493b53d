//! `config.json`: the settings that outlast a command.

use serde_json::Value;

use super::{Home, Login};
use crate::{DEFAULT_BASE_URL, Error, Result, files, runtime::Object};

const FILE: &str = "config.json";

/// The saved settings. Keys that this version does not know survive a rewrite.
#[derive(Clone, Default, PartialEq)]
pub struct Config(Object);

impl Config {
    /// The key that `beakr local use on` sets to `true`.
    pub const LOCAL: &str = "local";

    /// Reads the settings. A corrupt file is an error that names it.
    pub fn load(home: &Home) -> Result<Self> {
        Ok(Self(files::read_json(home.join(FILE))?.unwrap_or_default()))
    }

    /// Reads the settings afresh, changes them, and saves them if they differ. A corrupt file is left alone.
    /// Processes take turns, so none undoes the change of another.
    pub fn update(home: &Home, change: impl FnOnce(&mut Self)) -> Result<()> {
        let path = home.join("config.lock");
        let lock = files::open_lock(&path)?;
        lock.lock().map_err(|cause| Error::io("lock", &path, cause))?;
        let before = Self::load(home)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        files::write_private(home.join(FILE), format!("{:#}\n", Value::Object(after.0)))
    }

    /// A text setting, unless it is missing or blank.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().map(str::trim).filter(|value| !value.is_empty())
    }

    /// Whether a setting is `true`.
    pub fn is_on(&self, key: &str) -> bool {
        self.0.get(key) == Some(&Value::Bool(true))
    }

    /// Sets a value. `null` removes the key.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => self.remove(key),
            value => _ = self.0.insert(key.into(), value),
        }
    }

    /// Removes a key.
    pub fn remove(&mut self, key: &str) {
        self.0.retain(|name, _| name != key);
    }

    /// Removes the development identity.
    pub fn remove_dev_identity(&mut self) {
        self.0.retain(|key, _| !key.starts_with("dev_"));
    }

    /// The saved API, else the hosted one.
    pub(super) fn api_url(&self) -> &str {
        self.get("api_url").unwrap_or(DEFAULT_BASE_URL)
    }

    /// Makes an API the saved one. The saved organization and project mean nothing at another.
    pub(super) fn use_api(&mut self, address: &str) {
        if super::origin(address) != super::origin(self.api_url()) {
            self.remove("org_id");
            self.remove("project_id");
        }
        self.remove(Self::LOCAL);
        self.set("api_url", address);
    }

    /// The key that older clients kept here, and the one origin that it may be sent to.
    pub(super) fn legacy_login(&self) -> Option<(String, Login)> {
        let address = self.api_url();
        Some((super::origin(address)?, Login::api_key(address, self.get("api_key")?)))
    }
}

// Older clients kept the API key here, so values are not shown.
impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
