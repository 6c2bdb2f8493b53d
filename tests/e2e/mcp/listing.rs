//! Which tools are listed, and whether every host can read their schemas.

use std::net::TcpListener;

use beakr_tests::{Answer, ID, KEY, contract};
use serde_json::{Value, json};

use super::{COMMAND, DOCUMENT, Host, RESEARCH, WRITE, api, assert_has, connect};
use crate::sandbox;

const EAGER: &str = "context list_projects knowledge_base knowledge_base_write read_file research skills workboard \
    discover_tools call_tool call_write_tool remember forget start_session session_status";
const DISCOVERY: &str = "documents get_profile wiki_stats wiki_graph show_proposal accept_proposal dismiss_proposal \
    stale_facts conversations_search import_conversation org_audit_log integrations upload_files upload_status beakr_version \
    update_beakr create_project set_project_profile add_project_member edit_card_type update_existing_cards \
    card_type_settings review_options resolve_review draft_review_interview project_sources attach_source update_source \
    preview_source_rules sync_source cancel_sync remove_source recompile_source tracked_items knowledge_queue \
    cancel_compiles";

/// What the strictest host would object to.
fn objections(schema: &Value, place: &str) -> Vec<String> {
    let mut found = Vec::new();
    let banned = ["$ref", "$defs", "$schema", "oneOf", "anyOf", "allOf", "not"];
    found.extend(banned.iter().filter(|key| schema.get(key).is_some()).map(|key| format!("{place} has {key}")));
    found.extend((!schema["type"].is_string()).then(|| format!("{place} has no single type")));
    if schema["type"] == "array" {
        found.extend(objections(&schema["items"], &format!("{place}[]")));
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let plain = name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        found.extend((!plain).then(|| format!("{place} has the name {name}")));
        found.extend(objections(property, &format!("{place}.{name}")));
    }
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    found.extend(
        required.filter(|name| schema["properties"].get(name).is_none()).map(|name| format!("{place} lacks {name}")),
    );
    found
}

#[test]
fn the_host_rules_catch_what_hosts_reject() {
    let schema = json!({"oneOf": [], "required": ["x"], "properties": {"a b": {"type": ["string", "null"]}, "c": {"type": "array"}}});
    assert_eq!(objections(&schema, "").len(), 6);
}

#[test]
fn every_tool_and_operation_has_a_schema_that_hosts_accept() {
    let mock = api();
    let mut host = connect(&mock);
    assert_eq!(host.names().join(" "), format!("{EAGER} {DISCOVERY}"));
    let mut schemas = Vec::new();
    for tool in host.tools() {
        let name = tool["name"].as_str().unwrap();
        assert_eq!(tool["annotations"].as_object().unwrap().values().filter(|hint| hint.is_boolean()).count(), 4);
        let tier = if EAGER.split(' ').any(|eager| eager == name) { "eager" } else { "discovery" };
        assert_eq!(tool["_meta"]["com.thebeakr/tier"], tier);
        assert!(tool["description"].as_str().unwrap().len() <= 1024, "{name}");
        schemas.push((name.to_owned(), tool["inputSchema"].clone()));
    }
    let offered: Vec<_> =
        beakr_sdk::api::OPERATIONS.iter().filter(|it| !it.private && !it.mints && it.id != "sessions.update").collect();
    assert!(offered.len() > 130);
    for operation in offered {
        let found = host.ok("discover_tools", json!({"search": operation.id}));
        assert!(found.starts_with(&format!("- {}: ", operation.id)), "{found}");
        schemas
            .push((operation.id.into(), serde_json::from_str(found.split_once("input_schema: ").unwrap().1).unwrap()));
    }
    for (name, schema) in schemas {
        assert!(schema["type"] == "object" && schema["properties"].is_object(), "{name}");
        assert_eq!(objections(&schema, &name), [""; 0]);
    }
}

