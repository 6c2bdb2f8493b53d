//! The path of a request: route it, authorize it, check it, then run its handler in one transaction.

mod blocking;
pub mod route;
mod storage;

use std::{cell::Cell, io, net::TcpListener, sync::Arc, thread};

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::State,
    http::{HeaderName, HeaderValue, Method, StatusCode, header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
};
use beakr_sdk::{
    models::ProposalFiledBy,
    runtime::{Object, Operation},
    text,
};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    Fault, Request, Result, grants,
    handlers::{
        door,
        extensions::{self, Extensions},
        request::USER_NAME,
    },
    routes::{DOCUMENT, DOCUMENT_ROUTE, ROUTES},
    shared::Shared,
    stamps::{new_id, sha256},
    store::Token,
};
use blocking::blocking;
use route::Route;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_BODY_BYTES: usize = 64 << 20;

/// Reads in these groups give the indexer a moment to catch up, so an upload shows in the very next reply.
const AFTER_INDEXING: [&str; 8] = ["progress", "files", "documents", "research", "pages", "find", "read", "rows"];

/// Serves on a thread of its own until the sender of `stop` is dropped.
pub fn serve(listener: TcpListener, engine: Arc<Shared>, stop: oneshot::Receiver<()>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let run = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(32).build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            let app = Router::new().fallback(respond).with_state(engine);
            tokio::spawn(beakr_runtime::server::serve(listener, app));
            _ = stop.await;
            io::Result::Ok(())
        })
    };
    thread::Builder::new().name("beakr-server".into()).spawn(run).map(drop)
}

async fn respond(State(engine): State<Arc<Shared>>, request: axum::extract::Request) -> Response {
    let (head, body) = request.into_parts();
    let outcome = match head.uri.path().strip_prefix(grants::PREFIX) {
        Some(grant) => storage::respond(engine, &head.method, grant, body).await,
        None => respond_api(engine, head, body).await,
    };
    let id = new_id();
    let mut response = outcome.unwrap_or_else(|fault| json(fault.status, fault.envelope(&id).to_string()));
    response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|id| (REQUEST_ID, id)));
    response
}

async fn respond_api(engine: Arc<Shared>, head: Parts, body: Body) -> Result<Response> {
    let operation = route::operation(head.method.as_str(), head.uri.path())?;
    if operation.shares_route(DOCUMENT_ROUTE) {
        return Ok(json(200, extensions::listed_in(DOCUMENT)?));
    }
    // Before the key is checked, since a client sends none with an anonymous operation.
    let routes: Vec<_> = ROUTES.iter().filter(|route| route.operation.shares_route(operation)).collect();
    if routes.is_empty() {
        let route = || format!("{} {}", operation.method, operation.path);
        return Err(Fault::not_provided(beakr_sdk::optional_area(operation).map_or_else(route, Into::into)));
    }
    let token = authenticate(&engine, &head).await?;
    let too_large = |_| Fault::new(413, "payload_too_large", "The body was cut off or is larger than 64 MiB.");
    let bytes = to_bytes(body, MAX_BODY_BYTES).await.map_err(too_large)?;
    blocking(move || {
        Exchange { engine: &engine, head: &head, token: token.as_ref(), bytes: &bytes }.answer(operation, &routes)
    })
    .await
}

/// The end-user token that was sent, or none for the engine's own key.
async fn authenticate(engine: &Arc<Shared>, head: &Parts) -> Result<Option<Token>> {
    let refuse = |message| {
        Fault::new(401, "unauthorized", message).fix("send the key that `beakr local serve` printed, or a live token")
    };
    let sent = header(head, "authorization").and_then(|value| value.split_once(' '));
    let (_, secret) =
        sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(refuse("No key was sent."))?;
    // Comparing hashes keeps the time taken from telling anything about the key.
    let hash = sha256(secret.trim());
    if hash == sha256(engine.key.expose()) {
        return Ok(None);
    }
    let engine = engine.clone();
    let token = blocking(move || engine.store.read(|db| db.live_token(&hash))).await?;
    token.map(Some).ok_or(refuse("The key is wrong, revoked or expired."))
}

struct Exchange<'a> {
    engine: &'a Shared,
    head: &'a Parts,
    token: Option<&'a Token>,
    bytes: &'a [u8],
}

