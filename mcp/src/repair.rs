//! Mends the slips that models make in arguments, wherever the meaning is plain, and refuses the rest.

use beakr_sdk::{
    Error, Result,
    runtime::{Field, Formats, Kind, Object, Shape},
    text,
};
use serde_json::Value;

use crate::catalog::{Parameter, Tool, generated};

/// The parameter of a door that holds its command's own arguments.
const NESTED: &str = "arguments";

/// The arguments of `tool` under their declared names and types, with defaults filled in.
pub fn arguments(tool: &Tool, mut given: Object) -> Result<Object> {
    let mut repaired = Object::new();
    let mut take = |parameter: &Parameter, from: &mut Object| {
        for name in [parameter.name].iter().chain(parameter.aliases) {
            let Some(mut value) = from.shift_remove(*name).filter(is_set) else { continue };
            coerce(&parameter.shape, &mut value);
            if *repaired.entry(parameter.name).or_insert_with(|| value.clone()) != value {
                return Err(refusal(tool, format!("{name} disagrees with the {} already given.", parameter.name)));
            }
        }
        Ok(())
    };
    if tool.commands.is_empty() {
        tool.parameters.iter().try_for_each(|parameter| take(parameter, &mut given))?;
    } else {
        let mut nested = nested(tool, &mut given)?;
        for parameter in tool.parameters {
            take(parameter, &mut given)?;
            if parameter.project.is_some() {
                take(parameter, &mut nested)?;
            }
        }
        repaired.insert(NESTED.into(), gather(tool, nested, &mut given).into());
    }
    if let Some(key) = given.iter().find(|(_, value)| !value.is_null()).map(|(key, _)| key) {
        return Err(refusal(tool, unknown_key(key, tool.parameters.iter().map(|parameter| parameter.name))));
    }
    for parameter in tool.parameters {
        settle(parameter, &mut repaired).map_err(|problem| refusal(tool, problem))?;
    }
    Ok(repaired)
}

/// Hosts fill the optional parameters that a model left out with `null` or an empty string.
fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
}

fn nested(tool: &Tool, given: &mut Object) -> Result<Object> {
    let Some(mut nested) = given.shift_remove(NESTED).filter(is_set) else { return Ok(Object::new()) };
    coerce(&Shape::of(Kind::Map(&Shape::ANY)), &mut nested);
    match nested {
        Value::Object(nested) => Ok(nested),
        _ => Err(refusal(tool, format!("{NESTED} must be an object."))),
    }
}

/// Moves the command's arguments that were put beside `nested` into it, and mends their types.
fn gather(tool: &Tool, mut nested: Object, beside: &mut Object) -> Object {
    let input = |name: &str| tool.commands.iter().find_map(|command| command.input(name));
    // The Knowledge doors judge their own arguments, and know more of them than the contract does.
    let takes_any = tool.parameter(NESTED).is_some_and(|parameter| parameter.field.is_none());
    beside.retain(|name, value| {
        let moves = takes_any || input(name).is_some();
        if moves && nested.get(name).is_none_or(Value::is_null) {
            nested.insert(name.clone(), value.take());
        }
        !moves
    });
    nested.retain(|name, value| {
        input(name).inspect(|field| coerce(&field.shape, value));
        !value.is_null()
    });
    nested
}

fn settle(parameter: &Parameter, arguments: &mut Object) -> Result<(), String> {
    let Parameter { name, shape, .. } = parameter;
    match (arguments.get_mut(*name), parameter.default) {
        (Some(value), _) => {
            // Asking for more rows than a page holds still has a right answer: a full page and a cursor.
            if let (Kind::Integer, Some(number), Some(min), Some(max)) =
                (shape.kind, value.as_i64(), shape.min, shape.max)
            {
                *value = number.clamp(min as i64, max as i64).into();
            }
            return shape.check(name, value, Formats::Ignore);
        }
        (None, Some(default)) => _ = arguments.insert((*name).into(), generated(default)),
        (None, None) if parameter.required => return Err(format!("{name} is required.")),
        (None, None) => {}
    }
    Ok(())
}

