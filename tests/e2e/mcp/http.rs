//! `beakr mcp --http`: who gets in, and whom their calls act as.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use beakr_sdk::runtime::{Pool, reqwest::Url};
use beakr_tests::{Answer, ID, KEY, Mock, Sandbox, sample_with};
use serde_json::{Value, json};

use super::{
    RESEARCH, api, assert_has,
    host::{handshake, modern_meta, text},
};
use crate::sandbox;

struct Served {
    child: Child,
    url: Url,
    _sandbox: Sandbox,
}

struct Response {
    status: u16,
    session: String,
    challenge: String,
    /// The last JSON-RPC message.
    message: Value,
}

impl Served {
    /// A server whose operator is signed in, in an organization, with a project pinned.
    fn start(mock: &Mock, flags: &str) -> Self {
        let sandbox =
            sandbox().api(mock).env("BEAKR_PROJECT_ID", ID).env("BEAKR_ORG_ID", ID).env("BEAKR_AGENT", "operator");
        let mut child =
            sandbox.command(&format!("mcp --http 127.0.0.1:0 {flags}")).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.split(' ').find(|word| word.ends_with("/mcp")).unwrap_or_else(|| panic!("{line}"));
        Self { child, url: url.parse().unwrap(), _sandbox: sandbox }
    }

    async fn post(&self, headers: &[(&str, &str)], method: &str, params: Value) -> Response {
        let request = Pool::default().client(&self.url).unwrap().post(self.url.clone());
        let usual = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        let request = usual.iter().chain(headers).fold(request, |request, (name, value)| request.header(*name, *value));
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let response = request.body(body.to_string()).send().await.unwrap();
        let session = response.headers().get("mcp-session-id").map_or("", |id| id.to_str().unwrap()).into();
        let challenge = response.headers().get("www-authenticate").map_or("", |text| text.to_str().unwrap()).into();
        let (status, body) = (response.status().as_u16(), response.text().await.unwrap());
        let mut messages = body.lines().filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        Response { status, session, challenge, message: messages.next_back().unwrap_or_default() }
    }