#[test]
fn the_eager_listing_is_small_and_grows_by_searching() {
    let start = |mock| Host::start(sandbox().api(mock).env("BEAKR_MCP_TOOLS", "Eager"), "mcp");
    let (mock, newer) = (api(), api().with_sessions());
    let longest = start(&newer).request("tools/list", json!({})).to_string();
    assert!(longest.len() < 14_000 && longest.contains("session_scope"), "{} bytes", longest.len());
    let mut host = start(&mock);
    assert_eq!(host.names().join(" "), EAGER);
    let instructions = host.server["instructions"].as_str().unwrap();
    assert_eq!(DISCOVERY.split(' ').find(|name| instructions.contains(name)), None);
    host.ok("wiki_stats", json!({}));

    for _ in 0..2 {
        assert_has(&host.ok("discover_tools", json!({"search": "show_proposal"})), r#""required":["proposal_id"]"#);
    }
    assert_eq!(host.names().join(" "), format!("{EAGER} show_proposal"));
    let methods: Vec<_> = host.notifications.iter().map(|message| &message["method"]).collect();
    assert_eq!(methods, ["notifications/tools/list_changed"]);
}

#[test]
fn under_2026_no_call_changes_the_listing() {
    let mock = api();
    mock.reply(RESEARCH, Answer::json(404, json!({"detail": "Not Found"})));
    let mut host = Host::start_modern(sandbox().api(&mock), "mcp --tools eager");
    assert_has(&host.ok("discover_tools", json!({"search": "proposal"})), "show_proposal");
    host.fails("research", json!({"query": "why"}), "not_provided");
    assert_eq!(host.names().join(" "), EAGER);
    assert_eq!(host.notifications, [""; 0]);
    assert_eq!(mock.only(RESEARCH).header("x-beakr-agent"), Some("modern/2"));
}

#[test]
fn tools_can_be_picked_by_name() {
    let mock = api();
    let mut host =
        Host::start(sandbox().api(&mock).env("BEAKR_MCP_TOOLS", "eager"), "mcp --tools 'documents, Research'");
    assert_eq!(host.names(), ["research", "documents"]);
    assert!(!host.server["instructions"].as_str().unwrap().contains("knowledge_base"));
    sandbox().run("mcp --tools reserch").fails(2, "did you mean research?");
}

#[test]
fn only_what_is_listed_or_offered_by_a_listed_search_runs() {
    let mock = api();
    let start = |tools: &str| Host::start(sandbox().api(&mock), &format!("mcp --tools {tools}"));
    let (note, create) = (json!({"title": "A"}), json!({"name": "projects.create", "arguments": {"name": "A"}}));
    let mut host = start("research");
    for (name, arguments) in [("forget", &note), ("call_write_tool", &create), ("wiki_stats", &json!({}))] {
        host.fails(name, arguments.clone(), "unknown_tool");
    }
    assert_eq!(host.request("resources/list", json!({}))["resources"], json!([]));
    host.send("resources/read", json!({"uri": "beakr://files/a.md"}));
    assert_eq!(host.receive()["error"]["code"], -32002);

    let mut host = start("research,call_tool,call_write_tool");
    host.fails("call_write_tool", json!({"name": "forget", "arguments": note}), "unknown_tool");
    host.fails("call_write_tool", create.clone(), "unknown_tool");
    host.fails("call_tool", json!({"name": "files.list"}), "unknown_tool");
    assert!(mock.requests().iter().all(|request| request.route == DOCUMENT));
    host.ok("call_tool", json!({"name": "research", "arguments": {"query": "why"}}));

    let mut host = start("discover_tools,call_tool");
    host.ok("call_tool", json!({"name": "files.list"}));
    host.ok("wiki_stats", json!({}));
    for write in ["forget", "dismiss_proposal", "projects.create"] {
        assert!(!host.ok("discover_tools", json!({"search": write})).contains(&format!("- {write}:")));
        host.fails(write, json!({}), "unknown_tool");
    }
    start("eager").ok("call_write_tool", create);
}

#[test]
fn every_write_is_marked_destructive() {
    for tool in connect(&api()).tools() {
        assert_ne!(tool["annotations"]["destructiveHint"], tool["annotations"]["readOnlyHint"], "{}", tool["name"]);
    }
}

#[test]
fn read_only_removes_and_refuses_every_write() {
    let mock = api();
    let mut host = Host::start(sandbox().api(&mock), "mcp --read-only");
    assert!(host.tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert!(host.lists("research"));
    host.fails("knowledge_base_write", json!({"action": "help"}), "read_only");
    host.fails("call_write_tool", json!({"name": "projects.create", "arguments": {"name": "A"}}), "read_only");
    host.fails("update_beakr", json!({}), "read_only");
    assert!(!host.ok("discover_tools", json!({"search": "create project"})).contains("projects.create"));
    assert!(mock.requests().iter().all(|request| request.route == DOCUMENT));
}

#[test]
fn a_tool_whose_route_is_absent_is_not_listed() {
    let mock = api();
    let mut paths = json!({});
    for route in contract::routes().iter().filter(|route| route.public) {
        let (method, path) = route.name.split_once(' ').unwrap();
        if !["/v1/skills", "/v1/organizations", "/v1/context"].iter().any(|area| path.starts_with(area)) {
            paths[path][method.to_lowercase()] = json!({});
        }
    }
    mock.reply(DOCUMENT, json!({"paths": paths}));
    mock.reply(RESEARCH, Answer::json(404, json!({"detail": "Not Found"})));
    mock.reply(COMMAND, json!({"content": [], "outcome": {"status": "error", "error_code": "not_provided"}}));
    let mut host = connect(&mock);
    // On a loaded machine the document can miss the first listing.
    assert!((0..100_000).any(|_| !host.lists("skills")));
    assert!(!host.lists("context") && !host.lists("org_audit_log") && host.lists("workboard"));
    assert!(!host.ok("discover_tools", json!({})).contains("bundle"));

    host.fails("knowledge_base", json!({"command": "blame"}), "not_provided");
    host.fails("research", json!({"query": "why"}), "not_provided");
    assert!(!host.lists("research") && host.lists("knowledge_base"));
    assert_eq!(host.notifications.len(), 1);
}

#[test]
fn an_api_that_never_answers_hides_nothing() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let mut host = Host::start(sandbox().env("BEAKR_BASE_URL", url).env("BEAKR_API_KEY", KEY), "mcp");
    assert_eq!(host.names().join(" "), format!("{EAGER} {DISCOVERY}"));
    // The cache is written when the request ends, so the listing did not wait for that.
    assert!(!host.sandbox.home(".beakr/installation-127.0.0.1.json").exists());
}

#[test]
fn a_pinned_project_is_the_default_and_leaves_the_schemas() {
    let mock = api();
    let mut host = Host::start(sandbox().api(&mock).env("BEAKR_PROJECT_ID", ID), "mcp");
    let tools = host.tools();
    let takes_project = |name: &str| {
        tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"]["properties"].get("project").is_some()
    };
    assert!(
        takes_project("context")
            && !["documents", "research", "wiki_stats", "wiki_graph"].into_iter().any(takes_project)
    );

    let other = "11111111-2222-4333-8444-555555555555";
    mock.reply("GET /v1/projects/{project_id}", Answer::error(403, "forbidden", "No."));
    for project in [json!(null), json!(other), json!("*")] {
        host.ok("research", json!({"query": "why", "project": project}));
        host.ok("knowledge_base", json!({"command": "ls", "scope": project}));
    }
    host.ok("knowledge_base_write", json!({"action": "help"}));
    let sent = |route, field| mock.sent(route).iter().map(|request| request.body[field].clone()).collect::<Value>();
    assert_eq!(sent(RESEARCH, "project_id"), json!([ID, other, null]));
    assert_eq!(sent(COMMAND, "scope"), json!([ID, other, null]));
    assert_eq!(sent(WRITE, "scope"), json!([ID]));
}
