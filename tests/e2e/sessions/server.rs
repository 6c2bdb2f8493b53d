//! Sessions and the MCP server.

use super::*;
use crate::mcp::host::Host;

fn ask(project: &str) -> Value {
    json!({"query": "why", "project": project})
}

#[test]
fn the_server_holds_a_session_in_memory_and_ends_it() {
    let server = Server::start();
    let beakr = server.terminal().env("BEAKR_CONFIRM_LOCK", BOARD);
    let files = beakr.home(".beakr/sessions");
    let mut host = Host::start(beakr, "mcp");
    host.ok("research", ask("Sales"));
    let held = host.fails("research", ask("Board"), "session_lock_confirm");
    assert!(held["fix"].as_str().unwrap().contains(&format!("confirm_lock: \"{BOARD}\"")));
    host.fails("research", json!({"query": "why", "confirm_lock": "yes"}), "invalid_arguments");
    let inner = json!({"query": "why", "project": "Board", "confirm_lock": BOARD});
    assert!(
        host.ok("call_tool", json!({"name": "research", "arguments": inner})).starts_with("Session: Locked to Børd")
    );
    host.ok("research", ask("Sales"));
    assert_eq!(server.mock.sent(READ).pop().unwrap().header("x-beakr-confirm-lock"), None);
    assert!(host.ok("session_status", json!({})).contains("Status: active"));
    host.fails("session_scope", json!({"drop": ["Sales"]}), "session_not_picked");
    host.fails("start_session", json!({"read": ["Sales"]}), "session_already_started");
    assert!(!files.exists() && server.bearers(READ).iter().all(|bearer| bearer == "bk_st_0_1"));
    assert_eq!(host.close(), Some(0));
    assert!(server.state().sessions[0].has_ended);
}

#[test]
fn no_tool_widens_a_session() {
    let server = Server::start();
    let mut host = Host::start(server.terminal(), "mcp");
    host.ok("start_session", json!({"write": ["Sales", "Launch"]}));
    host.ok("session_scope", json!({"drop": ["Launch"], "drop_write": ["Sales"]}));
    assert_eq!(server.state().sessions[0].lists, Some([vec![SALES.into()], vec![]]));
    host.fails("start_session", json!({"write": ["Board"]}), "session_widen_needs_person");
    for (name, arguments, code) in [
        ("sessions.create", json!({}), "unknown_tool"),
        ("sessions.end", json!({"session_id": id_of(0)}), "session_outside_conversation"),
        ("organizations.set_isolation", json!({"session_mode": "automatic"}), "session_outside_conversation"),
        (
            "projects.update",
            json!({"project_id": BOARD, "boundary_preset": "internal"}),
            "session_outside_conversation",
        ),
    ] {
        host.fails("call_write_tool", json!({"name": name, "arguments": arguments, "confirm": true}), code);
    }
    server.state().sessions[0].has_ended = true;
    host.fails("research", ask(SALES), "session_write_scope");
    assert_eq!(server.state().sessions[1].lists, Some([vec![], vec![]]));
}

#[test]
fn a_session_that_cannot_be_started_stops_each_call_until_it_can() {
    let server = Server::start();
    server.mock.reply(CREATE, Answer::error(500, "internal_error", "Down."));
    let mut host = Host::start(server.terminal(), "mcp");
    host.fails("research", ask("Sales"), "session_unavailable");
    assert!(server.mock.sent(READ).is_empty() && !host.lists("session_scope"));
    let state = server.state.clone();
    server.mock.handle(CREATE, move |request| state.lock().unwrap().manage(request).unwrap());
    host.ok("research", ask("Sales"));

    Host::start(server.terminal().env("BEAKR_MCP_SESSIONS", "off"), "mcp").ok("research", ask("Sales"));
    assert_eq!(server.bearers(READ), ["bk_st_0_1", "key"]);
}

#[test]
fn a_codex_thread_is_joined_and_outlives_the_server() {
    let server = Server::start();
    server.state().must_pick = true;
    let mut host = Host::start(server.terminal(), "mcp");
    assert!(host.lists("session_scope"));
    let meta = json!({"x-codex-turn-metadata": {"thread_id": "thread-1"}});
    let result = host.request("tools/call", json!({"name": "research", "arguments": ask("Sales"), "_meta": meta}));
    assert!(result["content"][0]["text"].as_str().unwrap().contains("app.example.com/pick"), "{result}");
    host.close();
    let sessions: Vec<_> = server.state().sessions.iter().map(|it| (it.conversation.clone(), it.has_ended)).collect();
    assert_eq!(sessions, [(Value::Null, true), ("thread-1".into(), false)]);
}

#[test]
fn what_a_tool_narrowed_binds_the_conversations_commands_under_any_key_and_a_damaged_record_stops_them() {
    let server = Server::start();
    let state = server.state.clone();
    server.mock.handle(CREATE, move |request| match request.body["agent_session"].is_null() {
        true => state.lock().unwrap().manage(request).unwrap(),
        false => refusal(422, "feature_not_enabled", json!({})),
    });
    let mut host = Host::start(server.conversation(), "mcp");
    host.ok("start_session", json!({"read": ["Sales"]}));
    let run = |key| {
        host.sandbox
            .command(&format!("research why -P {LAUNCH}"))
            .env("BEAKR_API_KEY", key)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!([run(KEY), run("bk_test_other")], [Some(3); 2]);
    for file in host.sandbox.home(".beakr/sessions/terminals").read_dir().unwrap() {
        std::fs::write(file.unwrap().path(), "").unwrap();
    }
    assert_eq!((run(KEY), server.bearers(READ)), (Some(1), vec!["bk_st_0_2".to_owned(); 2]));
}
