//! What an issuer grants, and the requests that ask for it.

use std::time::Duration;

use reqwest::header::{ACCEPT, USER_AGENT};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Names, process::since_epoch};
use crate::{Error, ErrorKind, Object, Pool, Reply, Result, Secret, backoff, oauth};

/// Shorter than the wait for the lock, so that those who queue behind a slow refresh outlast it.
pub(super) const ISSUER_TIMEOUT: Duration = Duration::from_secs(30);
/// The fields of a form that an error may repeat.
const PUBLIC: [&str; 5] = ["client_id", "grant_type", "redirect_uri", "scope", "token_type_hint"];
const REFRESH_MARGIN_SECONDS: f64 = 60.0;

/// A program, as it is registered with an issuer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OAuthClient {
    /// Its id.
    pub id: String,
    /// Its secret, where the issuer demands one.
    pub secret: Option<Secret>,
}

/// A sign-in, with all that it takes to refresh and to end it. Times are seconds since the epoch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// The bearer token.
    pub access_token: Secret,
    /// What gets the next one. It is empty if the issuer gave none.
    pub refresh_token: Secret,
    /// When the bearer token expires, if it does.
    pub expires_at: Option<f64>,
    /// When the sign-in itself expires, if the issuer said.
    pub refresh_expires_at: Option<f64>,
    /// The client that they were granted to.
    pub client: Option<OAuthClient>,
    /// Where they are refreshed.
    pub token_endpoint: Option<String>,
    /// Where they are revoked.
    pub revocation_endpoint: Option<String>,
    /// The refresh token may have been spent, and must not be sent again.
    pub uncertain: bool,
    /// The last refresh left the refresh token as it was, so a second use does no harm.
    pub reusable: bool,
    /// The other fields of the reply that granted them. They are not saved.
    #[serde(skip)]
    pub others: Object,
}

#[derive(Deserialize)]
struct Granted {
    access_token: Secret,
    refresh_token: Option<Secret>,
    #[serde(flatten)]
    others: Object,
}

impl Tokens {
    /// Whether it is time for a refresh. A token that cannot have one is used to its end.
    pub fn is_due(&self) -> bool {
        self.expires_within(if self.refresh_token.expose().is_empty() { 0.0 } else { REFRESH_MARGIN_SECONDS })
    }

    /// Ends the sign-in at its issuer. `false` means that there was nothing to revoke, or no way to.
    pub async fn revoke(&self, pool: &Pool, names: &Names) -> Result<bool> {
        let token = self.refresh_token.expose();
        let (Some(client), Some(endpoint), false) = (&self.client, &self.revocation_endpoint, token.is_empty()) else {
            return Ok(false);
        };
        client
            .post(pool, names, endpoint, &[("token", token), ("token_type_hint", "refresh_token")])
            .await
            .map(|_| true)
    }

    pub(super) fn expires_within(&self, seconds: f64) -> bool {
        self.expires_at.is_some_and(|at| at - seconds <= since_epoch().as_secs_f64())
    }

    /// These, with what `reply` grants. What the issuer left out stays as it was.
    pub(super) fn after(&self, reply: &Reply) -> Result<Self> {
        let Granted { access_token, refresh_token, mut others } = reply.json()?;
        others.remove("id_token");
        let now = since_epoch().as_secs_f64();
        let seconds = |key: &str| others.get(key).and_then(oauth::seconds);
        let refresh_token = refresh_token.filter(|token| !token.expose().is_empty());
        // Some issuers write 0 for a refresh token that does not expire.
        let refresh_ends = seconds("refresh_expires_in").filter(|seconds| *seconds > 0.0).map(|seconds| now + seconds);
        Ok(Self {
            access_token,
            expires_at: seconds("expires_in").map(|seconds| now + seconds),
            refresh_expires_at: refresh_ends.or(self.refresh_expires_at.filter(|_| refresh_token.is_none())),
            reusable: refresh_token.as_ref().is_none_or(|new| *new == self.refresh_token),
            refresh_token: refresh_token.unwrap_or_else(|| self.refresh_token.clone()),
            uncertain: false,
            others,
            ..self.clone()
        })
    }
}

impl OAuthClient {
    /// Posts a form to the issuer, with none of the API's headers. A refusal carries the issuer's own code.
    pub(super) async fn post(
        &self,
        pool: &Pool,
        names: &Names,
        endpoint: &str,
        form: &[(&str, &str)],
    ) -> Result<Reply> {
        let url = Url::parse(endpoint)
            .map_err(|_| names.refused("login_outdated", format!("The issuer's address {endpoint:?} is not a URL.")))?;
        let (mut attempt, mut in_header) = (0, false);
        loop {
            let (mut request, mut form) = (pool.client(&url)?.post(url.clone()), form.to_vec());
            form.push(("client_id", &self.id));
            match &self.secret {
                Some(secret) if in_header => request = oauth::as_client(request, &self.id, secret.expose()),
                Some(secret) => form.push(("client_secret", secret.expose())),
                None => {}
            }
            let request = names.user_agent.into_iter().fold(request, |request, name| request.header(USER_AGENT, name));
            let request = request.header(ACCEPT, "application/json").form(&form);
            let reply = pool.send(request, ISSUER_TIMEOUT).await?.read().await?;
            let private = form.iter().filter(|(key, _)| !PUBLIC.contains(key)).map(|(_, value)| *value);
            let Some(error) = refusal(names, &reply, private.chain(self.secret.iter().map(Secret::expose))) else {
                return Ok(reply);
            };
            let is_unknown =
                error.code() == "invalid_client" || (reply.status() == 401 && error.code() != "invalid_grant");
            if reply.status() == 429 && attempt < 2 {
                tokio::time::sleep(backoff(attempt)).await;
                attempt += 1;
            } else if is_unknown && self.secret.is_some() && !in_header {
                // Issuers differ in where they look for the secret. One that did not know the client has spent nothing.
                in_header = true;
            } else {
                return Err(error);
            }
        }
    }
}

fn refusal<'a>(names: &Names, reply: &Reply, secrets: impl Iterator<Item = &'a str>) -> Option<Error> {
    let (status, body): (_, Value) = (reply.status(), reply.json().unwrap_or_default());
    let code = body["error"].as_str().filter(|code| !code.is_empty());
    // Some issuers refuse with a 200.
    if status.is_success() && (code.is_none() || body["access_token"].is_string()) {
        return None;
    }
    let code = code.unwrap_or("issuer_error");
    let reason = body["error_description"]
        .as_str()
        .map_or_else(|| status.to_string(), |reason| (names.mask)(&oauth::without(reason, secrets)));
    let error = Error::http(status.as_u16(), format!("The sign-in service refused ({code}): {reason}")).with_code(code);
    let passing = status == 429 || status.is_server_error();
    Some(if passing { error } else { error.with_kind(ErrorKind::Auth).with_fix(names.again) })
}
