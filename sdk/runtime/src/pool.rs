//! The HTTP connections, set up only when a request needs them.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use rustls_platform_verifier::BuilderVerifierExt;
use url::{Host, Url};

use crate::{Error, ErrorKind, Response, Result};

const MAX_REDIRECTS: usize = 5;

/// Shared connections that add no header and follow no redirect by themselves.
///
/// Loading the OS roots takes longer than a whole loopback request, so each kind of destination
/// gets its client on first use.
#[derive(Debug, Clone, Default)]
pub struct Pool(Arc<[OnceLock<Result<reqwest::Client>>; 3]>);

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
        let built = self.0[destination as usize].get_or_init(|| {
            build(destination).map_err(|cause| Error::new(ErrorKind::Io, format!("Cannot set up HTTPS: {cause}.")))
        });
        built.as_ref().map_err(Clone::clone)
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
            let response = Response::start(self.client(&url)?.get(url), timeout).await?;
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
        Self(Arc::new(std::array::from_fn(|_| OnceLock::from(Ok(client.clone())))))
    }
}

fn build(destination: Destination) -> Result<reqwest::Client, Box<dyn std::error::Error>> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds on every target")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let tls = match destination {
        Destination::Loopback => tls.with_root_certificates(rustls::RootCertStore::empty()),
        _ => tls.with_platform_verifier()?,
    };
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .tls_backend_preconfigured(tls.with_no_client_auth());
    if destination != Destination::Remote {
        builder = builder.no_proxy();
    }
    Ok(builder.build()?)
}
