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
