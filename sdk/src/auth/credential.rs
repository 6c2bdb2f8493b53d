//! A credential, and where it came from.

use serde::Serialize;

use super::Login;
use crate::{DevIdentity, Secret};

/// The variable that holds the id of the session to which a shell is limited.
pub const EXPORTED_SESSION: &str = "BEAKR_SCOPE_SESSION";
pub(crate) const SESSION_TOKEN_PREFIX: &str = "bk_st_";

/// What requests are made with.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Credential {
    /// An API key, or another token that cannot be refreshed.
    #[non_exhaustive]
    Key {
        /// The key.
        key: Secret,
        /// Where it was found.
        source: Source,
        /// Its organization, where that is recorded beside it.
        org_id: Option<String>,
    },
    /// A browser or device sign-in.
    SignIn(Box<Login>),
    /// An identity for a development server.
    Dev(DevIdentity),
}

/// Where a credential was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The program gave it.
    Explicit,
    /// `BEAKR_API_KEY`.
    Env,
    /// A development identity.
    Dev,
    /// A saved sign-in.
    #[serde(rename = "cli_tokens")]
    SignIn,
    /// A saved key.
    #[serde(rename = "cli_config")]
    SavedKey,
    /// A service account's key file.
    ServiceAccount,
}

impl Credential {
    /// Where it was found.
    pub fn source(&self) -> Source {
        match self {
            Self::Key { source, .. } => *source,
            Self::SignIn(_) => Source::SignIn,
            Self::Dev(_) => Source::Dev,
        }
    }

    /// The bearer token. A development identity has none.
    pub fn token(&self) -> Option<&Secret> {
        match self {
            Self::Key { key, .. } => Some(key),
            Self::SignIn(login) => Some(&login.access_token),
            Self::Dev(_) => None,
        }
    }
}

impl From<Login> for Credential {
    fn from(login: Login) -> Self {
        if login.is_api_key() {
            Self::Key { key: login.access_token, source: Source::SavedKey, org_id: login.org_id }
        } else {
            Self::SignIn(login.into())
        }
    }
}
