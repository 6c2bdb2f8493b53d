//! Every command that is one request, run with all of its arguments against the validating server.
//!
//! The commands are found through `beakr schema`, so a new declaration is tested as it stands.

use std::{collections::BTreeSet, process::Stdio, time::Duration};

use beakr_tests::{ID, Mock, Request, contract};
use serde_json::{Value, json};

use crate::sandbox;

fn all(node: &Value) -> Vec<Value> {
    let own = node["arguments"].is_array().then(|| node.clone());
    own.into_iter().chain(node["commands"].as_array().into_iter().flatten().flat_map(all)).collect()
}

fn commands(node: &Value) -> Vec<Value> {
    all(node).into_iter().filter(|command| command["single_request"] == true).collect()
}

/// The fields that `line` sets and `request` lacks.
fn dropped<'a>(command: &'a Value, line: &str, request: &Request) -> Vec<&'a str> {
    let arguments = command["arguments"].as_array().unwrap().iter();
    let typed = arguments
        .filter(|argument| argument["positional"] == true || line.split(' ').any(|word| argument["name"] == word));
    let is_sent = |field: &&str| {
        request.route.contains(&format!("{{{field}}}"))
            || request.query(field).or(request.header(field)).is_some()
            || request.body.get(field).or(request.body["arguments"].get(field)).is_some()
    };
    typed.filter_map(|argument| argument["field"].as_str()).filter(|field| !is_sent(field)).collect()
}

/// A command line with a sample for each argument that sets an input, and `--yes`.
fn line(command: &Value) -> String {
    let route = command["operation"]["route"].as_str().map(contract::route);
    let (mut words, mut excluded) = (vec![command["path"].as_str().unwrap().to_owned()], Vec::new());
    let arguments = command["arguments"].as_array().unwrap();
    let is_wanted = |argument: &&Value| {
        argument["field"].is_string()
            || argument["required"] == true
            || ["--yes", "--email"].iter().any(|name| argument["name"] == *name)
    };
    for argument in arguments.iter().filter(is_wanted) {
        let conflicts = argument["conflicts"].as_array().unwrap();
        if excluded.contains(&argument["name"]) || conflicts.iter().any(|other| words.iter().any(|word| other == word))
        {
            continue;
        }
        excluded.extend(conflicts.clone());
        words.extend((argument["positional"] == false).then(|| argument["name"].as_str().unwrap().into()));
        let sample = || match route.zip(argument["field"].as_str()) {
            Some((route, field)) => route.sample_input(field, argument["in_body"] == true),
            None if argument["name"] == "--email" => "ana@example.com".into(),
            None => ID.into(),
        };
        let value = match (argument["type"].as_str().unwrap(), &argument["choices"][0]) {
            ("switch" | "toggle", _) => continue,
            (_, Value::String(choice)) => choice.clone(),
            ("json", _) => sample().to_string(),
            ("integer", _) => sample().get(0).unwrap_or(&sample()).as_i64().unwrap_or(1).to_string(),
            _ if argument["name"] == "--project" || argument["name"] == "PROJECT" => ID.into(),
            // A value that is made into an object.
            _ => sample().get(0).unwrap_or(&sample()).as_str().unwrap_or("name").into(),
        };
        words.push(shlex::try_quote(&value).unwrap().into());
    }
    words.join(" ")
}

#[test]
fn every_public_operation_has_an_api_command_with_a_flag_for_each_input() {
    let mock = Mock::start().with_sessions();
    let beakr = sandbox().api(&mock);
    let mut reached = BTreeSet::new();
    for command in commands(&beakr.run("schema api").json()) {
        let route = command["operation"]["route"].as_str().unwrap();
        mock.clear();
        assert_ne!(beakr.run(&line(&command)).ok(), "", "{route}");
        mock.sent(route).pop().unwrap().assert_has_every_input();
        reached.insert(route.to_owned());
    }
    assert_eq!(
        reached,
        contract::routes().iter().filter(|route| route.public).map(|route| route.name.clone()).collect()
    );
}

#[test]
fn every_plain_declared_command_sends_a_valid_request_and_shows_its_reply() {
    // These need arguments and replies that no sample gives, and `newer.rs` runs them.
    const APART: [&str; 3] = ["files edit", "kb types rename-fields", "projects boundary set"];
    let mock = Mock::start().with_sessions();
    let on = json!({"available": true, "can_change": true});
    let isolation =
        json!({"available": {"project_boundaries": true, "agent_writes_require_session": true}, "can_change": true});
    let bounded = contract::sample_with("ProjectOut", json!({"boundary": contract::sample("ProjectBoundaryOut")}));
    mock.reply("GET /v1/organizations/{org_id}/project-isolation", isolation)
        .reply("GET /v1/projects/{project_id}", bounded);
    mock.reply("GET /v1/organizations/{org_id}/read-trail", contract::sample_with("ReadTrailSettingsOut", on.clone()));
    mock.reply("GET /v1/projects/{project_id}/cross-project-guard", contract::sample_with("CrossProjectGuardOut", on));
    assert!(run_plain_commands(&mock, |command| !APART.iter().any(|path| command["path"] == *path)) > 130);
}

