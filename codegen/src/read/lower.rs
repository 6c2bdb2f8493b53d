//! Rewrites a 3.0 or 3.1 document as the plain 3.0 that `openapiv3` reads.
//!
//! Only what the generator uses is copied, so examples and vendor keywords cannot get in the way.
//! References to anything but a schema are inlined, and a schema that is referred to from outside
//! `components/schemas` is moved there.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::pointer_segment;
use crate::{Error, Result};

const MAX_DEPTH: usize = 128;
const SCHEMAS: &str = "#/components/schemas/";
const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// Set on a schema that had to be read as "any value"; holds the reason.
pub(super) const UNTYPED: &str = "x-untyped";

type Object = Map<String, Value>;

pub(super) fn document(root: &Value) -> Result<Value> {
    if root["openapi"].is_null() {
        let found = if root["swagger"].is_null() { "is missing" } else { "is missing, as this is Swagger 2" };
        return Err(Error::at("#/openapi", format!("{found}; expected an OpenAPI 3.0 or 3.1 document")));
    }
    let version = root["openapi"].as_str().map_or_else(|| root["openapi"].to_string(), Into::into);
    if !version.starts_with("3.0") && !version.starts_with("3.1") {
        return Err(Error::at("#/openapi", format!("expected version 3.0 or 3.1, found {version}")));
    }
    let mut lowering = Lowering { root, moved: BTreeMap::new(), pending: Vec::new() };
    let mut paths = Object::new();
    for (path, item) in entries(&root["paths"], "#/paths")?.filter(|(path, _)| !path.starts_with("x-")) {
        let at = format!("#/paths/{}", pointer_segment(path));
        if !path.starts_with('/') {
            return Err(Error::at(at, "a path must start with /"));
        }
        paths.insert(path.clone(), lowering.path_item(item, &at)?);
    }
    let mut schemas = Object::new();
    for (name, schema) in entries(&root["components"]["schemas"], "#/components/schemas")? {
        schemas.insert(name.clone(), lowering.schema(schema, &format!("{SCHEMAS}{}", pointer_segment(name)), 0)?);
    }
    while let Some((name, schema, at)) = lowering.pending.pop() {
        schemas.insert(name, lowering.schema(schema, &at, 0)?);
    }
    let text =
        |value: &Value| value.as_str().map_or_else(|| value.as_number().map(ToString::to_string), |s| Some(s.into()));
    let tags = root["tags"].as_array().into_iter().flatten().filter(|tag| tag["name"].is_string());
    Ok(json!({
        "openapi": "3.0.3",
        "info": {"title": text(&root["info"]["title"]).unwrap_or_default(), "version": text(&root["info"]["version"]).unwrap_or_default()},
        "security": pick(root, &["security"], "#")?.remove("security"),
        "tags": tags.map(|tag| json!({"name": tag["name"], "description": text(&tag["description"])})).collect::<Vec<_>>(),
        "paths": paths,
        "components": {"schemas": schemas},
    }))
}

struct Lowering<'a> {
    root: &'a Value,
    /// The component name given to each reference that points elsewhere.
    moved: BTreeMap<&'a str, String>,
    pending: Vec<(String, &'a Value, String)>,
}

impl<'a> Lowering<'a> {
    fn path_item(&mut self, item: &'a Value, at: &str) -> Result<Value> {
        let item = self.follow(item, at)?;
        let mut lowered = Object::new();
        for (method, operation) in entries(item, at)?.filter(|(key, _)| METHODS.contains(&key.as_str())) {
            let shared = self.parameters(item, at)?;
            lowered.insert(method.clone(), self.operation(operation, shared, &format!("{at}/{method}"))?);
        }
        Ok(lowered.into())
    }

    fn operation(&mut self, operation: &'a Value, mut parameters: Vec<Value>, at: &str) -> Result<Value> {
        let mut lowered =
            pick(operation, &["operationId", "summary", "description", "tags", "deprecated", "security"], at)?;
        lowered.extend(
            entries(operation, at)?.filter(|(key, _)| key.starts_with("x-")).map(|(k, v)| (k.clone(), v.clone())),
        );
        let own = self.parameters(operation, at)?;
        parameters
            .retain(|shared| own.iter().all(|own| (&own["name"], &own["in"]) != (&shared["name"], &shared["in"])));
        parameters.extend(own);
        lowered.insert("parameters".into(), parameters.into());
        if let Some(body) = operation.get("requestBody") {
            let at = format!("{at}/requestBody");
            let body = self.follow(body, &at)?;
            lowered.insert(
                "requestBody".into(),
                json!({"required": body["required"] == true, "content": self.content(body, &at)?}),
            );
        }
        let mut responses = Object::new();
        let listed = &operation["responses"];
        let only_default = listed.as_object().is_some_and(|all| all.keys().all(|status| !status.starts_with('2')));
        for (status, response) in entries(listed, &format!("{at}/responses"))? {
            let status = if status == "default" && only_default { "2XX".into() } else { status.to_uppercase() };
            if status.starts_with('2') {
                let at = format!("{at}/responses/{status}");
                if status != "2XX" && (status.len() != 3 || status.parse::<u16>().is_err()) {
                    return Err(Error::at(at, "expected a status such as 200 or 2XX"));
                }
                let content = self.content(self.follow(response, &at)?, &at)?;
                responses.insert(status, json!({"description": "", "content": content}));
            }
        }
        lowered.insert("responses".into(), responses.into());
        Ok(lowered.into())
    }

