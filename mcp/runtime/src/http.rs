//! Streamable HTTP for many callers, each acting with the API key that they bring.
//!
//! It advertises no OAuth: a token that a host got for this server may not be passed on to the API.

use std::{io, net::Ipv4Addr, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, uri::Authority},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use beakr_runtime::{Error, ErrorKind, Result, reqwest::Url};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::{App, Catalog, Origin, Running, Selection, app::bearer, session::Session, size};

const DEFAULT_PORT: &str = "8765";
const SESSION_ID: &str = "mcp-session-id";

/// Who may reach an HTTP server.
#[derive(Debug, Clone, Default)]
pub struct Http {
    /// `Host` names to answer to, besides loopback and the address listened on.
    pub hosts: Vec<String>,
    /// Origins such as `https://app.example.com` whose requests are let in, besides the server's own on loopback.
    pub origins: Vec<String>,
}

/// Listens on `HOST:PORT`, or on a `PORT` of loopback; by default on 8765.
pub async fn listen(address: Option<&str>) -> Result<TcpListener> {
    let address = address.unwrap_or(DEFAULT_PORT);
    let listener = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await,
        Err(_) => TcpListener::bind(address).await,
    };
    listener.map_err(|cause| {
        let kind = if cause.kind() == io::ErrorKind::InvalidInput { ErrorKind::Usage } else { ErrorKind::Io };
        Error::new(kind, format!("Cannot listen on {address}: {cause}.")).with_fix("give a free HOST:PORT or PORT")
    })
}

/// Serves `/mcp` on `listener` until the future is dropped.
pub fn serve_http(app: Arc<dyn App>, tools: Selection, listener: TcpListener, http: Http) -> Running<'static, ()> {
    Box::pin(serve(app, tools, listener, http))
}

async fn serve(app: Arc<dyn App>, tools: Selection, listener: TcpListener, http: Http) -> Result<()> {
    let failed = |cause| Error::new(ErrorKind::Io, format!("Cannot serve HTTP: {cause}."));
    let own = listener.local_addr().map_err(failed)?;
    let on_loopback = own.ip().is_loopback() || own.ip().is_unspecified();
    let names = ["localhost", if own.is_ipv4() { "127.0.0.1" } else { "[::1]" }];
    let own_origins = names.into_iter().filter(|_| on_loopback).map(|name| format!("http://{name}:{}", own.port()));
    let origins: Vec<_> = own_origins.chain(http.origins).map(|origin| with_port(&origin)).collect::<Result<_>>()?;
    let config = StreamableHttpServerConfig::default();
    let own = Some(own.ip()).filter(|address| !address.is_unspecified()).map(|address| address.to_string());
    let hosts: Vec<_> = config.allowed_hosts.iter().cloned().chain(own).chain(http.hosts).collect();
    let gate = Arc::new(Gate { app: app.clone(), hosts: hosts.clone(), seal: Seal(uuid::Uuid::new_v4()) });
    let config = config
        .with_allowed_hosts(hosts)
        .with_allowed_origins(origins)
        .enforce_origin_validation()
        .with_json_response(true)
        .with_max_request_body_bytes(size::MAX_BYTES);
    let sessions = Arc::new(LocalSessionManager::default());
    let service =
        StreamableHttpService::new(move || Ok(Session::new(app.clone(), tools.clone(), true)), sessions, config);
    let router = Router::new().route_service("/mcp", service).route_layer(middleware::from_fn_with_state(gate, admit));
    match beakr_runtime::server::serve(listener, router).await {}
}

/// The transport takes an origin with no port to mean every port.
fn with_port(origin: &str) -> Result<String> {
    let url = Url::parse(origin).ok();
    let parts = url.as_ref().and_then(|url| Some((url.scheme(), url.host_str()?, url.port_or_known_default()?)));
    parts.map(|(scheme, host, port)| format!("{scheme}://{host}:{port}")).ok_or_else(|| {
        Error::usage(format!("{origin:?} is not an origin.")).with_fix("give it as https://HOST, with an optional port")
    })
}

/// Ties a session id to the token that opened the session, so that an id alone cannot replay its results.
#[derive(Clone, Copy)]
struct Seal(uuid::Uuid);

impl Seal {
    fn of(self, id: &str, token: &str) -> String {
        digest(&[id, token, &self.0.to_string()])
    }

