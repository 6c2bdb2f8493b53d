//! The `reqwest` crate, with a [`Client`] that needs no crypto provider to be installed first.
//!
//! reqwest's own panics unless one is, or unless it is built with aws-lc, which takes longer to compile than all the rest.

pub use ::reqwest::*;

/// A [`reqwest::Client`], which it dereferences and converts to.
#[derive(Debug, Clone)]
pub struct Client(::reqwest::Client);

impl Client {
    /// A client with reqwest's defaults.
    ///
    /// # Panics
    ///
    /// As reqwest's own does, if the system's roots cannot be loaded.
    pub fn new() -> Self {
        Self(Self::builder().build().expect("the system's roots can be loaded"))
    }

    /// A builder with reqwest's defaults. It makes ring the process's crypto provider if none is installed.
    pub fn builder() -> ClientBuilder {
        crate::pool::install_provider();
        ClientBuilder::new()
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}

impl std::ops::Deref for Client {
    type Target = ::reqwest::Client;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl From<::reqwest::Client> for Client {
    fn from(client: ::reqwest::Client) -> Self {
        Self(client)
    }
}

impl From<Client> for ::reqwest::Client {
    fn from(client: Client) -> Self {
        client.0
    }
}
