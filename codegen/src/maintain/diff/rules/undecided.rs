//! Whatever differs and has no rule. It may be a break, so it counts as one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Rule, Sink};
use crate::maintain::diff::{
    Bump,
    document::{Node, entries, is_remark, items, side_by_side},
    report::code,
    schema::{Schema, named_types},
};

pub(super) const UNDECIDED: Rule = Rule::always("undecided", Bump::Major);
pub(super) const RULES: &[Rule] = &[UNDECIDED];

/// Whether a rule reads this keyword of a schema. None reads a value of the wrong JSON type.
fn is_judged(key: &str, value: &Value) -> bool {
    let is_schema = value.is_object() || value.is_boolean();
    match key {
        "type" => items(value).chain([value]).filter_map(Value::as_str).all(|name| named_types(name) != 0),
        "const" | "discriminator" | "x-extensible-enum" => true,
        "enum" | "required" | "prefixItems" => value.is_array(),
        "minimum" | "maximum" | "multipleOf" | "minLength" | "maxLength" | "minItems" | "maxItems"
        | "minProperties" | "maxProperties" | "minContains" | "maxContains" => value.is_number(),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number() || value.is_boolean(),
        "uniqueItems" => value.is_boolean(),
        "pattern" | "format" | "contentEncoding" | "contentMediaType" => value.is_string(),
        "properties" | "patternProperties" | "dependentRequired" | "dependentSchemas" | "dependencies" => {
            value.is_object()
        }
        "items" => is_schema || value.is_array(),
        "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "contentSchema"
        | "not"
        | "if"
        | "then"
        | "else" => is_schema,
        _ => false,
    }
}

pub fn keywords<'a>(sink: &mut impl Sink, old: &Schema<'a>, new: &Schema<'a>) {
    let unjudged = |schema: &Schema<'a>| {
        let mut all = BTreeMap::<_, BTreeSet<_>>::new();
        for (key, value) in schema.parts.iter().flat_map(|part| schema.limits(part)) {
            if !is_judged(key, value) {
                all.entry(key).or_default().insert(schema.document.meaning(value));
            }
        }
        all
    };
    report(sink, side_by_side(unjudged(old), unjudged(new)));
}

/// The keys of any other object, but for those that are `judged`.
pub fn rest<'a>(sink: &mut impl Sink, old: Node<'a>, new: Node<'a>, judged: &[&str]) {
    let unjudged = |node: Node<'a>| {
        let others = entries(node.value).filter(|(key, _)| !judged.contains(key) && !is_remark(key));
        Vec::from_iter(others.map(|(key, value)| (key, node.document.meaning(value))))
    };
    report(sink, side_by_side(unjudged(old), unjudged(new)));
}

fn report<'a, T: PartialEq>(sink: &mut impl Sink, keys: impl Iterator<Item = (&'a str, Option<T>, Option<T>)>) {
    for (key, ..) in keys.filter(|(_, was, is)| was != is) {
        sink.report(UNDECIDED, format!("Its {} differs, and no rule says whether that is safe.", code(key)));
    }
}

pub fn too_large<'a>(sink: &mut impl Sink, old: &Schema<'a>, new: &Schema<'a>) {
    let meaning = |it: &Schema<'a>| Vec::from_iter(it.parts.iter().map(|part| it.document.meaning(part)));
    if meaning(old) != meaning(new) {
        sink.report(UNDECIDED, "The schema differs, and has too many ways to be satisfied to say how.");
    }
}
