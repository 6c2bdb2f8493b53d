//! Swagger 2, said as OpenAPI 3 says it.

use serde_json::{Map, Value, json};

use super::{lower::text, pointers::resolved};

/// Where the paths stay as they were written, for the references that point into them.
const WRITTEN_PATHS: &str = "x-paths";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
/// The keys that describe a parameter, and not its value.
const OF_A_PARAMETER: [&str; 6] = ["name", "in", "description", "required", "collectionFormat", "allowEmptyValue"];

/// The same API in OpenAPI 3.0. What is malformed is passed on as it is, for the lowering to name.
pub(super) fn upgrade(root: &Value) -> Value {
    let mut upgraded = root.clone();
    upgraded["openapi"] = "3.0.3".into();
    upgraded["servers"] = servers(root, &root["schemes"]);
    upgraded[WRITTEN_PATHS] = root["paths"].clone();
    for item in upgraded["paths"].as_object_mut().into_iter().flat_map(Map::values_mut) {
        *item = path_item(root, resolved(root, item));
    }
    let produced = media_types(root, root, "produces");
    upgraded["components"] = json!({
        "responses": each(&root["responses"], |it| response(resolved(root, it), &produced)),
        "securitySchemes": each(&root["securityDefinitions"], scheme),
    });
    upgraded["components"]["schemas"] = upgraded["definitions"].take();
    respell(&mut upgraded);
    upgraded
}

/// A message about the upgraded document, with its places as the author knows them.
pub(super) fn as_written(message: &str) -> String {
    (message.replace("#/components/schemas/", "#/definitions/"))
        .replace("#/components/securitySchemes/", "#/securityDefinitions/")
        .replace(&format!("#/{WRITTEN_PATHS}/"), "#/paths/")
}

fn each(map: &Value, change: impl Fn(&Value) -> Value) -> Value {
    map.as_object().map_or_else(|| map.clone(), |map| map.iter().map(|(key, it)| (key.clone(), change(it))).collect())
}

/// What the document leaves out is that of the address it came from, which stands in `servers`.
fn servers(root: &Value, schemes: &Value) -> Value {
    let (fetched, base) = (text(&root["servers"][0]["url"]), text(&root["basePath"]));
    let (host, base) = (text(&root["host"]), base.trim_matches('/'));
    let lists = |scheme: &str| schemes.as_array().is_some_and(|all| all.iter().any(|it| it == scheme));
    let plain = !lists("https") && (lists("http") || fetched.starts_with("http://"));
    let origin = match &*host {
        "" => fetched,
        _ if host.contains("://") => host,
        _ => format!("{}://{host}", if plain { "http" } else { "https" }),
    };
    json!([{"url": format!("{}/{base}", origin.trim_end_matches('/')).trim_end_matches('/')}])
}

fn path_item(root: &Value, item: &Value) -> Value {
    let Some(fields) = item.as_object() else { return item.clone() };
    let upgraded = |(key, value): (&String, &Value)| match resolved(root, value) {
        raw if raw.is_object() && !key.starts_with("x-") => (key.clone(), operation(root, item, raw)),
        other => (key.clone(), other.clone()),
    };
    fields.iter().filter(|(key, _)| *key != "parameters").map(upgraded).collect()
}

fn operation(root: &Value, item: &Value, raw: &Value) -> Value {
    let mut declared: Vec<&Value> = Vec::new();
    for it in [item, raw].into_iter().filter_map(|owner| resolved(root, &owner["parameters"]).as_array()).flatten() {
        let it = resolved(root, it);
        declared.retain(|other| other["in"] != it["in"] || (other["name"] != it["name"] && it["in"] != "body"));
        declared.push(it);
    }
    let (in_body, others): (Vec<_>, Vec<_>) =
        declared.into_iter().partition(|it| it["in"] == "body" || it["in"] == "formData");
    let mut upgraded = raw.clone();
    upgraded["parameters"] = others.into_iter().map(parameter).collect();
    if !in_body.is_empty() {
        upgraded["requestBody"] = body(&in_body, &media_types(root, raw, "consumes"));
    }
    let produced = media_types(root, raw, "produces");
    let is_usual = produced == media_types(root, root, "produces");
    upgraded["responses"] = each(resolved(root, &raw["responses"]), |it| {
        // It stays a reference where it can, so that a shared reply is one type.
        match it["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/responses/")) {
            Some(name) if is_usual => json!({"$ref": format!("#/components/responses/{name}")}),
            _ => response(resolved(root, it), &produced),
        }
    });
    upgraded
}

fn media_types<'a>(root: &'a Value, owner: &'a Value, key: &str) -> Vec<&'a str> {
    let listed = owner[key].as_array().or(root[key].as_array()).into_iter().flatten();
    let listed: Vec<_> = listed.filter_map(Value::as_str).collect();
    if listed.is_empty() { vec!["application/json"] } else { listed }
}

