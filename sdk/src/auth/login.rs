//! One saved login: a sign-in's tokens, or an API key.

use beakr_runtime::sign_in::{OAuthClient, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Secret;

const API_KEY_ISSUER: &str = "api_key";
const UNCERTAIN: &str = "uncertain";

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

    pub(super) fn to_tokens(&self) -> Tokens {
        Tokens {
            access_token: self.access_token.clone(),
            refresh_token: self.refresh_token.clone(),
            expires_at: self.expires_at,
            refresh_expires_at: self.refresh_expires_at,
            client: self.oauth_client_id.clone().map(|id| OAuthClient { id, secret: None }),
            token_endpoint: self.token_endpoint.clone(),
            revocation_endpoint: self.revocation_endpoint.clone(),
            uncertain: self.refresh_state.as_deref() == Some(UNCERTAIN),
            ..Tokens::default()
        }
    }

    /// This login with other tokens. The organization and user stay unless the issuer named them anew.
    pub(super) fn holding(self, mut tokens: Tokens) -> Self {
        Self {
            access_token: tokens.access_token,
            refresh_token: tokens.refresh_token,
            expires_at: tokens.expires_at,
            refresh_expires_at: tokens.refresh_expires_at,
            oauth_client_id: tokens.client.map(|client| client.id),
            token_endpoint: tokens.token_endpoint,
            revocation_endpoint: tokens.revocation_endpoint,
            refresh_state: tokens.uncertain.then(|| UNCERTAIN.into()),
            org_id: tokens.others.get("org_id").and_then(Value::as_str).map(Into::into).or(self.org_id),
            user: tokens.others.remove("user").filter(|user| !user.is_null()).unwrap_or(self.user),
            ..self
        }
    }
}

fn no_user() -> Value {
    json!({})
}

fn own_issuer() -> String {
    "beakr".into()
}
