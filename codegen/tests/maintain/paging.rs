//! Which lists are taken to be paged, and how.

use beakr_codegen::{
    Result,
    model::PageStyle,
    read::{self, Names},
};
use serde_json::{Value, json};

use crate::scratch::{assert_has, content};

/// Fields as `name:type`, with dots for nesting. A `list` holds objects that have an `id`.
fn object(fields: &str) -> Value {
    let mut schema = json!({});
    for (path, kind) in fields.split_whitespace().filter_map(|field| field.split_once(':')) {
        *path.split('.').fold(&mut schema, |owner, name| &mut owner["properties"][name]) = match kind {
            "list" => json!({"type": "array", "items": {"properties": {"id": {"type": "string"}}}}),
            "uri" => json!({"type": "string", "format": "uri"}),
            kind => json!({"type": kind}),
        };
    }
    schema
}

/// The style, and then the input, rows and next field.
fn paging(method: &str, inputs: &str, reply: &str, declared: Option<Value>) -> Result<Option<(PageStyle, String)>> {
    let inputs = object(inputs)["properties"].take();
    let parameter = |(name, schema)| json!({"name": name, "in": "query", "schema": schema});
    let parameters: Vec<_> = inputs.as_object().into_iter().flatten().map(parameter).collect();
    let reply = if reply.is_empty() { json!({"type": "array"}) } else { object(reply) };
    let mut operation = json!({"parameters": parameters, "responses": {"200": content(reply)}});
    declared.into_iter().for_each(|declared| operation["x-paging"] = declared);
    let document = json!({"openapi": "3.1.0", "paths": {"/things": {method: operation}}});
    let api = read::faultless_api(&document, &Names::default())?;
    Ok(api.operations[0].paging.as_ref().map(|it| (it.style, format!("{} {} {}", it.input, it.rows, it.next))))
}

#[test]
fn the_usual_spellings_are_recognised() {
    use PageStyle::*;
    for (inputs, reply, style, names) in [
        ("skip:integer limit:integer", "", Offset, "skip  "),
        ("startAt:integer", "issues:list total:integer", Offset, "startAt issues "),
        ("page:integer per_page:integer", "items:list errors:list", Number(None), "page items "),
        ("pageToken:string", "files:list nextPageToken:string", Cursor, "pageToken files nextPageToken"),
        ("page_token:string", "items:list next_page:string", Cursor, "page_token items next_page"),
        ("cursor:string", "users:list meta.next_cursor:string cursor:string", Cursor, "cursor users meta.next_cursor"),
        ("starting_after:string", "data:list has_more:boolean", LastRow, "starting_after data id"),
        ("from:integer limit:integer", "results:list next:integer", Cursor, "from results next"),
        ("start:integer limit:integer", "values:list nextPageStart:integer", Cursor, "start values nextPageStart"),
        ("from:integer size:integer", "hits:list", Offset, "from hits "),
        ("page:integer", "results:list next:uri", Link, "page results next"),
        ("", "data:list links.next:string", Link, " data links.next"),
    ] {
        assert_eq!(paging("get", inputs, reply, None).unwrap(), Some((style, names.into())), "{inputs} {reply}");
    }
}

#[test]
fn what_only_looks_paged_is_not() {
    for (method, inputs, reply) in [
        ("get", "limit:integer", ""),
        ("get", "offset:integer", "text:string warnings:list"),
        ("get", "page:integer", "files:list parents:list"),
        ("post", "offset:integer", ""),
        ("delete", "offset:integer limit:integer", ""),
    ] {
        assert_eq!(paging(method, inputs, reply, None).unwrap(), None, "{method} {inputs} {reply}");
    }
    assert_eq!(paging("get", "page:integer", "", Some(false.into())).unwrap(), None);
}

#[test]
fn a_declaration_is_checked_against_the_operation() {
    let declare = |declared| paging("get", "from:string", "a:list b:list more.at:string", Some(declared));
    let right = json!({"style": "cursor", "input": "from", "rows": "b", "next": "more.at"});
    assert_eq!(declare(right.clone()).unwrap(), Some((PageStyle::Cursor, "from b more.at".into())));
    for (key, value, problem) in [
        ("input", json!("form"), "no input \"form\""),
        ("next", json!("more.ta"), "no field \"more.ta\""),
        ("next", Value::Null, "give `next`"),
        ("rows", Value::Null, "give `rows`"),
        ("row", json!("b"), "unknown field `row`"),
    ] {
        let mut wrong = right.clone();
        wrong[key] = value;
        assert_has(&declare(wrong).unwrap_err().to_string(), problem);
    }
}
