//! An OAuth issuer, and where its endpoints are.

use serde::Deserialize;
use url::Url;

use super::{Names, OAuthClient, Tokens, tokens::ISSUER_TIMEOUT};
use crate::{Client, Pool, Reply, Result};

/// A sign-in service. Start with [`browser`](Self::browser) or [`device`](Self::device).
#[derive(Debug, Clone)]
pub struct Issuer {
    pub(super) pool: Pool,
    pub(super) names: Names,
    pub(super) client: OAuthClient,
    pub(super) endpoints: Endpoints,
    scope: String,
    api: Url,
}

/// What an issuer says of itself, by the names of RFC 8414.
#[derive(Debug, Clone, Default, Deserialize)]
#[allow(missing_docs, reason = "each field is the metadata of its name")]
pub struct Endpoints {
    pub issuer: Option<String>,
    pub authorization_endpoint: Option<String>,
    pub token_endpoint: String,
    pub device_authorization_endpoint: Option<String>,
    pub revocation_endpoint: Option<String>,
    pub code_challenge_methods_supported: Option<Vec<String>>,
    pub scopes_supported: Option<Vec<String>>,
    /// Where tokens are refreshed, if that is not where they are granted. Only a contract can say so.
    #[serde(skip)]
    pub refresh_endpoint: Option<String>,
}

impl Endpoints {
    /// Those at the first of `addresses` that has any, for the API that `api` calls.
    pub async fn discover(api: &Client, names: &Names, addresses: &[String]) -> Result<Option<Self>> {
        for address in addresses {
            let reply = api.pool().fetch(secure(api.base_url(), names, address)?, ISSUER_TIMEOUT).await?.read().await?;
            if let Some(endpoints) = reply.json().ok().filter(|_| reply.status().is_success()) {
                return Ok(Some(endpoints));
            }
        }
        Ok(None)
    }

    /// Each address that it has.
    pub fn addresses(&mut self) -> impl Iterator<Item = &mut String> {
        let optional = [
            &mut self.authorization_endpoint,
            &mut self.device_authorization_endpoint,
            &mut self.revocation_endpoint,
            &mut self.refresh_endpoint,
        ];
        optional.into_iter().flatten().chain([&mut self.token_endpoint])
    }
}

impl Issuer {
    /// The issuer of the API that `api` calls. `scope` is the scopes to ask for, with spaces between them.
    pub fn new(
        api: &Client,
        names: Names,
        mut endpoints: Endpoints,
        client: OAuthClient,
        scope: String,
    ) -> Result<Self> {
        endpoints.addresses().try_for_each(|address| secure(api.base_url(), &names, address).map(drop))?;
        Ok(Self { pool: api.pool().clone(), names, client, endpoints, scope, api: api.base_url().clone() })
    }

    /// An address from the issuer that is fit to send a person or a token to.
    pub(super) fn secure(&self, address: &str) -> Result<Url> {
        secure(&self.api, &self.names, address)
    }

    /// The `scope` parameter. An empty one is left out, as issuers refuse it.
    pub(super) fn scope(&self) -> Option<(&str, &str)> {
        (!self.scope.is_empty()).then_some(("scope", &self.scope))
    }

    pub(super) async fn post(&self, endpoint: &str, form: &[(&str, &str)]) -> Result<Reply> {
        self.client.post(&self.pool, &self.names, endpoint, form).await
    }

    /// Trades a grant for tokens.
    pub(super) async fn redeem(&self, grant: &[(&str, &str)]) -> Result<Tokens> {
        let Endpoints { token_endpoint, refresh_endpoint, revocation_endpoint, .. } = self.endpoints.clone();
        let reply = self.post(&token_endpoint, grant).await?;
        let (client, token_endpoint) = (Some(self.client.clone()), refresh_endpoint.or(Some(token_endpoint)));
        Tokens { client, token_endpoint, revocation_endpoint, ..Tokens::default() }.after(&reply)
    }
}

/// Plain HTTP passes only on this machine, or where the API itself is reached that way.
fn secure(api: &Url, names: &Names, address: &str) -> Result<Url> {
    let fit = |url: &Url| match url.scheme() {
        "http" => Pool::is_loopback(url) || api.scheme() == "http",
        scheme => scheme == "https",
    };
    let unfit = || names.unavailable(format!("The sign-in service gave the address {address:?}, which is not HTTPS."));
    Url::parse(address).ok().filter(fit).ok_or_else(unfit)
}
