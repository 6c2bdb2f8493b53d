//! The single path by which every request reaches the wire.

use std::{fmt, sync::Arc, time::Duration};

use reqwest::{
    Method, StatusCode,
    header::{HeaderMap, HeaderValue},
};
use serde_json::json;
use tracing::Instrument;
use url::Url;

use crate::{Call, Error, ErrorKind, Output, Pool, Reply, Response, Result, Service, retry};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const IDEMPOTENCY_KEY: &str = "idempotency-key";

/// What happens to a request that would change something.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Writes {
    /// It is sent.
    #[default]
    Send,
    /// It fails with the code `read_only`.
    Refuse,
    /// It fails with [`ErrorKind::DryRun`], whose details are its method, URL and body.
    Preview,
}

/// Sends calls to one API. Clones are cheap and share their connections.
#[derive(Clone)]
pub struct Client {
    base_url: Arc<Url>,
    service: Arc<dyn Service>,
    pool: Pool,
    timeout: Option<Duration>,
    retries: u32,
    writes: Writes,
}

/// A success: read whole, or left open for streaming.
enum Success {
    Whole(Reply),
    Open(Response),
}

impl Client {
    /// A client for the API at `base_url`, which may have a path prefix.
    pub fn new(base_url: &str, service: impl Service) -> Result<Self> {
        let usable = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.query().or(url.fragment()).or(url.password()).is_none()
                && url.username().is_empty()
        };
        let url = Url::parse(base_url).ok().filter(usable).ok_or_else(|| {
            Error::usage("The API address is not usable.")
                .with_fix("give it as https://HOST, with an optional port and path and no user name or query")
        })?;
        Ok(Self {
            base_url: url.into(),
            service: Arc::new(service),
            pool: Pool::default(),
            timeout: None,
            retries: 2,
            writes: Writes::Send,
        })
    }

    /// Replaces the service and keeps the connections.
    #[must_use]
    pub fn with_service(self, service: impl Service) -> Self {
        Self { service: Arc::new(service), ..self }
    }

    /// Uses these connections, or your own [`reqwest::Client`].
    #[must_use]
    pub fn with_pool(self, pool: impl Into<Pool>) -> Self {
        Self { pool: pool.into(), ..self }
    }

    /// Limits each wait for the server. The default is 60 seconds, or an operation's own limit.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Sets how often a failed request is tried again. The default is twice.
    #[must_use]
    pub fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Sets what happens to writes.
    #[must_use]
    pub fn with_writes(self, writes: Writes) -> Self {
        Self { writes, ..self }
    }

    /// The address of the API.
    pub fn base_url(&self) -> &Url {
        &self.base_url
    }

    /// The connections, for hosts that must get no credential.
    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// The limit on each wait for the server.
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// How often a failed request is tried again.
    pub fn retries(&self) -> u32 {
        self.retries
    }

    /// What happens to writes.
    pub fn writes(&self) -> Writes {
        self.writes
    }

    /// Sends `call` and reads the whole reply.
    pub async fn execute(&self, call: &Call) -> Result<Reply> {
        match self.send(call, false).await? {
            Success::Whole(reply) => Ok(reply),
            Success::Open(response) => response.read().await,
        }
    }

    /// Sends `call` and leaves a successful reply unread, for bodies of any size.
    pub async fn open(&self, call: &Call) -> Result<Response> {
        match self.send(call, true).await? {
            Success::Open(response) => Ok(response),
            Success::Whole(reply) => Err(reply.undecodable(&format_args!("expected a stream, got {}", reply.status()))),
        }
    }

    /// Fails as sending `call` would if writes are refused or previewed.
    pub fn guard(&self, call: &Call) -> Result<()> {
        let (method, url) = (call.operation.method, call.url(&self.base_url)?);
        match self.writes {
            _ if call.operation.reads => Ok(()),
            Writes::Send => Ok(()),
            Writes::Refuse => {
                Err(Error::usage(format!("{method} {} is a write, and read-only mode is on.", url.path()))
                    .with_code("read_only"))
            }
            Writes::Preview => Err(Error::new(ErrorKind::DryRun, format!("Dry run: {method} {url} was not sent."))
                .with_details(json!({"method": method, "url": url.as_str(), "body": call.sent_body()}))),
        }
    }

    async fn send(&self, call: &Call, streaming: bool) -> Result<Success> {
        self.guard(call)?;
        let operation = &call.operation;
        let mut own_headers = call.own_headers()?;
        if !operation.anonymous && !matches!(operation.method, "GET" | "HEAD") {
            // One key for every attempt is what lets the server see a retry as a retry.
            let key = HeaderValue::try_from(uuid::Uuid::new_v4().to_string()).expect("a UUID is ASCII");
            own_headers.entry(IDEMPOTENCY_KEY).or_insert(key);
        }
        let span = tracing::debug_span!("call", operation = operation.id);
        self.attempts(call, own_headers, streaming).instrument(span).await
    }

    async fn attempts(&self, call: &Call, own_headers: HeaderMap, streaming: bool) -> Result<Success> {
        let (mut attempt, mut renewed) = (0, false);
        loop {
            let mut headers = self.service.headers(call).await?;
            headers.extend(own_headers.clone());
            let (error, requested_pause) = match self.exchange(call, headers.clone(), streaming).await {
                Ok(Success::Whole(reply)) => match self.service.refusal(call, &reply) {
                    None => return Ok(Success::Whole(reply)),
                    Some(error) => (error, reply.header("retry-after").and_then(retry::requested_pause)),
                },
                Ok(open) => return Ok(open),
                Err(error) => (error, None),
            };
            if error.status() == Some(StatusCode::UNAUTHORIZED.as_u16()) && !renewed && !call.operation.anonymous {
                renewed = true;
                if self.service.renew(&headers).await? {
                    continue;
                }
            }
            let safe = self.service.retries(call, &error).unwrap_or_else(|| retry::is_safe(&call.operation, &error));
            let pause = requested_pause.unwrap_or_else(|| retry::backoff(attempt));
            // A gateway that gives up says as little about the write as a broken connection does.
            let unanswered = matches!(error.kind(), ErrorKind::Network | ErrorKind::Timeout)
                || matches!(error.status(), Some(502 | 504));
            if !safe && unanswered {
                return Err(error.with_fix("the change may have been made, so check before you send it again"));
            }
            if safe && pause > retry::MAX_PAUSE && error.fix().is_none() {
                return Err(error.with_fix(format!("try again in {} seconds, as the server asks", pause.as_secs())));
            }
            if !safe || attempt >= self.retries || pause > retry::MAX_PAUSE {
                return Err(error);
            }
            tracing::debug!("{}; trying again in {pause:.1?}", error.code());
            tokio::time::sleep(pause).await;
            attempt += 1;
        }
    }

    async fn exchange(&self, call: &Call, headers: HeaderMap, streaming: bool) -> Result<Success> {
        let operation = &call.operation;
        let url = call.url(&self.base_url)?;
        let method = Method::from_bytes(operation.method.as_bytes())
            .map_err(|_| Error::usage(format!("{:?} is not an HTTP method.", operation.method)))?;
        let timeout = call.timeout.or(self.timeout).or(operation.timeout).unwrap_or(DEFAULT_TIMEOUT);
        tracing::debug!("> {method} {url}");
        let started = std::time::Instant::now();
        let request = call.attach_body(self.pool.client(&url)?.request(method, url)).headers(headers);
        let mut response = Response::start(request, timeout).await?;
        tracing::debug!("< {} in {:.1?}", response.status(), started.elapsed());
        if let Some(storage) = response.redirect().filter(|_| operation.output == Output::Bytes) {
            response = self.pool.fetch(storage, timeout).await?;
        }
        // A page where a stream was due is read whole, so that the service can say what it is.
        let page = operation.output == Output::Events
            && response.headers().get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
        if streaming && response.status().is_success() && !page {
            Ok(Success::Open(response))
        } else {
            response.read().await.map(Success::Whole)
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("base_url", &self.base_url.as_str()).finish_non_exhaustive()
    }
}
