//! Reading pages and rows: what is printed, and what is said when it is a guess or a part.

use beakr_tests::Answer;

use super::*;

const CARD: &str = "# Acme\n<!-- sec:sec_facts -->\n## Facts\n| Attribute | Value | When | Evidence |\n|---|---|---|---|\n\
                    | Tier | Pro \\| Max, with every add-on that the order lists | | (order.pdf › p. 2) |\n\
                    - **2026-05-02** · decision · Keep Acme until the contract ends\u{1b}[2J";

fn missing_title(mock: &Mock, hits: Value) {
    mock.reply(BY_TITLE, Answer::error(404, "not_found", "No such page")).reply(SEARCH, page_of(hits));
}

#[test]
fn a_card_fits_the_terminal_and_a_pipe_gets_it_whole() {
    let (mock, sandbox) = start();
    let source = json!({"filename": "order.pdf", "source_ref": "r1", "location": {"unit_locator": "p. 2"}});
    mock.reply(READ, door(CARD, json!({"sources": [source], "next": ["Try links."]})));
    let escaped = CARD.replace('\u{1b}', "\\u001b");
    assert_eq!(
        sandbox.run("kb cat Acme").ok(),
        format!("{escaped}\n\nSources (1 document):\n- order.pdf › p. 2 · source_ref r1\n\nnext: Try links.\n")
    );
    assert_eq!(
        sandbox.env("COLUMNS", "56").run("kb cat Acme --output human").ok(),
        "\
# Acme
## Facts  sec_facts
Attribute  Value                      Evidence
Tier       Pro | Max, with every      (order.pdf › p. 2)
           add-on that the order
           lists
- **2026-05-02** · decision · Keep Acme until the
  contract ends\\u001b[2J

Sources
- order.pdf › p. 2
"
    );
}

#[test]
fn a_refused_key_or_an_outage_is_not_a_missing_page() {
    let (mock, sandbox) = start();
    for (status, code) in [(401, 3), (503, 1)] {
        mock.reply(BY_TITLE, Answer::error(status, "trouble", "Not now"));
        sandbox.run("kb cat Acme --retries 0").fails(code, "Not now");
    }
    missing_title(&mock, json!([]));
    sandbox.run("kb cat Acme").fails(4, "No page named \"Acme\"");
}

#[test]
fn a_read_says_that_it_guessed_and_a_write_refuses_to() {
    let (mock, sandbox) = start();
    missing_title(&mock, json!([{"id": PAGE, "title": "Acme"}]));
    sandbox.run("kb cat Acne").fails(0, "This is the nearest, \"Acme\"");
    assert_eq!(sandbox.run("kb cat acme").exits(0).stderr, "");
    sandbox.run("kb propose archive Acne").fails(4, "did you mean \"Acme\"?");
    sandbox.run("kb propose create -t T -c x --parent Acne").fails(4, "did you mean \"Acme\"?");
    assert!(mock.sent(PROPOSE).is_empty());
    missing_title(&mock, json!([{"id": PAGE, "title": "Acme"}, {"id": PROPOSAL, "title": "Acme"}]));
    sandbox.run("kb cat Acme").fails(2, "names several pages");
    sandbox.run(&format!("kb cat {PAGE} -P {PROPOSAL}")).fails(4, "in another project");
}

#[test]
fn sources_are_read_to_the_end_and_carry_no_internal_ids() {
    let (mock, sandbox) = start();
    mock.handle("GET /v1/knowledge/wiki/pages/{page_id}/sources", |request| {
        let last = request.query("cursor").is_some();
        let row = json!({
            "source_title": "plan.pdf", "source_ref": "r1", "section_id": "sec_facts",
            "stance": if last { "contradicts" } else { "support" }, "meta": {"artifact_id": PAGE, "unit_id": "internal"},
        });
        json!({"data": [row], "has_more": !last, "next_cursor": (!last).then_some("2")}).into()
    });
    assert_eq!(
        sandbox.run("kb sources Acme").ok(),
        format!(
            "[1]\tplan.pdf · file {PAGE} (beakr files download {PAGE})\tcitations=2\tstance=support,contradicts\t\
             sections=sec_facts\tsource_ref=r1\n"
        )
    );
    let page = sandbox.run("kb cat Acme --json").json();
    assert_eq!((&page["title"], &page["sources"][1]["location"]), (&json!("Acme"), &json!({"file_id": PAGE})));
    assert!(!page.to_string().contains("internal"));
}

#[test]
fn the_hint_after_a_partial_reply_keeps_every_filter() {
    let (mock, sandbox) = start();
    mock.reply(READ, door("rows", json!({"coverage": {"complete": false, "next_offset": 4}})));
    assert_eq!(
        sandbox.run("kb rows --offset=2 -e 'Acme Ltd' -n 2").ok(),
        "rows\nnext: beakr kb rows -e 'Acme Ltd' -n 2 --offset 4\n"
    );
    sandbox.run("kb grep x").fails(0, "only part of the result");
    mock.reply(READ, door("rows", json!({"query": {"next_cursor": "c2"}})));
    assert_eq!(sandbox.run("kb query q --cursor c1").ok(), "rows\nnext: beakr kb query q --cursor c2\n");
    let coverage = json!({"complete": false, "continue_with": {"after_document": "d", "offset": 0}});
    mock.reply(DOCUMENTS, json!({"content": "a.md:1:x", "coverage": coverage}));
    assert_eq!(
        sandbox.run("documents grep x -i --offset 50").ok(),
        "a.md:1:x\nnext: beakr documents grep x -i --after-document d --offset 0\n"
    );
}

#[test]
fn an_exact_field_name_wins_and_a_looser_match_is_announced() {
    let (mock, sandbox) = start();
    mock.handle(READ, |request| {
        let total = u8::from(request.body["attribute"] == "tier" || request.body["match"].is_null());
        door(&format!("match={}", request.body["match"]), json!({"coverage": {"total": total}})).into()
    });
    assert_eq!(sandbox.run("kb rows -a tier").ok(), "match=\"exact\"\n");
    assert_eq!(sandbox.run("kb rows -a plan").fails(0, "named exactly \"plan\"").stdout, "match=null\n");
    assert_eq!(sandbox.run("kb rows -a tier --view fields").ok(), "match=null\n");
}

#[test]
fn a_query_file_is_read_as_people_save_it() {
    let (mock, sandbox) = start();
    sandbox.write("q.json", "\u{feff}\r\n{\"from\":\r\n\"facts\"}\r\n");
    sandbox.run("kb query -f q.json").ok();
    assert_eq!(mock.only(READ).body["spec"], json!({"from": "facts"}));
    sandbox.run_with_input("kb query -", "{\n\"from\": }").fails(2, "line 2");
}

#[test]
fn a_refusal_inside_a_success_is_an_error() {
    let (mock, sandbox) = start();
    mock.reply(READ, door("No such table", json!({"outcome": {"status": "error", "error_code": "invalid_arguments"}})));
    assert_eq!(sandbox.run("kb rows").fails(2, "No such table").stdout, "");
}

#[test]
fn a_search_says_how_well_it_matched_if_the_server_does() {
    let (mock, sandbox) = start();
    for (line, route) in [("kb search a", SEARCH), ("conversations search a --json", "GET /v1/conversations/search")] {
        let mut page = page_of(json!([]));
        mock.reply(route, page.clone());
        assert!(!sandbox.run(line).exits(0).stderr.contains("Best match"));
        (page["match_strength"], page["note"]) = (json!("weak"), json!("Try other\u{1b}[2J words."));
        mock.reply(route, page);
        let said = sandbox.run(line).exits(0).stderr;
        assert!(said.contains("Best match: weak.\nTry other"), "{said}");
        assert!(!said.contains('\u{1b}'), "{said}");
    }
}

#[test]
fn records_print_as_tab_separated_lines() {
    let (mock, sandbox) = start();
    let revision =
        json!({"revision": 3, "created_at": "2026-05-02T09:00:00Z", "editor_name": "Kim", "summary": "a\tb"});
    mock.reply("GET /v1/knowledge/wiki/pages/{page_id}/revisions", page_of(json!([revision])));
    assert_eq!(sandbox.run("kb log Acme").ok(), "rev=3\t2026-05-02T09:00\tby=Kim\ta b\n");
    mock.reply(SEARCH, page_of(json!([{"id": "p", "title": "Acme", "page_type": "org", "content_snippet": "a\nb"}])));
    assert_eq!(sandbox.run("kb search a").ok(), "p\tAcme\ttype=org\ta b\n");
    let nodes = json!([{"id": "a", "label": "A"}, {"id": "b", "label": "B"}, {"id": "s", "type": "source"}]);
    let edges = json!([{"from": "b", "to": "x"}, {"from": "a", "to": "s", "type": "source"}]);
    mock.reply("GET /v1/knowledge/wiki/graph", json!({"nodes": nodes, "edges": edges}));
    assert_eq!(sandbox.run("kb graph").ok(), "b\tB\t\t1\na\tA\t\t0\n");
    let provenance = json!({"sec_a": [{"source_title": "plan.pdf", "stance": "support"}], "sec_b": {"count": 2}});
    mock.reply("GET /v1/knowledge/wiki/pages/{page_id}/section-provenance", json!({"provenance": provenance}));
    assert_eq!(sandbox.run("kb provenance Acme").ok(), "sec_a\tsupport\tplan.pdf\nsec_b\t\tcount=2\n");
}

#[test]
fn profiles_are_listed_for_the_organization_and_each_project_that_has_one() {
    let (mock, sandbox) = start();
    mock.reply("GET /v1/projects", page_of(json!([sample_with("ProjectOut", json!({"id": PROJECT}))])));
    mock.reply("GET /v1/knowledge/profiles/org", Value::Null);
    mock.reply("GET /v1/knowledge/profiles/project/{project_id}", json!({"id": "k", "name": "Basel"}));
    assert_eq!(sandbox.run("workspace profiles").ok(), "k\tBasel\n");
    sandbox.run("kb profiles show").fails(4, "The organization has no Knowledge profile");
}