    fn close(self, id: &HeaderValue, token: &str) -> Option<HeaderValue> {
        let id = id.to_str().ok()?;
        format!("{id}.{}", self.of(id, token)).try_into().ok()
    }

    fn open(self, sealed: &HeaderValue, token: &str) -> Option<HeaderValue> {
        let (id, seal) = sealed.to_str().ok()?.rsplit_once('.')?;
        // Digests are compared, so the time taken says nothing about the seal.
        (digest(&[seal]) == digest(&[&self.of(id, token)])).then_some(id)?.try_into().ok()
    }
}

fn digest(parts: &[&str]) -> String {
    Sha256::digest(parts.join("\n")).iter().map(|byte| format!("{byte:02x}")).collect()
}

struct Gate {
    app: Arc<dyn App>,
    hosts: Vec<String>,
    seal: Seal,
}

/// The scheme and authority that the caller used, if it named one of `hosts`.
fn origin(headers: &HeaderMap, hosts: &[impl AsRef<str>]) -> Option<String> {
    let authority: Authority = headers.get(header::HOST)?.to_str().ok()?.parse().ok()?;
    let names = [authority.host().trim_matches(['[', ']']), authority.as_str()];
    hosts.iter().find(|host| names.iter().any(|name| host.as_ref().eq_ignore_ascii_case(name)))?;
    Some(format!("http://{authority}"))
}

/// The API judges a token. It is asked here as well as on each call, so that a host shows a bad key as a 401.
async fn admit(State(gate): State<Arc<Gate>>, mut request: Request, next: Next) -> Response {
    let (app, seal) = (&gate.app, gate.seal);
    let refusal =
        |message: &str| Json(json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": message}}));
    let unauthorized = |problem: &str, is_rejected| {
        let Catalog { title, name, .. } = app.catalog();
        let message = format!("{problem} To fix: send your {title} API key as `Authorization: Bearer KEY`.");
        let error = if is_rejected { ", error=\"invalid_token\"" } else { "" };
        let challenge = [(header::WWW_AUTHENTICATE, format!("Bearer realm=\"{name}\"{error}"))];
        (StatusCode::UNAUTHORIZED, challenge, refusal(&message)).into_response()
    };
    let Some(token) = bearer(request.headers()).or_else(|| (!app.needs_token()).then(|| "".into())) else {
        return unauthorized("No bearer token.", false);
    };
    let is_ours = origin(request.headers(), &gate.hosts).is_some();
    match app.clone().caller(Origin {
        host: None,
        session: "http",
        meta: &Default::default(),
        arguments: &mut Default::default(),
        headers: Some(request.headers()),
    }) {
        Err(error) if error.kind() == ErrorKind::Auth => return unauthorized(error.message(), true),
        Ok(caller) if is_ours && caller.is_rejected().await => return unauthorized("The token was rejected.", true),
        _ => {}
    }
    // Behind a forwarded port, the server's own origin is not the one that it listens on.
    let own = origin(request.headers(), &["localhost", "127.0.0.1", "::1"]);
    if own.is_some_and(|own| request.headers().get(header::ORIGIN).is_some_and(|origin| *origin == *own)) {
        request.headers_mut().remove(header::ORIGIN);
    }
    if let Some(sealed) = request.headers().get(SESSION_ID) {
        let Some(id) = seal.open(sealed, token.expose()) else {
            let message = "This token has no such session. To fix: initialize again.";
            return (StatusCode::NOT_FOUND, refusal(message)).into_response();
        };
        request.headers_mut().insert(SESSION_ID, id);
    }
    let (ends_session, (head, body)) = (request.method() == Method::DELETE, request.into_parts());
    let Some(body) = to_bytes(body, size::MAX_BYTES).await.ok().filter(|body| size::values(body) <= size::MAX_VALUES)
    else {
        let message =
            "The message was cut off, or is over 16 MiB or 500,000 keys and values. To fix: send it in parts.";
        return (StatusCode::PAYLOAD_TOO_LARGE, refusal(message)).into_response();
    };
    let mut response = next.run(Request::from_parts(head, Body::from(body))).await;
    // The official Python client reports the transport's 202 as a failure.
    if ends_session && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    if let Some(sealed) = response.headers().get(SESSION_ID).and_then(|id| seal.close(id, token.expose())) {
        response.headers_mut().insert(SESSION_ID, sealed);
    }
    response
}