impl Exchange<'_> {
    /// `routes` is the one route of `operation`, or one for each command of a door.
    fn answer(&self, operation: &Operation, routes: &[&Route]) -> Result<Response> {
        let first = routes[0];
        if let Some((token, scope)) = self.token.zip(operation.scope)
            && !token.scopes.iter().any(|held| held == scope)
        {
            let fault = Fault::new(403, "insufficient_scope", format!("This token lacks the scope {scope}."));
            return Err(fault.detail("required_scope", scope));
        }
        let body = route::body(operation, self.bytes, first.operation.selector.is_some())?;
        let Some((selector, _)) = first.operation.selector else { return self.run(first, &body) };

        let command = body[selector].as_str().unwrap_or_default();
        let route = routes.iter().find(|route| route.operation.selector == Some((selector, command)));
        let route = route.ok_or_else(|| Fault::not_provided(format!("the {selector} \"{command}\"")));
        let outcome =
            route.and_then(|route| route.check_arguments(operation, &body).and_then(|()| self.run(route, &body)));
        outcome.or_else(|fault| Ok(json(200, door::refusal(operation, command, fault)?)))
    }

    fn run(&self, route: &Route, body: &Value) -> Result<Response> {
        let Self { engine, head, token, .. } = *self;
        let inputs = route.inputs(head.uri.path(), head.uri.query().unwrap_or_default(), body)?;
        let extensions = &Extensions::of(route.operation, head.uri.query().unwrap_or_default(), body)?;
        let filed_by = self.filed_by();
        let prefers_quick = header(head, "prefer").is_some_and(|all| all.split(',').any(|one| one.trim() == "quick"));
        let work = |db: &_| {
            let request = Request {
                db,
                engine,
                token,
                filed_by: &filed_by,
                extensions,
                prefers_quick,
                created: Cell::new(false),
            };
            let reply = self.run_once(route, &request, inputs.clone())?;
            Ok(json(if request.created.get() { 201 } else { route.status }, reply))
        };
        if route.operation.reads {
            if AFTER_INDEXING.contains(&route.group) {
                engine.catch_up(route.group == "progress");
            }
            return engine.store.read(work);
        }
        let response = if head.method == Method::DELETE { engine.store.free(work) } else { engine.store.write(work) }?;
        engine.pace.wake();
        Ok(response)
    }

    /// Keeps the reply in the same transaction as the change, so a repeated key never repeats the change.
    fn run_once(&self, route: &Route, request: &Request<'_>, inputs: Object) -> Result<String> {
        let Some(key) = header(self.head, "idempotency-key").filter(|_| route.operation.replays) else {
            return (route.run)(request, inputs);
        };
        let key = format!("{} {key}", self.token.map_or("", |token| &token.id));
        let asked = sha256([self.head.uri.path().as_bytes(), self.bytes].concat());
        match request.db.kept_reply(&key)? {
            Some((earlier, reply)) if earlier == asked => Ok(reply),
            Some(_) => Err(Fault::invalid("This Idempotency-Key was already used for a different request.")
                .code("idempotency_key_reused")
                .fix("send a new key")),
            None => {
                let reply = (route.run)(request, inputs)?;
                request.db.keep_reply(&key, &asked, &reply).map(|()| reply)
            }
        }
    }

    fn filed_by(&self) -> ProposalFiledBy {
        let label = |name| header(self.head, name).map(text::label).filter(|label| !label.is_empty());
        let (client, agent) = (label("x-beakr-client"), label("x-beakr-agent"));
        let name = self.token.map_or(USER_NAME, |token| &token.subject);
        let via = agent.as_ref().or(client.as_ref()).map(|via| format!(" via {via}")).unwrap_or_default();
        model!(ProposalFiledBy {
            text: format!("filed by {name}{via}"),
            user_name: name,
            client?: client,
            agent?: agent,
            run?: label("x-beakr-run"),
        })
    }
}

fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

fn json(status: u16, body: impl Into<Body>) -> Response {
    match StatusCode::from_u16(status).unwrap_or_default() {
        StatusCode::NO_CONTENT => StatusCode::NO_CONTENT.into_response(),
        status => (status, [(CONTENT_TYPE, "application/json")], body.into()).into_response(),
    }
}
