//! Both doors and the proposals that stand between them.

use super::*;

const PROPOSE: &str = "POST /v1/knowledge/wiki/proposals";

fn fact(page: &str, attribute: &str, value: &str, when: &str) -> Value {
    json!({"action": "add_fact", "page": page, "attribute": attribute, "value": value, "when": when, "evidence": "{{doc:1}}"})
}

#[test]
fn a_proposal_applies_once_as_reviewed_and_only_to_the_page_it_saw() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    api.card("Acme");
    let rewrite = |body| {
        api.propose(
            json!({"action": "edit_section", "page": "acme", "section_id": "sec_about", "new_section_body": body}),
        )
    };
    let (first, second, row) =
        (rewrite("First."), rewrite("Second."), api.propose(fact("Acme", "tier", "Pro", "2026")));
    assert_has(&api.read(json!({"command": "cat", "page": "Acme"})), "A card.");
    assert_eq!(api.read(json!({"command": "proposals"})).lines().count(), 3);

    api.refuses(&first.0, second.1.clone(), 409, "proposal_changed");
    api.ok(&first.0, Value::Null);
    api.refuses(&first.0, first.1, 409, "proposal_not_pending");
    api.refuses(&second.0, second.1, 409, "proposal_conflict");
    api.refuses(&row.0, Value::Null, 422, "review_required");
    api.ok(&row.0, row.1);
    assert_eq!(api.get("/v1/knowledge/wiki/proposals")["data"][0]["payload"]["expected_revision"], 1);
    api.ok(&second.0.replace("accept", "dismiss"), Value::Null);

    assert_has(&api.read(json!({"command": "diff", "page": "Acme", "rev": 1, "rev2": 2})), "-A card.\n+First.");
    assert_has(&api.read(json!({"command": "show", "page": "Acme", "rev": 1})), "A card.");
    let id = text(&api.get("/v1/knowledge/wiki/pages/by-title?title=ACME")["id"]).to_owned();
    assert_eq!(api.get(&format!("/v1/knowledge/wiki/pages/{id}/revisions?limit=1"))["total"], 3);
    assert_has(&api.read(json!({"command": "hover", "page": &id[..8]})), "- Facts [sec_facts]");
}

#[test]
fn a_change_to_several_pages_is_made_whole_or_not_at_all() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    api.card("A");
    api.card("B");
    let moves = json!([{"page": "A", "title": "X"}, {"page": "B", "title": "Y"}]);
    let (accept, body) = api.propose(json!({"action": "mv", "moves": moves}));
    api.card("Y");
    api.refuses(&accept, body, 409, "title_taken");
    assert_eq!(each(&api.get("/v1/knowledge/wiki/pages")["data"], "title"), ["A", "B", "Y"]);

    api.write(json!({"action": "mv", "page": "B", "parent": "A", "title": "C"}));
    assert_eq!(api.get("/v1/knowledge/wiki/pages/by-title?title=B")["breadcrumb"], "A");
    api.refuses(WRITE, json!({"action": "mv", "page": "A", "parent": "C", "rationale": "x"}), 200, "invalid_parent");
    api.write(json!({"action": "archive", "page": "A"}));
    assert_eq!(api.read(json!({"command": "ls"})), "  - [topic] Y  [Personal]");
    assert_eq!(each(&api.get("/v1/knowledge/wiki/search?q=card")["data"], "title"), ["Y"]);
}