/// Gives `value` the type of `shape` where it is the same value in another spelling; else leaves it.
pub fn coerce(shape: &Shape, value: &mut Value) {
    let kind = shape.resolved();
    let parsed = |text: &str, fits: fn(&Value) -> bool| serde_json::from_str(text).ok().filter(fits);
    let mended = match (kind, &*value) {
        (Kind::Map(_) | Kind::Object { .. }, Value::String(text)) => parsed(text, Value::is_object),
        (Kind::List(_), Value::String(text)) => parsed(text, Value::is_array).or(Some([text.as_str()].into())),
        (Kind::List(_), Value::Object(_)) => Some([value.take()].into()),
        (Kind::Integer, Value::String(text)) => parsed(text, Value::is_i64),
        (Kind::Integer, Value::Number(number)) if number.is_f64() => {
            number.as_f64().filter(|number| number.fract() == 0.0).map(|whole| (whole as i64).into())
        }
        (Kind::Number, Value::String(text)) => parsed(text, Value::is_number),
        (Kind::Boolean, Value::String(text)) => parsed(&text.to_lowercase(), Value::is_boolean),
        (Kind::String, Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        (Kind::Enum(values), Value::String(text)) => {
            values.iter().find(|known| known.eq_ignore_ascii_case(text.trim())).map(|known| (*known).into())
        }
        _ => None,
    };
    if let Some(mended) = mended {
        *value = mended;
    }
    match (kind, value) {
        (Kind::List(item), Value::Array(items)) => items.iter_mut().for_each(|value| coerce(item, value)),
        (Kind::Object { fields, .. }, Value::Object(object)) => coerce_fields(fields, object),
        _ => {}
    }
}

pub fn coerce_fields(fields: &[Field], object: &mut Object) {
    for field in fields {
        if let Some(value) = object.get_mut(field.name) {
            coerce(&field.shape, value);
        }
    }
}

pub fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let key = text::clip(key, 100);
    match text::near_matches(&key, known).first() {
        Some(near) => format!("{key} is not a parameter; did you mean {near}?"),
        None => format!("{key} is not a parameter."),
    }
}

pub fn refusal(tool: &Tool, problem: impl Into<String>) -> Error {
    Error::usage(problem).with_code("invalid_arguments").with_fix(advice(tool))
}

/// What a model needs to get the next call right.
pub fn advice(tool: &Tool) -> String {
    let optional: Vec<_> = tool.parameters.iter().filter(|p| !p.required).map(|parameter| parameter.name).collect();
    let optional = if optional.is_empty() { String::new() } else { format!("; optional: {}", optional.join(", ")) };
    format!("call {} like {}{optional}", tool.name, tool.example)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::catalog::TOOLS;

    fn repair(tool: &str, given: Value) -> Result<Value, String> {
        let repaired = arguments(Tool::named(tool).unwrap(), given.as_object().unwrap().clone());
        repaired.map(Value::from).map_err(|error| error.message().to_owned())
    }

    #[test]
    fn every_example_is_a_valid_call() {
        for tool in TOOLS {
            repair(tool.name, generated(tool.example)).unwrap_or_else(|problem| panic!("{}: {problem}", tool.name));
        }
    }

    #[test]
    fn follows_aliases_unless_they_disagree() {
        assert_eq!(
            repair("research", json!({"q": "why", "scope": "A", "project_id": "", "quick": "False", "sources": null})),
            Ok(json!({"query": "why", "project": "A", "quick": false, "sources": "brief"}))
        );
        assert_eq!(
            repair("research", json!({"query": "a", "question": "b"})).unwrap_err(),
            "question disagrees with the query already given."
        );
    }

    #[test]
    fn gathers_a_commands_arguments_wherever_they_were_put() {
        let given = json!({"cmd": "CAT", "page": "Beside", "lines": 5, "later": 1, "rev": "2",
            "arguments": r#"{"page": "Inside", "project": "A", "rev": null}"#});
        let arguments = json!({"page": "Inside", "rev": 2, "lines": "5", "later": 1});
        assert_eq!(
            repair("knowledge_base", given),
            Ok(json!({"command": "cat", "scope": "A", "arguments": arguments, "sources": "brief"}))
        );
        assert_eq!(
            repair("documents", json!({"command": "ls", "glob": "*.md"})),
            Ok(json!({"command": "ls", "arguments": {"glob": ["*.md"]}}))
        );
    }

    #[test]
    fn reads_lists_and_numbers_that_came_as_text() {
        assert_eq!(repair("upload_files", json!({"paths": r#"["a", "b"]"#})), Ok(json!({"paths": ["a", "b"]})));
        assert_eq!(repair("upload_files", json!({"paths": "[draft].md"})), Ok(json!({"paths": ["[draft].md"]})));
        assert_eq!(repair("list_projects", json!({"limit": "500"})), Ok(json!({"limit": 50})));
        assert_eq!(repair("list_projects", json!({"limit": 7.0})), Ok(json!({"limit": 7})));
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        let problem = |tool, given| repair(tool, given).unwrap_err();
        assert_eq!(problem("research", json!({"query": " "})), "query is required.");
        assert_eq!(problem("list_projects", json!({"limit": 1.5})), "limit must be a whole number.");
        assert_eq!(problem("list_projects", json!({"limt": 1})), "limt is not a parameter; did you mean limit?");
        assert_eq!(problem("documents", json!({"command": "ls", "zzz": 1})), "zzz is not a parameter.");
        assert_eq!(
            problem("knowledge_base", json!({"command": "ls", "arguments": "{"})),
            "arguments must be an object."
        );
        let negative = json!({"client": "codex", "session_id": "s", "base_index": -1});
        assert_eq!(problem("import_conversation", negative), "base_index must be at least 0.");
    }
}
