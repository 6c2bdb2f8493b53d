//! The committed OpenAPI 3.1 documents, read with no help from the generator.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, LazyLock, Mutex},
};

use serde_json::{Map, Value, json};

/// The UUID in every sample.
pub const ID: &str = "4dd25154-0d80-44ab-b4c2-167319bfacb4";

type Documents = [Value; 2];

static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| documents(""));
static RELEASED: LazyLock<Documents> = LazyLock::new(|| documents("release-base"));

fn documents(folder: &str) -> Documents {
    ["public-openapi.json", "cli-private-openapi.json"].map(|name| {
        let path = beakr_contract::dir().join(folder).join("beakr-engine/docs/api").join(name);
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    })
}

/// One operation of either document.
#[derive(Debug, Clone)]
pub struct Route {
    /// `METHOD /path/{template}`.
    pub name: String,
    /// Whether it is in the public document.
    pub public: bool,
    /// The operation object.
    pub operation: &'static Value,
    documents: &'static Documents,
}

/// Every operation of both documents.
pub fn routes() -> &'static [Route] {
    static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| routes_of(&DOCUMENTS));
    &ROUTES
}

/// Every operation of the contract that the last release was built from.
pub fn released_routes() -> &'static [Route] {
    static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| routes_of(&RELEASED));
    &ROUTES
}

/// The public document of the contract, or of the last release's.
pub fn document(released: bool) -> &'static Value {
    if released { &RELEASED[0] } else { &DOCUMENTS[0] }
}

fn routes_of(documents: &'static Documents) -> Vec<Route> {
    let mut routes = Vec::new();
    for (document, public) in documents.iter().zip([true, false]) {
        for (path, item) in document["paths"].as_object().unwrap() {
            let route = |(method, operation): (&String, _)| Route {
                name: format!("{} {path}", method.to_uppercase()),
                public,
                operation,
                documents,
            };
            routes.extend(item.as_object().unwrap().iter().map(route));
        }
    }
    routes
}

/// The operation called `METHOD /path/{template}`.
pub fn route(name: &str) -> &'static Route {
    routes().iter().find(|route| route.name == name).unwrap_or_else(|| panic!("the contract has no {name}"))
}

/// The operation that serves a request, and its path parameters. A literal segment beats a parameter.
pub fn find(method: &str, path: &str) -> Option<(&'static Route, Vec<(String, String)>)> {
    let given = format!("{method} {path}");
    let fit = |route: &'static Route| {
        let mut parameters = Vec::new();
        for (wanted, segment) in route.name.split('/').zip(given.split('/')) {
            match wanted.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
                Some(name) => parameters
                    .push((name.into(), percent_encoding::percent_decode_str(segment).decode_utf8_lossy().into())),
                None if wanted == segment => {}
                None => return None,
            }
        }
        (route.name.split('/').count() == given.split('/').count()).then_some((route, parameters))
    };
    routes().iter().filter_map(fit).min_by_key(|(_, parameters)| parameters.len())
}

impl Route {
    /// The parameter objects.
    pub fn parameters(&self) -> &'static [Value] {
        self.operation["parameters"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The schema of the JSON body, or `null`.
    pub fn body(&self) -> &'static Value {
        &self.operation["requestBody"]["content"]["application/json"]["schema"]
    }

