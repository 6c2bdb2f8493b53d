//! Checks a JSON value against a [`Shape`], so that a bad request is refused before it is sent.

use serde_json::Value;

use crate::{Field, Kind, Object, Shape, number};

const OR: &str = " Or: ";

/// Whether `format` is a rule or only a hint, which JSON Schema leaves to the reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Formats {
    /// Refuse text that is not the `uuid`, `date`, `date-time` or `email` it should be.
    Enforce,
    /// Leave formats to the server.
    Ignore,
}

/// What a [`Shape`] takes.
pub trait Check {
    /// The first problem with `value`, as a sentence about `name`.
    fn check(&self, name: &str, value: &Value, formats: Formats) -> Result<(), String>;

    /// Whether text is among its types, whatever its limits.
    fn takes_text(&self) -> bool;
}

impl Check for Shape {
    fn check(&self, name: &str, value: &Value, formats: Formats) -> Result<(), String> {
        if value.is_null() && self.nullable {
            return Ok(());
        }
        let subject = if name.is_empty() { "The body" } else { name };
        let size = |size: usize, unit| within(self, subject, size as f64, unit);
        match (self.kind, value) {
            (Kind::Any, _) | (Kind::Boolean, Value::Bool(_)) => Ok(()),
            (Kind::Named(shape), _) => shape.check(name, value, formats),
            (Kind::Integer, Value::Number(n)) if !n.is_f64() => {
                within(self, subject, n.as_f64().unwrap_or_default(), "")
            }
            (Kind::Integer | Kind::Number, _) if number::wide(value).is_some() => {
                within(self, subject, number::wide(value).and_then(|it| it.parse().ok()).unwrap_or_default(), "")
            }
            (Kind::Number, Value::Number(n)) => within(self, subject, n.as_f64().unwrap_or_default(), ""),
            (Kind::Enum(values), Value::String(text)) if values.contains(&text.as_str()) => Ok(()),
            (Kind::String, Value::String(text)) => {
                size(text.chars().count(), "character")?;
                spelling(self, subject, text, formats)
            }
            (Kind::List(item), Value::Array(items)) => {
                size(items.len(), "item")?;
                (0..).zip(items).try_for_each(|(i, value)| item.check(&format!("{name}[{i}]"), value, formats))
            }
            (Kind::Map(item), Value::Object(map)) => {
                size(map.len(), "key")?;
                map.iter().try_for_each(|(key, value)| item.check(&child(name, key), value, formats))
            }
            (Kind::Object { fields, closed }, Value::Object(map)) => {
                size(map.len(), "field")?;
                check_fields(name, fields, closed, map, formats)
            }
            (Kind::Either(shapes), _) => {
                let mut problems = Vec::new();
                for shape in shapes {
                    let Err(problem) = shape.check(name, value, formats) else { return Ok(()) };
                    problems.extend(is_meant_by(shape, value).then_some(problem));
                }
                let problems: Vec<_> = indexmap::IndexSet::<String>::from_iter(problems).into_iter().take(3).collect();
                Err(match &problems[..] {
                    [] => format!("{subject} must be {}.", self.kind.describe()),
                    // Unions inside unions would multiply the message.
                    [first, ..] if problems.iter().any(|problem| problem.contains(OR)) => first.clone(),
                    _ => problems.join(OR),
                })
            }
            (kind, _) => Err(format!("{subject} must be {}.", kind.describe())),
        }
    }

    fn takes_text(&self) -> bool {
        match self.resolved() {
            Kind::Either(shapes) => shapes.iter().any(Self::takes_text),
            kind => matches!(kind, Kind::Any | Kind::String | Kind::Enum(_)),
        }
    }
}

/// Whether `value` has this member's type and tag, so that its refusal is the one worth telling.
fn is_meant_by(shape: &Shape, value: &Value) -> bool {
    match (shape.resolved(), value) {
            (Kind::Either(shapes), _) => shapes.iter().any(|shape| is_meant_by(shape, value)),
            (Kind::Object { fields, .. }, Value::Object(map)) => fields.iter().all(|field| {
                !matches!((field.shape.resolved(), map.get(field.name)), (Kind::Enum([tag]), Some(given)) if given != tag)
            }),
            (Kind::String, Value::String(_))
            | (Kind::Integer | Kind::Number, Value::Number(_))
            | (Kind::List(_), Value::Array(_))
            | (Kind::Map(_), Value::Object(_)) => true,
            _ => false,
        }
}

