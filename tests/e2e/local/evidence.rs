//! Evidence is the words that were cited, wherever they go.

use std::fs;

use beakr_tests::Sandbox;
use serde_json::json;

use super::{READ, Server, accept, assert_has, each, machine, text};
use crate::mcp::host::Host;

const ORDER: &str = "# Order\n\nStripe is on the Basic tier.\n\nThe renewal is in March.\n";

fn with_facts() -> Sandbox {
    let beakr = machine();
    beakr.write("docs/order.md", ORDER);
    beakr.write("docs/keep.md", "Kept.");
    beakr.run("sync docs").ok();
    beakr.write("card.md", "A vendor.");
    beakr.run("kb propose create -t Stripe -f card.md --accept --yes").ok();
    fact(&beakr, "tier --value Basic --evidence docs/order.md:3");
    fact(&beakr, "renewal --value March --evidence docs/order.md:5");
    beakr
}

fn fact(beakr: &Sandbox, rest: &str) {
    accept(beakr, &format!("kb add-fact Stripe --attribute {rest}"));
}

/// The stale facts once the file holds `text`.
fn stale_after(beakr: &Sandbox, text: &str) -> Vec<String> {
    beakr.write("docs/order.md", text);
    beakr.run("sync docs --yes").ok();
    each(&beakr.run("kb stale --json").json(), "text").into_iter().map(Into::into).collect()
}

#[test]
fn only_a_change_of_the_cited_words_makes_a_fact_stale_and_only_while_it_lasts() {
    let beakr = with_facts();
    assert_eq!(stale_after(&beakr, &format!("{ORDER}\nA footer.\n")), [""; 0]);

    // The first fact's words move to where the second's were.
    let moved = ORDER.replace("# Order\n", "# Order\n\nAn opening.\n").replace("is in March", "is not in March");
    assert_eq!(stale_after(&beakr, &moved), ["renewal: March"]);
    let stale = &beakr.run("kb stale --json").json()[0];
    assert_eq!([&stale["excerpt"], &stale["now"]], ["The renewal is in March.", "The renewal is not in March."]);
    let rows = beakr.run("kb rows --evidence").ok();
    let row = |name: &str| rows.lines().find(|line| line.contains(name)).unwrap();
    assert!(row("tier").contains("line 5") && row("tier").contains("Basic tier") && !row("tier").contains("since"));
    assert_has(row("renewal"), "changed since cited");
    let card = beakr.run("kb cat Stripe").ok();
    let marked = card.split("\n- ").skip(1).filter(|source| source.contains("since cited")).collect::<String>();
    assert!(marked.contains("is in March") && !marked.contains("Basic") && card.contains("(1 document"), "{card}");

    assert_eq!(stale_after(&beakr, ORDER), [""; 0]);
    fs::remove_file(beakr.path("docs/order.md")).unwrap();
    beakr.run("sync docs --yes").ok();
    assert_eq!(beakr.run("kb stale --jq length").ok(), "2\n");
    assert_eq!(stale_after(&beakr, &format!("Back again.\n\n{ORDER}")), [""; 0]);
    assert_has(&beakr.run("kb cat Stripe").ok(), "line 7");
}

#[test]
fn an_agent_is_told_which_facts_are_stale() {
    let beakr = with_facts();
    stale_after(&beakr, &ORDER.replace("March", "June"));
    let said = Host::start(beakr, "mcp").ok("stale_facts", json!({}));
    assert_has(&said, "[[Stripe]] renewal: March");
    assert_has(&said, "Now: The renewal is in June.");
    assert!(!said.contains("tier"), "{said}");
}

#[test]
fn a_change_past_the_part_of_a_long_passage_that_is_quoted_counts() {
    let (beakr, long) = (with_facts(), format!("{ORDER}\n{}We may cancel.\n", "Terms apply. ".repeat(80)));
    stale_after(&beakr, &long);
    fact(&beakr, "exit --value free --evidence docs/order.md:7");
    assert_eq!(stale_after(&beakr, &long.replace("may cancel", "may not cancel")), ["exit: free"]);
}

