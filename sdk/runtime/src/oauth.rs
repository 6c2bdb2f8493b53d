//! Trades a password or a client's secret for a bearer token.

use std::time::{Duration, Instant};

use reqwest::{
    RequestBuilder,
    header::{ACCEPT, USER_AGENT},
};
use serde_json::Value;
use url::{Url, form_urlencoded::byte_serialize};

use crate::{Api, Credential, Error, ErrorKind, Pool, Reply, Result, Secret, text};

/// A token is given up this long before its end, so that it does not expire on the way.
const MARGIN: Duration = Duration::from_secs(10);

/// A token that was granted.
#[derive(Clone)]
pub(crate) struct Grant {
    pub token: Secret,
    ends: Option<Instant>,
}

impl Grant {
    pub fn is_fresh(&self) -> bool {
        self.ends.is_none_or(|ends| Instant::now() + MARGIN < ends)
    }
}

/// The API that tokens are asked for, and the means to reach its issuer.
#[derive(Clone, Copy)]
pub(crate) struct Issuer<'a> {
    pub api: &'static Api,
    pub base_url: &'a Url,
    pub pool: &'a Pool,
    pub timeout: Duration,
}

impl Issuer<'_> {
    pub async fn grant(self, address: &str, credential: &Credential, scopes: &str) -> Result<Grant> {
        let url = self.locate(address)?;
        let reply = match credential {
            Credential::Token(token) => return Ok(Grant { token: token.clone(), ends: None }),
            Credential::Password { username, password } => {
                let form = [("grant_type", "password"), ("username", username), ("password", password.expose())];
                self.post(&url, &form, scopes, None).await?
            }
            Credential::Client { id, secret } => {
                let form =
                    [("grant_type", "client_credentials"), ("client_id", id), ("client_secret", secret.expose())];
                // The standard form is the header, and many issuers read only the body.
                match self.post(&url, &form[..1], scopes, Some((id, secret.expose()))).await? {
                    reply if matches!(reply.status().as_u16(), 400 | 401 | 403 | 422) => {
                        self.post(&url, &form, scopes, None).await?
                    }
                    reply => reply,
                }
            }
        };
        let body = reply.value();
        let Some(token) = body["access_token"].as_str().filter(|_| reply.status().is_success()) else {
            return Err(refusal(&reply, credential));
        };
        let ends = seconds(&body["expires_in"])
            .and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?));
        Ok(Grant { token: token.into(), ends })
    }

    /// An address below one of the contract's servers moves with the client, so that a password for a test
    /// installation never goes to the real one.
    pub fn locate(self, address: &str) -> Result<Url> {
        let unusable = |why: &str| Error::usage(format!("The contract's OAuth address {address:?} {why}."));
        let base = Url::parse(&format!("{}/", self.base_url.as_str().trim_end_matches('/')));
        let within = |server: &&str| {
            let origin = Url::parse(server).ok()?.origin().ascii_serialization();
            let below = address.strip_prefix(server.trim_end_matches('/')).and_then(|rest| rest.strip_prefix('/'));
            below.or(address.strip_prefix(&origin).filter(|rest| rest.starts_with('/')))
        };
        let relative = self.api.servers.iter().find_map(within).unwrap_or(address);
        let url = base.and_then(|base| base.join(relative)).map_err(|_| unusable("is not a URL"))?;
        if url.scheme() != "https" && self.base_url.scheme() == "https" && !Pool::is_loopback(&url) {
            return Err(unusable("is not HTTPS, so no secret is sent there"));
        }
        Ok(url)
    }

    async fn post(self, url: &Url, form: &[(&str, &str)], scopes: &str, basic: Option<(&str, &str)>) -> Result<Reply> {
        let form: Vec<_> = form.iter().copied().chain((!scopes.is_empty()).then_some(("scope", scopes))).collect();
        let mut request = (self.pool.client(url)?.post(url.clone()).form(&form))
            .header(ACCEPT, "application/json")
            .header(USER_AGENT, self.api.user_agent);
        if let Some((id, secret)) = basic {
            request = as_client(request, id, secret);
        }
        self.pool.send(request, self.timeout).await?.read().await
    }
}

/// Names a client in the `Authorization` header, where OAuth wants both parts form-encoded first.
pub(crate) fn as_client(request: RequestBuilder, id: &str, secret: &str) -> RequestBuilder {
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    request.basic_auth(encoded(id), Some(encoded(secret)))
}

/// A lifetime, which some issuers write as text.
pub(crate) fn seconds(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// An issuer's `reason`, less any of `secrets` that it repeats, as it was sent or as it was meant.
pub(crate) fn without<'a>(reason: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let spellings = secrets.into_iter().filter(|it| !it.is_empty());
    let spellings = spellings.flat_map(|it| [it.to_owned(), byte_serialize(it.as_bytes()).collect()]);
    spellings.fold(reason.into(), |reason, secret| reason.replace(&secret, "***"))
}

fn refusal(reply: &Reply, credential: &Credential) -> Error {
    let (status, body) = (reply.status(), reply.value());
    // Only these fields are shown, as a validation error repeats the form with its password.
    let reason = ["error_description", "error", "detail", "message"].into_iter().find_map(|key| body[key].as_str());
    let (Credential::Token(secret) | Credential::Password { password: secret, .. } | Credential::Client { secret, .. }) =
        credential;
    let reason =
        reason.map(|reason| format!(": {}", text::one_line(&without(reason, [secret.expose()])))).unwrap_or_default();
    let message = format!("{} gave no token ({status}){reason}", reply.url().path());
    let error = Error::http(status.as_u16(), message).with_code("token_refused");
    if error.is_transient() { error } else { error.with_kind(ErrorKind::Auth).with_fix("check the credential") }
}