    fn parameters(&mut self, owner: &'a Value, at: &str) -> Result<Vec<Value>> {
        let mut lowered = Vec::new();
        for (index, parameter) in owner["parameters"].as_array().into_iter().flatten().enumerate() {
            let at = format!("{at}/parameters/{index}");
            let parameter = self.follow(parameter, &at)?;
            let place = parameter["in"].as_str().filter(|place| ["path", "query", "header", "cookie"].contains(place));
            if place.is_none() || !parameter["name"].is_string() {
                return Err(Error::at(at, "a parameter needs a `name`, and an `in` of path, query, header or cookie"));
            }
            let mut kept = pick(parameter, &["name", "in", "description", "required", "explode"], &at)?;
            if place == Some("query") {
                kept.extend(pick(parameter, &["style"], &at)?);
            }
            // A parameter with `content` is serialised by the caller and travels as text.
            let schema = match parameter.get("schema") {
                Some(schema) => self.schema(schema, &format!("{at}/schema"), 0)?,
                None => json!({"type": "string"}),
            };
            kept.insert("schema".into(), schema);
            lowered.push(kept.into());
        }
        Ok(lowered)
    }

    fn content(&mut self, owner: &'a Value, at: &str) -> Result<Object> {
        let mut lowered = Object::new();
        for (media_type, media) in entries(&owner["content"], &format!("{at}/content"))? {
            let at = format!("{at}/content/{}/schema", pointer_segment(media_type));
            lowered.insert(media_type.clone(), json!({"schema": self.schema(&media["schema"], &at, 0)?}));
        }
        Ok(lowered)
    }

    fn schema(&mut self, schema: &'a Value, at: &str, depth: usize) -> Result<Value> {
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
                ("description" | "format" | "pattern", Value::String(_))
                | ("nullable" | "readOnly" | "uniqueItems" | super::PRIVATE, Value::Bool(_))
                | ("minimum" | "maximum" | "multipleOf", Value::Number(_))
                | ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_))
                | ("additionalProperties", Value::Bool(_))
                | ("enum", Value::Array(_)) => value.clone(),
                ("default", _) if !value.is_null() => value.clone(),
                (
                    "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties",
                    Value::Number(n),
                ) => (n.as_f64().unwrap_or_default() as u32).into(),
                ("required", Value::Array(names)) => names.iter().filter(|name| name.is_string()).cloned().collect(),
                ("discriminator", _) if value["propertyName"].is_string() => {
                    pick(value, &["propertyName", "mapping"], &format!("{at}/{key}"))?.into()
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

    fn reference(&mut self, reference: &'a str, at: &str) -> Result<Value> {
        if !reference.starts_with("#/") {
            return Ok(json!({UNTYPED: format!("the reference {reference:?} leads outside the document")}));
        }
        let target = self.target(reference, at)?;
        let name = match unescape(reference).strip_prefix(SCHEMAS) {
            Some(name) if !name.contains('/') => name.replace("~1", "/").replace("~0", "~"),
            _ if self.moved.contains_key(reference) => self.moved[reference].clone(),
            _ => {
                let words =
                    reference.split('/').filter(|word| !["#", "components", "schemas", "properties"].contains(word));
                // The tail keeps the key apart from every other one, and spells as nothing.
                let mut name = format!("{} #", words.collect::<Vec<_>>().join(" "));
                while self.moved.values().any(|taken| *taken == name) {
                    name.push('#');
                }
                self.moved.insert(reference, name.clone());
                self.pending.push((name.clone(), target, reference.into()));
                name
            }
        };
        Ok(json!({"$ref": name}))
    }

    /// Follows `$ref` from a path item, parameter, body or response to the thing itself.
    fn follow(&self, mut value: &'a Value, at: &str) -> Result<&'a Value> {
        for _ in 0..MAX_DEPTH {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference, at)?,
                None => return Ok(value),
            }
        }
        Err(Error::at(at, "its references go round in a circle"))
    }

    fn target(&self, reference: &str, at: &str) -> Result<&'a Value> {
        let found = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(&unescape(pointer)));
        found.ok_or_else(|| Error::at(at, format!("the reference {reference:?} leads to nothing in this document")))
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
            let (notes, rules): (Object, Object) = std::mem::take(out)
                .into_iter()
                .partition(|(key, _)| ["description", "default", "nullable"].contains(&key.as_str()));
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

fn entries<'a>(value: &'a Value, at: &str) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>> {
    match value {
        Value::Object(_) | Value::Null => Ok(value.as_object().into_iter().flatten()),
        _ => Err(Error::at(at, "expected an object")),
    }
}

/// Copies these keys as they are. They are checked here because `openapiv3` cannot say where a fault is.
fn pick(owner: &Value, keys: &[&str], at: &str) -> Result<Object> {
    let texts = |list: &Value| list.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    let each = |map: &Value, fits: &dyn Fn(&Value) -> bool| map.as_object().is_some_and(|map| map.values().all(fits));
    let mut picked = Object::new();
    for (&key, value) in keys.iter().map(|key| (key, &owner[key])).filter(|(_, value)| !value.is_null()) {
        let (fits, expected) = match key {
            "deprecated" | "required" | "explode" => (value.is_boolean(), "true or false"),
            "tags" => (texts(value), "a list of text"),
            "mapping" => (each(value, &Value::is_string), "an object of text"),
            "security" => (
                value.as_array().is_some_and(|all| all.iter().all(|requirement| each(requirement, &texts))),
                "a list of security requirements",
            ),
            "style" => (
                ["form", "spaceDelimited", "pipeDelimited", "deepObject"].iter().any(|style| value == style),
                "form, spaceDelimited, pipeDelimited or deepObject",
            ),
            _ => (value.is_string(), "text"),
        };
        if !fits {
            return Err(Error::at(format!("{at}/{key}"), format!("expected {expected}")));
        }
        picked.insert(key.into(), value.clone());
    }
    Ok(picked)
}

fn unescape(fragment: &str) -> String {
    percent_encoding::percent_decode_str(fragment).decode_utf8_lossy().into()
}
