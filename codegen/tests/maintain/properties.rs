//! Seeded properties of lowering and of the diff, over made-up contracts.

use beakr_codegen::{
    maintain::{
        diff::{self, Bump, Contract, Report},
        standalone,
    },
    model::Api,
    read::{self, Names},
};
use proptest::{
    collection::{btree_map, btree_set, vec},
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::{
    reading::written,
    scratch::{content, document, public},
};

const COMPONENTS: [&str; 3] = ["A", "a", "B-c"];
const WORDS: &[&str] = &["title", "description", "type", "properties", "fooBar", "foo_bar", "24h", "<", ">", "new", ""];

/// One schema as 3.0 spells it, and as 3.1 does.
type Spellings = [Value; 2];

fn both(schema: Value) -> Spellings {
    [schema.clone(), schema]
}

fn schemas() -> impl Strategy<Value = Spellings> {
    let reference = |name| json!({"$ref": format!("#/components/schemas/{name}")});
    let leaf = prop_oneof![
        select(&["string", "integer", "number", "boolean"][..]).prop_map(|name| both(json!({"type": name}))),
        select(&["string", "integer"][..])
            .prop_map(|name| [json!({"type": name, "nullable": true}), json!({"type": [name, "null"]})]),
        (0..99).prop_map(|n| [
            json!({"type": "integer", "minimum": n, "exclusiveMinimum": true, "maximum": 365}),
            json!({"type": "integer", "exclusiveMinimum": n, "maximum": 365.0}),
        ]),
        select(WORDS).prop_map(|word| [json!({"type": "string", "enum": [word]}), json!({"const": word})]),
        btree_set(select(WORDS), 1..4).prop_map(|words| both(json!({"type": "string", "enum": words}))),
        select(&COMPONENTS[..]).prop_map(move |name| both(reference(name))),
        select(&COMPONENTS[..]).prop_map(move |name| [
            json!({"allOf": [reference(name)], "nullable": true}),
            json!({"anyOf": [reference(name), {"type": "null"}]}),
        ]),
        select(&COMPONENTS[..]).prop_map(move |name| [
            json!({"allOf": [reference(name)], "description": "Words."}),
            json!({"$ref": reference(name)["$ref"], "description": "Words."}),
        ]),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|items| items.map(|items| json!({"type": "array", "items": items}))),
            inner.clone().prop_map(|values| values.map(|each| json!({"type": "object", "additionalProperties": each}))),
            vec(inner.clone(), 2..4).prop_map(|members| {
                [0, 1].map(|i| json!({"oneOf": Value::from_iter(members.iter().map(|member| member[i].clone()))}))
            }),
            objects(inner),
        ]
    })
}

fn objects(fields: impl Strategy<Value = Spellings>) -> impl Strategy<Value = Spellings> {
    btree_map(select(WORDS), (fields, any::<bool>()), 1..4).prop_map(|fields| {
        let required: Vec<_> = fields.iter().filter(|(_, (_, required))| *required).map(|(name, _)| name).collect();
        [0, 1].map(|i| {
            let properties = Value::from_iter(fields.iter().map(|(name, (schema, _))| (*name, schema[i].clone())));
            json!({"type": "object", "properties": properties, "required": required})
        })
    })
}

/// One contract in both spellings. Its components may refer to each other and to themselves.
fn documents() -> impl Strategy<Value = Spellings> {
    (vec(objects(schemas()), 3), vec(schemas(), 4)).prop_map(|(components, used)| {
        [0, 1].map(|i| {
            let parameter = |name, n: usize| json!({"name": name, "in": "query", "schema": used[n][i]});
            let operation = json!({
                "parameters": [parameter("type", 0), parameter("fooBar", 1)],
                "requestBody": content(used[2][i].clone()),
                "responses": {"200": content(used[3][i].clone())},
            });
            document(
                operation,
                COMPONENTS.into_iter().zip(&components).map(|(name, both)| (name, both[i].clone())).collect(),
            )
        })
    })
}

