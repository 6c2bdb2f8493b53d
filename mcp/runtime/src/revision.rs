//! Follows a server that takes other values than the contract says, in what is checked and in what is shown.

use beakr_runtime::{Call, Field, Formats, Kind, Object, Operation, Result, Shape};
use serde_json::{Value, json};

use crate::{Offered, Parameter, Tool};

/// What the API behind a server turns out to have.
pub struct Offer {
    /// Whether it serves an operation, or one command of a route that has many.
    pub serves: Box<dyn Fn(&Operation) -> bool + Send + Sync>,
    /// Whether it takes an input that the contract gives an operation.
    #[allow(clippy::type_complexity)]
    pub takes: Box<dyn Fn(&Operation, &str) -> bool + Send + Sync>,
    /// An operation as the API itself describes it, where that differs from the contract.
    #[allow(clippy::type_complexity)]
    pub revise: Box<dyn Fn(&Operation) -> Option<&'static Operation> + Send + Sync>,
    /// The operations that the API lists and the contract lacks.
    pub further: &'static [Offered],
    /// Has the last word on the schemas of a tool's parameters.
    #[allow(clippy::type_complexity)]
    pub amend: Box<dyn Fn(&Tool, &mut Object) + Send + Sync>,
    /// A sentence for the instructions, if a default is pinned. Tools then hide the parameter that it fills.
    pub pinned: Option<&'static str>,
    /// The tool whose advice opens the instructions, as some hosts show only their start.
    pub lead: Option<&'static str>,
    /// The last sentence of the instructions.
    pub notice: Option<String>,
}

impl Default for Offer {
    fn default() -> Self {
        Self {
            serves: Box::new(|_| true),
            takes: Box::new(|_, _| true),
            revise: Box::new(|_| None),
            further: &[],
            amend: Box::new(|_, _| {}),
            pinned: None,
            lead: None,
            notice: None,
        }
    }
}

/// Checks `call` against `revised`, the server's own description of its operation.
pub(crate) fn check(call: &Call, revised: &Operation) -> Result<()> {
    let mut same = Call::new(revised);
    call.body().into_iter().for_each(|body| same.merge_body(body));
    for field in revised.inputs {
        call.value_of(field).into_iter().for_each(|value| same.put(field, value.clone()));
    }
    same.check(Formats::Ignore)
}

/// The server's shape for `parameter`, unless the declaration has limits of its own.
pub(crate) fn shape(offer: &Offer, tool: &Tool, parameter: &Parameter) -> Option<Shape> {
    let name = parameter.field?;
    let operation = tool.needs.iter().find(|operation| operation.input(name).is_some())?;
    let (ours, theirs) = (operation.input(name)?.shape, (offer.revise)(operation)?.input(name)?.shape);
    (keywords(&parameter.shape) == keywords(&ours)).then_some(theirs)
}

/// Gives the schemas of a tool's parameters the server's limits.
pub(crate) fn amend_tool(offer: &Offer, tool: &Tool, properties: &mut Value) {
    for parameter in tool.parameters {
        if let Some((theirs, schema)) = shape(offer, tool, parameter).zip(properties.get_mut(parameter.name)) {
            amend(schema, &parameter.shape, &theirs);
        }
    }
    properties.as_object_mut().into_iter().for_each(|properties| (offer.amend)(tool, properties));
}

/// Gives the schemas of an operation's inputs the server's limits, and adds the inputs that only it has.
pub(crate) fn amend_operation(ours: &Operation, theirs: &Operation, properties: &mut Value) {
    amend_fields(properties, ours.inputs, theirs.inputs);
    for Field { name, docs, shape, .. } in theirs.inputs.iter().skip(ours.inputs.len()) {
        let schema = &mut properties[name];
        *schema = match shape.kind {
            Kind::Boolean => json!({"type": "boolean"}),
            Kind::Integer => json!({"type": "integer"}),
            Kind::Number => json!({"type": "number"}),
            Kind::List(_) => json!({"type": "array", "items": {}}),
            Kind::Map(_) => json!({"type": "object"}),
            _ => json!({"type": "string"}),
        };
        schema["description"] = (*docs).into();
        amend(schema, &Shape::ANY, shape);
    }
}

fn amend_fields(properties: &mut Value, ours: &[Field], theirs: &[Field]) {
    for (ours, theirs) in ours.iter().zip(theirs) {
        properties.get_mut(ours.name).into_iter().for_each(|schema| amend(schema, &ours.shape, &theirs.shape));
    }
}

fn amend(schema: &mut Value, ours: &Shape, theirs: &Shape) {
    let (Some(schema), old, new) = (schema.as_object_mut(), keywords(ours), keywords(theirs)) else { return };
    if old != new {
        schema.retain(|keyword, _| !old.contains_key(keyword));
        schema.extend(new);
    }
    match (ours.resolved(), theirs.resolved()) {
        (Kind::List(ours), Kind::List(theirs)) => {
            schema.get_mut("items").into_iter().for_each(|items| amend(items, ours, theirs));
        }
        (Kind::Object { fields: ours, .. }, Kind::Object { fields: theirs, .. }) => {
            schema.get_mut("properties").into_iter().for_each(|properties| amend_fields(properties, ours, theirs));
        }
        _ => {}
    }
}

/// The limits of `shape`, as JSON Schema says them.
fn keywords(shape: &Shape) -> Object {
    let (min, max) = match shape.resolved() {
        Kind::Integer | Kind::Number => (
            if shape.above_min { "exclusiveMinimum" } else { "minimum" },
            if shape.below_max { "exclusiveMaximum" } else { "maximum" },
        ),
        Kind::List(_) => ("minItems", "maxItems"),
        _ => ("minLength", "maxLength"),
    };
    let number = |n: f64| if n.fract() == 0.0 { json!(n as i64) } else { json!(n) };
    let values = if let Kind::Enum(values) = shape.resolved() { Some(json!(values)) } else { None };
    [
        (min, shape.min.map(number)),
        (max, shape.max.map(number)),
        ("pattern", shape.pattern.map(Value::from)),
        ("enum", values),
    ]
    .into_iter()
    .filter_map(|(keyword, value)| Some((keyword.to_owned(), value?)))
    .collect()
}
