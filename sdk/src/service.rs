//! What the runtime needs to know about Beakr: its headers, credentials and retry exceptions.

use beakr_runtime::{Bearer, Service};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};

use crate::{BoxFuture, Call, Error, ErrorKind, Reply, Result, credential::Credential, refusal};

#[derive(Clone)]
pub(crate) struct BeakrService {
    pub credential: Credential,
    pub headers: Vec<(String, String)>,
    pub address_source: Option<String>,
}

impl BeakrService {
    /// Every header but the credential.
    pub fn labels(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        self.headers.iter().try_for_each(|(name, value)| insert(&mut headers, name, value))?;
        Ok(headers)
    }
}

impl Service for BeakrService {
    fn headers<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<HeaderMap>> {
        Box::pin(async move {
            let mut headers = self.labels()?;
            match &self.credential {
                _ if call.operation().anonymous => {}
                Credential::Bearer(provider) => {
                    _ = headers.insert(AUTHORIZATION, Bearer(provider.token().await?).header()?)
                }
                Credential::Dev(identity) => {
                    let names = [("x-identity-name", &identity.name), ("x-display-name", &identity.display_name)];
                    let names = names.into_iter().filter_map(|(header, name)| Some((header, name.as_ref()?)));
                    for (name, value) in
                        [("x-identity-id", &identity.id), ("x-email", &identity.email)].into_iter().chain(names)
                    {
                        insert(&mut headers, name, value)?;
                    }
                }
                Credential::Missing => {
                    let error =
                        Error::new(ErrorKind::Auth, "This client has no credential.").with_code("not_authenticated");
                    return Err(error.with_fix("give it an API key or a token provider"));
                }
            }
            Ok(headers)
        })
    }

    fn renew<'a>(&'a self, sent: &'a HeaderMap) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            match (&self.credential, bearer(sent)) {
                (Credential::Bearer(provider), Some(token)) => provider.renew(&token.into()).await,
                _ => Ok(false),
            }
        })
    }

    fn refusal(&self, call: &Call, reply: &Reply) -> Option<Error> {
        refusal::read(call.operation(), reply, self.address_source.as_deref())
    }

    // The local engine's signed addresses are on its own origin, and must get no credential either.
    fn follows_redirects(&self) -> bool {
        false
    }

    fn retries(&self, call: &Call, error: &Error) -> Option<bool> {
        match error.code() {
            // Waiting a few seconds does not bring a quota back.
            "credits_exhausted" | "quota_exceeded" => Some(false),
            "idempotency_in_progress" | "idempotency_superseded" => Some(call.operation().replays),
            _ => None,
        }
    }
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

pub(crate) fn insert(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    let (name, value) =
        pair.ok_or_else(|| Error::usage(format!("The header {name:?} holds a character that HTTP does not allow.")))?;
    headers.insert(name, value);
    Ok(())
}
