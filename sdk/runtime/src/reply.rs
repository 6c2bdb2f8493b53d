//! What the server sent back: still arriving ([`Response`]) or read whole ([`Reply`]).

use std::{borrow::Cow, fmt, time::Duration};

use bytes::{Bytes, BytesMut};
use reqwest::{RequestBuilder, StatusCode, header::HeaderMap};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Error, ErrorKind, Result};

/// The most that is held in memory for one reply or one event.
pub const MAX_REPLY_BYTES: usize = 256 << 20;

/// A reply whose body is still to be read.
pub struct Response {
    inner: reqwest::Response,
    timeout: Duration,
}

impl Response {
    /// Sends `request`. `timeout` limits the wait for the headers, and then each read.
    pub async fn start(request: RequestBuilder, timeout: Duration) -> Result<Self> {
        let inner = within(timeout, request.send()).await?;
        Ok(Self { inner, timeout })
    }

    /// The HTTP status.
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    /// The headers.
    pub fn headers(&self) -> &HeaderMap {
        self.inner.headers()
    }

    /// The length of the body, if the server stated it.
    pub fn content_length(&self) -> Option<u64> {
        self.inner.content_length()
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        within(self.timeout, self.inner.chunk()).await
    }

    /// Reads the whole body, up to [`MAX_REPLY_BYTES`].
    pub async fn read(mut self) -> Result<Reply> {
        if self.content_length().is_some_and(|length| length > MAX_REPLY_BYTES as u64) {
            return Err(too_large("reply"));
        }
        let mut body = BytesMut::new();
        while let Some(chunk) = self.chunk().await? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(too_large("reply"));
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(self.inner.headers_mut());
        Ok(Reply { url: self.inner.url().clone(), status: self.status(), headers, body: body.freeze() })
    }

    pub(crate) fn redirect(&self) -> Option<Url> {
        let location = self.headers().get("location").filter(|_| self.status().is_redirection())?;
        self.inner.url().join(location.to_str().ok()?).ok()
    }
}

async fn within<T>(timeout: Duration, step: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
    let late = |_| {
        let message = format!("The server sent nothing for {} seconds.", timeout.as_secs_f32());
        Error::new(ErrorKind::Timeout, message).with_fix("try again, or allow more time")
    };
    tokio::time::timeout(timeout, step).await.map_err(late)?.map_err(Error::network)
}

pub(crate) fn too_large(what: &str) -> Error {
    let message = format!("The {what} is larger than {} MiB.", MAX_REPLY_BYTES >> 20);
    Error::new(ErrorKind::Decode, message).with_code("reply_too_large")
}

/// A whole reply, exactly as it was sent.
#[derive(Clone)]
pub struct Reply {
    url: Url,
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

impl Reply {
    /// The address that answered.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The HTTP status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// One header, if it is present and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body.
    pub fn bytes(&self) -> &Bytes {
        &self.body
    }

    /// The body as UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Decodes the body, reading an empty one as `null`. An error names the field that does not fit.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = if self.body.trim_ascii().is_empty() { b"null" } else { &self.body[..] };
        let mut reader = serde_json::Deserializer::from_slice(body);
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|cause| self.undecodable(&cause))?;
        reader.end().map_err(|cause| self.undecodable(&cause))?;
        Ok(value)
    }

    pub(crate) fn undecodable(&self, cause: &dyn fmt::Display) -> Error {
        Error::new(ErrorKind::Decode, format!("Cannot read the reply from {}: {cause}.", self.url.path()))
    }
}

// A body or a signed URL may be a credential, so neither is shown.
impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reply({}, {} bytes)", self.status, self.body.len())
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Response({})", self.status())
    }
}