#[test]
fn the_released_commands_still_work_on_a_server_of_the_released_contract() {
    let released = include_str!("../../snapshots/release-base/released.json");
    let was_released = |command: &mut Value| {
        let name = format!("command `beakr {}`", command["path"].as_str().unwrap());
        let is_old = |argument: &Value| {
            released.contains(&format!("flag `{}` of the {name}", argument["name"].as_str().unwrap()))
        };
        command["arguments"]
            .as_array_mut()
            .unwrap()
            .retain(|argument| argument["positional"] == true || is_old(argument));
        released.contains(&name)
    };
    assert!(run_plain_commands(&Mock::start().older(), was_released) > 100);
}

/// Runs those that are `wanted`, and counts them.
fn run_plain_commands(mock: &Mock, wanted: impl Fn(&mut Value) -> bool) -> usize {
    let skill = contract::sample_with("SkillDetailOut", json!({"files": {"SKILL.md": "text"}}));
    mock.reply("GET /v1/skills/{skill_id}", skill);
    // The smallest valid reply of these has nothing to show.
    for (route, reply) in [
        ("GET /v1/artifacts", json!({"data": [contract::sample("ArtifactOut")]})),
        (
            "GET /v1/knowledge/wiki/page-types",
            contract::sample_with("WikiPageTypeList", json!({"settings": contract::sample("CardTypeSettings")})),
        ),
        ("GET /v1/knowledge/stats", json!({"pages": 1})),
        ("GET /v1/knowledge/wiki/proposals", json!({"data": [{"id": ID, "proposal_type": "review"}]})),
        ("GET /v1/knowledge/wiki/work-board", json!({"work": [{"agent_kind": "codex"}]})),
        (
            "GET /v1/knowledge/wiki/pages/{page_id}/section-provenance",
            contract::sample_with("WikiSectionProvenance", json!({"provenance": {"s1": {"id": ID}}})),
        ),
        (
            "POST /v1/knowledge/wiki/command",
            contract::sample_with("WikiCommandResult", json!({"content": [{"type": "text", "text": "Found."}]})),
        ),
    ] {
        mock.reply(route, reply);
    }
    let beakr = sandbox().api(mock);
    beakr.write(ID, "# Notes\n");
    let mut declared = commands(&beakr.run("schema").json());
    declared.retain_mut(|command| !command["path"].as_str().unwrap().starts_with("api ") && wanted(command));
    let mut faults = Vec::new();
    for command in &declared {
        let (route, line) = (command["operation"]["route"].as_str().unwrap(), line(command));
        for format in ["compact", "human"] {
            mock.clear();
            let run = beakr.run(&format!("{line} --output {format}"));
            let Some(request) = mock.sent(route).pop().filter(|_| run.code == 0) else {
                faults.push(format!("{line}: {}", run.stderr));
                continue;
            };
            faults.extend(dropped(command, &line, &request).iter().map(|field| format!("{line}: {field} is dropped")));
            // A write may answer with nothing, and only say that it is done.
            let is_shown = !run.stdout.is_empty()
                || (command["operation"]["reads"] == false
                    && (!run.stderr.is_empty() || command["operation"]["destructive"] == true));
            faults.extend((!is_shown).then(|| format!("{line}: nothing is shown as {format}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    declared.len()
}

/// The reference gives the `operation` and `uses` of each command as routes.
#[test]
fn a_flow_sends_only_what_it_declares() {
    const REFERENCE: &str = include_str!("../../docs/reference/commands.md");
    /// These act on the machine, probe the whole API or serve until they are stopped, and have tests of their own.
    const APART: [&str; 11] =
        ["auth", "hooks", "local", "mcp", "web", "update", "version", "setup", "install", "uninstall", "doctor"];
    /// What resolvers, and the survey of the installation, send for any command.
    const SHARED: [&str; 5] = [
        "GET /v1/projects",
        "GET /v1/me/organization",
        "GET /v1/public/openapi.json",
        "GET /v1/knowledge/wiki/pages/{page_id}",
        "GET /v1/knowledge/wiki/pages/by-title",
    ];
    let (mut faults, mut checked) = (BTreeSet::new(), 0);
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    beakr.write(ID, "# Notes\n");
    for command in all(&beakr.run("schema").json()).iter().filter(|command| command["single_request"] == false) {
        let path = command["path"].as_str().unwrap();
        let section = REFERENCE.split("\n## beakr ").find(|section| section.starts_with(&format!("{path}\n")));
        let Some(section) =
            section.filter(|_| !APART.contains(&path.split(' ').next().unwrap()) && path != "api request")
        else {
            continue;
        };
        let declared = section.lines().find(|line| line.starts_with("Calls ")).unwrap_or_default();
        let project = command["arguments"]
            .as_array()
            .unwrap()
            .iter()
            .any(|argument| argument["name"] == "--project" && argument["field"].is_null());
        let line = format!("{}{}", line(command), if project { format!(" --project {ID}") } else { String::new() });
        mock.clear();
        let mut child =
            beakr.command(&line).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // One that waits for the server's work would poll for ever.
        while child.try_wait().unwrap().is_none() && mock.requests().len() < 3 {
            std::thread::sleep(Duration::from_millis(10));
        }
        _ = child.kill().and_then(|()| child.wait());
        checked += usize::from(!mock.requests().is_empty());
        let is_declared = |route: &str| {
            SHARED.contains(&route) || [' ', '`'].iter().any(|end| declared.contains(&format!("`{route}{end}")))
        };
        faults.extend(
            mock.requests()
                .iter()
                .filter(|request| !is_declared(&request.route))
                .map(|request| format!("{path}: {}", request.route)),
        );
    }
    assert!(faults.is_empty() && checked >= 30, "{checked} flows sent something; undeclared: {faults:#?}");
}
