//! Finds the operation that a request means, and checks its inputs against the contract.

use beakr_sdk::{
    api,
    runtime::{Check, Described, Field, Formats, Kind, Location, Object, Operation},
};
use percent_encoding::percent_decode_str;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Fault, Request, Result, handlers::extensions};

/// One served operation. The table of them is generated.
pub struct Route {
    pub operation: &'static Described,
    pub group: &'static str,
    pub status: u16,
    /// Inputs that may be absent although clients treat them as required.
    pub optional: &'static [&'static str],
    /// Inputs that are refused, since ignoring one would change the answer.
    pub lacks: &'static [&'static str],
    pub run: fn(&Request<'_>, Object) -> Result<String>,
}

/// Gives checked inputs their handler's type, and writes its reply as JSON.
pub fn handle<I: DeserializeOwned, O: Serialize>(input: Object, run: impl FnOnce(I) -> Result<O>) -> Result<String> {
    let input = I::deserialize(input).map_err(|cause| Fault::invalid(format!("{cause}.")))?;
    Ok(serde_json::to_string(&run(input)?)?)
}

/// The operation of the whole contract with this method and path. A fixed segment beats a parameter.
pub fn operation(method: &str, path: &str) -> Result<&'static Operation> {
    let fits = |operation: &&Described| {
        let mut segments = path.split('/');
        let same =
            |wanted: &str| segments.next().is_some_and(|s| s == wanted || wanted.starts_with('{') && !s.is_empty());
        operation.path.split('/').all(same) && segments.next().is_none()
    };
    let parameters = |operation: &Described| operation.path.matches('{').count();
    let mut candidates: Vec<_> = api::OPERATIONS.iter().copied().filter(fits).collect();
    let fewest = candidates.iter().map(|operation| parameters(operation)).min();
    candidates.retain(|operation| Some(parameters(operation)) == fewest);
    candidates.into_iter().find(|operation| operation.method == method).map(Described::whole).ok_or_else(
        || match fewest {
            Some(_) => Fault::new(405, "method_not_allowed", format!("{path} does not take {method}.")),
            None => Fault::not_provided(format!("{method} {path}")),
        },
    )
}

/// The body as JSON, checked as a whole. No body is an empty object.
pub fn body(operation: &Operation, bytes: &[u8], door: bool) -> Result<Value> {
    let Some(expected) = operation.body else { return Ok(Value::Null) };
    let mut body = match bytes {
        [] => json!({}),
        _ => {
            serde_json::from_slice(bytes).map_err(|cause| invalid("body", format!("The body is not JSON: {cause}.")))?
        }
    };
    // Agents send null for the arguments that they leave out.
    if let Some(fields) = body.as_object_mut().filter(|_| door) {
        fields.retain(|_, value| !value.is_null());
    }
    expected.shape.check("", &body, Formats::Enforce).map_err(|problem| invalid("body", problem))?;
    Ok(body)
}

impl Route {
    /// Every input by name, wherever it travelled, with the contract's defaults filled in.
    pub fn inputs(&self, path: &str, query: &str, body: &Value) -> Result<Object> {
        let query: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
        let mut inputs = Object::new();
        for field in self.operation.inputs {
            let (place, given) = match field.location {
                Location::Path => {
                    let mut segments = self.operation.path.split('/').zip(path.split('/'));
                    let found = segments.find(|(name, _)| *name == format!("{{{}}}", field.name));
                    ("path", found.map(|(_, value)| typed(field, &percent_decode_str(value).decode_utf8_lossy())))
                }
                Location::Query => {
                    let mut given = query.iter().filter(|(name, _)| name == field.name).map(|(_, v)| typed(field, v));
                    match field.shape.resolved() {
                        Kind::List(_) => ("query", Some(given.collect()).filter(|list| *list != json!([]))),
                        _ => ("query", given.next_back()),
                    }
                }
                Location::Body => ("body", body.get(field.name).cloned()),
                Location::Within(key) => ("body", body[key].get(field.name).filter(|value| !value.is_null()).cloned()),
                _ => continue,
            };
            if self.lacks.contains(&field.name)
                && given.as_ref().is_some_and(|value| !value.is_null() && *value != false)
            {
                return Err(Fault::not_provided(format!("the option {}", field.name)));
            }
            match given.or_else(|| serde_json::from_str(field.shape.default.filter(|text| *text != "null")?).ok()) {
                Some(value) => {
                    field
                        .shape
                        .check(field.name, &value, Formats::Enforce)
                        .map_err(|problem| invalid(place, problem))?;
                    inputs.insert(field.name.into(), value);
                }
                None if field.required && !self.optional.contains(&field.name) => {
                    return Err(invalid(place, format!("{} is required.", field.name)));
                }
                None => {}
            }
        }
        Ok(inputs)
    }

    /// Refuses a door argument that the contract does not know, since ignoring it would change the answer.
    pub fn check_arguments(&self, door: &Operation, body: &Value) -> Result<()> {
        let keys =
            |value: &Value| value.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect::<Vec<_>>();
        let mut unknown =
            keys(body).into_iter().find(|key| door.input(key).is_none() && !extensions::takes(self.operation, key));
        for field in self.operation.inputs {
            if let Location::Within(nested) = field.location {
                let stray = |key: &String| self.operation.input(key).is_none() && !body[nested][key].is_null();
                unknown = unknown.or(keys(&body[nested]).into_iter().find(stray));
            }
        }
        let Some(unknown) = unknown else { return Ok(()) };
        let known: Vec<_> = self.operation.inputs.iter().map(|field| field.name).collect();
        let fault = Fault::invalid(format!("There is no argument \"{unknown}\"."));
        Err(fault.code("unknown_argument").fix(format!("use {}", known.join(", "))))
    }
}

/// Text from a URL as the type that its field has. What does not convert stays text, and fails the check.
fn typed(field: &Field, text: &str) -> Value {
    match field.shape.resolved() {
        Kind::Boolean => text.to_lowercase().parse::<bool>().map_or_else(|_| text.into(), Value::from),
        Kind::Integer | Kind::Number => text.parse().map_or_else(|_| text.into(), Value::Number),
        _ => text.into(),
    }
}

fn invalid(place: &str, problem: String) -> Fault {
    let issues = json!([{"loc": [place], "msg": problem, "type": "value_error"}]);
    Fault::invalid(problem).detail("errors", issues)
}
