//! The golden SDK of `openapi.yaml`: it is what the generator emits, it compiles, and it behaves.

#[rustfmt::skip]
#[allow(dead_code)]
#[path = "src/lib.rs"]
mod sdk;
mod server;
mod wire;

use std::{fs, path::Path};

use beakr_codegen::{
    maintain::{document::Document, standalone},
    read::{self, Names},
};
use sdk::{
    Client,
    models::{self, Change, DogMood, Pet, PetsListAge},
    runtime::{Nullable, Part},
};
use serde_json::{Value, from_value, json};
use server::serve;

#[test]
fn the_golden_files_are_what_the_generator_emits() {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sample");
    let document = Document::read(&dir.join("openapi.yaml")).unwrap().value;
    let api = read::api(&document, &Names::default()).unwrap();
    let files = standalone::sources(&api, "PETS").unwrap();
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        files.write(&dir.join("src")).unwrap();
    }
    for (name, text) in files.0 {
        let golden = fs::read_to_string(dir.join("src").join(&name)).unwrap_or_default();
        assert!(golden == text, "{name} differs. To see how, run with UPDATE_GOLDEN=1 and then `git diff`");
    }
    assert_eq!(sdk::BASE_URL, Some("https://pets.example/v1"));
}

#[test]
fn a_union_with_null_is_a_plain_option() {
    let cat: models::Cat = from_value(json!({"type": "cat", "nickname": null})).unwrap();
    assert_eq!(cat.nickname, None::<String>);
    let change: Change = from_value(json!({"note": [1, {"any": "json"}]})).unwrap();
    assert_eq!(change.note, Some(json!([1, {"any": "json"}])));
}

#[tokio::test]
async fn an_update_can_keep_clear_or_set() {
    let (client, server) = serve(Value::Null);
    client.pets().patch_pets_by_id(7).clear_name().note("x").await.unwrap();
    let sent = server.recv().unwrap();
    assert_eq!((&*sent.line, &*sent.body), ("PATCH /pets/7", r#"{"name":null,"note":"x"}"#));

    let change: Change = from_value(json!({"name": null})).unwrap();
    assert_eq!((&change.name, &change.owner), (&Nullable::Null, &Nullable::Absent));
    assert_eq!(json!(change.owner("Ana")), json!({"name": null, "owner": "Ana"}));
}

#[tokio::test]
async fn unknown_values_and_members_decode_and_round_trip() {
    let page = json!([{"type": "dog", "mood": "sleepy", "nickname": null, "new": 1}, {"type": "fish"}]);
    let (client, _server) = serve(page.clone());
    let pets = client.pets().list().await.unwrap();
    let [Pet::Dog(dog), Pet::Unrecognized(_)] = &pets[..] else { panic!("{pets:?}") };
    assert_eq!(dog.mood, Some(DogMood::Unrecognized("sleepy".into())));
    assert_eq!(json!(pets), page);
}

#[test]
fn the_tag_chooses_the_member_and_is_written_once() {
    // Every dog would also decode as a cat, which comes first.
    let text = r#"{"friend":{"nickname":"Tom","type":"cat"},"nickname":"Rex","type":"dog"}"#;
    let pet: Pet = serde_json::from_str(text).unwrap();
    let Pet::Dog(dog) = &pet else { panic!("{pet:?}") };
    assert!(matches!(dog.friend.as_deref(), Some(Pet::Cat(_))));
    assert_eq!(serde_json::to_string(&pet).unwrap(), text);
}

#[tokio::test]
async fn awkward_names_and_lists_reach_the_query_as_the_contract_says() {
    assert_eq!(
        [PetsListAge::Less, PetsListAge::Greater, PetsListAge::N24h].map(|age| age.to_string()),
        ["<", ">", "24h"]
    );
    let (client, server) = serve(json!([]));
    client.pets().list().tag(["a", "b"]).ids(["1", "2"]).url("u").age(PetsListAge::Less).await.unwrap();
    assert_eq!(server.recv().unwrap().line, "GET /pets?tag=a&tag=b&ids=1%2C2&url=u&age=%3C");
}

#[tokio::test]
async fn forms_and_files_are_sent_in_their_media_types() {
    let (client, server) = serve(Value::Null);
    client.pets().book("a cough & more").await.unwrap();
    assert_eq!(server.recv().unwrap().body, "reason=a+cough+%26+more");

    let (client, server) = serve(Value::Null);
    client.pets().add_photo(Part::new("rex.png", "PIXELS")).caption("Rex").await.unwrap();
    let body = server.recv().unwrap().body;
    assert!(body.contains("name=\"caption\"\r\n\r\nRex\r\n"), "{body}");
    assert!(body.contains("filename=\"rex.png\"\r\nContent-Type: image/png\r\n\r\nPIXELS\r\n"), "{body}");
}
