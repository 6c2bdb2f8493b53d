//! `kb`, `documents`, `research`, `search` and `ctx`.

mod finding;
mod reads;
mod requests;
mod review;
mod transcripts;
mod writes;

use beakr_tests::{Mock, Sandbox, sample_with};
use serde_json::{Value, json};

const PROJECT: &str = "11111111-1111-4111-8111-111111111111";
const PAGE: &str = "22222222-2222-4222-8222-222222222222";
const PROPOSAL: &str = "33333333-3333-4333-8333-333333333333";
const HASH: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

const READ: &str = "POST /v1/knowledge/wiki/command";
const WRITE: &str = "POST /v1/knowledge/wiki/write";
const DOCUMENTS: &str = "POST /v1/knowledge/documents";
const BY_TITLE: &str = "GET /v1/knowledge/wiki/pages/by-title";
const BY_ID: &str = "GET /v1/knowledge/wiki/pages/{page_id}";
const SEARCH: &str = "GET /v1/knowledge/wiki/search";
const PROPOSE: &str = "POST /v1/knowledge/wiki/proposals";
const SHOW: &str = "GET /v1/knowledge/wiki/proposals/{proposal_id}";
const ACCEPT: &str = "POST /v1/knowledge/wiki/proposals/{proposal_id}/accept";

/// A server with the page Acme and one proposal, and a machine whose project is pinned.
fn start() -> (Mock, Sandbox) {
    let mock = Mock::start();
    let page = sample_with("WikiPageDetail", json!({"id": PAGE, "title": "Acme", "project_id": PROJECT}));
    mock.reply(BY_TITLE, page.clone()).reply(BY_ID, page).reply(PROPOSE, proposal()).reply(SHOW, proposal());
    mock.reply(ACCEPT, json!({"status": "accepted", "proposal_id": PROPOSAL, "page_ids": [PAGE], "pages_updated": 1}));
    let sandbox = crate::sandbox().api(&mock).env("BEAKR_PROJECT_ID", PROJECT);
    (mock, sandbox)
}

fn proposal() -> Value {
    json!({
        "id": PROPOSAL, "proposal_type": "edit", "status": "pending", "page_title": "Acme", "summary": "New tier",
        "content_hash": HASH, "changes_card_tables": true, "filed_by": {"text": "filed by Kim"},
        "payload": {"current_content": "# Acme\nBasic", "proposed_content": "# Acme\nPro"},
    })
}

/// A door's reply with this text, and these top-level fields.
fn door(text: &str, mut fields: Value) -> Value {
    fields["content"] = json!([{"type": "text", "text": text}]);
    fields
}

fn page_of(rows: Value) -> Value {
    json!({"data": rows, "has_more": false, "next_cursor": null})
}
