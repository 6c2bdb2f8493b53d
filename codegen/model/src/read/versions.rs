//! Brings each version of OpenAPI to what the lowering reads.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::{lower::text, media, pointer_segment, pointers::resolved, swagger};
use crate::{Error, Result};

const KNOWN: &str = "Swagger 2.0, or OpenAPI 3.0, 3.1 or 3.2";

pub(super) fn is_swagger(root: &Value) -> bool {
    root["openapi"].is_null() && !root["swagger"].is_null()
}

/// `document` as OpenAPI 3. It is copied only if it has to change.
pub fn upgraded(document: &Value) -> Result<Cow<'_, Value>> {
    let key = if is_swagger(document) { "swagger" } else { "openapi" };
    let version = text(&document[key]);
    let mut numbers = version.split(['.', '-']);
    match (key, numbers.next(), numbers.next()) {
        ("swagger", Some("2"), _) => Ok(Cow::Owned(swagger::upgrade(document))),
        ("openapi", Some("3"), None | Some("0" | "1")) => Ok(Cow::Borrowed(document)),
        ("openapi", Some("3"), Some("2")) => {
            let mut copy = document.clone();
            copy.get_mut("paths").into_iter().for_each(|paths| spread_query_strings(document, paths, 3));
            Ok(Cow::Owned(copy))
        }
        _ if document[key].is_null() => Err(Error::at("#/openapi", format!("is missing; expected {KNOWN}"))),
        _ => Err(Error::at(format!("#/{key}"), format!("expected {KNOWN}, found {}", document[key]))),
    }
}

/// Gives each path the slash that it lacks at its start, and says so.
pub(super) fn root_paths(document: &mut Cow<'_, Value>) -> Vec<String> {
    let paths = document["paths"].as_object().into_iter().flat_map(Map::keys);
    let lacks = |path: &&String| !path.starts_with(['/', '$']) && !path.starts_with("x-") && !path.contains("://");
    let bare: Vec<_> =
        paths.filter(lacks).filter(|it| document["paths"].get(format!("/{it}")).is_none()).cloned().collect();
    for path in &bare {
        let paths = &mut document.to_mut()["paths"];
        paths[format!("/{path}")] = paths.as_object_mut().and_then(|all| all.remove(path)).unwrap_or_default();
    }
    bare.iter().map(|path| format!("#/paths/{}: is read as /{path}", pointer_segment(path))).collect()
}

/// A `querystring` parameter that is a form becomes one query parameter for each field.
fn spread_query_strings(root: &Value, owner: &mut Value, levels: usize) {
    if owner["$ref"].is_string() {
        *owner = resolved(root, owner).clone();
    }
    for (key, value) in owner.as_object_mut().into_iter().flatten() {
        match value {
            Value::Array(all) if key == "parameters" => {
                *all =
                    all.drain(..).flat_map(|it| form_fields(root, resolved(root, &it)).unwrap_or(vec![it])).collect();
            }
            _ if levels > 0 && key != "responses" && key != "requestBody" => {
                spread_query_strings(root, value, levels - 1);
            }
            _ => {}
        }
    }
}

fn form_fields(root: &Value, parameter: &Value) -> Option<Vec<Value>> {
    let (media_type, form) = parameter["content"].as_object()?.iter().next()?;
    if parameter["in"] != "querystring" || media::essence(media_type) != "application/x-www-form-urlencoded" {
        return None;
    }
    let form = resolved(root, form);
    let whole = resolved(root, &form["schema"]);
    let field = |(name, schema): (&String, &Value)| {
        let required = whole["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let mut field = Value::from(form["encoding"][name].as_object().cloned().unwrap_or_else(Map::new));
        (field["name"], field["in"]) = (json!(name), json!("query"));
        (field["required"], field["schema"]) = (json!(required && parameter["required"] == true), schema.clone());
        field
    };
    Some(whole["properties"].as_object()?.iter().map(field).collect())
}
