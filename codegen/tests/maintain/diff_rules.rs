//! Every rule of the diff, forwards and backwards, and in a request and in a reply.

use std::collections::BTreeSet;

use beakr_codegen::{
    maintain::diff::{
        self,
        Bump::{self, Major, Minor, Patch},
        Contract, Declared, Report,
    },
    read::Names,
};
use serde_json::{Value, json};

use crate::scratch::{content, document};

/// A rule, and the bump that it must give in a request and in a reply.
type Finding = (&'static str, Bump, Bump);

/// Two sides, then the rule and bump of going from the first to the second, and of going back.
type Case<T> = (T, T, [(&'static str, Bump); 2]);

/// Two schemas, what going from the first to the second is, and what going back is.
#[rustfmt::skip]
fn schema_cases() -> Vec<(Value, Value, Finding, Finding)> {
    let text = |extra: Value| merged(json!({"type": "string"}), extra);
    let whole = |extra: Value| merged(json!({"type": "integer"}), extra);
    let list = |extra: Value| merged(json!({"type": "array", "items": {"type": "string"}}), extra);
    let object = |extra: Value| merged(json!({"properties": {"a": {"type": "string"}}}), extra);
    let tagged = |tag: &str| json!({"required": ["kind"], "properties": {"kind": {"const": tag}}});
    let either = |member: Value| json!({"anyOf": [member, {"type": "string", "format": "email"}]});
    let none = || json!({});
    let tightens = |id| (id, Major, Minor);
    let widens = |id| (id, Minor, Major);
    let safe = |id| (id, Minor, Minor);
    let breaks = |id| (id, Major, Major);
    vec![
        (text(json!({"maxLength": 9})), text(json!({"maxLength": 5})), tightens("length-tightened"), widens("length-loosened")),
        (text(none()), text(json!({"minLength": 1})), tightens("length-tightened"), widens("length-loosened")),
        (list(none()), list(json!({"maxItems": 3})), tightens("length-tightened"), widens("length-loosened")),
        (text(none()), json!({"allOf": [text(none()), {"maxLength": 5}]}), tightens("length-tightened"), widens("length-loosened")),
        (whole(json!({"maximum": 365.0})), whole(json!({"maximum": 30})), tightens("range-tightened"), widens("range-loosened")),
        (whole(json!({"minimum": 0})), whole(json!({"exclusiveMinimum": 0})), tightens("range-tightened"), widens("range-loosened")),
        (whole(json!({"multipleOf": 2})), whole(json!({"multipleOf": 4})), tightens("range-tightened"), widens("range-loosened")),
        (list(none()), list(json!({"uniqueItems": true})), tightens("unique-items-required"), widens("unique-items-dropped")),
        (text(none()), text(json!({"pattern": "^a"})), tightens("pattern-tightened"), widens("pattern-dropped")),
        (text(json!({"pattern": "^[ab]+$"})), text(json!({"pattern": "^a+$"})), tightens("pattern-tightened"), widens("pattern-loosened")),
        (text(json!({"pattern": "^(?!a)"})), text(json!({"pattern": "^b"})), breaks("pattern-undecided"), breaks("pattern-undecided")),
        (text(none()), text(json!({"format": "uuid"})), tightens("format-tightened"), widens("format-loosened")),
        (whole(json!({"format": "int64"})), whole(json!({"format": "int32"})), tightens("format-tightened"), widens("format-loosened")),
        (text(json!({"format": "date"})), text(json!({"format": "uuid"})), breaks("format-replaced"), breaks("format-replaced")),
        (json!({"enum": ["a", "b"]}), json!({"const": "a"}), tightens("value-removed"), widens("value-added")),
        (json!({"enum": ["a", "b"]}), json!({"const": "a"}), breaks("model-item-removed"), widens("value-added")),
        (whole(none()), whole(json!({"const": 1})), tightens("values-restricted"), widens("values-freed")),
        (text(none()), json!({"enum": ["a"]}), breaks("rust-type-changed"), breaks("model-removed")),
        (json!({"type": ["string", "null"]}), text(none()), tightens("null-removed"), widens("null-added")),
        (json!({"type": ["string", "integer"]}), text(none()), tightens("type-narrowed"), widens("type-widened")),
        (json!({"type": "number"}), whole(none()), tightens("type-narrowed"), widens("type-widened")),
        (none(), text(none()), tightens("type-narrowed"), widens("type-widened")),
        (json!({"oneOf": [tagged("a"), tagged("b"), tagged("c")]}), json!({"oneOf": [tagged("a"), tagged("b")]}), tightens("type-narrowed"), widens("member-added")),
        (object(none()), object(json!({"required": ["a"]})), tightens("field-required"), widens("field-optional")),
        (object(none()), json!({"allOf": [object(none()), {"required": ["a"]}]}), tightens("field-required"), widens("field-optional")),
        (object(none()), json!({"properties": {"a": {"type": "string"}, "title": {}}}), safe("field-added"), breaks("field-removed")),
        (object(none()), json!({"required": ["description"], "properties": {"a": {"type": "string"}, "description": {}}}), tightens("required-field-added"), breaks("field-removed")),
        (object(none()), object(json!({"additionalProperties": false})), tightens("object-closed"), safe("object-opened")),
        (whole(json!({"default": 1})), whole(json!({"default": 2})), breaks("default-changed"), breaks("default-changed")),
        (whole(none()), whole(json!({"default": 2})), tightens("default-added"), breaks("default-changed")),
        (whole(json!({"maximum": 9007199254740993_u64})), whole(json!({"maximum": 9007199254740992_u64})), tightens("range-tightened"), widens("range-loosened")),
        (text(none()), text(json!({"minItems": 1})), tightens("length-tightened"), widens("length-loosened")),
        (object(none()), object(json!({"maxProperties": 1})), tightens("length-tightened"), widens("length-loosened")),
        (either(text(json!({"maxLength": 9}))), either(text(json!({"maxLength": 5}))), tightens("length-tightened"), widens("length-loosened")),
        (text(none()), text(json!({"not": {"const": "a"}})), tightens("condition-added"), widens("condition-removed")),
        (text(json!({"not": {"maxLength": 1}})), text(json!({"not": {"maxLength": 2}})), tightens("exclusion-widened"), widens("exclusion-narrowed")),
        (object(json!({"if": {"required": ["a"]}})), object(json!({"if": {"required": ["a"]}, "else": {"required": ["b"]}})), tightens("field-required"), widens("field-optional")),
        (text(json!({"if": {"maxLength": 1}, "then": false})), text(json!({"if": {"maxLength": 2}, "then": false})), breaks("undecided"), breaks("undecided")),
        (object(none()), object(json!({"dependentRequired": {"a": ["b"]}})), tightens("condition-added"), widens("condition-removed")),
        (object(none()), object(json!({"propertyNames": {"maxLength": 3}})), tightens("length-tightened"), widens("length-loosened")),
        (object(none()), object(json!({"patternProperties": {"^x": {"maxLength": 3}}})), tightens("length-tightened"), widens("length-loosened")),
        (object(none()), object(json!({"unevaluatedProperties": false})), tightens("object-closed"), safe("object-opened")),
        (list(none()), list(json!({"prefixItems": [text(json!({"minLength": 1}))]})), tightens("length-tightened"), widens("length-loosened")),
        (list(json!({"contains": {"const": "a"}})), list(json!({"contains": {"const": "a"}, "minContains": 2})), tightens("length-tightened"), widens("length-loosened")),
        (text(none()), text(json!({"contentEncoding": "base64"})), breaks("encoding-changed"), breaks("encoding-changed")),
        (json!({"anyOf": [text(json!({"pattern": "a"})), text(json!({"pattern": "b"}))]}), json!({"oneOf": [text(json!({"pattern": "a"})), text(json!({"pattern": "b"}))]}), tightens("members-overlap"), widens("members-apart")),
        (object(none()), object(json!({"discriminator": {"propertyName": "a"}})), tightens("discriminator-added"), widens("discriminator-removed")),
        (object(json!({"discriminator": {"propertyName": "b"}})), object(json!({"discriminator": {"propertyName": "a"}})), breaks("discriminator-changed"), breaks("discriminator-changed")),
        (text(json!({"x-extensible-enum": ["a"]})), text(json!({"x-extensible-enum": ["a", "b"]})), safe("values-extended"), tightens("value-removed")),
        (text(none()), text(json!({"deprecated": true})), safe("lifecycle-changed"), safe("lifecycle-changed")),
        (text(none()), text(json!({"xml": {"name": "b"}, "description": "Words."})), breaks("undecided"), breaks("undecided")),
        (text(none()), text(json!({"x-note": 1})), ("document-changed", Patch, Patch), ("document-changed", Patch, Patch)),
        (text(none()), text(json!({"description": "Words."})), ("wording-changed", Patch, Patch), ("wording-changed", Patch, Patch)),
        (text(none()), text(json!({"title": "Words"})), ("document-changed", Patch, Patch), ("document-changed", Patch, Patch)),
    ]
}

#[rustfmt::skip]
fn operation_cases() -> Vec<Case<Value>> {
    let query = |extra: Value| json!({"parameters": [merged(json!({"name": "q", "in": "query", "schema": {}}), extra)]});
    let body = |required: bool, types: &[&str]| {
        json!({"requestBody": {"required": required, "content": Value::from_iter(types.iter().map(|&each| (each, json!({}))))}})
    };
    let header = |header: Value| json!({"responses": {"200": {"headers": {"X-Left": header}}}});
    let servers = |urls: &[&str]| json!({"servers": Value::from_iter(urls.iter().map(|url| json!({"url": url})))});
    let sunset = |day: &str| json!({"deprecated": true, "x-sunset": day});
    let callback = |max: u8| {
        json!({"callbacks": {"done": {"{$url}": {"post": {"requestBody": content(json!({"type": "string", "maxLength": max}))}}}}})
    };
    let replies = |field: Value| json!({"responses": {"200": content(json!({"properties": {"a": field}}))}});
    let takes = |field: Value| json!({"requestBody": content(json!({"properties": {"a": field}}))});
    let paged = |rows: &str| {
        let list = json!({"type": "array", "items": {"type": "string"}});
        let page = json!({"properties": {"a": list, "b": list, "next": {"type": "string"}}});
        merged(query(json!({"schema": {"type": "string"}})), json!({"x-paging": {"style": "cursor", "input": "q", "rows": rows, "next": "next"}, "responses": {"200": content(page)}}))
    };
    let (json, none) = ("application/json", || json!({}));
    vec![
        (none(), json!({"x-beakr-scope": "write"}), [("scope-required", Major), ("scope-dropped", Minor)]),
        (json!({"x-beakr-scope": "read"}), json!({"x-beakr-scope": "write"}), [("scope-required", Major); 2]),
        (json!({"security": []}), none(), [("credential-required", Major), ("credential-dropped", Minor)]),
        (none(), json!({"x-beakr-private": true}), [("operation-undocumented", Major), ("operation-documented", Minor)]),
        (none(), json!({"x-beakr-destructive": true}), [("behaviour-changed", Minor); 2]),
        (none(), json!({"summary": "Words"}), [("wording-changed", Patch); 2]),
        (none(), body(false, &[json]), [("body-added", Minor), ("body-removed", Major)]),
        (body(false, &[json]), body(true, &[json]), [("body-required", Major), ("body-optional", Minor)]),
        (body(true, &[json]), body(true, &[json, "text/csv"]), [("media-type-added", Minor), ("media-type-removed", Major)]),
        (json!({"responses": {"200": {}}}), json!({"responses": {"200": {}, "201": {}}}), [("reply-added", Minor), ("reply-removed", Major)]),
        (none(), json!({"responses": {"404": {}}}), [("error-added", Minor), ("error-removed", Major)]),
        (none(), json!({"x-beakr-errors": [{"code": "gone"}]}), [("error-added", Minor), ("error-removed", Major)]),
        (none(), query(none()), [("field-added", Minor), ("setter-removed", Major)]),
        (query(none()), query(json!({"required": true})), [("signature-changed", Major), ("field-optional", Minor)]),
        (query(none()), query(json!({"explode": false})), [("parameter-style-changed", Major); 2]),
        (query(json!({"allowEmptyValue": true})), query(none()), [("empty-value-refused", Major), ("empty-value-allowed", Minor)]),
        (header(json!({"required": true})), header(none()), [("field-optional", Major), ("field-required", Minor)]),
        (header(none()), json!({"responses": {"200": {}}}), [("field-removed", Major), ("field-added", Minor)]),
        (json!({"security": [{"a": []}]}), json!({"security": [{"a": ["write"]}]}), [("scope-required", Major), ("scope-dropped", Minor)]),
        (json!({"security": [{"a": []}]}), json!({"security": [{"a": []}, {"b": []}]}), [("credential-added", Minor), ("credential-changed", Major)]),
        (servers(&["/a"]), servers(&["/a", "/b"]), [("server-added", Minor), ("server-removed", Major)]),
        (servers(&["/a", "/b"]), servers(&["/b", "/a"]), [("default-server-changed", Major); 2]),
        (sunset("2030-01-01"), sunset("2031-01-01"), [("lifecycle-changed", Minor), ("sunset-advanced", Major)]),
        (json!({"deprecated": true}), sunset("2031-01-01"), [("lifecycle-changed", Minor), ("sunset-advanced", Major)]),
        (sunset("2030-01-01"), sunset("soon"), [("sunset-advanced", Major); 2]),
        (json!({"x-stability-level": "beta"}), none(), [("lifecycle-changed", Minor), ("stability-lowered", Major)]),
        (none(), callback(9), [("webhook-added", Minor), ("webhook-removed", Major)]),
        (callback(9), callback(5), [("length-tightened", Minor), ("length-loosened", Major)]),
        (none(), json!({"summary": "Words", "novel": 1}), [("undecided", Major); 2]),
        (replies(none()), replies(json!({"readOnly": true})), [("field-marked", Minor); 2]),
        (replies(none()), replies(json!({"writeOnly": true})), [("field-hidden", Major), ("field-added", Minor)]),
        (takes(none()), takes(json!({"readOnly": true})), [("field-hidden", Major), ("field-added", Minor)]),
        (paged("a"), paged("b"), [("paging-changed", Major); 2]),
        (merged(paged("a"), json!({"x-paging": false})), paged("a"), [("paging-added", Minor), ("paging-changed", Major)]),
        (json!({"operationId": "add"}), json!({"operationId": "make"}), [("method-renamed", Major); 2]),
    ]
}

fn contract_cases() -> Vec<Case<Contract>> {
    let with = |operation, schemas| contract(document(operation, schemas));
    let ours = |contract: Contract, items: &[&str], faults: &[&str]| {
        let set = |texts: &[&str]| texts.iter().map(|&text| text.into()).collect();
        Contract { declared: Some(Declared { items: set(items), faults: set(faults) }), ..contract }
    };
    let plain = || with(json!({}), json!({}));
    let model = |required: Value| with(json!({}), json!({"A": {"required": required, "properties": {"a": {}}}}));
    let named = |id: &str| ours(with(json!({"operationId": id}), json!({})), &[], &[]);
    let secured = |scheme: Value| {
        let mut whole = document(json!({"security": [{"auth": []}]}), json!({}));
        whole["components"]["securitySchemes"] = json!({"auth": scheme});
        contract(whole)
    };
    let scopes = |scopes: Value| json!({"type": "oauth2", "flows": {"password": {"tokenUrl": "/t", "scopes": scopes}}});
    let hook = |part: &str, max: u8| {
        let body = content(json!({"type": "string", "maxLength": max}));
        let call = json!({part: if part == "responses" { json!({"200": body}) } else { body }});
        contract(merged(document(json!({}), json!({})), json!({"webhooks": {"done": {"post": call}}})))
    };
    let heir = |max: u8| {
        let pet = json!({"$ref": "#/components/schemas/Pet"});
        let schemas = json!({
            "Pet": {"discriminator": {"propertyName": "kind"}, "properties": {"kind": {"type": "string"}}},
            "Cat": {"allOf": [pet, {"properties": {"name": {"type": "string", "maxLength": max}}}]},
        });
        with(json!({"requestBody": content(pet)}), schemas)
    };
    let key = json!({"type": "apiKey", "in": "header", "name": "X-Key"});
    vec![
        (secured(key), secured(json!({"type": "http", "scheme": "bearer"})), [("scheme-changed", Major); 2]),
        (
            secured(scopes(json!({}))),
            secured(scopes(json!({"a": ""}))),
            [("scheme-added", Minor), ("scheme-removed", Major)],
        ),
        (hook("requestBody", 9), hook("requestBody", 5), [("length-tightened", Minor), ("length-loosened", Major)]),
        (hook("responses", 9), hook("responses", 5), [("length-tightened", Major), ("length-loosened", Minor)]),
        (heir(9), heir(5), [("length-tightened", Major), ("length-loosened", Minor)]),
        (contract(json!({"openapi": "3.1.0"})), plain(), [("operation-added", Minor), ("operation-removed", Major)]),
        (plain(), model(json!([])), [("model-added", Minor), ("model-removed", Major)]),
        (ours(model(json!([])), &[], &[]), ours(model(json!(["a"])), &[], &[]), [("constructor-changed", Major); 2]),
        (named("add"), named("make"), [("command-removed", Major); 2]),
        (ours(plain(), &[], &["one"]), ours(plain(), &[], &["another"]), [("declaration-broken", Major); 2]),
        (
            ours(plain(), &[], &[]),
            ours(plain(), &["flag"], &[]),
            [("declared-item-added", Minor), ("declared-item-removed", Major)],
        ),
    ]
}

fn merged(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}

fn contract(document: Value) -> Contract {
    Contract::of(document, &Names::default()).unwrap()
}

/// `schema` where it is hardest to see: in a list, in a nullable object that contains itself, behind a reference.
fn buried(schema: &Value, in_request: bool) -> Contract {
    let node = json!({"anyOf": [{"$ref": "#/components/schemas/Node"}, {"type": "null"}]});
    let root = content(json!({"properties": {"nodes": {"type": "array", "items": node}}}));
    let operation = if in_request { json!({"requestBody": root}) } else { json!({"responses": {"200": root}}) };
    contract(document(operation, json!({"Node": {"properties": {"next": node, "value": schema}}})))
}

#[track_caller]
fn assert_finds(report: &Report, rule: &str, bump: Bump) {
    let found = report.changes.iter().any(|change| (change.rule, change.bump) == (rule, bump));
    assert!(found && report.bump >= bump, "expected {rule} as {bump} in:\n{report}");
    // What is safe must set off no rule of the wire, though it may still cost a Rust item.
    let of_rust = |rule: &str| rule.starts_with("model-") || rule.starts_with("rust-");
    assert!(report.changes.iter().all(|change| change.bump <= bump || of_rust(change.rule)), "{rule}:\n{report}");
}

#[test]
fn schema_rules_know_their_direction() {
    for (first, second, forwards, backwards) in schema_cases() {
        for (old, new, (rule, request, reply)) in [(&first, &second, forwards), (&second, &first, backwards)] {
            assert_finds(&diff::compare(&buried(old, true), &buried(new, true)), rule, request);
            assert_finds(&diff::compare(&buried(old, false), &buried(new, false)), rule, reply);
        }
    }
}

#[test]
fn operation_and_contract_rules_hold_both_ways() {
    let whole = |operation| contract(document(operation, json!({})));
    let operations = operation_cases().into_iter().map(|(first, second, found)| (whole(first), whole(second), found));
    for (first, second, [forwards, backwards]) in operations.chain(contract_cases()) {
        assert_finds(&diff::compare(&first, &second), forwards.0, forwards.1);
        assert_finds(&diff::compare(&second, &first), backwards.0, backwards.1);
    }
}

#[test]
fn every_rule_is_tested_and_documented_once() {
    let mut tested = BTreeSet::new();
    tested.extend(schema_cases().iter().flat_map(|case| [case.2.0, case.3.0]));
    tested.extend(operation_cases().iter().flat_map(|case| case.2.map(|(rule, _)| rule)));
    tested.extend(contract_cases().iter().flat_map(|case| case.2.map(|(rule, _)| rule)));
    let mut ids: Vec<_> = diff::rules().iter().map(|rule| rule.id).collect();
    ids.sort();
    assert_eq!(ids, Vec::from_iter(tested));

    let page = std::fs::read_to_string(beakr_contract::dir().join("../docs/compatibility.md")).unwrap();
    for rule in diff::rules() {
        let row = page.lines().find(|line| line.starts_with('|') && line.contains(&format!("`{}`", rule.id)));
        assert!(row.is_some_and(|row| row.ends_with(&format!("| {} | {} |", rule.request, rule.reply))), "{rule:?}");
    }
}

#[test]
fn a_change_names_its_operation_and_shortest_path() {
    let limited = |max| buried(&json!({"type": "string", "maxLength": max}), true);
    assert_eq!(
        json!(diff::compare(&limited(9), &limited(5))),
        json!({"bump": "major", "changes": [{
            "rule": "length-tightened",
            "bump": "major",
            "operation": "POST /things",
            "field": "body.nodes[].value",
            "message": "The greatest length was 9 and is now 5.",
        }]})
    );
}

#[test]
fn another_spelling_of_the_same_values_is_a_patch() {
    for (old, new) in [
        (json!({"type": "integer", "minimum": 1}), json!({"type": "integer", "exclusiveMinimum": 0})),
        (json!({"type": "string"}), json!({"type": "string", "minLength": 0})),
        (json!({"type": "string", "nullable": true}), json!({"type": ["null", "string"]})),
        (
            json!({"type": ["string", "null"], "maxLength": 3}),
            json!({"anyOf": [{"type": "string", "maxLength": 3}, {"type": "null"}]}),
        ),
        (json!({"type": "string", "maxLength": 3}), json!({"allOf": [{"type": "string", "maxLength": 3}]})),
        (json!({"enum": ["a", "b"]}), json!({"oneOf": [{"const": "b"}, {"const": "a"}]})),
        (json!({"type": "array"}), json!({"type": "array", "items": {}, "uniqueItems": false, "readOnly": false})),
        (json!({"type": "object"}), json!({"type": "object", "additionalProperties": true, "required": []})),
    ] {
        assert_eq!(diff::compare(&buried(&old, true), &buried(&new, true)).bump, Patch, "{old} {new}");
    }
}

#[test]
fn a_renamed_path_parameter_or_an_extracted_schema_is_a_patch() {
    let with = |name: &str, schema: Value| {
        let parameter = json!({"name": name, "in": "path", "required": true, "schema": schema});
        let mut whole = document(json!({}), json!({"Id": {"type": "string", "maxLength": 9}}));
        whole["paths"] =
            json!({format!("/things/{{{name}}}"): {"get": {"operationId": "read", "parameters": [parameter]}}});
        contract(whole)
    };
    let old = with("id", json!({"type": "string", "maxLength": 9}));
    assert_eq!(diff::compare(&old, &with("key", json!({"$ref": "#/components/schemas/Id"}))).bump, Patch);
    assert_finds(
        &diff::compare(&old, &with("key", json!({"type": "string", "maxLength": 5}))),
        "length-tightened",
        Major,
    );
}

#[test]
fn a_schema_too_large_to_take_apart_is_still_compared() {
    let with = |max: u8| {
        let either = json!({"anyOf": [{"minLength": 1}, {"maxLength": max}]});
        buried(&json!({"allOf": vec![either; 20]}), true)
    };
    assert_eq!(diff::compare(&with(9), &with(9)).bump, Bump::None);
    assert_finds(&diff::compare(&with(9), &with(5)), "undecided", Major);
}

#[test]
fn an_undocumented_operation_promises_nothing() {
    let with = |scope| contract(document(json!({"x-beakr-private": true, "x-beakr-scope": scope}), json!({})));
    assert_eq!(diff::compare(&with("read"), &with("write")).bump, Minor);
}

#[test]
fn a_field_that_gains_or_loses_its_option_breaks_its_readers() {
    let body = |required: Value| content(json!({"required": required, "properties": {"note": {"type": "string"}}}));
    let reply = |required| contract(document(json!({"responses": {"200": body(required)}}), json!({})));
    let request = |required| contract(document(json!({"requestBody": body(required)}), json!({})));
    assert_finds(&diff::compare(&request(json!(["note"])), &request(json!([]))), "rust-type-changed", Major);
    let report = diff::compare(&reply(json!([])), &reply(json!(["note"])));
    assert_finds(&report, "rust-type-changed", Major);
    assert!(report.to_string().contains("was `Option<String>` and is now `String`"), "{report}");
}

#[test]
fn text_that_becomes_a_time_changes_a_rust_type() {
    let [old, new] = [json!({"type": "string"}), json!({"type": "string", "format": "date-time"})];
    assert_finds(&diff::compare(&buried(&old, false), &buried(&new, false)), "rust-type-changed", Major);
}
