//! Who gets in, and what a browser may do with a reply.
//!
//! Any site that the person visits can send requests to loopback, and any user of the machine can connect to it. The
//! secret keeps out both. `Host` stops a name that was rebound to 127.0.0.1, and `Origin` a form on another port, to
//! which cookies make no difference.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Uri, header},
    middleware::{self, Next},
    response::{IntoResponse, Redirect, Response},
};
use beakr_sdk::{Error, Result, text};
use sha2::{Digest, Sha256};

use crate::page::Page;

const SECRET: &str = "secret";
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would give the page's own forms the origin `null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub struct Guard {
    port: u16,
    secret: String,
    can_write: bool,
}

impl Guard {
    pub fn new(port: u16, can_write: bool) -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| Error::failed(format!("Cannot make a secret: {cause}.")))?;
        Ok(Self { port, secret: text::hex(bytes), can_write })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?{SECRET}={}", self.port, self.secret)
    }

    pub fn around(self, router: Router) -> Router {
        router.layer(middleware::from_fn_with_state(Arc::new(self), answer))
    }

    /// Lets the request in with `None`, answers it by setting the cookie, or refuses it.
    fn judge(&self, request: &Request) -> Result<Option<Response>> {
        let (headers, reads) = (request.headers(), request.method().is_safe());
        let Some(host) = value(headers, "host").filter(|host| self.is_own(host)) else {
            let message = format!("This page answers only as 127.0.0.1:{0} and localhost:{0}.", self.port);
            return Err(Error::http(403, message));
        };
        if reads && let Some(rest) = self.without_secret(request.uri()) {
            let cookie = format!("{}={}; Path=/; HttpOnly; SameSite=Lax", self.cookie_name(), self.secret);
            return Ok(Some(([(header::SET_COOKIE, cookie)], Redirect::to(&rest)).into_response()));
        }
        // The assets are the same for everyone, and a refusal needs them to be legible.
        if !self.has_cookie(headers) && !request.uri().path().starts_with("/assets/") {
            return Err(Error::http(403, "This browser does not have the page's secret, which is new at each start.")
                .with_fix("open the address that `beakr web` printed"));
        }
        if !reads && !is_same_origin(headers, host) {
            return Err(Error::http(403, "This form was sent from another site, so nothing was changed."));
        }
        if !reads && !self.can_write {
            return Err(read_only());
        }
        Ok(None)
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port == self.port.to_string()
    }

    /// Browsers share cookies among the ports of a host, so two pages at once need two names.
    fn cookie_name(&self) -> String {
        format!("beakr-{}", self.port)
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let name = self.cookie_name();
        lines.into_iter().any(|line| line.split(';').any(|cookie| self.gives_secret(cookie.trim(), &name)))
    }

    /// Whether `pair` is `name=SECRET`. Digests are compared, so the time taken says nothing about the secret.
    fn gives_secret(&self, pair: &str, name: &str) -> bool {
        let is_secret = |given| Sha256::digest(given) == Sha256::digest(&self.secret);
        pair.split_once('=').is_some_and(|(key, given)| key == name && is_secret(given))
    }

    /// If the address holds the secret, the same without it.
    fn without_secret(&self, uri: &Uri) -> Option<String> {
        let (secrets, rest): (Vec<_>, Vec<_>) = uri.query()?.split('&').partition(|it| self.gives_secret(it, SECRET));
        // A browser takes `//name` for another host.
        let path = format!("/{}", uri.path().trim_start_matches(['/', '\\']));
        (!secrets.is_empty()).then(|| if rest.is_empty() { path } else { format!("{path}?{}", rest.join("&")) })
    }
}

pub fn read_only() -> Error {
    Error::http(403, "This page is read-only.").with_fix("start `beakr web` without --read-only or --dry-run")
}

/// A browser says where a form came from in one of two headers. A request with neither is a program's own.
fn is_same_origin(headers: &HeaderMap, host: &str) -> bool {
    headers.get(header::ORIGIN).is_none_or(|origin| *origin == *format!("http://{host}"))
        && headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin")
}

fn value<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

async fn answer(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.judge(&request) {
        Ok(None) => next.run(request).await,
        Ok(Some(welcome)) => welcome,
        Err(refusal) => Page::failure(&refusal).framed(None),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
