//! A loopback server that checks each request against the contract, and answers as a test tells it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, request::Parts},
    response::Response,
};
use beakr_sdk::Beakr;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::contract::{self, Route};

/// The API key that tests send.
pub const KEY: &str = "bk_test_0123456789abcdef0123";

/// A request that the server received.
#[derive(Debug, Clone)]
pub struct Request {
    /// `METHOD /path/{template}`, or the literal path where the contract has no such route.
    pub route: String,
    /// The path, still percent-encoded.
    pub path: String,
    /// The decoded query.
    pub query: Vec<(String, String)>,
    /// The headers.
    pub headers: HeaderMap,
    /// The body as JSON, or `null`.
    pub body: Value,
    /// The body as it came.
    pub bytes: Bytes,
}

impl Request {
    /// The first value of a query parameter.
    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// A header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Requires a value for every query parameter and top-level body field of the route.
    #[track_caller]
    pub fn assert_has_every_input(&self) {
        let route = contract::route(&self.route);
        let query = route
            .parameters()
            .iter()
            .filter(|parameter| parameter["in"] == "query")
            .filter_map(|parameter| parameter["name"].as_str());
        let unsent: Vec<_> = query
            .filter(|name| self.query(name).is_none())
            .chain(route.body_fields().filter(|name| self.body.get(name).is_none()))
            .collect();
        assert!(unsent.is_empty(), "{} was sent without {unsent:?}", self.route);
    }
}

/// A reply for the server to give. A JSON value converts to one with status 200.
#[derive(Debug, Clone)]
pub struct Answer {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Answer {
    /// A JSON reply.
    pub fn json(status: u16, body: Value) -> Self {
        Self::raw(status, "application/json", body.to_string())
    }

    /// A refusal in the error envelope.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::json(
            status,
            json!({"detail": message, "error": {"code": code, "message": message, "details": {}, "request_id": "req-1"}}),
        )
    }

    /// Any bytes.
    pub fn raw(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }.header("content-type", content_type)
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

impl From<Value> for Answer {
    fn from(body: Value) -> Self {
        Self::json(200, body)
    }
}

type Handler = Arc<dyn Fn(&Request) -> Answer + Send + Sync>;

#[derive(Default)]
struct State {
    handlers: Vec<(String, Handler)>,
    requests: Vec<Request>,
    violations: Vec<String>,
    delay: Duration,
    has_sessions: bool,
    is_older: bool,
}

/// The server. A route with no handler answers with a sample of its contract reply.
///
/// A request that breaks the contract gets 422, and fails the test when the server is dropped. It lacks the routes of
/// sessions, and takes no note of a request to one, until it is given [`with_sessions`](Self::with_sessions).
pub struct Mock {
    url: String,
    state: Arc<Mutex<State>>,
    _stop: oneshot::Sender<()>,
}

impl Mock {
    /// Starts a server on a thread of its own.
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (stop, stopped) = oneshot::channel();
        let mock =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default(), _stop: stop };
        let state = mock.state.clone();
        let app = axum::Router::new().fallback(move |request: axum::extract::Request| async move {
            let (parts, body) = request.into_parts();
            let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
            let Answer { status, headers, body } =
                tokio::task::spawn_blocking(move || answer(&state, parts, bytes)).await.unwrap();
            let response = headers
                .iter()
                .fold(Response::builder().status(status), |response, (name, value)| response.header(name, value));
            response.body(Body::from(body)).unwrap()
        });
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app).into_future());
                _ = stopped.await;
            });
        });
        mock
    }

    /// Serves the routes of sessions too.
    #[must_use]
    pub fn with_sessions(self) -> Self {
        self.state.lock().unwrap().has_sessions = true;
        let token = json!({"token": "bk_st_sample", "expires_at": "2999-01-01T00:00:00Z"});
        self.reply(
            "POST /v1/sessions",
            Answer::json(201, contract::sample_with("SessionOut", json!({"token": token}))),
        );
        let write = json!({"anywhere": true, "projects": [], "refused": []});
        self.reply(
            "GET /v1/sessions/current/status",
            contract::sample_with("SessionStatusOut", json!({"write": write})),
        );
        self
    }

    /// Keeps to the contract of the last release, and publishes that.
    #[must_use]
    pub fn older(self) -> Self {
        self.state.lock().unwrap().is_older = true;
        self.reply("GET /v1/public/openapi.json", contract::document(true).clone());
        self
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// An SDK client for it.
    pub fn client(&self) -> Beakr {
        Beakr::builder().base_url(&self.url).api_key(KEY).build().unwrap()
    }

    /// Always gives this answer on `METHOD /path/{template}`.
    pub fn reply(&self, route: &str, answer: impl Into<Answer>) -> &Self {
        let answer = answer.into();
        self.handle(route, move |_| answer.clone())
    }

    /// Answers a route with a function, in place of any earlier one. Outside the contract, `route`
    /// is a method and a literal path, or a prefix of one that ends in `*`.
    pub fn handle(&self, route: &str, handler: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> &Self {
        self.state.lock().unwrap().handlers.push((route.into(), Arc::new(handler)));
        self
    }

    /// Holds back every answer, as a distant server would.
    pub fn delay(&self, delay: Duration) {
        self.state.lock().unwrap().delay = delay;
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The requests to one route.
    pub fn sent(&self, route: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.route == route).collect()
    }

    /// The one request to a route.
    #[track_caller]
    pub fn only(&self, route: &str) -> Request {
        let mut sent = self.sent(route);
        assert_eq!(
            sent.len(),
            1,
            "requests to {route}, among {:?}",
            self.requests().iter().map(|request| &request.route).collect::<Vec<_>>()
        );
        sent.remove(0)
    }

    /// Forgets the requests so far.
    pub fn clear(&self) {
        self.state.lock().unwrap().requests.clear();
    }

    /// Takes the breaches of the contract so far, for a test that expects some.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().violations)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let violations = self.take_violations();
        assert!(violations.is_empty() || std::thread::panicking(), "requests broke the contract: {violations:#?}");
    }
}

