//! `doctor` on a sound machine, and on one with each fault.

use beakr_tests::{Answer, KEY, Mock, Sandbox};
use serde_json::{Value, json};

use crate::sandbox;

/// Requires that a check of this name has this status and says `words`.
#[track_caller]
fn finds(sandbox: &Sandbox, line: &str, expected: &[(&str, &str, &str)]) {
    let run = sandbox.run(&format!("{line} --json"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let checks = report["checks"].as_array().unwrap();
    for (name, status, words) in expected {
        let fits =
            |check: &Value| check["name"] == *name && check["status"] == *status && check.to_string().contains(words);
        assert!(checks.iter().any(fits), "no {name} {status} {words:?} in {report:#}");
    }
    assert!(
        checks.iter().all(|check| check["fix"].is_string() == (check["status"] == "fail" || check["status"] == "warn"))
    );
    assert!(!run.stdout.contains(KEY));
    run.exits(expected.iter().any(|(_, status, _)| *status == "fail").into());
}

#[test]
fn a_sound_setup_passes_and_offline_sends_nothing() {
    let mock = Mock::start();
    let sandbox = sandbox().api(&mock);
    sandbox.run("setup --client claude --no-auth --hooks").ok();
    finds(&sandbox, "doctor --offline", &[("api", "skip", ""), ("credential", "ok", "BEAKR_API_KEY")]);
    assert!(mock.requests().is_empty());
    let all =
        [("api", "ok", ""), ("scopes", "ok", "kb:read"), ("mcp", "ok", ""), ("hooks", "ok", ""), ("queue", "ok", "")];
    finds(&sandbox, "doctor", &all);
}

#[test]
fn faults_of_the_service_are_named() {
    let mock = Mock::start();
    let sandbox = sandbox().api(&mock);
    let refusal = json!({"error": {"code": "insufficient_scope", "message": "No", "details": {"required_scope": "projects:read"}}});
    mock.reply("GET /v1/projects", Answer::json(403, refusal));
    mock.reply("GET /v1/public/openapi.json", json!({"paths": {"/v1/projects": {"get": {}}}}));
    finds(&sandbox, "doctor", &[("scopes", "fail", "projects:read"), ("areas", "ok", "skills")]);

    mock.reply("GET /v1/me", Answer::raw(200, "text/html", "<title>Web app</title>"));
    finds(&sandbox, "doctor", &[("api", "fail", "Web app")]);
    finds(
        &sandbox.without("BEAKR_API_KEY"),
        "doctor",
        &[("credential", "fail", "auth login"), ("api", "ok", "answers")],
    );
}

#[test]
fn faults_of_the_machine_are_named() {
    let sandbox = sandbox().env("BEAKR_API_KEY", KEY);
    let gone = json!({"mcpServers": {"beakr": {"command": sandbox.path("gone/beakr"), "args": ["mcp"]}}});
    sandbox.write(".cursor/mcp.json", gone.to_string());
    sandbox.write(sandbox.home(".codex/config.toml"), "");
    sandbox.write(sandbox.home(".gemini/settings.json"), "{");
    sandbox.write(sandbox.bin().join(format!("beakr{}", std::env::consts::EXE_SUFFIX)), "");
    sandbox.write(sandbox.home(".beakr/hook_queue/00000000000000000001-1.json"), "{}");
    sandbox.write(".beakr/project.json", r#"{"project_id": "p", "base_url": "local"}"#);
    let faults = [
        ("mcp", "fail", "beakr mcp install cursor --scope project"),
        ("mcp", "warn", "beakr mcp install codex"),
        ("mcp", "fail", "not valid JSON"),
        ("path", "warn", "Another beakr"),
        ("queue", "fail", "hooks.log"),
        ("project", "warn", "ignored"),
    ];
    finds(&sandbox, "doctor --offline", &faults);
    sandbox.write(sandbox.home(".beakr/config.json"), "[");
    finds(&sandbox, "doctor --offline", &[("config", "fail", "config.json")]);
}
