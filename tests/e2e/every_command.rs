//! Every command that is one request, run with all of its arguments against the validating server.
//!
//! The commands are found through `beakr schema`, so a new declaration is tested as it stands.

use std::collections::BTreeSet;

use beakr_tests::{ID, Mock, contract};
use serde_json::Value;

use crate::sandbox;

fn commands(node: &Value) -> Vec<Value> {
    let own = (node["single_request"] == true).then(|| node.clone());
    own.into_iter().chain(node["commands"].as_array().into_iter().flatten().flat_map(commands)).collect()
}

/// A command line with a sample for each argument that sets an input, and `--yes`.
fn line(command: &Value) -> String {
    let route = contract::route(command["operation"]["route"].as_str().unwrap());
    let (mut words, mut excluded) = (vec![command["path"].as_str().unwrap().to_owned()], Vec::new());
    let arguments = command["arguments"].as_array().unwrap();
    for argument in arguments.iter().filter(|argument| argument["field"].is_string() || argument["name"] == "--yes") {
        let conflicts = argument["conflicts"].as_array().unwrap();
        if excluded.contains(&argument["name"]) || conflicts.iter().any(|other| words.iter().any(|word| other == word))
        {
            continue;
        }
        excluded.extend(conflicts.clone());
        words.extend((argument["positional"] == false).then(|| argument["name"].as_str().unwrap().into()));
        let sample = || route.sample_input(argument["field"].as_str().unwrap(), argument["in_body"] == true);
        let value = match (argument["type"].as_str().unwrap(), &argument["choices"][0]) {
            ("switch" | "toggle", _) => continue,
            (_, Value::String(choice)) => choice.clone(),
            ("json", _) => sample().to_string(),
            ("integer", _) => sample().get(0).unwrap_or(&sample()).as_i64().unwrap_or(1).to_string(),
            _ if argument["name"] == "--project" || argument["name"] == "PROJECT" => ID.into(),
            _ => sample().get(0).unwrap_or(&sample()).as_str().unwrap().into(),
        };
        words.push(shlex::try_quote(&value).unwrap().into());
    }
    words.join(" ")
}

#[test]
fn every_public_operation_has_an_api_command_with_a_flag_for_each_input() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    let mut reached = BTreeSet::new();
    for command in commands(&beakr.run("schema api").json()) {
        let route = command["operation"]["route"].as_str().unwrap();
        assert_ne!(beakr.run(&line(&command)).ok(), "", "{route}");
        mock.only(route).assert_has_every_input();
        reached.insert(route.to_owned());
    }
    assert_eq!(
        reached,
        contract::routes().iter().filter(|route| route.public).map(|route| route.name.clone()).collect()
    );
}

#[test]
fn every_plain_declared_command_sends_a_valid_request_and_shows_its_reply() {
    let mock = Mock::start();
    let skill = contract::sample_with("SkillDetailOut", serde_json::json!({"files": {"SKILL.md": "text"}}));
    mock.reply("GET /v1/skills/{skill_id}", skill);
    let beakr = sandbox().api(&mock);
    let declared: Vec<_> = commands(&beakr.run("schema").json())
        .into_iter()
        .filter(|command| !command["path"].as_str().unwrap().starts_with("api "))
        .collect();
    assert!(declared.len() > 100);
    for command in declared {
        let route = command["operation"]["route"].as_str().unwrap();
        for format in ["compact", "human"] {
            mock.clear();
            beakr.run(&format!("{} --output {format}", line(&command))).ok();
            assert!(!mock.sent(route).is_empty(), "{}", command["path"]);
        }
    }
}