fn within(shape: &Shape, subject: &str, amount: f64, unit: &str) -> Result<(), String> {
    let (relation, bound) = match (shape.min, shape.max) {
        (Some(min), _) if shape.above_min && amount <= min => ("more than", min),
        (Some(min), _) if amount < min => ("at least", min),
        (_, Some(max)) if shape.below_max && amount >= max => ("less than", max),
        (_, Some(max)) if amount > max => ("at most", max),
        _ => return Ok(()),
    };
    let plural = if bound == 1.0 { "" } else { "s" };
    Err(match unit {
        "" => format!("{subject} must be {relation} {bound}."),
        unit => format!("{subject} must have {relation} {bound} {unit}{plural}."),
    })
}

fn spelling(shape: &Shape, subject: &str, text: &str, formats: Formats) -> Result<(), String> {
    // A pattern that this engine cannot read is left to the server.
    let breaks = |pattern| regex_lite::Regex::new(pattern).is_ok_and(|regex| !regex.is_match(text));
    if let Some(pattern) = shape.pattern.filter(|pattern| breaks(pattern)) {
        return Err(format!("{subject} must match {pattern}."));
    }
    let wanted = match shape.format.filter(|_| formats == Formats::Enforce) {
        Some("uuid") if uuid::Uuid::try_parse(text).is_err() => "a UUID",
        Some("date") if breaks(r"^\d{4}-\d\d-\d\d$") => "a date such as 2026-05-02",
        Some("date-time") if breaks(r"^\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d.*)?$") => "a time such as 2026-05-02T09:00:00Z",
        Some("email") if breaks(r"^[^@\s]+@[^@\s]+$") => "an email address",
        _ => return Ok(()),
    };
    Err(format!("{subject} must be {wanted}."))
}

fn check_fields(name: &str, fields: &[Field], closed: bool, map: &Object, formats: Formats) -> Result<(), String> {
    for field in fields {
        match map.get(field.name) {
            Some(value) => field.shape.check(&child(name, field.name), value, formats)?,
            None if field.required => return Err(format!("{} is required.", child(name, field.name))),
            None => {}
        }
    }
    match map.keys().find(|key| closed && fields.iter().all(|field| field.name != *key)) {
        Some(key) => {
            let known: Vec<_> = fields.iter().map(|field| field.name).collect();
            Err(format!("{} is not a known field; the fields are {}.", child(name, key), known.join(", ")))
        }
        None => Ok(()),
    }
}

fn child(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}.{name}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Location;

    const NAME: Shape = Shape { min: Some(1.0), max: Some(3.0), ..Shape::of(Kind::String) };
    static NODE: Shape = Shape::of(Kind::Object {
        closed: true,
        fields: &[
            Field { name: "name", location: Location::Body, required: true, docs: "", shape: NAME },
            Field {
                name: "children",
                location: Location::Body,
                required: false,
                docs: "",
                shape: Shape::of(Kind::List(&NODE)),
            },
        ],
    });

    #[test]
    fn names_the_path_of_the_first_problem() {
        let problem = |value| NODE.check("", &value, Formats::Enforce).err();
        assert_eq!(problem(json!({"name": "ééé", "children": []})), None);
        assert_eq!(problem(json!([])).unwrap(), "The body must be an object.");
        assert_eq!(problem(json!({"name": "a", "children": [{}]})).unwrap(), "children[0].name is required.");
        assert_eq!(problem(json!({"name": ""})).unwrap(), "name must have at least 1 character.");
        assert_eq!(problem(json!({"name": null})).unwrap(), "name must be text.");
        assert_eq!(
            problem(json!({"name": "a", "kids": 1})).unwrap(),
            "kids is not a known field; the fields are name, children."
        );
    }

    #[test]
    fn honours_exclusive_bounds_and_optional_formats() {
        let positive = Shape { min: Some(0.0), above_min: true, ..Shape::of(Kind::Integer) };
        assert_eq!(positive.check("n", &json!(0), Formats::Ignore).unwrap_err(), "n must be more than 0.");
        assert_eq!(positive.check("n", &json!(1.5), Formats::Ignore).unwrap_err(), "n must be a whole number.");
        let id = Shape { format: Some("uuid"), ..Shape::of(Kind::String) };
        assert!(id.check("id", &json!("p-1"), Formats::Ignore).is_ok());
        assert_eq!(id.check("id", &json!("p-1"), Formats::Enforce).unwrap_err(), "id must be a UUID.");
    }
}
