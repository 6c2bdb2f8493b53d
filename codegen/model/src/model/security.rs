//! How an API lets callers in.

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
    },
}
