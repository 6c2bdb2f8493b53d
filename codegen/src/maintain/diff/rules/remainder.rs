//! What is left when no rule has found a change: titles, examples, spellings, and what nothing uses. Order never counts.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use super::Rule;
use crate::{
    maintain::diff::{Bump, Change},
    read::pointer_segment,
};

const CHANGED: Rule = Rule::always("document-changed", Bump::Patch);
pub(super) const RULES: &[Rule] = &[CHANGED];

pub fn check(old: &Value, new: &Value) -> Option<Change> {
    (digest(old) != digest(new)).then(|| Change {
        rule: CHANGED.id,
        bump: CHANGED.request,
        operation: None,
        field: Some(format!("#{}", first_difference(old, new))),
        message: "The document differs here, and perhaps further on, in nothing that clients depend on.".into(),
    })
}

fn first_difference(old: &Value, new: &Value) -> String {
    let (Some(before), Some(after)) = (old.as_object(), new.as_object()) else { return String::new() };
    let differs = |key: &&String| before.get(*key).map(digest) != after.get(*key).map(digest);
    let key = before.keys().chain(after.keys()).filter(differs).min();
    key.map(|key| format!("/{}{}", pointer_segment(key), first_difference(&old[key], &new[key]))).unwrap_or_default()
}

/// A hash that is the same for any order of keys and items, and for `1` and `1.0`.
fn digest(value: &Value) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| hasher.hash_one((key, digest(value)))).fold(1, u64::wrapping_add)
        }
        Value::Array(items) => items.iter().map(|item| hasher.hash_one(digest(item))).fold(2, u64::wrapping_add),
        Value::Number(number) => hasher.hash_one(number.as_f64().map(f64::to_bits)),
        other => hasher.hash_one(other),
    }
}
