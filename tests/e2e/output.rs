//! What every command shares: formats, lists, errors, exit codes and the guards on writes.

use std::{io::Read, process::Stdio};

use beakr_tests::{Answer, ID, KEY, Mock, sample_with};
use serde_json::{Value, json};

use crate::sandbox;

/// A server with this many labels, in pages of the size asked for.
fn labels(count: usize) -> Mock {
    let mock = Mock::start();
    mock.handle("GET /v1/labels", move |request| {
        let number = |name, default| request.query(name).map_or(default, |text| text.parse().unwrap());
        let (start, limit) = (number("cursor", 0), number("limit", 50));
        let rows: Vec<_> = (start..count.min(start + limit))
            .map(|n| json!({"id": format!("l{n}"), "name": format!("Label {n}")}))
            .collect();
        json!({"data": rows, "has_more": start + limit < count, "next_cursor": (start + limit).to_string()}).into()
    });
    mock
}

#[test]
fn a_list_is_whole_or_says_how_to_go_on() {
    let mock = labels(450);
    let beakr = sandbox().api(&mock);
    assert_eq!(beakr.run("labels ls").ok().lines().count(), 450);
    assert_eq!(
        beakr.run("labels ls -n 2 --cursor 1").ok(),
        "l1\tLabel 1\nl2\tLabel 2\nnext: beakr labels ls -n 2 --cursor 3\n"
    );
    let cut = beakr.run("labels ls --limit 250 --json").fails(0, "beakr labels ls --limit 250 --json --cursor 250");
    assert_eq!(cut.json().as_array().unwrap().len(), 250);
    assert_eq!(
        beakr.run("--output jsonl labels ls --fields name").ok().lines().last(),
        Some(r#"{"name":"Label 449"}"#)
    );
    assert_eq!(beakr.run("labels ls -n 1 --fields name,id").ok(), "Label 0\tl0\n");
    assert_eq!(beakr.run("labels ls --jq '.[449].name'").ok(), "Label 449\n");
    assert_eq!(beakr.run("labels ls --quiet").ok(), "");
}

#[test]
fn a_long_list_has_each_row_once_and_in_order() {
    for count in [1000, 1001, 2501] {
        let lines = String::from_iter((0..count).map(|n| format!("l{n}\tLabel {n}\n")));
        assert_eq!(sandbox().api(&labels(count)).run("labels ls").ok(), lines);
    }
}

#[test]
fn a_hint_keeps_the_filters() {
    let mock = Mock::start();
    let file = sample_with("ArtifactOut", json!({"title": "budget.md", "knowledge_status": "created"}));
    mock.reply("GET /v1/artifacts", json!({"data": [file], "has_more": true, "next_cursor": "a b"}));
    assert_eq!(
        sandbox().api(&mock).run("files ls --search 'the budget'").ok(),
        format!(
            "{ID}\tbudget.md\ttype=doc\tknowledge=created\nnext: beakr files ls --search 'the budget' --cursor 'a b'\n"
        )
    );
    assert_eq!(mock.only("GET /v1/artifacts").query("limit"), Some("50"));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let mock = labels(100_000);
    let beakr = sandbox().api(&mock);
    let mut child =
        beakr.command("labels ls --output jsonl").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    assert!(mock.requests().len() < 100);
}

#[test]
fn server_text_cannot_drive_the_terminal() {
    let mock = Mock::start();
    let name = "a\u{1b}]0;x\u{7}\u{9b}2J\u{202e}b";
    mock.reply("GET /v1/labels", json!({"data": [{"id": "l", "name": name}]}));
    mock.reply("GET /v1/labels/{label_id}", Answer::error(400, "bad_request", name));
    let beakr = sandbox().api(&mock);
    for line in [
        "labels ls",
        "labels ls --output human",
        "labels ls --json",
        "labels ls --jq .[].name",
        &format!("labels show {ID}"),
    ] {
        let run = beakr.run(line);
        let printed = run.stdout + &run.stderr;
        assert!(
            printed.contains("\\u001b") && !printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{line}: {printed:?}"
        );
    }
    assert_eq!(beakr.run("labels ls --json").json()[0]["name"], name);
}

#[test]
fn each_kind_of_failure_has_its_exit_code() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    let refusals = [
        (400, "bad_request", 1),
        (401, "unauthorized", 3),
        (403, "forbidden", 3),
        (404, "not_found", 4),
        (400, "page_not_found", 4),
        (409, "conflict", 5),
        (403, "person_review_required", 6),
        (503, "down", 1),
    ];
    for (status, code, exit) in refusals {
        mock.reply("GET /v1/labels", Answer::error(status, code, "No."));
        let run = beakr.run("labels ls --json --retries 0").fails(exit, "Error: No.");
        let error = json!({"message": "No.", "exit_code": exit, "code": code, "status": status, "request_id": "req-1"});
        let mut printed: Value = serde_json::from_str(&run.stdout).unwrap();
        printed["error"].as_object_mut().unwrap().shift_remove("fix");
        assert_eq!(printed, json!({"error": error}));
    }
    mock.reply("GET /v1/labels", Answer::json(403, json!({"error": {"code": "insufficient_scope", "message": "No.", "details": {"required_scope": "kb:read"}}})));
    assert_eq!(beakr.run("labels ls").fails(3, "the scope kb:read").stdout, "");
    let usage = beakr.run("labls ls --json").fails(2, "similar");
    assert_eq!(serde_json::from_str::<Value>(&usage.stdout).unwrap()["error"]["code"], "usage");
    beakr.run("labels ls --jq 'nope('").fails(2, "does not parse");
    sandbox().run("labels ls").fails(3, "--local");
}

