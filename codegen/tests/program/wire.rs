//! What a program puts on the wire, and what it shows of the reply.

use std::{collections::HashMap, fs, path::PathBuf, process::Command, sync::LazyLock};

use axum::{
    Json, Router,
    extract::Query,
    http::{HeaderMap, Method, StatusCode, Uri},
    response::IntoResponse,
    routing::{any, get},
};
use serde_json::json;

use crate::{Shelf, emit, link, listen, root};

static PROGRAMS: LazyLock<[PathBuf; 2]> =
    LazyLock::new(|| [emit("wire", include_str!("wire.yaml"), &[]), link("wire")]);

type Asked = Query<HashMap<String, String>>;

fn number(asked: &Asked, name: &str) -> Option<usize> {
    asked.get(name).map(|text| text.parse().unwrap())
}

/// Lists of three rows a page. Anything else is answered with what was sent.
fn server() -> String {
    let jobs = async |asked: Asked| {
        let from = number(&asked, "from").unwrap_or(6);
        Json(json!({"results": Vec::from_iter((0..=from).rev().take(3)), "total": 7, "next": from.checked_sub(3)}))
    };
    let spring = async |asked: Asked| {
        let rows = (0..7).skip(3 * number(&asked, "page").unwrap_or(0)).take(3);
        Json(json!({"content": Vec::from_iter(rows), "totalElements": 7}))
    };
    let strict = async |asked: Asked| {
        let rows = (0..number(&asked, "have").unwrap()).skip(3 * (number(&asked, "page").unwrap_or(1) - 1)).take(3);
        let refusal = (StatusCode::BAD_REQUEST, asked["say"].clone());
        Some(Vec::from_iter(rows)).filter(|rows| !rows.is_empty()).map(Json).ok_or(refusal)
    };
    let chat = async |headers: HeaderMap| match headers["accept"] == "text/event-stream" {
        true => ([("content-type", "text/event-stream")], "data: {\"n\":1}\n\ndata: {\"n\":2}\n\n").into_response(),
        false => Json("whole").into_response(),
    };
    let echo = async |method: Method, uri: Uri, headers: HeaderMap, body: String| {
        let shown = ["content-type", "x-version", "authorization"].into_iter().flat_map(|name| headers.get_all(name));
        let shown: Vec<_> = shown.map(|value| value.to_str().unwrap()).collect();
        Json(format!("{method} {uri} [{}] {body}", shown.join("|")))
    };
    let made = async || (StatusCode::CREATED, [("location", "/made/7"), ("x-count", "3"), ("set-cookie", "a=b")]);
    let lists = Router::new().route("/jobs", get(jobs)).route("/spring", get(spring)).route("/strict", get(strict));
    listen(lists.route("/chat", any(chat)).route("/made", any(made)).fallback(echo))
}

