//! The server of an API that needs no code of its own.

use std::sync::Arc;

use beakr_runtime::{Bearer, Client, Credential, Result, Writes};

use crate::{App, Caller, Catalog, Origin};

/// Serves a catalog that names no handler and no resolver.
pub struct Plain {
    catalog: &'static Catalog,
    own: Box<dyn Fn() -> Result<Client> + Send + Sync>,
    anonymous: Result<Client>,
    writes: Writes,
}

impl Plain {
    /// Each call over stdio uses what `own` then gives. One over HTTP uses `anonymous`, with the token that its caller brings.
    ///
    /// A host shows little of a server that exits, so a client that could not be made is each call's error.
    pub fn new(
        catalog: &'static Catalog,
        own: impl Fn() -> Result<Client> + Send + Sync + 'static,
        anonymous: Result<Client>,
        writes: Writes,
    ) -> Self {
        Self { catalog, own: Box::new(own), anonymous, writes }
    }
}

impl Caller for Client {
    fn client(&self) -> &Client {
        self
    }
}

impl App for Plain {
    fn catalog(&self) -> &'static Catalog {
        self.catalog
    }

    fn writes(&self) -> Writes {
        self.writes
    }

    fn caller(self: Arc<Self>, origin: Origin<'_>) -> Result<Box<dyn Caller>> {
        let client = if origin.headers.is_some() { self.anonymous.clone() } else { (self.own)() }?;
        let schemes = client.api().schemes;
        Ok(Box::new(match origin.token() {
            None => client,
            Some(token) if schemes.is_empty() => client.with_service(Bearer(token)),
            Some(token) => (schemes.iter()).fold(client, |client, scheme| {
                client.with_credential(scheme.name, Credential::read(scheme, token.expose()))
            }),
        }))
    }

    fn needs_token(&self) -> bool {
        !self.anonymous.as_ref().is_ok_and(|client| client.api().schemes.is_empty())
    }
}