/// Reorders every object's keys and, if `lists`, the lists whose order means nothing.
fn shuffle(value: &mut Value, rng: &mut fastrand::Rng, lists: bool) {
    match value {
        Value::Object(fields) => {
            let mut entries: Vec<_> = std::mem::take(fields).into_iter().collect();
            rng.shuffle(&mut entries);
            for (key, value) in &mut entries {
                if let ("enum" | "required" | "parameters" | "tags", Value::Array(items), true) =
                    (&**key, &mut *value, lists)
                {
                    rng.shuffle(items);
                }
                shuffle(value, rng, lists);
            }
            *fields = entries.into_iter().collect();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| shuffle(item, rng, lists)),
        _ => {}
    }
}

fn shuffled(document: &Value, seed: u64, lists: bool) -> Value {
    let mut copy = document.clone();
    shuffle(&mut copy, &mut fastrand::Rng::with_seed(seed), lists);
    copy
}

/// Replaces about one value in forty with one that does not belong there.
fn damage(value: &mut Value, rng: &mut fastrand::Rng) {
    let wrong = json!([null, true, -1, 1e300, "", "#/components", [], [[]], {}, {"$ref": "#"}, {"$ref": "#/components/schemas/A"}]);
    match value {
        _ if rng.usize(..40) == 0 => *value = rng.choice(wrong.as_array().unwrap()).unwrap().clone(),
        Value::Object(fields) => fields.values_mut().for_each(|value| damage(value, rng)),
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, rng)),
        _ => {}
    }
}

fn model(document: &Value) -> Api {
    read::api(document, &Names::default()).unwrap()
}

fn bump(old: &Value, new: &Value) -> Bump {
    compare(old, new).bump
}

fn compare(old: &Value, new: &Value) -> Report {
    let [old, new] = [old, new].map(|document| Contract::of(document.clone(), &Names::default()).unwrap());
    diff::compare(&old, &new)
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_spellings_lower_to_one_model([old, new] in documents()) {
        prop_assert_eq!(model(&old), model(&new));
        let report = compare(&old, &new);
prop_assert!(report.bump <= Bump::Patch, "{report}");
    }

    #[test]
    fn the_order_of_keys_does_not_reach_a_pinned_model([_, document] in documents(), seed: u64) {
        let names: Names = toml::from_str(&Names::default().pinning(&model(&document))).unwrap();
        prop_assert_eq!(model(&document), read::api(&shuffled(&document, seed, false), &names).unwrap());
    }

    #[test]
    fn a_document_against_itself_or_its_reordering_is_no_change([_, document] in documents(), seed: u64) {
        prop_assert_eq!(bump(&document, &document), Bump::None);
        prop_assert_eq!(bump(&document, &shuffled(&document, seed, true)), Bump::None);
    }

    #[test]
    fn a_damaged_swagger_document_never_panics(seed: u64) {
        let mut document = written("swagger");
        damage(&mut document, &mut fastrand::Rng::with_seed(seed));
        match read::api(&document, &Names::default()) {
            Ok(api) => prop_assert!(standalone::sources(&api, "API").is_ok()),
            Err(fault) => prop_assert!(fault.to_string().starts_with('#'), "no position: {fault}"),
        }
    }

    #[test]
    fn a_damaged_document_is_refused_or_emitted_but_never_panics([_, mut document] in documents(), seed: u64) {
        damage(&mut document, &mut fastrand::Rng::with_seed(seed));
        match read::api(&document, &Names::default()) {
            Ok(api) => prop_assert!(standalone::sources(&api, "API").is_ok()),
            Err(fault) => prop_assert!(fault.to_string().starts_with('#'), "no position: {fault}"),
        }
    }
}

#[test]
fn our_contract_against_its_reordering_is_no_change() {
    assert_eq!(bump(&public(), &shuffled(&public(), 8, true)), Bump::None);
}