/// Runs each line. It must print its text, or if that starts with `!`, fail and say the rest.
fn expect(cases: &[(&str, &str)]) {
    let (home, address) = (tempfile::tempdir().unwrap(), server());
    fs::write(home.path().join("rows.CSV"), "a,b").unwrap();
    fs::write(home.path().join("rows.jsonl"), "{}").unwrap();
    let each = PROGRAMS.iter().flat_map(|program| cases.iter().map(move |case| (program, case)));
    let wrong = each.filter_map(|(program, (line, wanted))| {
        let mut command = Command::new(program);
        command.arg("t").args(line.replace("HERE", &address).split(' ')).current_dir(home.path()).env_clear();
        command.env("WIRE_HOME", home.path()).env("WIRE_BASE_URL", &address).env("WIRE_KEY", "k").env("HOME", root());
        let output = command.output().unwrap();
        let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let is_right = match wanted.strip_prefix('!') {
            Some(problem) => !output.status.success() && format!("{out}{err}").contains(problem),
            None if line.ends_with("--help") => out.split_whitespace().collect::<Vec<_>>().join(" ").contains(wanted),
            None => output.status.success() && out.trim_end() == *wanted,
        };
        (!is_right).then(|| format!("{line}\n  wanted: {wanted}\n  got: {out}{err}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_row_is_lost() {
    expect(&[
        ("jobs --limit 3 --all --jq tojson", "[6,5,4,3,2,1,0]"),
        ("spring --all --jq tojson", "[0,1,2,3,4,5,6]"),
        ("spring --pageable {\"page\":1} --all --jq tojson", "[3,4,5,6]"),
        ("strict --have 4 --say no --all --jq tojson", "[0,1,2,3]"),
        ("strict --have 6 --say invalid-page --all --jq tojson", "[0,1,2,3,4,5]"),
        ("strict --have 6 --say page-window-too-large --all", "!400"),
        ("strict --have 0 --say invalid-page --all", "!400"),
    ]);
}

#[test]
fn values_are_sent_as_they_were_typed() {
    let wide = "340282366920938463463374607431768211455";
    let sent = format!(r#"POST /orders [application/json|2|Bearer k] {{"id":{wide}}}"#);
    expect(&[
        ("order --limit 2 --pages 2 --jq .", r#"POST /orders?limit=2 [application/json|2|Bearer k] {"pages":2}"#),
        (&format!("order --id {wide} --jq ."), &sent),
        (&format!(r#"order --data {{"id":{wide}}} --jq ."#), &sent),
        ("order --at a/b:c&d --jq .", "POST /orders?at=a/b:c%26d [2|Bearer k]"),
        ("named shelves/1/a?b --jq .", "GET /v1/shelves/1/a%3Fb [Bearer k]"),
        ("named shelves/../x", "!cannot be"),
        ("slip a/b c --jq .", "GET /slip/a%2Fb/c [Bearer k]"),
    ]);
}

#[test]
fn the_media_type_fits_the_body() {
    expect(&[
        ("rows --data [] --jq .", "POST /rows [application/json|Bearer k] []"),
        ("rows --data @rows.CSV --jq .", "POST /rows [text/csv|Bearer k] a,b"),
        ("rows --data @rows.jsonl --jq .", "POST /rows [application/x-ndjson|Bearer k] {}"),
        ("rows --data c,d --content-type text/csv --jq .", "POST /rows [text/csv|Bearer k] c,d"),
        ("rows --data [1,", "!not valid JSON"),
        ("sheet --data [] --jq .", "PUT /rows [application/json|Bearer k] []"),
        ("sheet --data [] --content-type text/csv --jq .", "PUT /rows [application/json|Bearer k] []"),
        ("sheet --data @rows.CSV --jq .", "PUT /rows [text/csv|Bearer k] a,b"),
        ("photo --a 1 --jq .", r#"POST /rows/photo [application/json|Bearer k] {"a":1}"#),
        (r#"photo --file rows.CSV --jq contains("[multipart/form-data;")and(contains("a,b"))"#, "true"),
        ("patch --a 1 --jq .", r#"PATCH /rows [application/merge-patch+json|Bearer k] {"a":1}"#),
        (r#"patch --data [{"op":"x"}] --jq ."#, r#"PATCH /rows [application/json-patch+json|Bearer k] [{"op":"x"}]"#),
        ("patch --data [] --a 1", "!cannot be laid over"),
    ]);
}

#[test]
fn a_server_of_its_own_must_be_mapped_and_a_marked_write_asks() {
    expect(&[
        ("upload", "!--map-server http://127.0.0.1:2=URL"),
        ("upload --map-server http://127.0.0.1:2=HERE/up --jq .", "POST /up/upload [Bearer k]"),
        ("upload --api-url http://127.0.0.1:1 --dry-run --jq .url", "http://127.0.0.1:2/upload"),
        ("reset", "!--yes"),
    ]);
}

#[test]
fn a_refusal_gives_its_reason_and_can_be_overruled() {
    expect(&[
        ("order --filter red", "!must match ^[a-z]+:[a-z]+$"),
        ("order --limit 51", "!--unchecked"),
        (
            "order --limit 51 --id x --unchecked --jq .",
            r#"POST /orders?limit=51 [application/json|2|Bearer k] {"id":"x"}"#,
        ),
        ("order --data [] --unchecked --jq .", "POST /orders [application/json|2|Bearer k] []"),
    ]);
}

#[test]
fn nested_fields_have_flags_and_help_has_defaults() {
    let sent = r#"POST /orders [application/json|2|Bearer k] {"address":{"zipCode":"1","city":"Kiel"}}"#;
    expect(&[
        (r#"order --address {"zipCode":"1"} --address.city Kiel --jq ."#, sent),
        (r#"order --data {"address":{"zipCode":"1"}} --address.city Kiel --jq ."#, sent),
        ("order --address.zip-code 1", "!pass --address.city"),
        ("order --help", "--address.city <CITY> The town"),
        ("order --help", "[default: 20]"),
        ("order --help", "[default: false]"),
        ("order --help", "[default: b]"),
        ("order --help", "[default: m]"),
    ]);
}

#[test]
fn headers_and_streams_are_shown() {
    expect(&[
        ("make --jq .location", "/made/7"),
        (r#"peek --jq .headers|[.["x-count"],.["set-cookie"]]|tojson"#, r#"["3",null]"#),
        ("chat --jq .", "whole"),
        ("chat --stream --jq .n", "1\n2"),
        ("watch --stream --jq .n", "1\n2"),
    ]);
    let names = "watch chat jobs peek make order reset patch rows sheet photo slip spring strict upload named";
    let tools: Vec<_> = names.split(' ').map(|name| format!("t_{name}")).collect();
    let shelf = Shelf { program: &PROGRAMS[1], home: tempfile::tempdir().unwrap(), address: server() };
    shelf.session(&Vec::from_iter(tools.iter().map(String::as_str)), |call| {
        assert!(call("t_make", json!({})).unwrap().contains("/made/7"));
        assert!(call("t_peek", json!({})).unwrap().contains(r#""x-count":"3""#));
        assert_eq!(call("t_chat", json!({"stream": true})).unwrap().trim_end(), "{\"n\":1}\n{\"n\":2}");
        assert!(call("t_spring", json!({})).unwrap().contains("page=1"));
        assert!(call("t_order", json!({})).unwrap().contains("[2]"));
    });
}