fn answer(state: &Mutex<State>, parts: Parts, bytes: Bytes) -> Answer {
    let (method, path) = (parts.method.as_str(), parts.uri.path());
    let (mut found, mut state) = (contract::find(method, path), state.lock().unwrap());
    let absent = Answer::json(404, json!({"detail": "Not Found"}));
    if !state.has_sessions && (path.starts_with("/v1/sessions") || path.ends_with("/project-isolation")) {
        return absent;
    }
    if let Some((route, _)) = found.as_mut().filter(|_| state.is_older) {
        let Some(older) = contract::released_routes().iter().find(|older| older.name == route.name) else {
            return absent;
        };
        *route = older;
    }
    let request = Request {
        route: found.as_ref().map_or_else(|| format!("{method} {path}"), |(route, _)| route.name.clone()),
        path: path.into(),
        query: url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
        headers: parts.headers,
        bytes,
    };
    let mut problems =
        found.as_ref().map_or(Vec::new(), |(route, path)| route.check_request(path, &request.query, &request.body));
    state.requests.push(request.clone());
    let serves = |route: &str| {
        route == request.route || route.strip_suffix('*').is_some_and(|prefix| request.route.starts_with(prefix))
    };
    let handler = state.handlers.iter().rev().find(|(route, _)| serves(route)).map(|(_, handler)| handler.clone());
    problems.extend((found.is_none() && handler.is_none()).then(|| "no such route".into()));
    state.violations.extend(problems.iter().map(|problem| format!("{}: {problem}", request.route)));
    let delay = state.delay;
    drop(state);
    std::thread::sleep(delay);
    match (handler, found) {
        (Some(handler), _) if problems.is_empty() => handler(&request),
        (_, Some((route, _))) if problems.is_empty() => sample_answer(route),
        _ => Answer::error(422, "validation_error", &problems.join("; ")),
    }
}

fn sample_answer(route: &Route) -> Answer {
    let responses = route.operation["responses"].as_object().unwrap();
    let (status, response) = responses.iter().find(|(status, _)| status.starts_with('2')).unwrap();
    let status = status.parse().unwrap();
    // The overlay types these open replies, and its types need an id.
    let named = json!({"id": contract::ID, "name": "sample"});
    match response["content"].as_object().and_then(|content| content.iter().next()) {
        None => Answer { status, headers: Vec::new(), body: Vec::new() },
        Some((media_type, media)) if media_type == "application/json" => match contract::sample_of(&media["schema"]) {
            open if open == json!({}) && !route.name.contains("openapi") => Answer::json(status, named),
            page if page == json!({"data": [{}]}) => Answer::json(status, json!({"data": [named]})),
            body => Answer::json(status, body),
        },
        Some((media_type, _)) if media_type == "text/event-stream" => Answer::raw(
            status,
            media_type,
            "id: 1\ndata: {\"type\":\"stream_complete\",\"data\":{\"status\":\"completed\"}}\n\n",
        ),
        Some((media_type, _)) => Answer::raw(status, media_type, "sample"),
    }
}