#[test]
fn dry_run_and_read_only_send_no_write() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    let url = format!("{}/v1/labels", mock.url());
    assert_eq!(
        beakr.run("labels create A --dry-run -j").json(),
        json!({"dry_run": true, "method": "POST", "url": url, "body": {"name": "A"}})
    );
    assert_eq!(beakr.run(&format!("--dry-run labels rm {ID}")).ok(), format!("DELETE {url}/{ID}\n"));
    beakr.run("labels create A --read-only").fails(2, "read-only");
    let beakr = beakr.env("BEAKR_READ_ONLY", "1");
    beakr.run(&format!("labels rm {ID} --yes")).fails(2, "read-only");
    assert!(mock.requests().is_empty());
    beakr.run("api knowledge research --query why").ok();
}

#[test]
fn verbose_logs_requests_and_no_secret() {
    let mock = Mock::start();
    let run =
        sandbox().api(&mock).run(&format!("labels ls --verbose --cursor {KEY}")).fails(0, "> GET http://127.0.0.1");
    assert!(run.stderr.contains("< 200 OK") && !run.stderr.contains(KEY), "{}", run.stderr);
}

#[test]
fn an_idempotency_key_can_be_chosen() {
    let mock = Mock::start();
    sandbox().api(&mock).run("api runs start-chat-run --message hi --idempotency-key 0123456789abcdef").ok();
    let request = mock.only("POST /v1/runs");
    assert_eq!(
        (request.header("idempotency-key"), request.body["idempotency_key"].as_str()),
        (Some("0123456789abcdef"), Some("0123456789abcdef"))
    );
}

#[test]
fn the_tree_describes_itself() {
    let beakr = sandbox();
    assert_eq!(beakr.run("--version").ok(), format!("beakr-cli {}\n", env!("CARGO_PKG_VERSION")));
    assert_eq!(beakr.run("help projects create").ok(), beakr.run("projects create --help").ok());
    assert_eq!(beakr.run("schema projects create").json()["operation"]["route"], "POST /v1/projects");
    let overview = beakr.run("help --agent").ok();
    assert!(overview.contains("- `projects rm PROJECT [--yes]`") && !overview.contains("workspace projects"));
    assert!(beakr.run("help --agent projects create").ok().contains("  - --if-missing: "));
    beakr.run("schema projets").fails(2, "did you mean \"projects\"?");
    beakr.run("man pages").ok();
    assert!(beakr.read("pages/beakr-projects-create.1").contains("if\\-missing"));
}

#[test]
fn completion_is_installed_once() {
    let beakr = sandbox().env("SHELL", "/bin/bash");
    beakr.write(beakr.home(".bashrc"), "alias x=y");
    beakr.run("--install-completion").ok();
    beakr.run("--install-completion").ok();
    assert_eq!(beakr.read(beakr.home(".bashrc")).matches("\nsource ").count(), 1);
    assert_eq!(beakr.read(beakr.home(".bash_completions/beakr.sh")), beakr.run("--show-completion").ok());
    let script = beakr.run("completions powershell").ok();
    assert_eq!(beakr.env("_BEAKR_COMPLETE", "source_powershell").run("").ok(), script);
}

#[test]
fn a_proxy_carries_remote_requests_and_not_loopback_ones() {
    let (proxy, direct) = (Mock::start(), Mock::start());
    let beakr = sandbox().api(&direct).env("ALL_PROXY", proxy.url());
    beakr.run("labels ls").ok();
    beakr.run("labels ls --api-url http://beakr.invalid").ok();
    direct.only("GET /v1/labels");
    assert_eq!(proxy.only("GET /v1/labels").header("host"), Some("beakr.invalid"));
}