    /// One request under 2026-07-28, which needs no session.
    async fn modern(&self, token: &str, method: &str, mut params: Value) -> Value {
        let (bearer, name) = (format!("Bearer {token}"), params["name"].as_str().map(String::from));
        let mut headers =
            vec![("authorization", &*bearer), ("mcp-protocol-version", "2026-07-28"), ("mcp-method", method)];
        headers.extend(name.as_deref().map(|name| ("mcp-name", name)));
        params["_meta"] = modern_meta();
        let Response { status, mut message, .. } = self.post(&headers, method, params).await;
        assert_eq!(status, 200, "{message}");
        message["result"].take()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[tokio::test]
async fn it_wants_a_token_its_own_host_and_no_strange_origin() {
    let mock = api();
    let served = Served::start(&mock, "--allow-host mcp.test --allow-origin https://app.test");
    let token = ("authorization", "bearer ana");
    let cases: [(&[_], _); 9] = [
        (&[], 401),
        (&[("authorization", "Bearer ")], 401),
        (&[("authorization", "Basic YTpi")], 401),
        (&[token], 200),
        (&[token, ("host", "other.test")], 403),
        (&[token, ("host", "mcp.test")], 200),
        (&[token, ("origin", "https://other.test")], 403),
        (&[token, ("origin", "https://app.test:444")], 403),
        (&[token, ("origin", "https://app.test")], 200),
    ];
    for (headers, status) in cases {
        assert_eq!(served.post(headers, "initialize", handshake("2025-11-25")).await.status, status, "{headers:?}");
    }
    let served = Served::start(&mock, "");
    let own = format!("http://localhost:{}", served.url.port().unwrap());
    for (host, origin, status) in [
        (served.url.authority(), "http://localhost:3000", 403),
        (served.url.authority(), &*own, 200),
        ("localhost:3000", "http://localhost:3000", 200),
        ("other.test", "http://other.test", 403),
    ] {
        let headers = [token, ("host", host), ("origin", origin)];
        assert_eq!(served.post(&headers, "initialize", handshake("2025-11-25")).await.status, status, "{headers:?}");
    }
}

#[tokio::test]
async fn it_takes_api_keys_and_advertises_no_sign_in() {
    let mock = api();
    mock.reply("GET /v1/me", Answer::error(401, "invalid_api_key", "No."));
    let served = Served::start(&mock, "");
    for token in ["Bearer revoked", "Bearer eyJhbGciOiJSUzI1NiJ9.e30.c2ln"] {
        let refused = served.post(&[("authorization", token)], "initialize", handshake("2025-11-25")).await;
        assert_eq!((refused.status, &*refused.challenge), (401, r#"Bearer realm="beakr", error="invalid_token""#));
    }
    assert_eq!(mock.only("GET /v1/me").header("authorization"), Some("Bearer revoked"));
    for path in ["", "/mcp"] {
        let url = served.url.join(&format!("/.well-known/oauth-protected-resource{path}")).unwrap();
        assert_eq!(Pool::default().client(&url).unwrap().get(url.clone()).send().await.unwrap().status(), 404);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_message_of_14_mb_takes_under_500_mb() {
    let mock = api();
    let served = Served::start(&mock, "");
    let zeros = format!("[{}0]", "0,".repeat(7_000_000));
    for junk in [serde_json::from_str(&zeros).unwrap(), Value::from(zeros)] {
        let call = json!({"name": "upload_files", "arguments": {"paths": junk}});
        assert_eq!(served.post(&[("authorization", "Bearer ana")], "tools/call", call).await.status, 413);
    }
    // The dearest shape that is still taken, through a tool that hands it on to another.
    let junk = vec![json!({"": {"": {"": {"": 0}}}}); 55_000];
    let arguments = json!({"action": "help", "junk": junk, "text": "a, ".repeat(4_300_000)});
    let call =
        json!({"name": "call_write_tool", "arguments": {"name": "knowledge_base_write", "arguments": arguments}});
    text(&served.modern("ana", "tools/call", call).await, false);
    let status = std::fs::read_to_string(format!("/proc/{}/status", served.child.id())).unwrap();
    let peak: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak * 1024 < 500_000_000, "{peak} KiB");
}

#[test]
fn a_caller_who_stalls_is_dropped() {
    let mock = api();
    let served = Served::start(&mock, "");
    beakr_tests::assert_drops_stalled_callers(served.url.authority(), "/mcp", "ana");
}

#[tokio::test]
async fn each_caller_acts_as_themselves_and_never_as_the_operator() {
    let mock = api();
    let ids = [("ana", "aaaaaaaa-0000-4000-8000-000000000000"), ("bo", "bbbbbbbb-0000-4000-8000-000000000000")];
    mock.handle("GET /v1/projects", move |request| {
        let (_, id) = ids.iter().find(|(token, _)| request.header("authorization").unwrap().ends_with(token)).unwrap();
        json!({"data": [sample_with("ProjectOut", json!({"name": "Mine", "id": id}))]}).into()
    });
    let served = Served::start(&mock, "");
    for (token, id) in ids {
        let call = json!({"name": "research", "arguments": {"query": "why", "project": "Mine"}});
        text(&served.modern(token, "tools/call", call).await, false);
        let sent = mock.sent(RESEARCH).pop().unwrap();
        assert_eq!(
            (sent.header("authorization"), &sent.body["project_id"]),
            (Some(&*format!("Bearer {token}")), &json!(id))
        );
        assert_eq!((sent.header("x-org-id"), sent.header("x-beakr-agent")), (None, Some("modern/2")));
    }
    served.modern("ana", "tools/call", json!({"name": "research", "arguments": {"query": "why"}})).await;
    assert_eq!(mock.sent(RESEARCH).pop().unwrap().body.get("project_id"), None);
    assert!(mock.requests().iter().all(|request| !request.header("authorization").unwrap_or_default().contains(KEY)));
}

#[tokio::test]
async fn a_session_belongs_to_the_token_that_opened_it() {
    let mock = api();
    let served = Served::start(&mock, "");
    let session = served.post(&[("authorization", "Bearer ana")], "initialize", handshake("2025-11-25")).await.session;
    let call = json!({"name": "research", "arguments": {"query": "why"}});
    let as_caller = |bearer| [("authorization", bearer), ("mcp-session-id", &*session)];
    assert_eq!(served.post(&as_caller("Bearer bo"), "tools/call", call.clone()).await.status, 404);
    text(&served.post(&as_caller("Bearer ana"), "tools/call", call).await.message["result"], false);
    assert_eq!(mock.only(RESEARCH).header("x-beakr-agent"), Some("test -host/1.2"));
}

#[tokio::test]
async fn nothing_acts_on_the_servers_machine() {
    let mock = api();
    let served = Served::start(&mock, "");
    let listing = served.modern("ana", "tools/list", json!({})).await;
    assert_eq!(listing["cacheScope"], "private");
    assert_has(&listing.to_string(), "\"remember\"");
    for name in ["update_beakr", "upload_files"] {
        assert!(!listing.to_string().contains(name));
        for call in [json!({"name": name}), json!({"name": "call_write_tool", "arguments": {"name": name}})] {
            assert_has(&text(&served.modern("ana", "tools/call", call).await, true), "not offered over HTTP");
        }
    }
}

#[test]
fn it_refuses_the_local_engine_and_an_address_that_is_not_one() {
    sandbox().local().run("mcp --http").fails(2, "beakr local serve");
    sandbox().run("mcp --http 99999").fails(2, "Cannot listen on 99999");
    sandbox().run("mcp --http 0 --allow-origin app.test").fails(2, "is not an origin");
}
