//! Lowers schemas: the keywords of 3.1 become those of 3.0.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ENUM_NAMES, Lowering, MAX_DEPTH, Object, UNTYPED, pick};
use crate::{
    Error, Result,
    read::{PRIVATE, pointer_segment},
};

impl<'a> Lowering<'a> {
    pub(super) fn schema(&mut self, schema: &'a Value, at: &str, depth: usize) -> Result<Value> {
        let source = match schema {
            Value::Object(source) if depth < MAX_DEPTH => source,
            Value::Object(_) => return Err(Error::at(at, format!("schemas nest more than {MAX_DEPTH} deep"))),
            Value::Bool(_) | Value::Null => return Ok(json!({})),
            _ => return Err(Error::at(at, "a schema must be an object or a boolean")),
        };
        let mut out = Object::new();
        for (key, value) in source {
            let mut nested = |value, suffix: &str| self.schema(value, &format!("{at}/{key}{suffix}"), depth + 1);
            let lowered = match (key.as_str(), value) {
                ("format", Value::String(format)) => format.replace(' ', "-").into(),
                ("description" | "pattern", Value::String(_))
                | ("nullable" | "readOnly" | "writeOnly" | "uniqueItems" | PRIVATE, Value::Bool(_))
                | ("minimum" | "maximum" | "multipleOf", Value::Number(_))
                | ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_))
                | ("additionalProperties", Value::Bool(_))
                | ("enum", Value::Array(_)) => value.clone(),
                ("title", Value::String(_)) if !source.contains_key("$ref") => value.clone(),
                ("x-enum-varnames" | "x-enumNames", Value::Array(_)) => {
                    out.insert(ENUM_NAMES.into(), value.clone());
                    continue;
                }
                ("default", _) if !value.is_null() => value.clone(),
                (
                    "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties",
                    Value::Number(n),
                ) => (n.as_f64().unwrap_or_default() as u32).into(),
                ("required", Value::Array(names)) => names.iter().filter(|name| name.is_string()).cloned().collect(),
                ("discriminator", _) if value["propertyName"].is_string() => {
                    self.discriminator(value, &format!("{at}/{key}"))?
                }
                ("items" | "additionalProperties", Value::Object(_)) => nested(value, "")?,
                ("properties", Value::Object(properties)) => Value::Object(
                    (properties.iter())
                        .map(|(name, value)| Ok((name.clone(), nested(value, &format!("/{}", pointer_segment(name)))?)))
                        .collect::<Result<_>>()?,
                ),
                ("allOf" | "anyOf" | "oneOf", Value::Array(members)) => {
                    (0..).zip(members).map(|(i, member)| nested(member, &format!("/{i}"))).collect::<Result<_>>()?
                }
                _ => continue,
            };
            out.insert(key.clone(), lowered);
        }
        if let Some(value) = source.get("const") {
            out.insert("enum".into(), json!([value]));
        }
        for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if let Some(number @ Value::Number(_)) = source.get(exclusive) {
                out.extend([(bound.into(), number.clone()), (exclusive.into(), true.into())]);
            }
        }
        if source.contains_key("contentMediaType") && !source.contains_key("contentEncoding") {
            out.entry("format").or_insert("binary".into());
        }
        if schema["type"].is_null() && schema["enum"].as_array().is_some_and(|all| all.contains(&Value::Null)) {
            out.insert("nullable".into(), true.into());
        }
        self.beyond_3_0(source, &mut out, at, depth)?;
        lower_type(&schema["type"], &mut out);
        lower_null_union(&mut out);
        if let Some(reference) = schema["$ref"].as_str() {
            let target = self.reference(reference, at)?;
            if out.is_empty() {
                return Ok(target);
            }
            // 3.0 ignores what stands beside a `$ref`.
            let mut members = vec![target];
            members.extend(out.get("allOf").and_then(Value::as_array).into_iter().flatten().cloned());
            out.insert("allOf".into(), members.into());
        }
        Ok(out.into())
    }

    /// Types a tuple or a map with patterned keys where every value is alike, and marks what has no Rust type.
    fn beyond_3_0(&mut self, source: &'a Object, out: &mut Object, at: &str, depth: usize) -> Result<()> {
        let untyped = |keyword: &str| json!({UNTYPED: format!("its `{keyword}` has no single Rust type")});
        let tuple = source.get("prefixItems").or(source.get("items")).and_then(Value::as_array);
        let patterned = source.get("patternProperties").filter(|_| !source.contains_key("properties"));
        let patterned = patterned.and_then(Value::as_object).map(|all| all.values().collect::<Vec<_>>());
        for (keyword, key, values) in [
            ("prefixItems", "items", tuple.map(Vec::from_iter)),
            ("patternProperties", "additionalProperties", patterned),
        ] {
            let Some(values) = values.filter(|_| !out.get(key).is_some_and(Value::is_object)) else { continue };
            let lowered = match values.first().filter(|first| values.iter().all(|value| value == *first)) {
                Some(value) => self.schema(value, &format!("{at}/{keyword}"), depth + 1)?,
                _ if source.contains_key("type") => untyped(keyword),
                _ => continue,
            };
            out.insert(key.into(), lowered);
        }
        let typing = ["type", "$ref", "enum", "const", "properties", "items", "additionalProperties"];
        let is_typed = |key: &&str| source.contains_key(*key) || out.contains_key(*key);
        if !typing.iter().chain(&["allOf", "anyOf", "oneOf"]).any(is_typed)
            && let Some(keyword) = ["not", "if", "$dynamicRef", "$recursiveRef"].into_iter().find(is_typed)
        {
            out.insert(UNTYPED.into(), untyped(keyword)[UNTYPED].take());
        }
        Ok(())
    }

    /// A mapping's references become the names that their schemas have once lowered.
    fn discriminator(&mut self, source: &'a Value, at: &str) -> Result<Value> {
        let mut lowered = pick(source, &["propertyName", "mapping"], at)?;
        for (tag, target) in source["mapping"].as_object().into_iter().flatten() {
            let moves = target.as_str().filter(|target| target.starts_with("#/"));
            if let Some(Ok(mut moved)) = moves.map(|target| self.reference(target, at)) {
                lowered["mapping"][tag] = moved["$ref"].take();
            }
        }
        Ok(lowered.into())
    }
}

