//! The single path by which every request reaches the wire.

use std::{fmt, sync::Arc, time::Duration};

use reqwest::{
    StatusCode,
    header::{AUTHORIZATION, HeaderMap, HeaderValue, USER_AGENT},
};
use serde_json::json;
use tracing::Instrument;
use url::Url;

use crate::{
    Api, BoxFuture, Call, Credential, Error, ErrorKind, Middleware, Output, Pool, Reply, Response, Result, Service,
    TokenProvider,
    exchange::Exchange,
    keyring::{Keyring, Source},
    number,
    oauth::Issuer,
    reply::Deadline,
    retry,
    servers::{self, Servers},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_RECOVERIES: u32 = 3;
const IDEMPOTENCY_KEY: &str = "idempotency-key";
const MAY_HAVE_LANDED: &str = "the change may have been made, so check before you send it again";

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
    servers: Arc<Servers>,
    checks: bool,
    service: Arc<dyn Service>,
    api: &'static Api,
    keyring: Keyring,
    pool: Pool,
    timeout: Option<Duration>,
    deadline: Option<Duration>,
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
        Ok(Self {
            base_url: servers::usable(base_url)?.into(),
            servers: Arc::default(),
            checks: true,
            service: Arc::new(service),
            api: &Api::BLANK,
            keyring: Keyring::default(),
            pool: Pool::default(),
            timeout: None,
            deadline: None,
            retries: 2,
            writes: Writes::Send,
        })
    }

    /// Replaces the service and keeps the connections.
    #[must_use]
    pub fn with_service(self, service: impl Service) -> Self {
        Self { service: Arc::new(service), ..self }
    }

    /// Tells it what the contract says beyond the descriptors: security schemes, paging and encodings.
    #[must_use]
    pub fn with_api(self, api: &'static Api) -> Self {
        Self { api, ..self }
    }

    /// Holds `credential` for the operations that take the security scheme of this name.
    #[must_use]
    pub fn with_credential(mut self, scheme: &str, credential: Credential) -> Self {
        self.keyring.insert(scheme, Source::Given(credential));
        self
    }

    /// Asks `provider` for the token of each request that takes the security scheme of this name.
    #[must_use]
    pub fn with_token_provider(mut self, scheme: &str, provider: impl TokenProvider) -> Self {
        self.keyring.insert(scheme, Source::Provider(Box::new(provider)));
        self
    }

    /// Takes [each scheme's credential](Credential::from_env) from the environment, over any that
    /// it holds, and the `FROM=TO` pairs of `PREFIX_SERVERS`. Call it after [`with_api`](Self::with_api).
    #[must_use]
    pub fn with_variables(mut self, prefix: &str) -> Self {
        for scheme in self.api.schemes {
            if let Some(found) = Credential::from_env(scheme, prefix) {
                self.keyring.insert(scheme.name, Source::Given(found));
            }
        }
        self.keyring.prefix = Some(prefix.into());
        Arc::make_mut(&mut self.servers).fall_back_on(&std::env::var(format!("{prefix}_SERVERS")).unwrap_or_default());
        self
    }

    /// Says how a person signs in, for the error of a call that was refused and had no credential.
    #[must_use]
    pub fn with_sign_in_advice(mut self, advice: &str) -> Self {
        self.keyring.sign_in = Some(advice.into());
        self
    }

    /// Sends to `to` each operation whose own server is `from`, or is below it.
    ///
    /// Unless the client has the contract's first address, such an operation is refused without this.
    #[must_use]
    pub fn with_server(mut self, from: &str, to: &str) -> Self {
        Arc::make_mut(&mut self.servers).prefer(from, to);
        self
    }

    /// Sets whether the tools that use this client hold a call to the contract first. Sending never does.
    #[must_use]
    pub fn with_checks(self, checks: bool) -> Self {
        Self { checks, ..self }
    }

    /// Whether a call is to be held to the contract before it is sent.
    pub fn checks(&self) -> bool {
        self.checks
    }

    /// Passes every request through `middleware`. [`with_pool`](Self::with_pool) replaces it, so call that first.
    #[must_use]
    pub fn with_middleware(self, middleware: impl Middleware) -> Self {
        Self { pool: self.pool.with_middleware(middleware), ..self }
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

    /// Limits each whole call: every attempt, the pauses between them, and reading the reply.
    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline: Some(deadline), ..self }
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

    /// What it knows of the API beyond the descriptors.
    pub fn api(&self) -> &'static Api {
        self.api
    }

    /// Whether it holds a credential for the scheme of this name.
    pub fn has_credential(&self, scheme: &str) -> bool {
        self.keyring.has(scheme)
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

    /// Checks the credential for `scheme` as far as that takes no operation: a grant is made now, and not on first use.
    pub async fn sign_in(&self, scheme: &str) -> Result<()> {
        self.keyring.prove(self.issuer(), &[scheme], "", &mut HeaderMap::new()).await.map(drop)
    }

    /// Where an OAuth address of the contract is for this client: one on the contract's own server moves with it.
    pub fn oauth_address(&self, address: &str) -> Result<Url> {
        self.issuer().locate(address)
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
        let (method, url) = (call.operation.method, self.url(call)?);
        match self.writes {
            _ if call.operation.reads => Ok(()),
            Writes::Send => Ok(()),
            Writes::Refuse => {
                Err(Error::usage(format!("{method} {} is a write, and read-only mode is on.", url.path()))
                    .with_code("read_only"))
            }
            Writes::Preview => Err(Error::new(ErrorKind::DryRun, format!("Dry run: {method} {url} was not sent."))
                .with_details(
                    json!({"method": method, "url": url.as_str(), "body": call.sent_body().map(number::shown)}),
                )),
        }
    }

    /// The address below which `call` is sent.
    pub(crate) fn server(&self, call: &Call) -> Result<Url> {
        self.servers.locate(self.api, &self.base_url, &call.operation)
    }

    fn url(&self, call: &Call) -> Result<Url> {
        call.url(&self.server(call)?)
    }

    fn issuer(&self) -> Issuer<'_> {
        Issuer { api: self.api, base_url: &self.base_url, pool: &self.pool, timeout: self.timeout() }
    }

    /// Boxed, so that it is compiled once, here, and the future of everything that awaits a call stays small.
    fn send<'a>(&'a self, call: &'a Call, streaming: bool) -> BoxFuture<'a, Result<Success>> {
        Box::pin(self.within_deadline(call, streaming))
    }

    async fn within_deadline(&self, call: &Call, streaming: bool) -> Result<Success> {
        self.guard(call)?;
        let operation = &call.operation;
        let deadline = call.deadline.or(self.deadline).and_then(Deadline::after);
        let span = tracing::debug_span!("call", operation = operation.id);
        let attempts = self.attempts(call, streaming, deadline).instrument(span);
        match Deadline::bound(deadline, attempts).await {
            Ok(Success::Open(response)) => Ok(Success::Open(response.until(deadline))),
            Err(error) if error.code() == "deadline_exceeded" && !operation.reads => {
                Err(error.with_fix(MAY_HAVE_LANDED))
            }
            outcome => outcome,
        }
    }

    async fn attempts(&self, call: &Call, streaming: bool, deadline: Option<Deadline>) -> Result<Success> {
        let operation = &call.operation;
        let (mut own_headers, mut attempt, mut renewed, mut recoveries) = (keyed_headers(call)?, 0, false, 0);
        loop {
            let mut headers = self.service.headers(call).await?;
            let schemes = self.keyring.choose(self.api, operation);
            let proof = self.keyring.prove(self.issuer(), schemes, operation.oauth_scopes, &mut headers).await?;
            headers.extend(own_headers.clone());
            call.add_cookies(&mut headers)?;
            if let Ok(agent) = HeaderValue::try_from(self.api.user_agent) {
                headers.entry(USER_AGENT).or_insert(agent);
            }
            let exchange = Exchange {
                pool: &self.pool,
                call,
                headers: &headers,
                keys: &proof.query,
                timeout: call.timeout.or(self.timeout).or(operation.timeout).unwrap_or(DEFAULT_TIMEOUT),
                follows_redirects: self.service.follows_redirects(),
            };
            let (mut error, requested_pause) = match self.receive(exchange, streaming).await {
                Ok(Success::Whole(reply)) => match self.service.refusal(call, &reply) {
                    None => return Ok(Success::Whole(reply)),
                    Some(error) => {
                        let pause = reply.header("retry-after").and_then(retry::requested_pause);
                        (error.with_reply(reply), pause)
                    }
                },
                Ok(open) => return Ok(open),
                Err(error) => (error, None),
            };
            if error.status() == Some(StatusCode::UNAUTHORIZED.as_u16()) && !renewed && !operation.anonymous {
                renewed = true;
                if proof.discard().await? || self.service.renew(&headers).await? {
                    continue;
                }
            }
            if error.reply().is_some()
                && recoveries < MAX_RECOVERIES
                && self.service.recover(call, &headers, &error).await?
            {
                // Under its old key the request might get the old refusal.
                (own_headers, recoveries) = (keyed_headers(call)?, recoveries + 1);
                continue;
            }
            if error.kind() == ErrorKind::Auth
                && error.fix().is_none()
                && !headers.contains_key(AUTHORIZATION)
                && let Some(advice) = self.keyring.advice(self.api, operation)
            {
                error = error.with_fix(advice);
            }
            let safe = self.service.retries(call, &error).unwrap_or_else(|| retry::is_safe(&call.operation, &error));
            let pause = requested_pause.unwrap_or_else(|| retry::backoff(attempt));
            // A gateway that gives up says as little about the write as a broken connection does.
            let unanswered = matches!(error.kind(), ErrorKind::Network | ErrorKind::Timeout)
                || matches!(error.status(), Some(502 | 504));
            if !safe && unanswered {
                return Err(error.with_fix(MAY_HAVE_LANDED));
            }
            if safe && pause > retry::MAX_PAUSE && error.fix().is_none() {
                return Err(error.with_fix(format!("try again in {} seconds, as the server asks", pause.as_secs())));
            }
            let too_long = pause > retry::MAX_PAUSE || deadline.is_some_and(|deadline| !deadline.leaves(pause));
            if !safe || attempt >= call.retries.unwrap_or(self.retries) || too_long {
                return Err(error);
            }
            tracing::debug!("{}; trying again in {pause:.1?}", error.code());
            tokio::time::sleep(pause).await;
            attempt += 1;
        }
    }

    async fn receive(&self, exchange: Exchange<'_>, streaming: bool) -> Result<Success> {
        let operation = &exchange.call.operation;
        let response = exchange.run(self.url(exchange.call)?).await?;
        self.service.observe(response.headers());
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

/// The call's own headers. One key for every attempt at a write is what lets the server see a retry as a retry.
fn keyed_headers(call: &Call) -> Result<HeaderMap> {
    let mut headers = call.own_headers()?;
    if !call.operation.anonymous && !matches!(call.operation.method, "GET" | "HEAD") {
        let key = HeaderValue::try_from(uuid::Uuid::new_v4().to_string()).expect("a UUID is ASCII");
        headers.entry(IDEMPOTENCY_KEY).or_insert(key);
    }
    Ok(headers)
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("base_url", &self.base_url.as_str()).finish_non_exhaustive()
    }
}
