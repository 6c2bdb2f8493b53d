//! One saved login: a sign-in's tokens, or an API key.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Secret;

const API_KEY_ISSUER: &str = "api_key";
const REFRESH_MARGIN_SECONDS: f64 = 60.0;

/// What is saved for one API. Times are seconds since the epoch.
// Add no field: the Python client discards a login that has a key it does not know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Login {
    /// The bearer token.
    pub access_token: Secret,
    pub(super) refresh_token: Secret,
    /// When the bearer token expires, if it does.
    pub expires_at: Option<f64>,
    /// When the sign-in itself expires, if the issuer said.
    pub refresh_expires_at: Option<f64>,
    pub(super) base_url: Option<String>,
    /// The organization that was signed in to.
    pub org_id: Option<String>,
    pub(super) client_name: Option<String>,
    /// What the issuer said about the user.
    #[serde(default = "no_user")]
    pub user: Value,
    /// Who issued the tokens.
    #[serde(default = "own_issuer")]
    pub issuer: String,
    pub(super) token_endpoint: Option<String>,
    pub(super) oauth_client_id: Option<String>,
    pub(super) revocation_endpoint: Option<String>,
    pub(super) refresh_state: Option<String>,
}

impl Login {
    /// An API key for the API at `base_url`.
    pub fn api_key(base_url: &str, key: impl Into<Secret>) -> Self {
        Self {
            access_token: key.into(),
            refresh_token: Secret::default(),
            expires_at: None,
            refresh_expires_at: None,
            base_url: Some(base_url.into()),
            org_id: None,
            client_name: Some(concat!("beakr-cli/", env!("CARGO_PKG_VERSION")).into()),
            user: no_user(),
            issuer: API_KEY_ISSUER.into(),
            token_endpoint: None,
            oauth_client_id: None,
            revocation_endpoint: None,
            refresh_state: None,
        }
    }

    /// Whether this is a key, which has nothing to refresh or revoke.
    pub fn is_api_key(&self) -> bool {
        self.issuer == API_KEY_ISSUER
    }

    pub(super) fn is_due(&self) -> bool {
        self.expires_within(REFRESH_MARGIN_SECONDS)
    }

    pub(super) fn expires_within(&self, seconds: f64) -> bool {
        self.expires_at.is_some_and(|at| at - seconds <= super::since_epoch().as_secs_f64())
    }
}

fn no_user() -> Value {
    json!({})
}

fn own_issuer() -> String {
    "beakr".into()
}