fn parameter(raw: &Value) -> Value {
    let Some(fields) = raw.as_object().filter(|_| raw["$ref"].is_null()) else { return raw.clone() };
    let own = fields.iter().filter(|(key, _)| OF_A_PARAMETER.contains(&key.as_str()) || key.starts_with("x-"));
    let mut upgraded: Map<_, _> = own.map(|(key, value)| (key.clone(), value.clone())).collect();
    upgraded.insert("schema".into(), value_schema(raw));
    upgraded.extend(style(raw).filter(|_| raw["in"] == "query").into_iter().flatten());
    upgraded.into()
}

/// The schema of a parameter or a form's field, whose keywords stand among its own.
fn value_schema(raw: &Value) -> Value {
    // No style joins with tabs, so the caller does.
    if raw["collectionFormat"] == "tsv" {
        return json!({"type": "string"});
    }
    let keywords = raw.as_object().into_iter().flatten().filter(|(key, _)| !OF_A_PARAMETER.contains(&key.as_str()));
    let own = || keywords.map(|(key, value)| (key.clone(), value.clone())).collect();
    with_files(raw.get("schema").cloned().unwrap_or_else(own))
}

fn with_files(mut schema: Value) -> Value {
    if schema["type"] == "file" {
        (schema["type"], schema["format"]) = ("string".into(), "binary".into());
    } else if schema["items"]["type"] == "file" {
        schema["items"] = with_files(schema["items"].take());
    }
    schema
}

/// How a list is written. Unlike in OpenAPI 3, it is joined by commas unless it says otherwise.
fn style(raw: &Value) -> Option<Map<String, Value>> {
    let (style, explode) = match raw["collectionFormat"].as_str() {
        Some("multi") => ("form", true),
        Some("ssv") => ("spaceDelimited", false),
        Some("pipes") => ("pipeDelimited", false),
        _ => ("form", false),
    };
    let keys = [("style".into(), style.into()), ("explode".into(), explode.into())];
    (raw["type"] == "array" && raw["items"]["type"] != "file").then(|| Map::from_iter(keys))
}

fn body(parameters: &[&Value], consumed: &[&str]) -> Value {
    if let Some(whole) = parameters.iter().find(|it| it["in"] == "body") {
        let content = content(consumed, &json!({"schema": with_files(whole["schema"].clone())}));
        return json!({"description": whole["description"], "required": whole["required"], "content": content});
    }
    let (mut properties, mut encoding, mut required) = (Map::new(), Map::new(), Vec::new());
    for field in parameters {
        let (name, mut schema) = (text(&field["name"]), value_schema(field));
        schema.as_object_mut().map(|schema| schema.insert("description".into(), field["description"].clone()));
        encoding.extend(style(field).map(|style| (name.clone(), style.into())));
        required.extend((field["required"] == true).then(|| name.clone()));
        properties.insert(name, schema);
    }
    let has_file = properties.values().any(|it| it["format"] == "binary" || it["items"]["format"] == "binary");
    let takes = |media_type| consumed.iter().any(|it| it.starts_with(media_type));
    let media_type = if has_file || (takes(MULTIPART) && !takes(FORM)) { MULTIPART } else { FORM };
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({"required": !required.is_empty(), "content": {media_type: {"schema": schema, "encoding": encoding}}})
}

fn response(raw: &Value, produced: &[&str]) -> Value {
    let mut upgraded = raw.clone();
    if let Some(schema) = upgraded.as_object_mut().and_then(|fields| fields.remove("schema")) {
        upgraded["content"] = content(produced, &json!({"schema": with_files(schema)}));
    }
    upgraded
}

fn content(media_types: &[&str], media: &Value) -> Value {
    media_types.iter().map(|&media_type| (media_type, media.clone())).collect()
}

fn scheme(raw: &Value) -> Value {
    match raw["type"].as_str() {
        Some("basic") => json!({"type": "http", "scheme": "basic"}),
        Some("oauth2") => {
            let flow = match raw["flow"].as_str().unwrap_or_default() {
                "application" => "clientCredentials",
                "accessCode" => "authorizationCode",
                same => same,
            };
            json!({"type": "oauth2", "flows": {flow: raw}})
        }
        _ => raw.clone(),
    }
}

/// Points each reference at the new place of its target, and spells `x-nullable` as the keyword that it became.
fn respell(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::Object(fields) => {
            if let Some(Value::String(reference)) = fields.get_mut("$ref") {
                if let Some(rest) = reference.strip_prefix("#/definitions/") {
                    *reference = format!("#/components/schemas/{rest}");
                } else if let Some(rest) = reference.strip_prefix("#/paths/") {
                    *reference = format!("#/{WRITTEN_PATHS}/{rest}");
                }
            }
            if fields.get("x-nullable").is_some_and(|flag| flag == true) {
                fields.insert("nullable".into(), true.into());
            }
            fields.values_mut().for_each(respell);
        }
        _ => {}
    }
}
