//! A run's events arrive once each and in order, however the connection behaves.

use beakr_sdk::{
    Result,
    blocking::{Iterate, Wait},
    flows::runs::{self, Answer},
    models::RunEvent,
};
use beakr_tests::ID;
use serde_json::{Value, json};

use crate::faults::{Faults, Step};

fn frame(id: u32, kind: &str, data: Value) -> String {
    format!("id: {id}\ndata: {}\n\n", json!({"type": kind, "data": data}))
}

fn delta(id: u32, text: &str) -> String {
    frame(id, "content_delta", json!({"delta": text}))
}

fn end(id: u32) -> String {
    frame(id, "stream_complete", json!({"status": "completed"}))
}

fn text(events: &[RunEvent]) -> String {
    let mut answer = Answer::default();
    events.iter().map(|event| answer.push(event)).collect()
}

#[test]
fn a_character_that_is_split_between_reads_arrives_whole() {
    let stream = delta(1, "é 日本 🦀") + &end(2);
    let server = Faults::start([Step::events(stream.as_bytes().chunks(1))]);
    assert_eq!(text(&runs::follow(&server.client(), ID).all().wait().unwrap()), "é 日本 🦀");
}

#[test]
fn a_dropped_stream_continues_after_the_last_whole_event() {
    let cut = delta(1, "a") + ": beat\n\nid: 2\n\n" + &delta(3, "b")[..30];
    // The second connection ignores the position, as a careless server would.
    let again = delta(1, "a") + &delta(3, "b");
    let rest = delta(4, "c") + &end(5);
    let server = Faults::start([cut, again, rest].map(|stream| Step::events([stream.as_bytes()])));
    let events = runs::follow(&server.client(), ID).all().wait().unwrap();
    assert_eq!((&*text(&events), &events[1].extra["event_id"]), ("abc", &json!("3")));
    let requests = server.requests();
    assert!(requests[1].contains("last_event_id=2 ") && requests[2].contains("last_event_id=3 "), "{requests:?}");
    assert_eq!(requests.len(), 3);
}

#[test]
fn a_stream_that_ends_early_is_an_error() {
    let server = Faults::start([Step::events([delta(1, "a").as_bytes()]), Step::reply(200, "", "")]);
    let beakr = server.builder().retries(0).build().unwrap();
    let events: Vec<Result<_>> = runs::follow(&beakr, ID).iter().collect();
    let [Ok(_), Err(error)] = &events[..] else { panic!("{events:?}") };
    assert_eq!(error.code(), "stream_ended");
}

#[test]
fn reasoning_and_unknown_events_stay_out_of_the_answer() {
    let stream = frame(1, "content_delta", json!({"delta": "hmm", "is_thinking": true}))
        + &frame(2, "tool_status", json!({"status": {"step": 2}}))
        + &delta(3, "Yes")
        + &end(4);
    let server = Faults::start([Step::events([stream.as_bytes()])]);
    let events = runs::follow(&server.client(), ID).all().wait().unwrap();
    assert_eq!((&*text(&events), &json!(events[1])["data"]), ("Yes", &json!({"status": {"step": 2}})));
}
