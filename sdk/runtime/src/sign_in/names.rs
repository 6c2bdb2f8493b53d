//! What a program is called, and what it advises when signing in fails.

use crate::{Error, ErrorKind};

/// One program's words.
#[derive(Debug, Clone, Copy)]
pub struct Names {
    /// What a person types to run it.
    pub program: &'static str,
    /// The title of the page that the browser comes back to.
    pub title: &'static str,
    /// The `User-Agent` that the issuer gets, if any.
    pub user_agent: Option<&'static str>,
    /// The advice when a sign-in has ended.
    pub again: &'static str,
    /// The advice when the issuer cannot be used.
    pub otherwise: &'static str,
    /// Hides secrets in what the issuer says.
    pub mask: fn(&str) -> String,
}

impl Names {
    /// The failure of an issuer that cannot be used, with the code `issuer_unavailable`.
    pub fn unavailable(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Auth, message).with_code("issuer_unavailable").with_fix(self.otherwise)
    }

    /// A failure that signing in again mends.
    pub fn refused(&self, code: &str, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Auth, message).with_code(code).with_fix(self.again)
    }
}
