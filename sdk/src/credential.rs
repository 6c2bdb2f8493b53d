//! What a client proves its identity with.

use std::sync::Arc;

use crate::{BoxFuture, Result, Secret};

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

/// The identity that a development server accepts in place of a token.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DevIdentity {
    /// The identity's id.
    pub id: String,
    /// Its email address.
    pub email: String,
    /// The name of the identity.
    pub name: Option<String>,
    /// The name to show.
    pub display_name: Option<String>,
}

impl DevIdentity {
    /// An identity with no names.
    pub fn new(id: impl Into<String>, email: impl Into<String>) -> Self {
        Self { id: id.into(), email: email.into(), ..Self::default() }
    }
}

#[derive(Clone)]
pub(crate) enum Credential {
    Missing,
    Bearer(Arc<dyn TokenProvider>),
    Dev(DevIdentity),
}
