//! The diff against a validator: a mutated schema that refuses a request which it took is always major.

use beakr_codegen::{
    maintain::diff::{self, Bump, Contract, Report},
    read::Names,
};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::scratch::{content, document};

const MUTATIONS: u64 = 600;
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "null", "array", "object"];
const FOR_TEXT: &[&str] = &["minLength", "maxLength", "pattern", "enum", "const"];
const FOR_NUMBERS: &[&str] = &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "enum"];
#[rustfmt::skip]
const FOR_LISTS: &[&str] = &[
    "items", "prefixItems", "contains", "minContains", "maxContains", "minItems", "maxItems", "uniqueItems",
    "unevaluatedItems",
];
#[rustfmt::skip]
const FOR_OBJECTS: &[&str] = &[
    "properties", "required", "additionalProperties", "patternProperties", "propertyNames", "dependentRequired",
    "dependentSchemas", "minProperties", "maxProperties", "unevaluatedProperties",
];
const FOR_ALL: &[&str] = &["type", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

fn pick(rng: &mut Rng, among: Value) -> Value {
    rng.choice(among.as_array().unwrap()).unwrap().clone()
}

/// A keyword that suits the type of `schema`, and a value for it.
fn keyword(rng: &mut Rng, schema: &Value, depth: usize) -> (&'static str, Value) {
    let own = match schema["type"].as_str().unwrap_or_else(|| rng.choice(TYPES).unwrap()) {
        _ if depth > 0 && rng.usize(..4) == 0 => FOR_ALL,
        "string" => FOR_TEXT,
        "array" => FOR_LISTS,
        "object" => FOR_OBJECTS,
        _ => FOR_NUMBERS,
    };
    let key = *rng.choice(own).unwrap();
    let inner = |rng: &mut Rng| made_up(rng, depth.saturating_sub(1));
    let value = match key {
        "type" => pick(rng, json!(["string", "integer", "number", ["string", "null"], ["array", "object"]])),
        "pattern" => pick(rng, json!(["^a", "^a+$", "b", "^[ab]*$"])),
        "enum" => pick(rng, json!([["a", "b"], ["a", 1], [1, 2, 3], [1, 1.5, null], ["a", "b", "ab", 2]])),
        "const" => pick(rng, json!(["a", "b"])),
        "multipleOf" => pick(rng, json!([0.5, 1, 2, 4])),
        "uniqueItems" => rng.bool().into(),
        "required" => pick(rng, json!([["a"], ["b"], ["a", "b"], ["z"]])),
        "dependentRequired" => pick(rng, json!([{"a": ["b"]}, {"b": ["a"]}, {"a": ["b", "z"]}])),
        // Always the same names: a field that is newly declared is one that no caller sent, and is tested apart.
        "properties" => json!({"a": inner(rng), "b": inner(rng)}),
        "patternProperties" => json!({rng.choice(["^a", "^z", "."]).unwrap(): inner(rng)}),
        "dependentSchemas" => json!({"a": inner(rng)}),
        "prefixItems" | "allOf" | "anyOf" | "oneOf" => (0..rng.usize(1..4)).map(|_| inner(rng)).collect(),
        _ if key.contains("imum") || key.starts_with('m') => rng.u8(..4).into(),
        _ if depth == 0 || (key.starts_with("unevaluated") || key.starts_with("additional")) && rng.bool() => {
            rng.bool().into()
        }
        _ => inner(rng),
    };
    (key, value)
}

fn made_up(rng: &mut Rng, depth: usize) -> Value {
    let kinds = if depth == 0 { &TYPES[..5] } else { &["string", "number", "array", "object", "object"] };
    let mut schema = if depth > 0 && rng.usize(..5) == 0 { json!({}) } else { json!({"type": rng.choice(kinds)}) };
    for _ in 0..rng.usize(..2 + depth) {
        let (key, value) = keyword(rng, &schema, depth);
        if key == "if" {
            schema["then"] = made_up(rng, depth - 1);
        }
        schema[key] = value;
    }
    schema
}

/// Sets or removes one keyword, or one member of a list of schemas, at any depth.
fn mutate(rng: &mut Rng, schema: &mut Value) {
    let mut inner = Vec::new();
    for (key, value) in schema.as_object().unwrap() {
        match (&**key, value) {
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(all)) => {
                inner.extend(all.keys().map(|name| format!("/{key}/{name}")))
            }
            ("prefixItems" | "allOf" | "anyOf" | "oneOf", Value::Array(all)) => {
                inner.extend((0..all.len()).map(|index| format!("/{key}/{index}")))
            }
            (_, Value::Object(_)) if key != "dependentRequired" => inner.push(format!("/{key}")),
            _ => {}
        }
    }
    let present = rng.choice(Vec::from_iter(schema.as_object().unwrap().keys().cloned()));
    match (rng.choice(inner).filter(|_| rng.bool()), present.filter(|_| rng.bool())) {
        (Some(pointer), _) => mutate(rng, schema.pointer_mut(&pointer).unwrap()),
        (_, Some(key)) => match schema[&key].as_array_mut().filter(|all| all.len() > 1) {
            Some(all) => _ = all.remove(rng.usize(..all.len())),
            None => _ = schema.as_object_mut().unwrap().remove(&key),
        },
        _ => {
            let (key, value) = keyword(rng, schema, 1);
            schema[key] = value;
        }
    }
}

