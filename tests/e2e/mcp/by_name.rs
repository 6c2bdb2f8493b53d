//! `discover_tools`, `call_tool` and `call_write_tool`.

use beakr_sdk::{api::OPERATIONS, runtime::Output};
use beakr_tests::{Answer, ID, contract};
use serde_json::{Value, json};

use super::{ACCEPT, PROPOSAL, api, assert_has, connect};

#[test]
fn every_public_operation_runs_through_its_own_door_only() {
    let mock = api().with_sessions();
    let mut host = super::Host::start(crate::sandbox().api(&mock).env("BEAKR_MCP_SESSIONS", "off"), "mcp");
    let is_for_agents = |operation| !beakr_sdk::sessions::needs_person(&beakr_sdk::Call::new(operation));
    for operation in
        OPERATIONS.iter().filter(|it| !it.private && !it.mints && it.output != Output::Bytes && is_for_agents(it))
    {
        let route = contract::route(&format!("{} {}", operation.method, operation.path));
        let required = operation.inputs.iter().filter(|field| field.required);
        let arguments: Value =
            required.map(|field| (field.name, route.sample_input(field.name, field.location.in_body()))).collect();
        let mut call = json!({"name": operation.id, "arguments": arguments});
        let (right, wrong) =
            if operation.reads { ("call_tool", "call_write_tool") } else { ("call_write_tool", "call_tool") };
        let before = mock.sent(&route.name).len();
        host.fails(wrong, call.clone(), "wrong_tool");
        if operation.destructive {
            host.fails(right, call.clone(), "confirmation_required");
            call["confirm"] = true.into();
        }
        host.ok(right, call);
        assert_eq!(mock.sent(&route.name).len(), before + 1, "{}", operation.id);
    }
}

#[test]
fn what_mints_a_credential_or_is_undocumented_is_not_offered() {
    let mock = api();
    let mut host = connect(&mock);
    for operation in OPERATIONS.iter().filter(|operation| operation.mints || operation.private) {
        host.fails("call_write_tool", json!({"name": operation.id, "confirm": true}), "unknown_tool");
        assert!(!host.ok("discover_tools", json!({"search": operation.id})).contains(&format!("- {}:", operation.id)));
    }
    host.fails("call_tool", json!({"name": "knowledge_base_write", "arguments": {"action": "help"}}), "wrong_tool");
    host.fails("call_tool", json!({"name": "call_write_tool"}), "wrong_tool");
    host.fails("call_tool", json!({"name": "call_tool"}), "invalid_arguments");
}

#[test]
fn the_reviewed_hash_rule_holds_for_the_bare_operation() {
    let mock = api();
    mock.reply(PROPOSAL, json!({"id": ID, "changes_card_tables": true, "content_hash": "a".repeat(64)}));
    let call = json!({"name": "knowledge.accept_proposal", "arguments": {"proposal_id": ID}, "confirm": true});
    connect(&mock).fails("call_write_tool", call, "review_required");
    assert!(mock.sent(ACCEPT).is_empty());
}

#[test]
fn arguments_are_mended_resolved_and_checked() {
    const UPDATE: &str = "PATCH /v1/projects/{project_id}";
    let mock = api();
    mock.reply(UPDATE, Answer::raw(200, "application/json", r#"{"size":12345678901234567890123}"#));
    let mut host = connect(&mock);
    let arguments = json!({"project_id": "Sales", "tags": "[\"a\"]", "description": null}).to_string();
    let text = host.ok("call_write_tool", json!({"name": "projects.update", "arguments": arguments}));
    assert_eq!(text, r#"{"size":12345678901234567890123}"#);
    let request = mock.only(UPDATE);
    assert_eq!((request.path.ends_with(ID), request.body), (true, json!({"tags": ["a"], "description": null})));

    host.ok("call_tool", json!({"name": "organizations.members"}));
    assert!(mock.only("GET /v1/organizations/{org_id}/members").path.contains(ID));
    for arguments in [json!({"limit": 0}), json!({"limt": 1})] {
        let error = host.fails("call_tool", json!({"name": "files.list", "arguments": arguments}), "invalid_arguments");
        assert_has(error["message"].as_str().unwrap(), "limit");
    }
}

#[test]
fn a_long_event_stream_says_where_to_go_on_from() {
    let mock = api();
    let stream: String = (1..=30).map(|n| format!("id: {n}\ndata: {}\n\n", "e".repeat(999))).collect();
    mock.reply("GET /v1/runs/{run_id}/events", Answer::raw(200, "text/event-stream", stream));
    let text = connect(&mock).ok("call_tool", json!({"name": "runs.events", "arguments": {"run_id": ID}}));
    let shown = text.lines().filter(|line| line.len() == 999).count();
    assert!(shown < 30 && text.ends_with(&format!("last_event_id=\"{shown}\".")), "{shown}");
}

#[test]
fn plain_words_find_the_right_call_first() {
    let mock = api();
    let mut host = connect(&mock);
    let searches = [
        ("create project", "create_project"),
        ("Create a new folder", "folders.create"),
        ("delete file", "files.delete"),
        ("rename folder", "folders.update"),
        ("list project members", "projects.members"),
        ("accept proposal", "accept_proposal"),
        ("upload", "upload_files"),
        ("member", "add_project_member"),
        ("slack", "integrations"),
        ("research", "research"),
    ];
    for (search, wanted) in searches {
        let found = host.ok("discover_tools", json!({"search": search}));
        assert!(found.starts_with(&format!("- {wanted}: ")), "{search}: {}", found.lines().next().unwrap());
    }
    assert_has(
        &host.ok("discover_tools", json!({"search": "projects.delete"})),
        "run with: call_write_tool, confirm: true",
    );
    assert_has(&host.ok("discover_tools", json!({"search": "zzzz"})), "Nothing matches.");
    assert_has(&host.ok("discover_tools", json!({})), "- jobs: get\n");
}
