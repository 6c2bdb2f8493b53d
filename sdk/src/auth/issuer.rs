//! Finds the OAuth issuer that an installation signs people in with.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{
    Login,
    tokens::{self, ISSUER_TIMEOUT, Tokens},
};
use crate::{Beakr, Error, ErrorKind, Result, Secret, runtime::Pool};

const DISCOVERY_PATHS: [&str; 2] = [".well-known/oauth-authorization-server", ".well-known/openid-configuration"];

/// An installation's sign-in service. Start with [`browser`](Self::browser) or [`device`](Self::device).
#[derive(Debug, Clone)]
pub struct Issuer {
    pub(super) pool: Pool,
    pub(super) client_id: String,
    pub(super) scope: String,
    pub(super) endpoints: Endpoints,
    api: Url,
    address: String,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Endpoints {
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    pub device_authorization_endpoint: Option<String>,
    pub code_challenge_methods_supported: Option<Vec<String>>,
    revocation_endpoint: Option<String>,
    issuer: Option<String>,
}

impl Issuer {
    /// Asks the API for its issuer, and the issuer for its endpoints. `beakr` needs no credential.
    ///
    /// An installation that takes only API keys fails with the code `issuer_unavailable`.
    pub async fn discover(beakr: &Beakr) -> Result<Self> {
        let keys_only = || unavailable(format!("{} has no browser sign-in.", beakr.base_url()));
        // Read untyped, as older servers leave out fields that the contract now requires.
        let config: Value = match beakr.account().auth_config().raw().await {
            Ok(reply) => reply.json()?,
            Err(error) if matches!(error.code(), "not_provided" | "not_found" | "cli_sign_in_unavailable") => {
                return Err(keys_only().with_details(error.details().clone()));
            }
            Err(error) => return Err(error),
        };
        let text = |key: &str| config[key].as_str().filter(|value| !value.is_empty());
        let address = text("issuer_url").or(text("issuer")).filter(|address| Url::parse(address).is_ok());
        let (address, client_id) = address.zip(text("client_id")).ok_or_else(keys_only)?;
        let listed = config["scopes"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let wanted = listed.chain(text("scopes").unwrap_or_default().split_whitespace());
        let scopes: Vec<_> = ["offline_access"].into_iter().chain(wanted.filter(|s| *s != "offline_access")).collect();

        let (pool, api) = (beakr.transport().pool().clone(), beakr.transport().base_url().clone());
        let endpoints = endpoints(&pool, &api, address.trim_end_matches('/')).await?;
        let optional = [&endpoints.device_authorization_endpoint, &endpoints.revocation_endpoint];
        for endpoint in optional.into_iter().flatten().chain([&endpoints.token_endpoint]) {
            secure(&api, endpoint)?;
        }
        Ok(Self { pool, client_id: client_id.into(), scope: scopes.join(" "), endpoints, api, address: address.into() })
    }

    /// Ends a sign-in at its issuer. `false` means that there was nothing to revoke, or no way to.
    /// `beakr` is a client of the API that was signed in to.
    pub async fn revoke(beakr: &Beakr, login: &Login) -> Result<bool> {
        let token = login.refresh_token.expose();
        let Some(client_id) = login.oauth_client_id.as_deref().filter(|_| !token.is_empty()) else { return Ok(false) };
        let endpoint = match &login.revocation_endpoint {
            // From the login's own issuer, which may no longer be the one that the API names.
            None => {
                let (pool, api) = (beakr.transport().pool(), beakr.transport().base_url());
                endpoints(pool, api, login.issuer.trim_end_matches('/')).await?.revocation_endpoint
            }
            stored => stored.clone(),
        };
        let Some(endpoint) = endpoint else { return Ok(false) };
        let form = [("token", token), ("token_type_hint", "refresh_token"), ("client_id", client_id)];
        tokens::post(beakr.transport().pool(), &endpoint, &form).await.map(|_| true)
    }

    /// An address from the issuer that is fit to send a person or a token to.
    pub(super) fn secure(&self, address: &str) -> Result<Url> {
        secure(&self.api, address)
    }

    /// Trades a grant for a login.
    pub(super) async fn redeem(&self, grant: &[(&str, &str)]) -> Result<Login> {
        let form = [grant, &[("client_id", &self.client_id)]].concat();
        let tokens: Tokens = tokens::post(&self.pool, &self.endpoints.token_endpoint, &form).await?.json()?;
        Ok(tokens.replace(Login {
            issuer: self.endpoints.issuer.clone().unwrap_or_else(|| self.address.clone()),
            token_endpoint: Some(self.endpoints.token_endpoint.clone()),
            oauth_client_id: Some(self.client_id.clone()),
            revocation_endpoint: self.endpoints.revocation_endpoint.clone(),
            ..Login::api_key(self.api.as_str().trim_end_matches('/'), Secret::default())
        }))
    }
}

async fn endpoints(pool: &Pool, api: &Url, issuer: &str) -> Result<Endpoints> {
    for path in DISCOVERY_PATHS {
        let reply = pool.fetch(secure(api, &format!("{issuer}/{path}"))?, ISSUER_TIMEOUT).await?.read().await?;
        if let Some(endpoints) = reply.json().ok().filter(|_| reply.status().is_success()) {
            return Ok(endpoints);
        }
    }
    Err(unavailable(format!("The sign-in service at {issuer} does not say where its endpoints are.")))
}

/// Plain HTTP passes only on this machine, or where the API itself is reached that way.
fn secure(api: &Url, address: &str) -> Result<Url> {
    let fit = |url: &Url| match url.scheme() {
        "http" => Pool::is_loopback(url) || api.scheme() == "http",
        scheme => scheme == "https",
    };
    let unfit = || unavailable(format!("The sign-in service gave the address {address:?}, which is not HTTPS."));
    Url::parse(address).ok().filter(fit).ok_or_else(unfit)
}

pub(super) fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Auth, message)
        .with_code("issuer_unavailable")
        .with_fix("create an API key in the web app, then run `beakr auth login --with-api-key`")
}
