//! Reviewing proposals: what is accepted is what was read.

use beakr_tests::Answer;

use super::*;

#[test]
fn show_ends_with_the_hash_and_colours_the_diff_for_a_person() {
    let (_mock, sandbox) = start();
    let piped = sandbox.run(&format!("kb proposals show {PROPOSAL}")).ok();
    assert!(piped.ends_with(&format!(" # Acme\n-Basic\n+Pro\ncontent_hash={HASH}\n")), "{piped}");
    let coloured = sandbox.env("CLICOLOR_FORCE", "1").run(&format!("kb proposals show {PROPOSAL} --output human")).ok();
    assert!(coloured.contains("\u{1b}[31m-Basic\u{1b}[0m\n\u{1b}[32m+Pro\u{1b}[0m\n"), "{coloured}");
}

#[test]
fn show_looks_for_the_start_of_an_id_in_the_project_that_is_named() {
    const LIST: &str = "GET /v1/knowledge/wiki/proposals";
    let (mock, sandbox) = start();
    mock.reply(LIST, page_of(json!([proposal()])));
    for (flag, project) in [(format!("-P {PROJECT}"), Some(PROJECT)), (String::new(), None)] {
        mock.clear();
        sandbox.run(&format!("kb proposals show {} {flag}", &PROPOSAL[..8])).ok();
        assert_eq!(mock.only(LIST).query("project_id"), project);
        assert!(mock.only(SHOW).path.ends_with(PROPOSAL));
    }
}

#[test]
fn a_reviewed_hash_is_sent_as_given_with_no_fresh_read() {
    let (mock, sandbox) = start();
    let accept = |hash: &str| sandbox.run(&format!("kb proposals accept {PROPOSAL} --reviewed-hash {hash}"));
    accept(&HASH[1..]).fails(2, "64 hexadecimal digits");
    assert_eq!(accept(&HASH.to_uppercase()).ok(), format!("{PROPOSAL}\tstatus=accepted\n"));
    assert_eq!((mock.requests().len(), mock.only(ACCEPT).body), (1, json!({"reviewed_hash": HASH})));
    mock.reply(ACCEPT, Answer::error(409, "proposal_changed", "It changed"));
    accept(HASH).fails(5, "show the proposal, read it");
}

#[test]
fn yes_alone_never_accepts_card_rows_and_never_borrows_the_hash() {
    let (mock, sandbox) = start();
    sandbox.run(&format!("kb proposals accept {PROPOSAL}")).fails(2, "--reviewed-hash");
    sandbox.run(&format!("kb proposals accept {PROPOSAL} --yes")).fails(2, "changes card table rows");
    assert!(mock.sent(ACCEPT).is_empty());
    mock.reply(SHOW, json!({"id": PROPOSAL, "content_hash": HASH, "changes_card_tables": false}));
    sandbox.run(&format!("kb proposals accept {PROPOSAL} --yes")).ok();
    assert!(mock.only(ACCEPT).bytes.is_empty());
}

#[test]
fn a_list_that_stops_says_how_to_go_on() {
    let (mock, sandbox) = start();
    mock.reply("GET /v1/knowledge/wiki/proposals", json!({"data": [proposal()], "has_more": true, "next_cursor": "c"}));
    assert_eq!(
        sandbox.run("kb proposals ls --status accepted -n 1").ok(),
        format!(
            "{PROPOSAL}\ttype=edit\tstatus=pending\tpage=Acme\tfiled_by=filed by Kim\tNew tier\n\
             next: beakr kb proposals ls --status accepted -n 1 --cursor c\n"
        )
    );
}

#[test]
fn agent_review_says_where_each_setting_comes_from_and_why_it_cannot_be_set() {
    let (mock, sandbox) = start();
    let on = json!({"agent_proposals_need_a_person": true});
    mock.reply("GET /v1/knowledge/agent-review", json!({"available": false, "effective": on, "project_override": on}));
    assert_eq!(
        sandbox.run("kb agent-review show").fails(0, "not available").stdout,
        "proposals\ton\tfrom=project\nuploads\toff\tfrom=organization\ncapture-auto-approve\toff\tfrom=organization\n"
    );
    for (status, code, exit) in
        [(403, "insufficient_scope", 3), (404, "feature_disabled", 4), (403, "session_required", 6)]
    {
        mock.reply("PUT /v1/knowledge/agent-review", Answer::error(status, code, "No"));
        sandbox.run("kb agent-review set --proposals on").exits(exit);
    }
}
