//! What a caller holds for a security scheme, and how it is read from text or the environment.

use serde::{Deserialize, Serialize};

use crate::{BoxFuture, Result, Scheme, SchemeKind, Secret};

/// A source of bearer tokens, for those that expire and can be minted again.
pub trait TokenProvider: Send + Sync + 'static {
    /// The token to send now. It is asked for before every request, so cache it.
    fn token(&self) -> BoxFuture<'_, Result<Secret>>;

    /// Called once when the server rejects a token. Return `true` if [`token`](Self::token) now
    /// has another, and the request is sent again.
    fn renew<'a>(&'a self, _rejected: &'a Secret) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async { Ok(false) })
    }
}

impl TokenProvider for Secret {
    fn token(&self) -> BoxFuture<'_, Result<Secret>> {
        Box::pin(async { Ok(self.clone()) })
    }
}

/// The credential for one [`Scheme`]. `Debug` hides its secret, and `Serialize` does not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Credential {
    /// A token or an API key, sent as it is.
    Token(Secret),
    /// For basic authentication, or OAuth's password grant.
    Password {
        /// The user's name.
        username: String,
        /// The user's password.
        password: Secret,
    },
    /// For OAuth's client-credentials grant.
    Client {
        /// The client's id.
        id: String,
        /// The client's secret.
        secret: Secret,
    },
}

impl Credential {
    /// A token or an API key.
    pub fn token(token: impl Into<Secret>) -> Self {
        Self::Token(token.into())
    }

    /// A user's name and password.
    pub fn password(username: impl Into<String>, password: impl Into<Secret>) -> Self {
        Self::Password { username: username.into(), password: password.into() }
    }

    /// An OAuth client's id and secret.
    pub fn client(id: impl Into<String>, secret: impl Into<Secret>) -> Self {
        Self::Client { id: id.into(), secret: secret.into() }
    }

    /// Reads `text` as a token, or as `NAME:SECRET` where the scheme takes a pair. An OAuth token holds no colon.
    pub fn read(scheme: &Scheme, text: &str) -> Self {
        let text = text.trim_end_matches(['\r', '\n']);
        match (scheme.kind, text.split_once(':')) {
            (SchemeKind::OAuth2 { client_credentials: Some(_), .. }, Some((id, secret))) => {
                Credential::client(id, secret)
            }
            (SchemeKind::OAuth2 { password: Some(_), .. } | SchemeKind::Basic, Some((username, password))) => {
                Credential::password(username, password)
            }
            _ => Credential::token(text.trim()),
        }
    }

    /// The credential in the scheme's [`variable`](Scheme::variable), or in the pair of variables that add `_USERNAME` and
    /// `_PASSWORD`, or `_CLIENT_ID` and `_CLIENT_SECRET`, to that name.
    pub fn from_env(scheme: &Scheme, prefix: &str) -> Option<Self> {
        let name = scheme.variable(prefix);
        let read = |suffix: &str| std::env::var(format!("{name}{suffix}")).ok().filter(|value| !value.is_empty());
        let user = || Some(Credential::password(read("_USERNAME")?, read("_PASSWORD").unwrap_or_default()));
        let client = || Some(Credential::client(read("_CLIENT_ID")?, read("_CLIENT_SECRET")?));
        // Where only people sign in, the pair names the client that they do it with.
        let is_for_people =
            scheme.sign_in.is_some() && matches!(scheme.kind, SchemeKind::OAuth2 { client_credentials: None, .. });
        read("").map(|text| Self::read(scheme, &text)).or_else(user).or_else(|| client().filter(|_| !is_for_people))
    }
}
