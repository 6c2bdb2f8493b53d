//! Where logins are kept, under the names and in the formats of the Python client.

use std::{ops::Deref, path::Path};

use beakr_runtime::sign_in::{self, KeychainItem, Saved, Tokens};
use serde::Deserialize;
use serde_json::Value;

use super::{Config, Home, Login, names::NAMES};

/// The saved logins, one for each API [origin](super::origin).
#[derive(Debug, Clone)]
pub struct Store(sign_in::Store<Login>);

/// The store, with every other process kept from changing it until this is dropped.
pub type LockedStore = sign_in::LockedStore<Login>;

impl Store {
    /// The store of this state folder. Nothing is read yet.
    pub fn new(home: Home) -> Self {
        let mark = if home.is_default() { String::new() } else { format!(":{}", KeychainItem::mark(home.path())) };
        let item = KeychainItem {
            service: "beakr-cli".into(),
            account: format!("device-tokens{mark}"),
            application: Some("Python keyring library"),
            off_switch: "BEAKR_NO_KEYRING".into(),
        };
        Self(sign_in::Store::new(home.path(), item, NAMES))
    }
}

impl Deref for Store {
    type Target = sign_in::Store<Login>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Saved for Login {
    // A hook can be killed at any moment, and must not end a sign-in whose token it had yet to send.
    const NOTES_REFRESH: bool = false;

    fn tokens(&self) -> Option<Tokens> {
        (!self.is_api_key()).then(|| self.to_tokens())
    }

    fn with_tokens(self, tokens: Tokens) -> Self {
        self.holding(tokens)
    }

    /// The first format was one bare login.
    fn from_earlier(folder: &Path, stored: &Value) -> Option<(String, Self)> {
        let login = Self::deserialize(stored).ok().filter(|_| stored.get("logins").is_none())?;
        let config = Config::load(&Home::at(folder).ok()?).ok()?;
        Some((super::origin(login.base_url.as_deref().unwrap_or(config.api_url()))?, login))
    }
}
