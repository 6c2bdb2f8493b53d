//! Lifecycles, failures, concurrency, progress and cancellation.

use std::{
    io::{BufRead, BufReader, Read},
    net::TcpListener,
    sync::{Mutex, mpsc},
};

use beakr_tests::{Answer, KEY};
use serde_json::json;

use super::{
    Host, RESEARCH, api, assert_has, connect,
    host::{HANG, modern_meta, text},
};
use crate::sandbox;

#[test]
fn each_revision_with_a_handshake_is_served_even_after_a_probe() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut host = Host::spawn(sandbox(), "mcp --verbose");
        let probe = host.request("server/discover", json!({"_meta": modern_meta()}));
        assert_has(&probe["supportedVersions"].to_string(), "2026-07-28");
        host.initialize(revision);
        assert_eq!(host.server["protocolVersion"], revision);
        assert_eq!(host.server["serverInfo"], json!({"name": "beakr", "version": env!("CARGO_PKG_VERSION")}));
        assert_eq!(host.server["capabilities"]["tools"]["listChanged"], true);
        assert!(host.lists("research"));
        assert_eq!(host.close(), Some(0));
    }
    assert_eq!(sandbox().run("mcp").ok(), "");
}

#[test]
fn requests_name_the_client_agent_and_run() {
    let mock = api();
    connect(&mock).ok("research", json!({"query": "why"}));
    let labelled = sandbox().api(&mock).env("BEAKR_AGENT", "reviewer").env("BEAKR_RUN", "night-1");
    Host::start(labelled, "mcp").ok("research", json!({"query": "why"}));
    let [plain, labelled] = &mock.sent(RESEARCH)[..] else { panic!() };
    assert_eq!(plain.header("x-beakr-client"), Some(concat!("beakr-mcp/", env!("CARGO_PKG_VERSION"))));
    assert_eq!(plain.header("x-beakr-agent"), Some("test -host/1.2"));
    assert_eq!(plain.header("x-beakr-run").unwrap().strip_prefix("stdio:").unwrap().len(), 32);
    assert_eq!((labelled.header("x-beakr-agent"), labelled.header("x-beakr-run")), (Some("reviewer"), Some("night-1")));
}

#[test]
fn every_failure_is_a_tool_error_and_the_server_stays_up() {
    let mock = api();
    let mut host = connect(&mock);
    let body =
        json!({"error": {"code": "forbidden", "message": "No\u{202e}.", "fix": "Ask Kim.", "request_id": "r-7"}});
    mock.reply(RESEARCH, Answer::json(403, body));
    assert_eq!(
        host.fails("research", json!({"query": "why"}), "forbidden"),
        json!({"status": "error", "error_code": "forbidden", "message": "No\u{202e}.", "fix": "Ask Kim.", "request_id": "r-7"})
    );
    mock.reply(RESEARCH, Answer::raw(200, "application/json", "{\"text\":"));
    host.fails("research", json!({"query": "why"}), "unexpected_response");
    assert_eq!(
        host.fails("reserch", json!({}), "unknown_tool")["fix"].as_str().unwrap().get(..21),
        Some("did you mean research")
    );
    let error = host.fails("research", json!({}), "invalid_arguments");
    assert_eq!(
        error["fix"],
        r#"call research like {"query":"When does Acme renew?"}; optional: project, quick, sources"#
    );
    assert_eq!(
        host.fails("research", json!({"query": "why", "project": "Sale"}), "scope_not_found")["fix"],
        "did you mean \"Sales\"?"
    );
    host.write("not json");
    host.write(&"[".repeat(100_000));
    assert_has(&host.ok("list_projects", json!({})), "Sales");
}

#[test]
fn no_credential_and_a_broken_config_are_tool_errors_too() {
    let error = Host::start(sandbox(), "mcp").fails("list_projects", json!({}), "not_authenticated");
    assert_has(error["fix"].as_str().unwrap(), "beakr auth login");

    let mut host = Host::start(sandbox().env("BEAKR_BASE_URL", "ftp://nowhere"), "mcp");
    assert!(host.lists("research"));
    assert_has(host.fails("research", json!({"query": "why"}), "usage")["message"].as_str().unwrap(), "address");
}

#[test]
fn a_dry_run_shows_the_write_and_sends_nothing() {
    let mock = api();
    let arguments = json!({"name": "projects.create", "arguments": {"name": "Launch"}});
    let shown = Host::start(sandbox().api(&mock), "mcp --dry-run").ok("call_write_tool", arguments);
    assert!(shown.starts_with("Dry run: POST") && shown.contains(r#""body":{"name":"Launch"}"#), "{shown}");
    assert!(mock.sent("POST /v1/projects").is_empty());
}

#[test]
fn a_slow_call_reports_progress_and_holds_up_no_other() {
    let mock = api();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    mock.handle(RESEARCH, move |_| {
        _ = released.lock().unwrap().recv_timeout(HANG);
        json!({"text": "At last.", "answer": ""}).into()
    });
    let mut host = connect(&mock);
    let slow = json!({"name": "research", "arguments": {"query": "why"}, "_meta": {"progressToken": "p"}});
    let slow = host.send("tools/call", slow);
    assert_has(&host.ok("list_projects", json!({})), "Sales");
    let progress = host.receive();
    assert_eq!(
        (&progress["method"], &progress["params"]["progressToken"]),
        (&json!("notifications/progress"), &json!("p"))
    );
    release.send(()).unwrap();
    assert_eq!(text(&host.result(slow), false), "At last.");
}

#[test]
fn cancelling_a_call_drops_its_request() {
    let api = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", api.local_addr().unwrap());
    // The first request asks for the installation's document. A retry of it would race with the call.
    let machine = sandbox().env("BEAKR_BASE_URL", url).env("BEAKR_API_KEY", KEY).env("BEAKR_MCP_SESSIONS", "off");
    let mut host = Host::spawn(machine, "mcp --retries 0");
    drop(api.accept().unwrap());
    host.initialize("2025-11-25");
    let id = host.send("tools/call", json!({"name": "research", "arguments": {"query": "why"}}));
    let (connection, _) = api.accept().unwrap();
    connection.set_read_timeout(Some(HANG)).unwrap();
    let (mut connection, mut request) = (BufReader::new(connection), String::new());
    connection.read_line(&mut request).unwrap();
    assert!(request.starts_with(RESEARCH), "{request}");
    host.write(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}).to_string(),
    );
    connection.read_to_string(&mut request).expect("the server hangs up");
    assert!(host.lists("research"));
}