#[test]
fn edits_keep_sections_and_their_citations() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    api.upload(&api.project("Files"), "memo.md", "Pears suit the soil.");
    let accept = |proposal| {
        let (route, body) = accepting(&api.ok(PROPOSE, proposal));
        api.ok(&route, body)
    };
    accept(
        json!({"action": "create", "title": "Plan", "content": "# Plan\r\n\r\n## Why\r\n\r\nSoil (memo.md › line 1).\r\n\r\n## When\r\n\r\nMay."}),
    );
    let patches = json!([
        {"op": "replace_text", "find": "Soil (memo.md › line 1)", "replace": "Loam soil (memo.md › line 1)"},
        {"op": "insert_after", "after": "sec_why", "content": "## Who\n\nAna."},
        {"op": "move_section", "section": "sec_when"},
        {"op": "append_section", "section": "sec_who", "content": "Bo."},
    ]);
    api.write(json!({"action": "edit", "page": "Plan", "patches": patches}));
    accept(json!({"action": "find_replace", "replacements": [{"find": "(Ana)", "replace": "$1 Ruiz", "regex": true}]}));
    let page = api.ok(READ, json!({"command": "cat", "page": "Plan"}));
    assert_has(
        text(&page["content"][0]["text"]),
        "<!-- sec:sec_when -->\n## When\n\nMay.\n\n<!-- sec:sec_why -->\n## Why\n\nLoam soil (memo.md › line 1).\n\n\
         <!-- sec:sec_who -->\n## Who\n\nAna Ruiz.\n\nBo.",
    );
    assert_eq!(page["sources"][1]["evidence"]["excerpt"], "Pears suit the soil.");
    assert_has(&api.read(json!({"command": "sources", "page": "Plan"})), "- memo.md (artifact:");
    assert_has(&api.read(json!({"command": "grep", "query": "loam"})), "§sec_why:2  (Plan › Why)");

    let section = |body| json!({"action": "edit_section", "page": "Plan", "section_id": "sec_why", "new_section_body": body, "rationale": "x"});
    api.refuses(WRITE, section("(memo.md › line 9)"), 200, "citation_not_citeable");
    api.refuses(WRITE, section("{{artifact:nothing}}"), 200, "citation_not_citeable");
    api.refuses(WRITE, section("Loam soil (memo.md › line 1)."), 200, "no_change");
    api.refuses(WRITE, json!({"action": "archive", "page": "Plan"}), 200, "invalid_arguments");
    api.refuses(WRITE, json!({"action": "merge", "page": "Plan"}), 200, "not_provided");
    api.refuses(READ, json!({"command": "cat", "page": "Plan", "sectoin": "x"}), 200, "unknown_argument");
    assert_has(&api.read(json!({"command": "help", "topic": "cat", "page": null})), "cat page");
}

#[test]
fn rows_links_and_dates_are_read_across_cards() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    api.card("Acme");
    api.card("Bolt");
    let batch =
        json!([{"attribute": "tier", "value": "Basic", "when": "2020"}, {"attribute": "tier", "value": "Pro | Plus"}]);
    api.write(json!({"action": "add_fact", "page": "Acme", "when": "2021-Q2", "evidence": "{{doc:1}}", "rows": batch}));
    api.write(fact("Bolt", "start date", "May", "~2019"));
    api.write(fact("Bolt", "Start Date", "June", "~2019"));
    api.write(json!({"action": "add_connection", "page": "Acme", "relation": "buys from", "to": "Bolt", "evidence": "{{doc:1}}"}));
    let values = |mut filter: Value| {
        filter["command"] = "rows".into();
        let table = api.read(filter);
        table.lines().skip(4).map(|line| line.split(" | ").nth(3).unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(values(json!({"entity": "acme", "current_only": true})), ["Pro \\| Plus"]);
    assert_eq!(values(json!({"attribute": "tiers", "as_of": "2020-06"})), ["Basic"]);
    assert_eq!(values(json!({"attribute": "tiers", "match": "exact"})), [""; 0]);
    assert_eq!(values(json!({"view": "conflicts", "order_by": "value"})), ["June", "May"]);
    assert_eq!(values(json!({"connected_to": "Bolt", "end_date": "2020"})), ["Basic"]);
    assert_has(&api.read(json!({"command": "rows", "view": "census"})), "| tier | 2 | 1 |");
    assert_eq!(api.read(json!({"command": "links", "page": "Bolt"})), "- in: [[Acme]] (topic) · buys from");
    assert_eq!(api.get("/v1/knowledge/wiki/graph")["edges"][0]["type"], "buys from");
    let timeline = api.read(json!({"command": "timeline", "include_approx": false}));
    assert_eq!(timeline, "- 2020  [[Acme]] › tier: Basic\n- 2021-Q2  [[Acme]] › tier: Pro | Plus");

    let delete = |old| json!({"action": "edit_rows", "page": "Acme", "table": "facts", "old_rows": [old], "rows": [], "reason": "Wrong", "rationale": "x"});
    api.refuses(WRITE, delete(json!({"attribute": "tier"})), 200, "invalid_arguments");
    api.write(delete(json!({"attribute": "tier", "value": "Pro"})));
    assert_eq!(values(json!({"entity": "Acme"})), ["Basic"]);
    let mut undated = fact("Acme", "tier", "Pro", "May");
    undated["rationale"] = "x".into();
    assert_has(&api.refuses(WRITE, undated, 200, "invalid_arguments").to_string(), "is not a date");
}
