//! What the contract says about an API as a whole.

use crate::{Operation, Security};

/// One API: where it is, and how it lets callers in.
#[derive(Debug, Clone, Copy)]
pub struct Api {
    /// The contract's title.
    pub title: &'static str,
    /// The `User-Agent` to send, unless the service or the call has its own.
    pub user_agent: &'static str,
    /// The addresses that the contract gives in full.
    pub servers: &'static [&'static str],
    /// The security schemes.
    pub schemes: &'static [Scheme],
    /// The security of an operation that has none of its own.
    pub default_security: Security,
}

impl Api {
    /// An API with no scheme.
    pub const BLANK: Self = Self {
        title: "",
        user_agent: concat!("beakr-runtime/", env!("CARGO_PKG_VERSION")),
        servers: &[],
        schemes: &[],
        default_security: &[],
    };

    /// The ways in which `operation` lets a caller in; none if it takes no credential.
    pub fn security(&self, operation: &Operation) -> Security {
        if operation.anonymous { &[] } else { operation.security.unwrap_or(self.default_security) }
    }

    /// The scheme with this name.
    pub fn scheme(&self, name: &str) -> Option<&'static Scheme> {
        self.schemes.iter().find(|scheme| scheme.name == name)
    }
}

/// One way to prove who is calling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scheme {
    /// Its name in the contract.
    pub name: &'static str,
    /// How its credential travels.
    pub kind: SchemeKind,
    /// How a person gets one, if the contract says.
    pub sign_in: Option<&'static SignIn>,
}

/// The OAuth flows in which a person signs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SignIn {
    /// The authorization-code flow.
    pub browser: Option<Flow>,
    /// The device-authorization flow.
    pub device: Option<Flow>,
    /// The address of an OpenID Connect configuration, which names the flows instead.
    pub discovery: Option<&'static str>,
    /// The client to sign in with, from `x-client-id`.
    pub client_id: Option<&'static str>,
    /// The only address that the browser may come back to, from `x-redirect-uri`.
    pub redirect_uri: Option<&'static str>,
    /// The scopes that the operations need.
    pub scopes: &'static [&'static str],
}

/// The addresses of one flow, as the contract writes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flow {
    /// Where it starts.
    pub start: &'static str,
    /// Where tokens are granted.
    pub token: &'static str,
    /// Where they are refreshed, if that is elsewhere.
    pub refresh: Option<&'static str>,
}

impl Scheme {
    /// The environment variable for it: `prefix`, `_` and its name in capitals.
    pub fn variable(&self, prefix: &str) -> String {
        format!("{prefix}_{}", self.name).to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }
}

/// How a credential travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemeKind {
    /// `Authorization: Bearer`.
    Bearer,
    /// `Authorization: Basic`.
    Basic,
    /// A key in this header.
    Header(&'static str),
    /// A key in this query parameter.
    Query(&'static str),
    /// A key in this cookie.
    Cookie(&'static str),
    /// A bearer token, which the client can also get for itself.
    OAuth2 {
        /// The token address of the client-credentials grant.
        client_credentials: Option<&'static str>,
        /// The token address of the password grant.
        password: Option<&'static str>,
    },
}
