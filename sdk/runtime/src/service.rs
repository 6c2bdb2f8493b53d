//! What one API adds to plain HTTP: credentials, headers and the meaning of its refusals.

use futures_util::future::{self, BoxFuture};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use crate::{Call, Error, Reply, Result, Secret};

/// The hooks that [`Client`](crate::Client) calls around each request.
pub trait Service: Send + Sync + 'static {
    /// The headers for one attempt, the credential among them.
    fn headers<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<HeaderMap>>;

    /// Called once after a 401 to the `sent` headers. `true` sends the request again.
    fn renew<'a>(&'a self, _sent: &'a HeaderMap) -> BoxFuture<'a, Result<bool>> {
        Box::pin(future::ok(false))
    }

    /// The error that a reply stands for, if any. Successes pass through here too.
    fn refusal(&self, _call: &Call, reply: &Reply) -> Option<Error> {
        (!reply.status().is_success()).then(|| {
            let excerpt: String = reply.text().chars().take(200).collect();
            Error::http(reply.status().as_u16(), format!("{} {excerpt}", reply.status()).trim_end())
        })
    }

    /// Overrules the usual decision on whether `error` is worth another attempt.
    fn retries(&self, _call: &Call, _error: &Error) -> Option<bool> {
        None
    }
}

/// A service that sends no credential.
#[derive(Debug, Clone, Copy)]
pub struct Anonymous;

impl Service for Anonymous {
    fn headers<'a>(&'a self, _call: &'a Call) -> BoxFuture<'a, Result<HeaderMap>> {
        Box::pin(future::ok(HeaderMap::new()))
    }
}

/// A service that sends one bearer token.
#[derive(Debug, Clone)]
pub struct Bearer(pub Secret);

impl Bearer {
    /// The `Authorization` value, marked so that `Debug` hides it.
    pub fn header(&self) -> Result<HeaderValue> {
        let mut value = HeaderValue::try_from(format!("Bearer {}", self.0.expose())).map_err(|_| {
            Error::new(crate::ErrorKind::Auth, "The credential holds a line break or another control character.")
        })?;
        value.set_sensitive(true);
        Ok(value)
    }
}

impl Service for Bearer {
    fn headers<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<HeaderMap>> {
        Box::pin(async move {
            let mut headers = HeaderMap::new();
            if !call.operation().anonymous {
                headers.insert(AUTHORIZATION, self.header()?);
            }
            Ok(headers)
        })
    }
}
