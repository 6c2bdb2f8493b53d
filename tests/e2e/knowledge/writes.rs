//! Card writes and `kb propose`.

use beakr_tests::Answer;

use super::*;

const ADD: &str = "kb add-fact Acme --attribute tier --value Pro --evidence {{doc:1}} --rationale why";

fn staged() -> Value {
    door("Proposed.", json!({"outcome": {"status": "success"}, "proposal": {"id": PROPOSAL, "content_hash": HASH}}))
}

fn hint() -> String {
    format!("next: beakr kb proposals accept {PROPOSAL} --reviewed-hash {HASH}\n")
}

#[test]
fn a_staged_row_suggests_the_accept_with_its_hash_unless_it_applies_itself() {
    let (mock, sandbox) = start();
    mock.reply(WRITE, staged());
    assert_eq!(sandbox.run(ADD).ok(), format!("Proposed.\ncontent_hash: {HASH}\n{}", hint()));
    let mut automatic = staged();
    automatic["outcome"]["auto_approve"] = true.into();
    mock.reply(WRITE, automatic);
    assert_eq!(sandbox.run(ADD).ok(), format!("Proposed.\ncontent_hash: {HASH}\n"));
}

#[test]
fn sections_from_a_windows_file_go_through_the_door_with_stances_respelled() {
    let (mock, sandbox) = start();
    mock.reply(WRITE, staged());
    let sections =
        r#"[{"title": "Plan", "body": "May {{doc:1}}", "citations": [{"key": "doc:1", "stance": "supports"}]}]"#;
    sandbox.write("sections.json", format!("\u{feff}{sections}\r\n"));
    let printed = sandbox.run("kb propose create --title Launch --sections @sections.json").ok();
    assert_eq!(mock.only(WRITE).body["sections"][0]["citations"][0]["stance"], "support");
    let line = format!("{PROPOSAL}\ttype=edit\tstatus=pending\tpage=Acme\tfiled_by=filed by Kim\tNew tier");
    assert_eq!(printed, format!("{line}\tcontent_hash={HASH}\n{}", hint()));
    sandbox.write("sections.json", "[\n{,}]");
    sandbox.run("kb propose create -t Launch --sections @sections.json").fails(2, "sections.json is not valid JSON");
}

#[test]
fn preflight_lists_every_problem_and_passes_a_page_that_agrees() {
    let (mock, sandbox) = start();
    sandbox.write("launch.md", "\u{feff}<!-- sec:a -->\r\nMay {{doc:1}}\r\n");
    let edit = |sections: &str| sandbox.run(&format!("kb propose edit Acme --file launch.md --sections '{sections}'"));
    edit(r#"[{"id": "b"}]"#).fails(
        2,
        "Invalid --sections:\n- section \"b\": the content has no marker <!-- sec:b -->\n\
         - section \"a\": doc:1 is in its text but not declared",
    );
    edit(r#"[{"id": "a", "citations": [{"key": "doc:1"}]}]"#).ok();
    assert_eq!(mock.only(PROPOSE).body["content"], "<!-- sec:a -->\nMay {{doc:1}}\n");
}

#[test]
fn accept_and_yes_either_accept_or_fail() {
    let (mock, sandbox) = start();
    let create = |flags| sandbox.run(&format!("kb propose create -t T -c x --accept {flags}"));
    assert!(create("").fails(1, "was not accepted").stdout.ends_with(&hint()));
    assert!(mock.sent(ACCEPT).is_empty());

    let result = create("--yes --json").json();
    assert_eq!((&result["accepted"], &result["accept_result"]["page_ids"]), (&json!(true), &json!([PAGE])));
    assert_eq!(mock.only(ACCEPT).body, json!({"reviewed_hash": HASH}));

    mock.reply(ACCEPT, Answer::error(403, "person_review_required", "A person must"));
    assert!(create("--yes --json").fails(6, "A person must").stdout.contains(PROPOSAL));

    // Auto-approve got there first.
    mock.reply(ACCEPT, Answer::error(409, "conflict", "Not pending"));
    mock.reply(SHOW, json!({"id": PROPOSAL, "status": "accepted"}));
    assert_eq!(create("--yes --json").json()["accepted"], true);

    mock.reply(WRITE, door("Staged, with no id.", json!({})));
    sandbox
        .run(r#"kb propose create -t T --sections '[{"title":"a","body":"b"}]' --accept -y"#)
        .fails(1, "not accepted");
}

#[test]
fn a_dry_run_prints_the_write_and_sends_none() {
    let (mock, sandbox) = start();
    assert_eq!(sandbox.run(&format!("{ADD} --dry-run --json")).json()["body"]["action"], "add_fact");
    sandbox.run("kb propose archive Acme --accept --yes --dry-run").ok();
    sandbox.run(&format!("kb proposals accept {PROPOSAL} --reviewed-hash {HASH} --dry-run")).ok();
    assert!(mock.requests().iter().all(|request| request.route.starts_with("GET ")));
}
