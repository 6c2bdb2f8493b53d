//! An installation's own document decides what it takes.

use beakr_codegen::snapshot::{PUBLIC, read_json};
use beakr_sdk::{
    Call,
    api::{knowledge, runs},
    flows::installation::{Distance, Installation},
    runtime::{Check, Formats, Operation},
};
use serde_json::{Value, json};

fn contract() -> Value {
    read_json(&beakr_contract::dir().join(PUBLIC)).unwrap()
}

#[test]
fn the_contract_is_no_distance_from_itself() {
    let installation = Installation::from_document(&contract());
    assert_eq!(installation.distance(), Distance::default());
}

#[test]
fn newer_limits_choices_and_inputs_reach_descriptors() {
    let mut document = contract();
    let run = &mut document["components"]["schemas"]["StartRunRequest"]["properties"];
    run["model"]["anyOf"][0]["pattern"] = "^[\\w/]+$".into();
    run["effort"] = json!({"anyOf": [{"type": "integer"}, {"type": "null"}]});
    let door = &mut document["paths"]["/v1/knowledge/wiki/command"]["post"]["requestBody"]["content"];
    door["application/json"]["schema"]["properties"]["command"]["enum"] = json!(["ls", "survey"]);
    let installation = Installation::from_document(&document);
    assert!(matches!(installation.distance(), Distance { missing: 0, added: 0, inputs: 1, limits: 2, .. }));

    let takes = |operation: &Operation, command: &str| {
        Call::new(operation).with("command", command).check(Formats::Ignore).is_ok()
    };
    let door = installation.revise(&knowledge::COMMAND).unwrap();
    assert_eq!([takes(&knowledge::COMMAND, "survey"), takes(door, "survey"), takes(door, "new")], [false, true, false]);
    let commands = [&beakr_sdk::api::kb::LS, &beakr_sdk::api::kb::CAT, &beakr_sdk::api::kb::EDIT_ROWS];
    assert_eq!(commands.map(|command| installation.serves(command)), [true, false, true]);
    let model = installation.revise(&runs::START).unwrap().input("model").unwrap().shape;
    assert_eq!(["a/b", "a b"].map(|name| model.check("", &name.into(), Formats::Ignore).is_ok()), [true, false]);
    assert_eq!(
        installation.revise(&runs::START).unwrap().input("effort").unwrap().shape.kind.describe(),
        "a whole number"
    );
}
