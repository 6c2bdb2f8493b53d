//! An installation that takes more than the contract says: its own document decides, for tools and commands alike.

use std::fs::File;

use beakr_tests::{ID, Mock};
use serde_json::{Value, json};

use super::{COMMAND, DOCUMENT, api, assert_has, connect, door_reply};
use crate::sandbox;

const RUNS: &str = "POST /v1/runs";

fn newer() -> Mock {
    let contract = include_str!("../../../snapshots/beakr-engine/docs/api/public-openapi.json");
    let mut document: Value = serde_json::from_str(contract).unwrap();
    let door = &mut document["paths"]["/v1/knowledge/wiki/command"]["post"]["requestBody"]["content"];
    door["application/json"]["schema"]["properties"]["command"]["enum"].as_array_mut().unwrap().push("survey".into());
    let schemas = &mut document["components"]["schemas"];
    schemas["StartRunRequest"]["properties"]["model"]["anyOf"][0]["pattern"] = "^[\\w+]+$".into();
    schemas["StartRunRequest"]["properties"]["effort"] = json!({"type": "integer", "description": "How hard to try."});
    schemas["UploadSessionCreate"]["properties"]["content_length"]["maximum"] = (1026 << 20).into();
    let mock = api();
    mock.reply(DOCUMENT, document).reply(COMMAND, door_reply("The map."));
    mock
}

#[test]
fn a_command_sends_what_the_installation_takes_and_nothing_else() {
    let mock = newer();
    let beakr = sandbox().api(&mock);
    let door = "api knowledge run-wiki-command --command";
    beakr.run(&format!("{door} nope")).fails(2, "orient, survey");
    beakr.run("ask Why --model 'a b'").fails(2, "must match ^[\\w+]+$");
    assert_eq!(mock.requests().len(), 1, "the document is asked for once, and nothing else is sent");

    // The mock knows only the contract, so it refuses these. What counts is that they reach it.
    beakr.run(&format!("{door} survey"));
    beakr.run("ask Why --model maker+large");
    assert_eq!([&mock.only(COMMAND).body["command"], &mock.only(RUNS).body["model"]], ["survey", "maker+large"]);
    assert_eq!(mock.take_violations().len(), 2);
    assert_has(&beakr.run("doctor --json").stdout, "inputs added: 1, limits changed: 3");
}

#[test]
fn a_file_may_be_as_large_as_the_installation_allows() {
    let mock = newer();
    let beakr = sandbox().api(&mock);
    let resize = |mebibytes: u64| File::create(beakr.write("large.bin", "")).unwrap().set_len(mebibytes << 20).unwrap();
    let line = format!("upload large.bin -P {ID} --dry-run");
    resize(1027);
    assert_has(&format!("{:?}", beakr.run(&line)), "(1026 MiB)");
    resize(1025);
    beakr.run(&line).ok();
}

#[test]
fn tools_show_and_take_what_the_installation_adds() {
    let mock = newer();
    let mut host = connect(&mock);
    let tool = host.tools().into_iter().find(|tool| tool["name"] == "knowledge_base").unwrap();
    assert_has(&tool["inputSchema"]["properties"]["command"]["enum"].to_string(), "survey");
    assert_has(&host.ok("discover_tools", json!({"search": "runs.start"})), "How hard to try.");
    host.fails("knowledge_base", json!({"command": "nope"}), "invalid_arguments");

    host.request("tools/call", json!({"name": "knowledge_base", "arguments": {"command": "survey"}}));
    assert_eq!(mock.only(COMMAND).body["command"], "survey");
    assert_eq!(mock.take_violations().len(), 1);
}

/// An installation with an area of its own, and more operations in two of the contract's.
fn larger() -> Mock {
    let mut document = beakr_tests::contract::document(false).clone();
    let replies = |fields: Value| {
        let schema = json!({"type": "object", "properties": fields});
        json!({"200": {"description": "", "content": {"application/json": {"schema": schema}}}})
    };
    let operation = |tag: &str, id: &str| json!({"tags": [tag], "operationId": id, "summary": "Tend \u{1b}[2J beacons", "responses": replies(json!({}))});
    let paths = &mut document["paths"];
    paths["/v1/beacons"]["post"] = operation("beacons", "light");
    let body =
        json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string", "maxLength": 5}}});
    paths["/v1/beacons"]["post"]["requestBody"] = json!({"content": {"application/json": {"schema": body}}});
    paths["/v1/beacons"]["post"]["servers"] = json!([{"url": "http://127.0.0.1:9"}]);
    paths["/v1/beacons/{id}"]["delete"] = operation("beacons", "douse");
    paths["/v1/beacons/{id}"]["parameters"] = json!([{"name": "id", "in": "path", "schema": {"type": "string"}}]);
    paths["/v1/beacons/pass"]["post"] = operation("beacons", "pass");
    paths["/v1/beacons/pass"]["post"]["responses"] = replies(json!({"accessToken": {"type": "string"}}));
    paths["/v1/project-trends"]["get"] = operation("projects", "trends");
    paths["/v2/projects"]["get"] = operation("projects", "list");
    for shelf in ["own", "shared"] {
        paths[format!("/v1/{shelf}-beacons")]["delete"] = operation("beacons", "clear");
    }
    paths["/v1/beacon-key"]["get"] = operation("beacons", "reveal_key");
    paths["/v1/beacon-key"]["get"]["responses"] = replies(json!({"key": {"type": "string"}}));
    paths["/v1/project-trends"]["get"]["responses"] =
        replies(json!({"citation_token": {}, "key": {}, "input_tokens": {}}));
    let mock = api();
    mock.reply(DOCUMENT, document);
    for route in ["POST /v1/beacons", "DELETE /v1/beacons/7", "GET /v1/project-trends", "GET /v2/projects"] {
        mock.reply(route, json!({"lit": true}));
    }
    mock
}

