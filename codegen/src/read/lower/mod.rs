//! Rewrites a 3.0 or 3.1 document as the plain 3.0 that `openapiv3` reads.
//!
//! Only what the generator uses is copied, so examples and vendor keywords cannot get in the way.
//! References to anything but a schema are inlined, and a schema that is referred to from outside
//! `components/schemas` is moved there.

mod operations;
mod schemas;

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::{BUNDLED, pointer_segment};
use crate::{Error, Result};

const MAX_DEPTH: usize = 128;
const SCHEMAS: &str = "#/components/schemas/";
/// Set on a schema that had to be read as "any value"; holds the reason.
pub(super) const UNTYPED: &str = "x-untyped";
/// Set on an enum whose values have names.
pub(super) const ENUM_NAMES: &str = "x-enum-varnames";
/// Set on each operation: its `server`, its body's `encoding` by media type, and whether its replies have `links`.
pub(super) const HINTS: &str = "x-lowered";

type Object = Map<String, Value>;

/// The lowered document, and warnings about what it leaves out.
pub(super) fn document(root: &Value) -> Result<(Value, Vec<String>)> {
    if root["openapi"].is_null() {
        let problem = if root["swagger"].is_null() {
            "is missing; expected an OpenAPI 3.0 or 3.1 document"
        } else {
            "is missing, as this is Swagger 2. To fix: convert it with \
             `npx swagger2openapi --patch --outfile openapi.json FILE_OR_URL`"
        };
        return Err(Error::at("#/openapi", problem));
    }
    let version = root["openapi"].as_str().map_or_else(|| root["openapi"].to_string(), Into::into);
    if !version.starts_with("3.0") && !version.starts_with("3.1") {
        return Err(Error::at("#/openapi", format!("expected version 3.0 or 3.1, found {version}")));
    }
    let mut lowering =
        Lowering { root, moved: HashMap::new(), keys: HashSet::new(), pending: Vec::new(), warnings: Vec::new() };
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
    let lowered = json!({
        "openapi": "3.0.3",
        "info": {"title": text(&root["info"]["title"]).unwrap_or_default(), "version": text(&root["info"]["version"]).unwrap_or_default()},
        "security": pick(root, &["security"], "#")?.remove("security"),
        "tags": tags.map(|tag| json!({"name": tag["name"], "description": text(&tag["description"])})).collect::<Vec<_>>(),
        "paths": paths,
        "components": {"schemas": schemas},
    });
    Ok((lowered, lowering.warnings))
}

struct Lowering<'a> {
    root: &'a Value,
    /// The component name given to each schema that stands elsewhere, by its address.
    moved: HashMap<*const Value, String>,
    keys: HashSet<String>,
    warnings: Vec<String>,
    pending: Vec<(String, &'a Value, String)>,
}

impl<'a> Lowering<'a> {
    fn reference(&mut self, reference: &'a str, at: &str) -> Result<Value> {
        if !reference.starts_with("#/") {
            return Ok(json!({UNTYPED: format!("the reference {reference:?} leads outside the document")}));
        }
        let target = self.target(reference, at)?;
        let name = match unescape(reference).strip_prefix(SCHEMAS) {
            Some(name) if !name.contains('/') => name.replace("~1", "/").replace("~0", "~"),
            _ if reference.starts_with(&format!("#/{BUNDLED}/")) && reference.matches('/').count() == 2 => {
                self.moved(target, reference.rsplit('/').next().unwrap_or_default(), reference)
            }
            _ => {
                let words =
                    reference.split('/').filter(|word| !["#", "components", "schemas", "properties"].contains(word));
                self.moved(target, &words.collect::<Vec<_>>().join(" "), reference)
            }
        };
        Ok(json!({"$ref": name}))
    }

    /// The key of `schema` among the components, where it is put on first sight under these words.
    fn moved(&mut self, schema: &'a Value, words: &str, at: &str) -> String {
        let key = self.moved.entry(schema).or_insert_with(|| {
            // The tail keeps the key apart from every other one, and spells as nothing.
            let mut key = format!("{words} #");
            while !self.keys.insert(key.clone()) {
                key.push('#');
            }
            self.pending.push((key.clone(), schema, at.into()));
            key
        });
        key.clone()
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
