//! How an API lets callers in.

use serde::Serialize;

/// Ways to be let in, any one of which will do. Each lists the schemes that it needs together.
pub type Security = Vec<Vec<String>>;

/// How a credential travels.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scheme {
    /// `Authorization: Bearer`.
    Bearer,
    /// `Authorization: Basic`.
    Basic,
    /// A key in this header.
    Header(String),
    /// A key in this query parameter.
    Query(String),
    /// A key in this cookie.
    Cookie(String),
    /// A bearer token, which the client can also get for itself.
    OAuth2 {
        /// The token address of the client-credentials grant.
        client_credentials: Option<String>,
        /// The token address of the password grant.
        password: Option<String>,
        /// How a person signs in.
        sign_in: Option<Box<SignIn>>,
    },
}

/// The OAuth flows in which a person signs in. Two are equal if their addresses are: the rest is only what a program
/// asks for by default.
#[derive(Debug, Clone, Eq, Serialize)]
pub struct SignIn {
    /// The authorization-code flow.
    pub browser: Option<Flow>,
    /// The device-authorization flow.
    pub device: Option<Flow>,
    /// The address of an OpenID Connect configuration, which names the flows instead.
    pub discovery: Option<String>,
    /// The client to sign in with, from `x-client-id`.
    pub client_id: Option<String>,
    /// The only address that the browser may come back to, from `x-redirect-uri`.
    pub redirect_uri: Option<String>,
    /// The scopes that the operations need.
    pub scopes: Vec<String>,
}

impl PartialEq for SignIn {
    fn eq(&self, other: &Self) -> bool {
        (&self.browser, &self.device, &self.discovery) == (&other.browser, &other.device, &other.discovery)
    }
}

/// The addresses of one flow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Flow {
    /// Where it starts.
    pub start: String,
    /// Where tokens are granted.
    pub token: String,
    /// Where they are refreshed, if that is elsewhere.
    pub refresh: Option<String>,
}
