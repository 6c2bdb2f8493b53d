//! Every typed method against the validating server, and the sample replies through the typed models.

use std::{collections::BTreeSet, fs, path::PathBuf};

use beakr_sdk::{Beakr, BoxFuture, Result, models, runtime as rt};
use beakr_tests::{Mock, contract};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

type Caller = fn(&Beakr) -> BoxFuture<'static, Result<()>>;
type Decoder = fn(&Value) -> serde_json::Result<Value>;

include!(concat!(env!("OUT_DIR"), "/every_method.rs"));

fn input<T: DeserializeOwned>(route: &str, name: &str, in_body: bool) -> T {
    serde_json::from_value(contract::route(route).sample_input(name, in_body)).unwrap()
}

fn done<T: 'static>(sending: BoxFuture<'static, Result<T>>) -> BoxFuture<'static, Result<()>> {
    Box::pin(async { sending.await.map(drop) })
}

fn round_trip<T: DeserializeOwned + Serialize>(value: &Value) -> serde_json::Result<Value> {
    serde_json::to_value(T::deserialize(value)?)
}

#[tokio::test]
async fn every_method_sends_what_the_contract_asks_and_decodes_its_reply() {
    let mock = Mock::start().with_sessions();
    let beakr = mock.client();
    for (route, call) in CALLS {
        call(&beakr).await.unwrap_or_else(|error| panic!("{route}: {error}"));
        mock.only(route).assert_has_every_input();
    }
    let called: BTreeSet<_> = CALLS.iter().map(|(route, _)| *route).collect();
    assert_eq!(called, contract::routes().iter().map(|route| route.name.as_str()).collect());
}

#[tokio::test]
async fn an_update_can_keep_clear_or_set_a_field() {
    let mock = Mock::start();
    mock.client().projects().update(contract::ID).name("New").clear_description().await.unwrap();
    assert_eq!(mock.only("PATCH /v1/projects/{project_id}").body, json!({"name": "New", "description": null}));
}

#[test]
fn a_model_keeps_what_it_does_not_know_and_hides_its_secrets() {
    let sent = contract::sample_with("ProjectOut", json!({"status": "frozen", "colour": {"b": 1, "a": u64::MAX}}));
    let project: models::ProjectOut = serde_json::from_value(sent.clone()).unwrap();
    assert_eq!(project.status, models::ProjectStatus::Unrecognized("frozen".into()));
    assert_eq!(lost(&sent, &json!(project), ""), Vec::<String>::new());
    assert_eq!(project.extra["colour"].to_string(), sent["colour"].to_string());

    let minted: models::EndUserTokenCreated =
        serde_json::from_value(contract::sample_with("EndUserTokenCreated", json!({"token": "bk_at_x"}))).unwrap();
    assert_eq!(minted.token.expose(), "bk_at_x");
    assert!(!format!("{minted:?}").contains("bk_at_x"));
}

#[test]
#[ignore = "reads samples from outside the repository; scripts/interop.sh runs it"]
fn sample_replies_decode_and_lose_nothing() {
    let folder = PathBuf::from(std::env::var_os("BEAKR_SAMPLE_REPLIES").expect("BEAKR_SAMPLE_REPLIES"));
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in &files {
        let sample: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let route = &contract::route(sample["route"].as_str().unwrap()).name;
        let (decode, bodies): (Decoder, Vec<Value>) = match DECODERS.iter().find(|(known, _)| known == route) {
            Some((_, decode)) => (*decode, vec![sample["body"].clone()]),
            None if sample["status"] == 204 => continue,
            None => {
                let events = sample["body"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix("data:"));
                (round_trip::<models::RunEvent>, events.map(|data| serde_json::from_str(data).unwrap()).collect())
            }
        };
        assert!(!bodies.is_empty(), "{}", file.display());
        for body in bodies {
            let encoded = decode(&body).unwrap_or_else(|cause| panic!("{}: {cause}", file.display()));
            assert_eq!(lost(&body, &encoded, ""), Vec::<String>::new(), "{}", file.display());
        }
    }
    println!("{} samples checked", files.len());
}

/// The places where `after` lacks or changes a value of `before`, nulls included.
fn lost(before: &Value, after: &Value, at: &str) -> Vec<String> {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            let field = |(key, value)| {
                after.get(key).map_or(vec![format!("{at}/{key}")], |kept| lost(value, kept, &format!("{at}/{key}")))
            };
            before.iter().flat_map(field).collect()
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            before.iter().zip(after).flat_map(|(before, after)| lost(before, after, &format!("{at}/*"))).collect()
        }
        _ if before == after || (after.is_f64() && before.as_f64() == after.as_f64()) => Vec::new(),
        _ => vec![at.into()],
    }
}

#[test]
fn a_lost_value_is_noticed() {
    assert_eq!(lost(&json!({"a": null, "b": [{"c": 1}]}), &json!({"b": [{"c": 2}], "d": 3}), ""), ["/a", "/b/*/c"]);
}
