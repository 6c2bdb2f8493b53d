//! Streamable HTTP for many callers, each acting with the token that they bring.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use beakr_sdk::{Builder, Error, ErrorKind, Result, Secret, runtime::reqwest::Url, text};
use rmcp::{
    RoleServer,
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::{
    Options,
    server::{Server, Transport},
    session::Session,
};

const SESSION_ID: &str = "mcp-session-id";
/// What one message may be over stdio.
const MAX_BODY_BYTES: usize = 16 << 20;

/// Who may reach an HTTP server.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Http {
    /// `Host` names to answer to, besides loopback and the address listened on.
    pub hosts: Vec<String>,
    /// Origins such as `https://app.example.com` whose requests are let in. Any other `Origin` is refused.
    pub origins: Vec<String>,
}

/// Serves `/mcp` on `listener` until the future is dropped.
///
/// Nothing of the operator's reaches a caller: not the credential, organization, labels or project.
pub async fn serve_http(options: Options, listener: TcpListener, http: Http) -> Result<()> {
    let failed = |cause| Error::new(ErrorKind::Io, format!("Cannot serve HTTP: {cause}."));
    let Options { client, tools, cache, updates, .. } = options;
    let client = client.api_key("").org_id("").session("");
    let server = Server::start(Options { tools, cache, updates, ..Options::new(client) }, Transport::Http);

    let origins: Vec<_> = http.origins.iter().map(|origin| with_port(origin)).collect::<Result<_>>()?;
    let config = StreamableHttpServerConfig::default();
    let own = listener.local_addr().map_err(failed)?.ip();
    let own = Some(own).filter(|address| !address.is_unspecified()).map(|address| address.to_string());
    let hosts: Vec<_> = config.allowed_hosts.iter().cloned().chain(own).chain(http.hosts).collect();
    let config = config
        .with_allowed_hosts(hosts)
        .with_allowed_origins(origins)
        .enforce_origin_validation()
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Session::new(server.clone())), sessions, config);
    let seal = Seal(uuid::Uuid::new_v4());
    let router = Router::new().route_service("/mcp", service).route_layer(middleware::from_fn_with_state(seal, admit));
    // An event stream is several small writes, which Nagle's algorithm would hold back.
    axum::serve(listener.tap_io(|connection| _ = connection.set_nodelay(true)), router).await.map_err(failed)
}

/// The transport takes an origin with no port to mean every port.
fn with_port(origin: &str) -> Result<String> {
    let url = Url::parse(origin).ok();
    let parts = url.as_ref().and_then(|url| Some((url.scheme(), url.host_str()?, url.port_or_known_default()?)));
    parts.map(|(scheme, host, port)| format!("{scheme}://{host}:{port}")).ok_or_else(|| {
        Error::usage(format!("{origin:?} is not an origin.")).with_fix("give it as https://HOST, with an optional port")
    })
}

/// What a caller sent to prove who they are. The API judges it, on every call.
#[derive(Clone)]
pub struct Credential {
    token: Secret,
    organization: String,
}

impl Credential {
    fn read(headers: &HeaderMap) -> Option<Self> {
        let value = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let (scheme, token) = value("authorization")?.trim().split_once(' ')?;
        let organization = value("x-org-id").unwrap_or_default().into();
        scheme.eq_ignore_ascii_case("bearer").then(|| Self { token: token.trim().into(), organization })
    }

    pub fn of(context: &RequestContext<RoleServer>) -> Result<Self> {
        let credential = context.extensions.get::<Parts>().and_then(|parts| Self::read(&parts.headers));
        credential.ok_or_else(|| Error::new(ErrorKind::Auth, "The request has no bearer token."))
    }

    /// A client that acts as this caller, and the name that their cache entries go under.
    pub fn apply(self, client: Builder) -> (Builder, String) {
        let identity = digest(&[self.token.expose(), &self.organization]);
        (client.api_key(self.token).org_id(self.organization), identity)
    }
}

/// Ties a session id to the token that opened the session, so that an id alone cannot replay its results.
#[derive(Clone, Copy)]
struct Seal(uuid::Uuid);

impl Seal {
    fn of(self, id: &str, credential: &Credential) -> String {
        digest(&[id, credential.token.expose(), &self.0.to_string()])
    }

    fn close(self, id: &HeaderValue, credential: &Credential) -> Option<HeaderValue> {
        let id = id.to_str().ok()?;
        format!("{id}.{}", self.of(id, credential)).try_into().ok()
    }

    fn open(self, sealed: &HeaderValue, credential: &Credential) -> Option<HeaderValue> {
        let (id, seal) = sealed.to_str().ok()?.rsplit_once('.')?;
        // Digests are compared, so the time taken says nothing about the seal.
        (digest(&[seal]) == digest(&[&self.of(id, credential)])).then_some(id)?.try_into().ok()
    }
}

fn digest(parts: &[&str]) -> String {
    text::hex(Sha256::digest(parts.join("\n")))
}

async fn admit(State(seal): State<Seal>, mut request: Request, next: Next) -> Response {
    let refusal =
        |message: &str| Json(json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": message}}));
    let Some(credential) = Credential::read(request.headers()) else {
        let message = "No bearer token. To fix: send your Beakr API key as `Authorization: Bearer KEY`.";
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer realm=\"beakr\"")];
        return (StatusCode::UNAUTHORIZED, challenge, refusal(message)).into_response();
    };
    if let Some(sealed) = request.headers().get(SESSION_ID) {
        let Some(id) = seal.open(sealed, &credential) else {
            let message = "This token has no such session. To fix: initialize again.";
            return (StatusCode::NOT_FOUND, refusal(message)).into_response();
        };
        request.headers_mut().insert(SESSION_ID, id);
    }
    let ends_session = request.method() == Method::DELETE;
    let mut response = next.run(request).await;
    // The official Python client reports the transport's 202 as a failure.
    if ends_session && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::NO_CONTENT;
    }
    if let Some(sealed) = response.headers().get(SESSION_ID).and_then(|id| seal.close(id, &credential)) {
        response.headers_mut().insert(SESSION_ID, sealed);
    }
    response
}
