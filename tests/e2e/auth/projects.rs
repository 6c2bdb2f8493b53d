//! `init`, `auth set-scope`, and the order in which the usual project is found.

use beakr_tests::{Mock, Sandbox, sample_with};
use serde_json::{Value, json};

const ORG: &str = "00000000-0000-4000-8000-0000000000aa";
const BINDING: &str = ".beakr/project.json";

fn id(number: u8) -> String {
    format!("00000000-0000-4000-8000-00000000000{number}")
}

fn api() -> (Mock, Sandbox) {
    let project = |number: u8| sample_with("ProjectOut", json!({"id": id(number), "name": format!("P{number}")}));
    let mock = Mock::start();
    mock.reply("GET /v1/projects", json!({"data": [project(1), project(2), project(3)], "has_more": false}));
    mock.reply("GET /v1/projects/{project_id}", project(1)).reply("POST /v1/projects", project(1));
    mock.reply("GET /v1/me/organization", sample_with("OrgOut", json!({"id": ORG})));
    let sandbox = crate::sandbox().api(&mock);
    (mock, sandbox)
}

fn binding(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(BINDING)).unwrap()
}

/// The project that a command run in a subdirectory asks about.
fn usual(mock: &Mock, sandbox: &Sandbox) -> String {
    let below = sandbox.write("a/b/file", "");
    assert!(sandbox.command("projects status").current_dir(below.parent().unwrap()).output().unwrap().status.success());
    mock.requests().last().unwrap().path.split('/').nth(3).unwrap().into()
}

#[test]
fn init_keeps_consent_only_for_the_same_project() {
    let (mock, sandbox) = api();
    sandbox.run("init").fails(2, "--create NAME");
    sandbox.run("init -P P1 --dry-run").ok();
    assert!(!sandbox.path(BINDING).exists());

    sandbox.run("init --create P1 --capture").ok();
    assert_eq!(mock.only("POST /v1/projects").body, json!({"name": "P1"}));
    sandbox.run("init --learning").ok();
    let place = json!({"project_id": id(1), "name": "P1", "base_url": mock.url(), "org_id": ORG, "capture": true, "learn_from_sessions": true});
    assert_eq!(binding(&sandbox), place);

    sandbox.run("init -P p2").ok();
    assert_eq!(binding(&sandbox), json!({"project_id": id(2), "name": "P2", "base_url": mock.url(), "org_id": ORG}));
    mock.only("GET /v1/me/organization");
}

#[test]
fn the_variable_outranks_a_binding_that_applies_and_that_the_saved_project() {
    let (mock, sandbox) = api();
    sandbox.run("auth set-scope").fails(2, "--project");
    sandbox.run("auth set-scope -p P1").ok();
    assert_eq!(usual(&mock, &sandbox), id(1));
    sandbox.run("init -P P2").ok();
    assert_eq!(usual(&mock, &sandbox), id(2));

    let bound = binding(&sandbox);
    for (key, other) in
        [("base_url", "https://other.example.com"), ("base_url", "local"), ("org_id", "another"), ("project_id", "")]
    {
        let mut changed = bound.clone();
        changed[key] = other.into();
        sandbox.write(BINDING, changed.to_string());
        assert_eq!(usual(&mock, &sandbox), id(1), "{changed}");
    }
    sandbox.write(BINDING, bound.to_string());
    assert_eq!(usual(&mock, &sandbox.env("BEAKR_PROJECT_ID", "P3")), id(3));
}
