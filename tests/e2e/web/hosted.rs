//! The page in front of another installation than the local engine. The mock holds each request to the contract.

use beakr_tests::{Answer, ID, KEY, Mock, sample_with};
use serde_json::json;

use super::*;
use crate::sandbox;

const SOURCES: &str = "GET /v1/knowledge/wiki/pages/{page_id}/sources";

fn start() -> (Mock, Sandbox, Web) {
    let mock = Mock::start();
    let content = "# Stripe\n\n<!-- sec:sec_facts -->\n## Facts\n\n| Attribute | Value | When | Evidence |\n|---|---|---|---|\n\
        | plan | Basic | | {{ticket:1}} |\n";
    let page = json!({"title": "Stripe", "content": content, "project_id": ID, "disputed_rows": {"sec_facts": ["r1"]}});
    mock.reply("GET /v1/knowledge/wiki/pages/{page_id}", sample_with("WikiPageDetail", page));
    let source = |key: &str, url: &str| {
        let meta = json!({"url": url, "quote": "On Basic", "source_moved": true});
        sample_with("WikiPageSource", json!({"key": key, "source_title": key, "section_id": null, "meta": meta}))
    };
    let sources = [source("ticket:1", "javascript:alert(1)"), source("ticket:2", "https://example.com/2")];
    mock.reply(SOURCES, json!({"data": sources, "has_more": false}));
    let beakr = sandbox().api(&mock).env("BEAKR_PROJECT_ID", ID);
    let web = Web::start(&beakr, "--retries 0");
    (mock, beakr, web)
}

#[test]
fn every_screen_works_on_the_contract_alone_and_shows_no_credential() {
    let (mock, _beakr, web) = start();
    let below = ["cards", "review", "graph"].map(|screen| format!("{screen}/{ID}"));
    for address in ["", "/projects", "cards", "stale", "search?q=plan", "document?name=a.md&at=1-2"]
        .into_iter()
        .chain(below.iter().map(|it| &**it))
    {
        let reply = web.get(address).shows(200, &[]);
        assert!(!reply.body.contains("notice bad"), "{}", reply.words());
        assert!(!reply.head.contains(KEY) && !reply.body.contains(KEY), "{address}");
    }
    let card = web.get(&below[0]).shows(200, &["Facts disputed", "plan Basic changed since cited", "Other sources"]);
    assert!(card.body.contains("href=\"https://example.com/2\"") && !card.body.contains("javascript:"));

    mock.reply(SOURCES, Answer::error(401, "unauthorized", &format!("The key {KEY} is revoked.")));
    assert!(!web.get(&below[0]).shows(403, &["is revoked"]).body.contains(KEY));
}

#[test]
fn a_part_that_fails_says_so_and_the_page_recovers_with_its_server() {
    let (mock, _beakr, web) = start();
    let (card, down) = (format!("cards/{ID}"), || Answer::error(503, "unavailable", "It is restarting."));
    mock.reply("GET /v1/knowledge/wiki/pages/{page_id}/backlinks", Answer::error(404, "not_found", "No such route."));
    web.get(&card).shows(200, &["plan Basic", "Linked from", "No such route.", "History"]).lacks("No page links here");

    mock.reply(SOURCES, down());
    web.get(&card).shows(502, &["It is restarting."]).lacks("Basic");
    web.get("").shows(200, &["Stale facts It is restarting.", "Recent changes"]).lacks("No cited words");
    mock.reply(SOURCES, json!({"data": [], "has_more": false}));
    web.get(&card).shows(200, &["plan Basic"]);
}

#[test]
fn a_project_that_was_not_checked_to_its_end_is_not_called_sound() {
    let (mock, _beakr, web) = start();
    mock.reply(SOURCES, json!({"data": [], "has_more": false}));
    mock.handle("GET /v1/knowledge/wiki/pages", |request| {
        let next = request.query("cursor").is_none().then_some("next");
        json!({"data": [{"id": ID, "title": "Stripe"}], "has_more": next.is_some(), "next_cursor": next}).into()
    });
    web.get("").shows(200, &["The others have not been checked"]);
    let last = web.get(&web.get("stale").link("Check the next cards"));
    last.shows(200, &["No fact is stale on these cards."]).lacks("Check the next");
}