#[test]
fn operations_that_only_the_installation_lists_have_commands() {
    let mock = larger();
    let beakr = sandbox().api(&mock);
    beakr.run("api projects list-projects").ok();
    assert!(!beakr.run("api --help").ok().contains("beacons"));
    assert!(mock.sent(DOCUMENT).is_empty(), "neither help nor the contract's own commands ask for the document");

    let elsewhere = sandbox().api(&mock).env("BEAKR_BASE_URL", "http://127.0.0.1:9");
    assert_eq!(elsewhere.run(&format!("api beacons light --name Skye --api-url {}", mock.url())).json()["lit"], true);
    assert_eq!(mock.only("POST /v1/beacons").body, json!({"name": "Skye"}));
    beakr.run("api beacons light --name Eddystone").fails(2, "at most 5 characters");
    beakr.run("api beacons douse 7").fails(2, "--yes");
    beakr.run("api beacons douse 7 --yes --read-only").fails(2, "read-only");
    beakr.run("api beacons douse 7 --yes").ok();
    beakr.run("api projects trends").ok();
    beakr.run("api projects trendz").fails(2, "trends");
    assert_eq!(mock.sent(DOCUMENT).len(), 2, "once for each home");

    let help = beakr.run("api projects --help").ok();
    let marked = Vec::from_iter(help.lines().filter(|line| line.contains("[this server only]")));
    assert!(marked.len() == 2 && !help.contains("\u{1b}"), "{help}");
    assert_has(&beakr.run("api --help").ok(), "beacons");

    let cache = beakr.home(".beakr/cache/installation-127.0.0.1.json");
    beakr.write(&cache, beakr.read(&cache).replace("/v1/project-trends", "/v1/project-trendy"));
    beakr.run("api projects trends").ok();

    for line in ["help api beacons", "schema api beacons"] {
        assert_has(&beakr.run(line).ok(), "delete-v1-shared-beacons");
    }
    let (stamp, written) = ("\"secs_since_epoch\":1", beakr.read(&cache));
    assert!(written.contains(stamp));
    beakr.write(&cache, written.replacen(stamp, "\"secs_since_epoch\":", 1));
    mock.reply(DOCUMENT, beakr_tests::Answer::error(500, "internal", "Down."));
    beakr.run("api projects trends").ok();
}

#[test]
fn agents_find_and_call_them_unless_they_give_a_credential() {
    let mock = larger();
    let mut host = connect(&mock);
    let found = host.ok("discover_tools", json!({"search": "beacons"}));
    assert!(found.contains("beacons.light") && found.contains("[this server only]"), "{found}");
    assert!(!found.contains("beacons.pass"), "{found}");
    host.fails("call_write_tool", json!({"name": "beacons.pass"}), "unknown_tool");
    host.fails("call_tool", json!({"name": "beacons.reveal_key"}), "unknown_tool");
    host.fails("call_write_tool", json!({"name": "beacons.clear", "confirm": true}), "unknown_tool");
    host.fails("call_tool", json!({"name": "beacons.light", "arguments": {"name": "Skye"}}), "wrong_tool");
    host.fails("call_write_tool", json!({"name": "beacons.douse", "arguments": {"id": "7"}}), "confirmation_required");
    host.ok("call_write_tool", json!({"name": "beacons.light", "arguments": {"name": "Skye"}}));
    assert_eq!(mock.only("POST /v1/beacons").body, json!({"name": "Skye"}));
    assert_has(&host.ok("call_tool", json!({"name": "projects.trends"})), "lit");
    host.ok("call_tool", json!({"name": "projects.list"}));
    assert!(mock.sent("GET /v2/projects").is_empty(), "the contract's name keeps its meaning");
}
