//! Finds the OAuth issuer that an installation signs people in with.

use beakr_runtime::sign_in::{self, Endpoints, OAuthClient};
use serde_json::Value;
use url::Url;

use super::{Login, names::NAMES};
use crate::{Beakr, Result, Secret};

const DISCOVERY_PATHS: [&str; 2] = [".well-known/oauth-authorization-server", ".well-known/openid-configuration"];

/// An installation's sign-in service. Start with [`browser`](Self::browser) or [`device`](Self::device).
#[derive(Debug, Clone)]
pub struct Issuer {
    issuer: sign_in::Issuer,
    /// The login to be, with no tokens yet.
    login: Login,
}

/// A sign-in that waits for someone to visit [`url`](Self::url).
#[derive(Debug)]
pub struct BrowserSignIn(sign_in::BrowserSignIn, Login);

/// A sign-in that waits for someone to enter [`user_code`](Self::user_code) at [`url`](Self::url).
#[derive(Debug)]
pub struct DeviceSignIn(sign_in::DeviceSignIn, Login);

impl Issuer {
    /// Asks the API for its issuer, and the issuer for its endpoints. `beakr` needs no credential.
    ///
    /// An installation that takes only API keys fails with the code `issuer_unavailable`.
    pub async fn discover(beakr: &Beakr) -> Result<Self> {
        let keys_only = || NAMES.unavailable(format!("{} has no browser sign-in.", beakr.base_url()));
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

        let (api, endpoints) = (beakr.transport(), endpoints(beakr, address).await?);
        let login = Login {
            issuer: endpoints.issuer.clone().unwrap_or_else(|| address.into()),
            ..Login::api_key(api.base_url().as_str().trim_end_matches('/'), Secret::default())
        };
        let client = OAuthClient { id: client_id.into(), secret: None };
        Ok(Self { issuer: sign_in::Issuer::new(api, NAMES, endpoints, client, scopes.join(" "))?, login })
    }

    /// Starts to listen on a free loopback port for the browser's return.
    pub async fn browser(self) -> Result<BrowserSignIn> {
        Ok(BrowserSignIn(self.issuer.browser(None).await?, self.login))
    }

    /// Asks for a one-time code. An issuer without the grant fails with the code `device_grant_unsupported`.
    pub async fn device(self) -> Result<DeviceSignIn> {
        Ok(DeviceSignIn(self.issuer.device().await?, self.login))
    }

    /// Ends a sign-in at its issuer. `false` means that there was nothing to revoke, or no way to.
    /// `beakr` is a client of the API that was signed in to.
    pub async fn revoke(beakr: &Beakr, login: &Login) -> Result<bool> {
        let mut tokens = login.to_tokens();
        if tokens.revocation_endpoint.is_none() && tokens.client.is_some() && !tokens.refresh_token.expose().is_empty()
        {
            // From the login's own issuer, which may no longer be the one that the API names.
            tokens.revocation_endpoint = endpoints(beakr, &login.issuer).await?.revocation_endpoint;
        }
        tokens.revoke(beakr.transport().pool(), &NAMES).await
    }
}

impl BrowserSignIn {
    /// The page to open, in a browser on this machine.
    pub fn url(&self) -> &str {
        self.0.url()
    }

    /// Waits up to five minutes for the person to approve. The login is not yet saved.
    pub async fn finish(self) -> Result<Login> {
        Ok(self.1.holding(self.0.finish().await?))
    }
}

impl DeviceSignIn {
    /// The page to open, on any device.
    pub fn url(&self) -> &str {
        self.0.url()
    }

    /// The code to enter or confirm there.
    pub fn user_code(&self) -> &str {
        self.0.user_code()
    }

    /// Waits until the code is approved, denied or too old. The login is not yet saved.
    pub async fn finish(self) -> Result<Login> {
        Ok(self.1.holding(self.0.finish().await?))
    }
}

async fn endpoints(beakr: &Beakr, issuer: &str) -> Result<Endpoints> {
    let issuer = issuer.trim_end_matches('/');
    let found =
        Endpoints::discover(beakr.transport(), &NAMES, &DISCOVERY_PATHS.map(|path| format!("{issuer}/{path}"))).await?;
    found.ok_or_else(|| {
        NAMES.unavailable(format!("The sign-in service at {issuer} does not say where its endpoints are."))
    })
}
