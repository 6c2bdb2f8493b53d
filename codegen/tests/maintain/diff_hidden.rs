//! Breaks that look like additions, or like nothing.

use beakr_codegen::{
    maintain::diff::{self, Bump, Contract},
    read::Names,
};
use serde_json::{Value, json};

use crate::scratch::{content, document};

#[test]
fn each_is_major_by_a_rule_of_the_wire() {
    let of = |operation: Value| document(operation, json!({}));
    let (text, short) = (json!({"schema": {"type": "string"}}), json!({"schema": {"type": "string", "maxLength": 2}}));
    let failure = content(json!({"required": ["a"], "properties": {"a": {}}}));
    let takes = |types: Value| of(json!({"requestBody": {"content": types}}));
    let gives = |replies: Value| of(json!({"responses": replies}));
    let either = |key: &str| {
        let schema = json!({"properties": {"a": {}, "b": {}}, key: [{"required": ["a"]}, {"required": ["b"]}]});
        gives(json!({"200": content(schema)}))
    };
    let sunset = |time: &str| of(json!({"deprecated": true, "x-sunset": time}));
    let needs = |required: Value| of(json!({"parameters": [{"name": "q", "in": "query", "required": required}]}));
    let at = |path: &str| json!({"openapi": "3.1.0", "paths": {path: {"get": {"operationId": "get"}}}});
    let mut moved = of(json!({}));
    moved["servers"] = json!([{"url": "/v2"}]);
    for (old, new, rule) in [
        (gives(json!({"4XX": failure})), gives(json!({"4XX": failure, "404": {}})), "error-removed"),
        (takes(json!({"text/*": text})), takes(json!({"text/*": text, "text/plain": short})), "length-tightened"),
        (
            gives(json!({"200": {"content": {"*/*": short}}})),
            gives(json!({"200": {"content": {"*/*": short, "text/plain": text}}})),
            "length-loosened",
        ),
        (either("oneOf"), either("anyOf"), "members-apart"),
        (of(json!({})), moved, "default-server-changed"),
        (sunset("2030-01-01T10:00:00Z"), sunset("2030-01-01T11:00:00+09:00"), "sunset-advanced"),
        (at("/{a}/{b}"), at("/{b}/{a}"), "undecided"),
        (needs(false.into()), needs("true".into()), "field-required"),
    ] {
        let [old, new] = [old, new].map(|document| Contract::of(document, &Names::default()).unwrap());
        let report = diff::compare(&old, &new);
        assert!(report.changes.iter().any(|it| it.rule == rule && it.bump == Bump::Major), "{rule}: {report}");
    }
}
