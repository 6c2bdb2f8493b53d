//! What a client proves its identity with.

use std::sync::Arc;

pub use beakr_runtime::TokenProvider;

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
