//! What the server sent back: still arriving ([`Response`]) or read whole ([`Reply`]).

use std::{borrow::Cow, fmt, time::Duration};

use bytes::{Bytes, BytesMut};
use reqwest::{RequestBuilder, StatusCode, header::HeaderMap};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use crate::{Error, ErrorKind, Reply, Result, lenient};

/// The most that is held in memory for one reply or one event.
pub const MAX_REPLY_BYTES: usize = 256 << 20;
/// A reply that is read whole earns a second beyond the time limit for each of these, so one that drips ends.
const MIN_BYTES_PER_SECOND: usize = 8 << 10;

/// A reply whose body is still to be read.
pub struct Response {
    inner: reqwest::Response,
    url: Url,
    timeout: Duration,
    deadline: Option<Deadline>,
}

/// When a whole call must be over.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    at: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Option<Self> {
        Some(Self { at: Instant::now().checked_add(allowed)?, allowed })
    }

    pub fn leaves(self, time: Duration) -> bool {
        self.at.saturating_duration_since(Instant::now()) > time
    }

    pub async fn bound<T>(deadline: Option<Self>, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(Self { at, allowed }) = deadline else { return work.await };
        tokio::time::timeout_at(at, work).await.map_err(|_| {
            let message = format!("The call did not finish within its deadline of {} seconds.", allowed.as_secs_f32());
            Error::new(ErrorKind::Timeout, message).with_code("deadline_exceeded")
        })?
    }
}

impl Response {
    /// Sends `request`. `timeout` limits the wait for the headers, and then each read.
    pub async fn start(request: RequestBuilder, timeout: Duration) -> Result<Self> {
        let inner = within(timeout, async { request.send().await.map_err(Error::network) }).await?;
        Ok(Self { url: inner.url().clone(), inner, timeout, deadline: None })
    }

    /// The answer to a request for `url`, which one that middleware made up does not know.
    pub(crate) async fn awaiting(
        url: Url,
        answer: impl Future<Output = Result<reqwest::Response>>,
        timeout: Duration,
    ) -> Result<Self> {
        Ok(Self { inner: within(timeout, answer).await?, url, timeout, deadline: None })
    }

    pub(crate) fn until(self, deadline: Option<Deadline>) -> Self {
        Self { deadline, ..self }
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
        let chunk = async { self.inner.chunk().await.map_err(Error::network) };
        Deadline::bound(self.deadline, within(self.timeout, chunk)).await
    }

    /// Reads the whole body, up to [`MAX_REPLY_BYTES`]. It may take the time limit, and a second more for each 8 KiB.
    pub async fn read(mut self) -> Result<Reply> {
        if self.content_length().is_some_and(|length| length > MAX_REPLY_BYTES as u64) {
            return Err(too_large("reply"));
        }
        let (mut body, started) = (BytesMut::new(), Instant::now());
        while let Some(chunk) = self.chunk().await? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(too_large("reply"));
            }
            body.extend_from_slice(&chunk);
            let earned = Duration::from_secs((body.len() / MIN_BYTES_PER_SECOND) as u64);
            let unfinished = self.content_length() != Some(0);
            if unfinished && started.elapsed() > self.timeout.saturating_add(earned) {
                let (bytes, seconds) = (body.len(), started.elapsed().as_secs());
                let message = format!("The reply is arriving too slowly: {bytes} bytes in {seconds} seconds.");
                return Err(Error::new(ErrorKind::Timeout, message).with_fix("try again, or allow more time"));
            }
        }
        let headers = std::mem::take(self.inner.headers_mut());
        Ok(Reply { status: self.status(), url: self.url, headers, body: body.freeze() })
    }

    pub(crate) fn redirect(&self) -> Option<Url> {
        let location = self.headers().get("location").filter(|_| self.status().is_redirection())?;
        self.url.join(location.to_str().ok()?).ok()
    }
}

async fn within<T>(timeout: Duration, step: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| {
        let message = format!("The server sent nothing for {} seconds.", timeout.as_secs_f32());
        Error::new(ErrorKind::Timeout, message).with_fix("try again, or allow more time")
    };
    tokio::time::timeout(timeout, step).await.map_err(late)?
}

pub(crate) fn too_large(what: &str) -> Error {
    let message = format!("The {what} is larger than {} MiB.", MAX_REPLY_BYTES >> 20);
    Error::new(ErrorKind::Decode, message).with_code("reply_too_large")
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

    /// What it says in its headers, for a reply to `method` that has no body to show: all of them where they
    /// are the answer, and otherwise where the result is. Cookies are credentials, and are left out.
    pub fn beside_body(&self, method: &str) -> crate::Object {
        let mut said = crate::Object::new();
        for name in ["location", "content-location", "operation-location"] {
            said.extend(self.header(name).map(|address| (name.replace('-', "_"), address.into())));
        }
        if matches!(method, "HEAD" | "OPTIONS") {
            let headers = self.headers.keys().filter(|name| *name != "set-cookie").map(|name| {
                let values = self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
                (name.as_str(), values.collect::<Vec<_>>().join(", "))
            });
            said.insert("headers".into(), headers.collect());
        }
        if !said.is_empty() {
            said.insert("status".into(), self.status.as_u16().into());
        }
        said
    }

    /// The body.
    pub fn bytes(&self) -> &Bytes {
        &self.body
    }

    /// The body as UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Decodes the body, reading an empty one as `null`, and `null` for a list or map as an empty one.
    ///
    /// An error names the field that does not fit, and holds this reply.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        let decoded = match body.trim_ascii() {
            [] if self.status == StatusCode::NO_CONTENT => lenient::decode(b"null"),
            [] => T::deserialize(Value::Null).map_err(|cause| cause.to_string()),
            _ => lenient::decode(body),
        };
        decoded.map_err(|cause| self.undecodable(&cause))
    }

    /// The body as JSON, or as a string if it is anything else.
    pub fn value(&self) -> Value {
        self.json().unwrap_or_else(|_| self.text().into())
    }

    /// [`json`](Self::json), except that a type which can hold a string takes text that is not JSON.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        self.json().or_else(|error| match str::from_utf8(&self.body) {
            // JSON that was cut short must stay an error.
            Ok(text) if !text.is_empty() && !self.header("content-type").is_some_and(|kind| kind.contains("json")) => {
                T::deserialize(Value::from(text)).map_err(|_| error)
            }
            _ => Err(error),
        })
    }

    pub(crate) fn undecodable(&self, cause: &dyn fmt::Display) -> Error {
        Error::new(ErrorKind::Decode, format!("Cannot read the reply from {}: {cause}.", self.url.path()))
            .with_reply(self.clone())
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
