//! What one API adds to plain HTTP: credentials, headers and the meaning of its refusals.

use futures_util::future::{self, BoxFuture};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use crate::{Call, Error, Reply, Result, Secret, encode::secret_header, text};

/// The hooks that [`Client`](crate::Client) calls around each request.
pub trait Service: Send + Sync + 'static {
    /// The headers for one attempt, the credential among them.
    fn headers<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<HeaderMap>>;

    /// Called once after a 401 to the `sent` headers. `true` sends the request again.
    fn renew<'a>(&'a self, _sent: &'a HeaderMap) -> BoxFuture<'a, Result<bool>> {
        Box::pin(future::ok(false))
    }

    /// Called after any other refusal. `true` says that its cause is gone, and sends the request again.
    fn recover<'a>(&'a self, _call: &'a Call, _sent: &'a HeaderMap, _error: &'a Error) -> BoxFuture<'a, Result<bool>> {
        Box::pin(future::ok(false))
    }

    /// Sees the headers of each reply, streamed or not.
    fn observe(&self, _headers: &HeaderMap) {}

    /// The error that a reply stands for, if any. Successes pass through here too.
    fn refusal(&self, _call: &Call, reply: &Reply) -> Option<Error> {
        (!reply.status().is_success()).then(|| refusal(reply))
    }

    /// Whether a redirect within the API's own origin is followed, with the credential.
    fn follows_redirects(&self) -> bool {
        true
    }

    /// Overrules the usual decision on whether `error` is worth another attempt.
    fn retries(&self, _call: &Call, _error: &Error) -> Option<bool> {
        None
    }
}

/// The status and the body. The details are the whole body, however long.
fn refusal(reply: &Reply) -> Error {
    const MAX_MESSAGE: usize = 16 << 10;
    let (status, body) = (reply.status(), reply.text());
    let elsewhere =
        reply.header("location").filter(|_| status.is_redirection()).and_then(|to| reply.url().join(to).ok());
    let error = match elsewhere {
        Some(to) => {
            Error::http(status.as_u16(), format!("{status}, to {}{}", to.origin().ascii_serialization(), to.path()))
                .with_fix("check the API address, as this redirect is not safe to follow")
        }
        None => Error::http(status.as_u16(), format!("{status} {}", text::clip(body.trim(), MAX_MESSAGE)).trim_end()),
    };
    let error = error.with_details(reply.value());
    match reply.header("x-request-id") {
        Some(id) => error.with_request_id(id),
        None => error,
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
        secret_header(&format!("Bearer {}", self.0.expose()))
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