    /// The names of the body's top-level fields.
    pub fn body_fields(&self) -> impl Iterator<Item = &'static str> + use<> {
        resolve(self.body())["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }

    /// A valid value for a parameter or a top-level body field.
    pub fn sample_input(&self, name: &str, in_body: bool) -> Value {
        let parameter = self.parameters().iter().find(|parameter| parameter["name"] == name && !in_body);
        sample_of(parameter.map_or(&resolve(self.body())["properties"][name], |parameter| &parameter["schema"]))
    }

    /// Everything about a request that breaks the contract.
    pub fn check_request(&self, path: &[(String, String)], query: &[(String, String)], body: &Value) -> Vec<String> {
        let mut problems = Vec::new();
        for parameter in self.parameters() {
            let name = parameter["name"].as_str().unwrap();
            let given = if parameter["in"] == "path" { path } else { query };
            let texts: Vec<_> = given.iter().filter(|(key, _)| key == name).map(|(_, text)| text.as_str()).collect();
            match &texts[..] {
                [] if parameter["required"] == true => problems.push(format!("{name} is missing")),
                [] => {}
                texts => problems.extend(
                    check(self.documents, &parameter["schema"], &typed(&parameter["schema"], texts))
                        .into_iter()
                        .map(|p| format!("{name}: {p}")),
                ),
            }
        }
        let undeclared =
            query.iter().filter(|(key, _)| self.parameters().iter().all(|parameter| parameter["name"] != *key));
        problems.extend(undeclared.map(|(key, _)| format!("{key} is not a parameter")));
        match (self.body(), body) {
            (_, Value::Null) if self.operation["requestBody"]["required"] == true => {
                problems.push("the body is missing".into())
            }
            (_, Value::Null) => {}
            (Value::Null, _) => problems.push("it takes no body".into()),
            (schema, body) => problems.extend(check(self.documents, schema, body)),
        }
        problems
    }

    /// Everything about a JSON reply that breaks the contract.
    pub fn check_reply(&self, status: u16, body: &Value) -> Vec<String> {
        let responses = &self.operation["responses"];
        match responses.get(status.to_string()).or(responses.get(format!("{}XX", status / 100))) {
            None => vec![format!("{status} is not one of its statuses")],
            Some(response) => response
                .pointer("/content/application~1json/schema")
                .map_or(Vec::new(), |schema| check(self.documents, schema, body)),
        }
    }
}

/// Validates with the `jsonschema` crate, formats included.
fn check(documents: &'static Documents, schema: &'static Value, value: &Value) -> Vec<String> {
    static COMPILED: LazyLock<Mutex<HashMap<usize, Arc<jsonschema::Validator>>>> = LazyLock::new(Mutex::default);
    let compile = || {
        let component = |name| component_of(documents, name);
        let (mut schemas, mut pending) = (Map::new(), vec![schema]);
        while let Some(node) = pending.pop() {
            pending.extend(
                node.as_array().into_iter().flatten().chain(node.as_object().into_iter().flat_map(Map::values)),
            );
            let name = node["$ref"].as_str().and_then(|reference| reference.rsplit('/').next());
            pending.extend(
                name.filter(|&name| schemas.insert(name.into(), component(name).clone()).is_none()).map(component),
            );
        }
        let whole = json!({"allOf": [schema], "components": {"schemas": schemas}});
        Arc::new(jsonschema::draft202012::options().should_validate_formats(true).build(&whole).unwrap())
    };
    let validator = COMPILED.lock().unwrap().entry(schema as *const Value as usize).or_insert_with(compile).clone();
    validator.iter_errors(value).map(|error| format!("{} {error}", error.instance_path())).collect()
}

/// Reads the text of a parameter as the type that its schema wants.
fn typed(schema: &'static Value, texts: &[&str]) -> Value {
    let schema = resolve(schema);
    match (schema["type"].as_str(), texts) {
        (Some("array"), _) => texts.iter().map(|text| typed(&schema["items"], &[text])).collect(),
        (Some("integer" | "number" | "boolean"), [text]) => serde_json::from_str(text).unwrap_or(json!(text)),
        (_, [text]) => json!(text),
        _ => json!(texts),
    }
}

fn component(name: &str) -> &'static Value {
    component_of(&DOCUMENTS, name)
}

fn component_of(documents: &'static Documents, name: &str) -> &'static Value {
    documents
        .iter()
        .find_map(|document| document["components"]["schemas"].get(name))
        .unwrap_or_else(|| panic!("no schema {name}"))
}

/// Follows references, and takes the first member of a union.
fn resolve(schema: &'static Value) -> &'static Value {
    match (schema["$ref"].as_str(), schema["anyOf"].get(0)) {
        (Some(reference), _) => resolve(component(reference.rsplit('/').next().unwrap())),
        (_, Some(first)) => resolve(first),
        _ => schema,
    }
}

/// The smallest valid value of a component, with one item in each list.
pub fn sample(name: &str) -> Value {
    sample_of(component(name))
}

/// [`sample`], with these top-level fields laid over it.
pub fn sample_with(name: &str, fields: Value) -> Value {
    let mut value = sample(name);
    value.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    value
}

pub(crate) fn sample_of(schema: &'static Value) -> Value {
    let schema = resolve(schema);
    if let Some(fixed) = schema.get("const").or(schema["enum"].get(0)) {
        return fixed.clone();
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("boolean") => false.into(),
        Some("integer" | "number") => (schema["minimum"].as_f64().unwrap_or(1.0) as i64).into(),
        Some("array") => {
            vec![sample_of(&schema["items"]); schema["minItems"].as_u64().unwrap_or(1).max(1) as usize].into()
        }
        Some("object") => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let mut fields: Map<_, _> =
                required.map(|name| (name.into(), sample_of(&schema["properties"][name]))).collect();
            if schema["minProperties"].is_number() && fields.is_empty() {
                fields.insert("SKILL.md".into(), "sample".into());
            }
            fields.into()
        }
        _ => match (schema["format"].as_str(), schema["pattern"].as_str()) {
            (Some("uuid"), _) => ID.into(),
            (Some("date-time"), _) => "2026-05-02T09:00:00Z".into(),
            (Some("date"), _) => "2026-05-02".into(),
            (Some("email"), _) => "ana@example.com".into(),
            (_, Some("^[0-9a-f]{64}$")) => "a".repeat(64).into(),
            (_, Some(pattern)) if pattern.starts_with("^(") => pattern[2..].split(['|', ')']).next().into(),
            _ => format!("{:x<1$}", "sample", schema["minLength"].as_u64().unwrap_or(0) as usize).into(),
        },
    }
}
