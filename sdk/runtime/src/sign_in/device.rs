//! Signs in with a code that is approved on another device: the device authorization grant.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::{Issuer, Tokens};
use crate::{Result, Secret};

/// The poll interval where the issuer names none, and what `slow_down` adds to it.
const STEP: Duration = Duration::from_secs(5);

/// A sign-in that waits for someone to enter [`user_code`](Self::user_code) at [`url`](Self::url).
#[derive(Debug)]
pub struct DeviceSignIn {
    issuer: Issuer,
    offer: Offer,
    url: String,
}

#[derive(Debug, Deserialize)]
struct Offer {
    device_code: Secret,
    user_code: String,
    verification_uri: Option<String>,
    /// What a draft of the standard called it. Some issuers send both.
    verification_url: Option<String>,
    verification_uri_complete: Option<String>,
    interval: Option<f64>,
    expires_in: Option<f64>,
}

impl Issuer {
    /// Asks for a one-time code. An issuer without the grant fails with the code `device_grant_unsupported`.
    pub async fn device(self) -> Result<DeviceSignIn> {
        let Some(endpoint) = &self.endpoints.device_authorization_endpoint else {
            let error = self.names.unavailable("The sign-in service does not offer device codes.");
            return Err(error.with_code("device_grant_unsupported"));
        };
        let offer: Offer = self.post(endpoint, self.scope().as_slice()).await?.json()?;
        let pages = [&offer.verification_uri_complete, &offer.verification_uri, &offer.verification_url];
        let url = self.secure(pages.into_iter().flatten().next().map_or("", String::as_str))?.into();
        Ok(DeviceSignIn { issuer: self, offer, url })
    }
}

impl DeviceSignIn {
    /// The page to open, on any device.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The code to enter or confirm there.
    pub fn user_code(&self) -> &str {
        &self.offer.user_code
    }

    /// Waits until the code is approved, denied or too old. The tokens are not yet saved.
    pub async fn finish(self) -> Result<Tokens> {
        let seconds = |value: f64| Duration::from_secs_f64(value.clamp(0.1, 3600.0));
        let deadline = Instant::now() + seconds(self.offer.expires_in.unwrap_or(900.0));
        let mut interval = self.offer.interval.map_or(STEP, seconds);
        let grant = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:device_code"),
            ("device_code", self.offer.device_code.expose()),
        ];
        while Instant::now() < deadline {
            tokio::time::sleep(interval).await;
            match self.issuer.redeem(&grant).await {
                Err(error) if error.code() == "authorization_pending" => {}
                Err(error) if error.code() == "slow_down" || error.is_transient() => interval += STEP,
                outcome => return outcome,
            }
        }
        Err(self.issuer.names.refused("expired_token", "The code expired before it was approved."))
    }
}
