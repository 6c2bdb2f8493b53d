//! What real servers do to a generated client: their unions, nulls, failures, pages and credentials.

use serde_json::{Value, from_value, json};

use crate::{
    sdk::{
        Client,
        api::clinic::NotesError,
        models::{Note, NoteRank, NoteThen, NoteThenCall},
    },
    server::{answer, serve},
};

fn ok(body: Value) -> (String, Value) {
    ("200 OK".into(), body)
}

#[test]
fn a_tag_that_has_a_default_is_sent_and_chooses_its_member() {
    let note = Note::new(["a"], "1234").then(NoteThenCall::new());
    assert_eq!(json!(note), json!({"pin": "1234", "tags": ["a"], "then": {"type": "call"}}));
    assert!(matches!(from_value(json!({"type": "call"})).unwrap(), NoteThen::Call(_)));
    assert!(matches!(from_value(json!({"type": "new"})).unwrap(), NoteThen::Unrecognized(_)));

    let note = note.first("Tom");
    assert_eq!(json!(note.clone().second(note.first.unwrap()))["second"], "Tom");
}

#[tokio::test]
async fn a_null_list_and_a_missing_write_only_field_decode() {
    let (client, _server) = serve(json!([{"tags": null, "rank": 2, "at": "2026-05-02T09:00:00"}]));
    let [note] = &client.clinic().notes().await.unwrap()[..] else { panic!() };
    assert_eq!((note.tags.len(), &note.pin, note.rank), (0, &None, Some(NoteRank::High)));
    assert_eq!(note.at.as_ref().unwrap().civil().unwrap().hour(), 9);
    assert_eq!(from_value::<Note>(json!({"tags": [], "at": ""})).unwrap().at, None);
    assert!(serve(Value::Null).0.clinic().notes().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_failure_is_whole_and_typed() {
    let long = "x".repeat(50_000);
    let body = json!({"type": "cat", "nickname": long});
    let (client, _server) = answer(move |_| ("409 Conflict\r\nx-wait: 3".into(), body.clone()));
    let error = client.clinic().notes().await.unwrap_err();
    let Some(NotesError::Conflict(cat)) = NotesError::of(&error) else { panic!("{error:?}") };
    assert_eq!((cat.nickname, &error.headers().unwrap()["x-wait"]), (Some(long), &3.into()));
}

#[tokio::test]
async fn no_row_is_lost_when_the_server_caps_a_page() {
    let (client, _server) = answer(|sent| {
        let rows = (0..7).skip(sent.number("offset").unwrap_or(0)).take(3);
        ok(rows.map(|n| json!({"tags": [n.to_string()]})).collect())
    });
    let notes = client.clinic().notes().limit(100).stream().all().await.unwrap();
    assert_eq!(notes.iter().map(|note| &*note.tags[0]).collect::<String>(), "0123456");
}

#[tokio::test]
async fn pages_may_count_from_zero_or_one_and_end_in_any_way() {
    for (first, ending) in
        [0, 1].into_iter().flat_map(|first| ["empty", "again", "total", "link"].map(|it| (first, it)))
    {
        let (client, _server) = answer(move |sent| {
            let index = sent.number("page").unwrap_or(first) - first;
            let status = match ending {
                "total" | "link" if index > 2 => "404 Not Found".into(),
                "total" => "200 OK\r\nx-total-count: 7".into(),
                "link" if index < 2 => format!("200 OK\r\nlink: </steps?page={}>; rel=\"next\"", index + first + 1),
                _ => "200 OK".into(),
            };
            (status, (0..7).skip(3 * if ending == "again" { index.min(2) } else { index }).take(3).collect())
        });
        assert_eq!(client.clinic().steps().stream().all().await.unwrap(), Vec::from_iter(0..7), "{first} {ending}");
    }
}

#[tokio::test]
async fn a_total_that_counts_one_page_loses_no_row_and_one_that_counts_the_only_page_is_no_error() {
    for is_paged in [true, false] {
        let (client, _server) = answer(move |sent| {
            let (skipped, size) = if is_paged { (3 * (sent.number("page").unwrap_or(1) - 1), 3) } else { (0, 7) };
            let rows = Vec::from_iter((0..7).skip(skipped).take(size));
            (format!("200 OK\r\nx-total-count: {}", rows.len()), rows.into())
        });
        assert_eq!(client.clinic().steps().stream().all().await.unwrap(), Vec::from_iter(0..7), "{is_paged}");
    }
}

#[tokio::test]
async fn each_operation_gets_the_credentials_of_its_schemes_and_no_others() {
    let (client, server) = serve(json!([]));
    let sent = async |client: Client| {
        client.clinic().steps().with_field("new", 1).await.unwrap();
        let open = server.recv().unwrap();
        assert_eq!((&*open.line, &*open.body), ("GET /steps?new=1", ""));
        assert_eq!(["authorization", "cookie", "x-key"].map(|name| open.header(name)), [None; 3]);
        assert!(open.header("user-agent").is_some());
        client.clinic().notes().await.unwrap();
        server.recv().unwrap()
    };
    let both = sent(client.clone().with_header("h").with_cookie("a/b=")).await;
    assert_eq!([both.header("x-key"), both.header("cookie")], [Some("h"), Some("sid=a/b=")]);
    let half = sent(client.clone().with_header("h").with_query("a&b")).await;
    assert_eq!((&*half.line, half.header("x-key")), ("GET /notes?key=a%26b", None));
    assert_eq!(sent(client.with_basic("ana", "pw")).await.header("authorization"), Some("Basic YW5hOnB3"));
}

#[tokio::test]
async fn a_token_is_granted_once_and_again_when_it_is_rejected() {
    let mut granted = 0;
    let (client, server) = answer(move |sent| match (&*sent.line, sent.header("authorization")) {
        ("POST /token", _) => {
            granted += 1;
            ok(json!({"access_token": format!("t{granted}")}))
        }
        (_, Some("Bearer t2")) => ok(json!([])),
        _ => ("401 Unauthorized".into(), Value::Null),
    });
    let client = client.with_oauth_client("id", "secret");
    for _ in 0..2 {
        client.clinic().notes().await.unwrap();
    }
    let sent: Vec<_> = server.try_iter().collect();
    let lines: Vec<_> = sent.iter().map(|sent| &sent.line).collect();
    assert_eq!(lines, ["POST /token", "GET /notes", "POST /token", "GET /notes", "GET /notes"]);
    assert_eq!(sent[0].body, "grant_type=client_credentials&scope=read");
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let (client, server) = answer(|sent| match &*sent.line {
        "POST /visits" => ("307 Moved\r\nlocation: /visits/".into(), Value::Null),
        _ => ok(Value::Null),
    });
    client.pets().book("cough").await.unwrap();
    let last = server.try_iter().last().unwrap();
    assert_eq!((&*last.line, &*last.body), ("POST /visits/", "reason=cough"));

    let elsewhere = format!("307 Moved\r\nlocation: {}notes", client.as_ref().base_url());
    let (other, _server) = answer(move |_| (elsewhere.clone(), Value::Null));
    assert_eq!(other.with_basic("ana", "pw").clinic().notes().await.unwrap_err().status(), Some(307));
    assert!(server.try_recv().is_err());
}

#[tokio::test]
async fn a_server_that_gives_everything_unless_a_page_is_named_repeats_no_row() {
    for status in ["200 OK", "200 OK\r\nx-total-count: 7\r\nlink: </steps?page=2>; rel=\"next\""] {
        let (client, _server) = answer(move |sent| {
            let (skip, take) = sent.number("page").map_or((0, 7), |page| (3 * (page - 1), 3));
            (status.into(), (0..7).skip(skip).take(take).collect())
        });
        let rows = client.clinic().steps().limit(7).stream().all().await.unwrap();
        assert_eq!(rows, Vec::from_iter(0..7), "{status}");
    }
}

#[test]
fn a_field_named_default_does_not_hide_the_trait() {
    let choice = crate::sdk::models::Choice::builder().other("b").default("a").build();
    assert_eq!(json!(choice), json!({"default": "a", "other": "b"}));
}