/// `type: [a, b, "null"]` becomes `nullable` and, for several types, a union.
fn lower_type(declared: &Value, out: &mut Object) {
    let listed = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
    let (nulls, mut types): (Vec<_>, Vec<_>) =
        listed.iter().filter_map(Value::as_str).partition(|name| *name == "null");
    let mut seen = BTreeSet::new();
    types.retain(|name| seen.insert(*name));
    if !nulls.is_empty() {
        out.insert("nullable".into(), true.into());
    }
    match types[..] {
        [] if !nulls.is_empty() => _ = out.insert("enum".into(), json!([null])),
        [] => {}
        [only] => _ = out.insert("type".into(), only.into()),
        _ if ["allOf", "anyOf", "oneOf"].iter().any(|key| out.contains_key(*key)) => {}
        _ => {
            let (notes, rules): (Object, Object) = std::mem::take(out).into_iter().partition(|(key, _)| {
                ["description", "default", "nullable", "title", "writeOnly"].contains(&key.as_str())
            });
            let member = |name: &&str| {
                let structure = |key: &str| match key {
                    "items" => *name == "array",
                    "properties" | "required" | "additionalProperties" => *name == "object",
                    _ => true,
                };
                let own = rules.iter().filter(|(key, _)| structure(key)).map(|(k, v)| (k.clone(), v.clone()));
                Value::Object(own.chain([("type".into(), (*name).into())]).collect())
            };
            *out = notes;
            out.insert("anyOf".into(), types.iter().map(member).collect());
        }
    }
}

/// A union with a `null` member becomes `nullable`.
fn lower_null_union(out: &mut Object) {
    for key in ["anyOf", "oneOf"] {
        let Some(Value::Array(members)) = out.get_mut(key) else { continue };
        let before = members.len();
        members.retain(|member| member["enum"] != json!([null]));
        if members.len() < before {
            out.insert("nullable".into(), true.into());
        }
    }
}