fn request(rng: &mut Rng, depth: usize) -> Value {
    match if depth == 0 { 0 } else { rng.usize(..5) } {
        0 => pick(
            rng,
            json!([
                null, true, -1, 0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 6, "", "a", "b", "c", "aa", "ab", "bab", "aaaa"
            ]),
        ),
        1 | 2 => (0..rng.usize(..5)).map(|_| request(rng, depth - 1)).collect(),
        _ => {
            let keys = Vec::from_iter(["a", "b", "y", "z"].into_iter().filter(|_| rng.bool()));
            keys.into_iter().map(|key| (key, request(rng, depth - 1))).collect()
        }
    }
}

fn compare(old: &Value, new: &Value) -> Report {
    let contract = |schema: &Value| {
        Contract::of(document(json!({"requestBody": content(schema.clone())}), json!({})), &Names::default()).unwrap()
    };
    diff::compare(&contract(old), &contract(new))
}

/// A Rust type that happens to change must not stand in for a rule of the wire.
fn breaks_the_wire(report: &Report) -> bool {
    let of_rust = |rule: &str| ["model-", "rust-", "setter-", "signature-"].iter().any(|start| rule.starts_with(start));
    report.changes.iter().any(|change| change.bump == Bump::Major && !of_rust(change.rule))
}

#[test]
fn what_a_validator_newly_refuses_is_major_and_what_it_only_newly_takes_seldom_is() {
    let rng = &mut Rng::with_seed(27);
    let requests = Vec::from_iter((0..1200).map(|index| request(rng, index % 3)));
    let (mut breaks, mut widenings, mut alarms, mut missed) = (0, 0, 0, Vec::new());
    let mutations = std::env::var("BEAKR_MUTATIONS").map_or(MUTATIONS, |count| count.parse().unwrap());
    for seed in 0..mutations {
        let rng = &mut Rng::with_seed(seed);
        let old = made_up(rng, 2);
        let mut new = old.clone();
        mutate(rng, &mut new);
        let [was, is] = [&old, &new].map(|schema| jsonschema::draft202012::new(schema).unwrap());
        let report = compare(&old, &new);
        if let Some(refused) = requests.iter().find(|it| was.is_valid(it) && !is.is_valid(it)) {
            if !breaks_the_wire(&report) {
                missed.push(format!("seed {seed}: {refused} is now refused\n{old}\n{new}\n{report}"));
            }
            breaks += 1;
        } else if requests.iter().any(|it| is.is_valid(it) && !was.is_valid(it)) {
            widenings += 1;
            alarms += u64::from(breaks_the_wire(&report));
        }
    }
    assert!(missed.is_empty(), "{} of {breaks} breaks passed:\n{}", missed.len(), missed.join("\n"));
    println!("{breaks} breaks, all major; {alarms} false alarms in {widenings} widenings");
    assert!(breaks * 6 > mutations && widenings * 8 > mutations, "{breaks} breaks and {widenings} widenings");
    assert!(alarms * 6 < widenings, "{alarms} false alarms in {widenings} widenings");
}

#[test]
fn a_new_optional_field_is_minor_whatever_stands_beside_it() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let old = json!({"type": "object", "properties": {"a": made_up(rng, 2)}});
        let mut new = old.clone();
        new["properties"]["b"] = made_up(rng, 2);
        assert_eq!(compare(&old, &new).bump, Bump::Minor, "{old}\n{new}");
    }
}
