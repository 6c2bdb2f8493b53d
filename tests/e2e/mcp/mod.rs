//! `beakr mcp`, as a host sees it.

mod budgets;
mod by_name;
mod finding;
pub mod host;
mod http;
mod library;
mod listing;
mod local;
mod newer;
mod protocol;
mod tools;
#[cfg(unix)]
mod update;
mod whole;

use beakr_tests::{ID, Mock, sample_with};
use host::Host;
use serde_json::{Value, json};

const COMMAND: &str = "POST /v1/knowledge/wiki/command";
const WRITE: &str = "POST /v1/knowledge/wiki/write";
const RESEARCH: &str = "POST /v1/knowledge/research";
const DOCUMENT: &str = "GET /v1/public/openapi.json";
const PROPOSAL: &str = "GET /v1/knowledge/wiki/proposals/{proposal_id}";
const ACCEPT: &str = "POST /v1/knowledge/wiki/proposals/{proposal_id}/accept";

/// An API with one project, Sales, whose id is [`ID`].
fn api() -> Mock {
    let mock = Mock::start();
    mock.reply("GET /v1/projects", json!({"data": [sample_with("ProjectOut", json!({"name": "Sales", "id": ID}))]}));
    mock
}

fn connect(mock: &Mock) -> Host {
    Host::start(crate::sandbox().api(mock), "mcp")
}

fn door_reply(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}], "outcome": {"protocol": "v1", "status": "success"}})
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{}", text.chars().take(3000).collect::<String>());
}
