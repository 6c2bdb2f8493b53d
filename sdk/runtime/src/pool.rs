//! The HTTP connections, set up only when a request needs them.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use rustls_platform_verifier::BuilderVerifierExt;
use url::{Host, Url};

use crate::{Error, ErrorKind, Middleware, Next, Response, Result};

pub(crate) const MAX_REDIRECTS: usize = 5;
/// For the name, the socket, any proxy and TLS together. Until then no byte of the request has left, so a
/// failure is known to have changed nothing.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Our own servers close an idle socket after ten seconds, and a write that crossed with that could not be repeated.
const LOOPBACK_IDLE_TIME: Duration = Duration::from_secs(5);

/// Shared connections that add no header and follow no redirect by themselves.
///
/// Loading the OS roots takes longer than a whole loopback request, so each kind of destination
/// gets its client on first use.
#[derive(Clone, Default)]
pub struct Pool {
    clients: Arc<[OnceLock<Result<reqwest::Client>>; 3]>,
    middleware: Vec<Arc<dyn Middleware>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Destination {
    Loopback,
    LoopbackTls,
    Remote,
}

impl Pool {
    /// The client to reach `url` with. Loopback addresses bypass proxies.
    pub fn client(&self, url: &Url) -> Result<&reqwest::Client> {
        let destination = match (Self::is_loopback(url), url.scheme()) {
            (true, "http") => Destination::Loopback,
            (true, _) => Destination::LoopbackTls,
            (false, _) => Destination::Remote,
        };
        let built = self.clients[destination as usize].get_or_init(|| builder(destination)?.build().map_err(no_https));
        built.as_ref().map_err(Clone::clone)
    }

    /// Adds a step to every request, after those that were added before it.
    #[must_use]
    pub fn with_middleware(mut self, middleware: impl Middleware) -> Self {
        self.middleware.push(Arc::new(middleware));
        self
    }

    /// Uses your own client, and keeps the middleware.
    #[must_use]
    pub fn with_client(self, client: impl Into<reqwest::Client>) -> Self {
        Self { middleware: self.middleware, ..Self::from(client.into()) }
    }

    /// Sends `request` through the middleware. `timeout` limits the wait for the headers, and then each read.
    pub async fn send(&self, request: reqwest::RequestBuilder, timeout: Duration) -> Result<Response> {
        let (client, request) = request.build_split();
        let request = request.map_err(Error::network)?;
        let url = request.url().clone();
        Response::awaiting(url, Next { steps: &self.middleware, client: &client }.run(request), timeout).await
    }

    /// Whether `url` names this machine.
    pub fn is_loopback(url: &Url) -> bool {
        match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// Starts a `GET` with no credential, following redirects. Any status is returned as it is.
    pub async fn fetch(&self, mut url: Url, timeout: Duration) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(self.client(&url)?.get(url), timeout).await?;
            match response.redirect() {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        Err(Error::new(ErrorKind::Api, format!("The download was redirected more than {MAX_REDIRECTS} times.")))
    }
}

/// Sends everything through the caller's own client, with its proxy, roots and redirect policy.
impl From<reqwest::Client> for Pool {
    fn from(client: reqwest::Client) -> Self {
        Self { clients: Arc::new(std::array::from_fn(|_| OnceLock::from(Ok(client.clone())))), middleware: Vec::new() }
    }
}

impl std::fmt::Debug for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

/// The start of your own [`reqwest::Client`], with no redirects and a limit on connecting.
///
/// It makes ring the process's crypto provider if none is installed, without which building any client panics.
pub fn http_client() -> reqwest::ClientBuilder {
    install_provider();
    plain_builder()
}

pub(crate) fn install_provider() {
    _ = provider().install_default();
}

fn plain_builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT)
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds on every target")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn no_https(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::Io, format!("Cannot set up HTTPS: {cause}.")).with_source(cause)
}

fn builder(destination: Destination) -> Result<reqwest::ClientBuilder> {
    let tls = rustls::ClientConfig::builder_with_provider(provider().into());
    let tls = tls.with_safe_default_protocol_versions().map_err(no_https)?;
    let tls = match destination {
        Destination::Loopback => tls.with_root_certificates(rustls::RootCertStore::empty()),
        _ => tls.with_platform_verifier().map_err(no_https)?,
    };
    let builder = plain_builder().tls_backend_preconfigured(tls.with_no_client_auth());
    Ok(if destination == Destination::Remote {
        builder
    } else {
        builder.no_proxy().pool_idle_timeout(LOOPBACK_IDLE_TIME)
    })
}