#[test]
fn a_blank_line_is_no_evidence_and_a_bare_key_is_unverified() {
    let beakr = with_facts();
    let line = "kb add-fact Stripe --attribute a --value b --rationale r --evidence docs/order.md:2";
    assert_has(&format!("{:?}", beakr.run(line)), "no words");
    fact(&beakr, "owner --value Ana --evidence {{doc:abc123}}");
    for line in ["kb cat Stripe", "kb rows", "kb sources Stripe"] {
        assert_has(&beakr.run(line).ok(), "[unverified]");
    }
}

#[test]
fn a_corrected_value_does_not_keep_the_old_ones_citation() {
    let beakr = with_facts();
    for (row, is_cited) in
        [(r#"{"when": "2026"}"#, true), (r#"{"value": "Basic tier"}"#, true), (r#"{"value": "Pro"}"#, false)]
    {
        accept(&beakr, &format!(r#"kb edit-rows Stripe -t facts --old-row '{{"attribute": "tier"}}' --row '{row}'"#));
        let shown = beakr.run("kb rows --attribute tier").ok() + &beakr.run("kb sources Stripe").ok();
        assert_eq!((shown.contains("line 3"), shown.contains("unverified")), (is_cited, !is_cited), "{shown}");
    }
}

#[test]
fn a_superseded_finding_is_not_current() {
    let beakr = with_facts();
    for finding in ["'Use cards'", "'Use invoices'", "'Use transfers' --supersedes 'Use cards'"] {
        let flags = "--kind decision --date 2026-03-01 --evidence docs/order.md:3";
        accept(&beakr, &format!("kb add-finding Stripe {flags} --text {finding}"));
    }
    let current = beakr.run("kb rows --table findings --current-only").ok();
    assert!(
        current.contains("2 rows") && current.contains("Use invoices") && current.contains("Use transfers"),
        "{current}"
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs util-linux's script"]
fn a_person_confirms_the_facts_that_still_hold() {
    let beakr = with_facts();
    assert_eq!(stale_after(&beakr, &ORDER.replace("is on", "stays on").replace("March", "June")).len(), 2);
    beakr.run("kb stale --confirm").fails(2, "no terminal");
    let (line, typed) = (format!("{} kb stale --confirm", env!("CARGO_BIN_EXE_beakr")), beakr.write("typed", "y\nn\n"));
    let mut script = beakr.program("/usr/bin/script");
    let shown = script.args(["-qec", &line, "/dev/null"]).stdin(fs::File::open(typed).unwrap()).output().unwrap();
    assert_has(&String::from_utf8_lossy(&shown.stdout), "Now: The renewal is in June.");
    assert_eq!(each(&beakr.run("kb stale --json").json(), "text"), ["renewal: March"]);
}

#[test]
fn a_reviewer_reads_the_old_value_the_new_one_and_the_cited_words() {
    let beakr = with_facts();
    let rows = r#"--old-row '{"attribute": "tier"}' --row '{"value": "Yearly", "evidence": "docs/order.md:5"}'"#;
    let id = beakr.run(&format!("kb edit-rows Stripe -t facts {rows} --rationale r --jq .proposal.id")).ok();
    let shown = beakr.run(&format!("kb proposals show {id}")).ok();
    assert_has(&shown, "tier: Basic → Yearly");
    assert_has(&shown, "(docs/order.md › line 5) \"The renewal is in March.\"");
    assert!(!["{{", "<!--", "artifact:", "digest"].iter().any(|raw| shown.contains(raw)), "{shown}");
}

#[test]
fn a_fact_for_a_card_that_is_only_proposed_names_that_proposal() {
    let beakr = with_facts();
    let id = beakr.run("kb propose create -t Adyen -f card.md --rationale r --jq .id").ok();
    let said = beakr.run("kb add-fact adyen --attribute a --value b --evidence docs/order.md:3 --rationale r").stderr;
    assert_has(&said, &format!("accept the proposal {}", id.trim()));
}

/// The card's text after each of these replacements was made in all of it.
fn edit(beakr: &Sandbox, changes: &[(&str, &str)]) -> String {
    let text = changes.iter().fold(beakr.run("kb cat Stripe --raw").ok(), |text, (old, new)| text.replace(old, new));
    beakr.write("card.md", text);
    beakr.run("kb propose edit Stripe -f card.md --accept --yes").ok();
    beakr.run("kb cat Stripe").ok()
}

#[track_caller]
fn line_with<'a>(card: &'a str, words: &str) -> &'a str {
    card.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("no {words:?} in:\n{card}"))
}

#[test]
fn no_kind_of_edit_leaves_the_old_citation_on_a_corrected_row() {
    let beakr = with_facts();
    let card = edit(&beakr, &[("| Basic |", "| Basic tier |"), ("| March |", "| June |")]);
    assert_has(line_with(&card, "| tier"), "line 3");
    assert_has(line_with(&card, "| renewal"), "(unverified)");
    assert!(!card.contains("line 5"), "{card}");
    beakr.run("kb revert Stripe 3 --accept --yes").ok();

    let Server { api, .. } = &Server::start(&beakr);
    let rows = "| tier | Pro | | (docs/order.md › line 3) |\n| renewal | March | | (docs/order.md › line 5) |";
    let patches = json!([{"op": "replace_text", "find": "Basic", "replace": "Pro"}]);
    let edits: [&dyn Fn(); 4] = [
        &|| _ = beakr.run("kb propose replace --find Basic --replace Pro --accept --yes").ok(),
        &|| _ = api.write(json!({"action": "edit", "page": "Stripe", "patches": patches})),
        &|| {
            _ = api.write(json!({"action": "edit", "page": "Stripe", "sections": [{"id": "sec_facts", "title": "Facts", "body": rows}]}))
        },
        &|| {
            _ = api.write(json!({"action": "edit_section", "page": "Stripe", "section_id": "sec_facts", "new_section_body": rows}))
        },
    ];
    for edit in edits {
        edit();
        let card = beakr.run("kb cat Stripe").ok();
        assert_has(line_with(&card, "| Pro"), "(unverified)");
        assert!(!card.contains("line 3") && line_with(&card, "| March").contains("line 5"), "{card}");
        beakr.run("kb revert Stripe 3 --accept --yes").ok();
    }
}

#[test]
fn prose_keeps_its_citation_when_it_is_reworded_and_not_when_it_is_corrected() {
    let beakr = with_facts();
    for (new, is_cited) in [
        ("Their renewal falls in March", true),
        ("As we hoped, the renewal is in March", true),
        ("The renewal is in June", false),
        ("The renewal is in spring", false),
        ("The renewal is not in March", false),
    ] {
        let prose = "The renewal is in March (docs/order.md › line 5). They pay for Basic. (docs/order.md › line 3)";
        edit(&beakr, &[("A vendor.", prose)]);
        let card = edit(&beakr, &[("The renewal is in March", new)]);
        let mark = if is_cited { "(docs/order.md › line 5)" } else { "(unverified)" };
        assert_has(&card, &format!("{new} {mark}. They pay for Basic. (docs/order.md › line 3)"));
        beakr.run("kb revert Stripe 3 --accept --yes").ok();
    }
}

#[test]
fn a_value_that_is_corrected_to_what_its_file_now_says_cites_that() {
    let beakr = with_facts();
    fact(&beakr, "month --value March --evidence docs/order.md:5");
    assert_eq!(stale_after(&beakr, &ORDER.replace("March", "June").replace("Basic", "Pro")).len(), 3);
    edit(&beakr, &[("| renewal | March", "| renewal | June"), ("Basic", "Pro")]);
    assert_eq!(each(&beakr.run("kb stale --json").json(), "text"), ["month: March"]);

    // Two citations now name line 5, and each `source_ref` leads to its own words.
    let Server { api, .. } = &Server::start(&beakr);
    let sources = api.ok(READ, json!({"command": "cat", "page": "Stripe"}))["sources"].clone();
    let of = |words: &str| sources.as_array().unwrap().iter().find(|it| it["evidence"]["excerpt"] == words).unwrap();
    let [old, new] = ["March", "June"].map(|month| text(&of(&format!("The renewal is in {month}."))["source_ref"]));
    assert_ne!(old, new);
    api.write(json!({
        "action": "edit_section", "page": "Stripe", "section_id": "sec_when", "section_title": "When",
        "new_section_body": "In June.", "citations": [{"source_ref": new}],
    }));
    assert_eq!(each(&beakr.run("kb stale --json").json(), "text"), ["month: March"]);
    let read = api.ok("POST /v1/artifacts/read", json!({"reference": new}));
    assert_eq!(text(&read["text"]).trim(), "The renewal is in June.");
}

#[test]
fn a_file_that_is_deleted_and_uploaded_again_is_cited_again() {
    let beakr = with_facts();
    let changed = format!("An opening.\n\n{}", ORDER.replace("March", "June"));
    for (old, new, content, stale) in [
        ("docs/order.md", "docs/order.md", ORDER, vec![]),
        ("docs/order.md", "signed/deal.md", ORDER, vec![]),
        ("signed/deal.md", "signed/deal.md", &*changed, vec!["renewal: March"]),
    ] {
        beakr.run(&format!("files rm {old} --yes")).ok();
        assert_has(&beakr.run("kb cat Stripe").ok(), "deleted since cited");
        _ = fs::remove_dir_all(beakr.path("docs"));
        beakr.write(new, content);
        beakr.run(&format!("upload {}", new.split('/').next().unwrap())).ok();
        assert_eq!(each(&beakr.run("kb stale --json").json(), "text"), stale);
        let line = if content == ORDER { 3 } else { 5 };
        assert_has(line_with(&beakr.run("kb cat Stripe").ok(), "| tier"), &format!("({new} › line {line}"));
    }
}

#[test]
fn every_read_that_shows_a_fact_shows_what_is_wrong_with_its_evidence() {
    let beakr = with_facts();
    fact(&beakr, "origin --value Ireland --evidence {{doc:abc123}}");
    for read in ["search", "kb sections", "kb grep", "research", "ctx"] {
        let asked = if read == "kb grep" { "origin" } else { "'Stripe origin'" };
        assert_has(&beakr.run(&format!("{read} {asked}")).ok(), "unverified");
    }
    let superseded = format!("{ORDER}\n## Status\n\nDeprecated\n");
    for (order, mark) in [(ORDER.replace("Basic", "Pro"), "changed since cited"), (superseded, "superseded")] {
        assert!(stale_after(&beakr, &order).contains(&"tier: Basic".into()));
        for read in ["kb search", "kb sections", "kb grep", "research", "ctx"] {
            let asked = if read == "kb grep" { "'tier | Basic'" } else { "'Stripe tier'" };
            let data = if read == "kb search" { "--json" } else { "" };
            assert_has(&beakr.run(&format!("{read} {asked} {data}")).ok(), mark);
        }
        assert_ne!(beakr.run("research 'What is the Stripe tier?' --jq .confidence").ok(), "high\n");
    }
}

#[test]
fn the_same_words_about_something_else_are_not_what_a_source_says_now() {
    let beakr = with_facts();
    let text = |plan| format!("# Plans\n\n## Stripe\n\nThe plan is {plan}.\n\n## Twilio\n\nThe plan is Basic.\n");
    beakr.write("docs/plans.md", text("Basic"));
    beakr.run("sync docs").ok();
    fact(&beakr, "plan --value Basic --evidence docs/plans.md:5");
    beakr.write("docs/plans.md", text("Pro"));
    beakr.run("sync docs").ok();
    assert_eq!(beakr.run("kb stale --jq .[].now").ok(), "The plan is Pro.\n");
}

#[test]
fn words_that_changed_after_they_were_shown_are_not_confirmed() {
    let beakr = with_facts();
    stale_after(&beakr, &ORDER.replace("is on", "stays on"));
    let server = Server::start(&beakr);
    let client = beakr_sdk::Beakr::builder().base_url(&server.api.url).api_key(&*server.api.key).build().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let shown = runtime.block_on(beakr_sdk::flows::cards::stale(&client, None)).unwrap();
    stale_after(&beakr, &ORDER.replace("is on", "has left"));
    assert_eq!(runtime.block_on(shown[0].confirm(&client)).unwrap_err().code(), "source_changed");
    assert_eq!(beakr.run("kb stale --jq length").ok(), "1\n");
    assert_eq!(beakr.run("kb proposals ls --jq length").ok(), "0\n");
}

#[test]
fn a_reviewer_is_told_if_the_evidence_has_changed_since_it_was_proposed() {
    let beakr = with_facts();
    let add = "kb add-fact Stripe --attribute a --value b --evidence docs/keep.md:1 --rationale r --jq .proposal.id";
    let show = format!("kb proposals show {}", beakr.run(add).ok());
    assert!(!beakr.run(&show).ok().contains("Warning"));
    beakr.write("docs/keep.md", "Dropped.");
    beakr.run("sync docs").ok();
    assert_has(&beakr.run(&show).ok(), "Warning: docs/keep.md changed since cited");
}
