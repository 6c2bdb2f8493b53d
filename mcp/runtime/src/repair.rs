//! Mends the slips that models make in arguments, wherever the meaning is plain, and refuses the rest.

use beakr_runtime::{Check, Error, Field, Formats, Kind, Object, Result, Shape, text};
use serde_json::Value;

use crate::catalog::{Parameter, Tool, generated};

/// The arguments of `tool` under their declared names and types, with defaults filled in.
pub fn arguments(tool: &Tool, given: Object) -> Result<Object> {
    arguments_of(tool, given, |_| None)
}

/// The same, where `revised` gives some parameters other limits.
pub(crate) fn arguments_of(
    tool: &Tool,
    mut given: Object,
    revised: impl Fn(&Parameter) -> Option<Shape>,
) -> Result<Object> {
    let mut repaired = Object::new();
    let mut take = |parameter: &Parameter, from: &mut Object| {
        for name in [parameter.name].iter().chain(parameter.aliases) {
            let Some(mut value) = from.shift_remove(*name).filter(is_set) else { continue };
            coerce(&parameter.shape, &mut value);
            // They fill an object that was left out with an empty one, too.
            if !parameter.required && parameter.field.is_some() && value.as_object().is_some_and(Object::is_empty) {
                continue;
            }
            if *repaired.entry(parameter.name).or_insert_with(|| value.clone()) != value {
                return Err(refusal(tool, format!("{name} disagrees with the {} already given.", parameter.name)));
            }
        }
        Ok(())
    };
    if let Some(holder) = tool.parameters.iter().find(|parameter| parameter.commands) {
        let mut nested = nested(tool, holder, &mut given)?;
        for parameter in tool.parameters {
            take(parameter, &mut given)?;
            if parameter.resolve.is_some() {
                take(parameter, &mut nested)?;
            }
        }
        repaired.insert(holder.name.into(), gather(tool, holder, nested, &mut given).into());
    } else {
        tool.parameters.iter().try_for_each(|parameter| take(parameter, &mut given))?;
    }
    if let Some(key) = given.iter().find(|(_, value)| !value.is_null()).map(|(key, _)| key) {
        return Err(refusal(tool, unknown_key(key, tool.parameters.iter().map(|parameter| parameter.name))));
    }
    for parameter in tool.parameters {
        settle(parameter, &revised(parameter).unwrap_or(parameter.shape), &mut repaired)
            .map_err(|problem| refusal(tool, problem))?;
    }
    Ok(repaired)
}

/// Hosts fill the optional parameters that a model left out with `null` or an empty string.
fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
}

fn nested(tool: &Tool, holder: &Parameter, given: &mut Object) -> Result<Object> {
    let Some(mut nested) = given.shift_remove(holder.name).filter(is_set) else { return Ok(Object::new()) };
    coerce(&Shape::of(Kind::Map(&Shape::ANY)), &mut nested);
    match nested {
        Value::Object(nested) => Ok(nested),
        _ => Err(refusal(tool, format!("{} must be an object.", holder.name))),
    }
}

/// Moves the command's arguments that were put beside `nested` into it, and mends their types.
fn gather(tool: &Tool, holder: &Parameter, mut nested: Object, beside: &mut Object) -> Object {
    let input = |name: &str| tool.commands.iter().find_map(|command| command.input(name));
    // Where no field takes them, the server judges its own arguments, and knows more of them than the contract does.
    let takes_any = holder.field.is_none();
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

fn settle(parameter: &Parameter, shape: &Shape, arguments: &mut Object) -> Result<(), String> {
    let Parameter { name, .. } = parameter;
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
        (Kind::Integer, Value::String(text)) => beakr_runtime::number::whole(text.trim()),
        (Kind::Integer, Value::Number(number)) if number.is_f64() => beakr_runtime::number::without_point(value),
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

fn coerce_fields(fields: &[Field], object: &mut Object) {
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
