//! JSON Schemas for agents' tools: inline, with no `$ref`, no union and one type for each field.
//!
//! Hosts differ in what they accept, and this subset is what all of them do.

use serde_json::{Map, Value, json};

use crate::model::{Api, Definition, Field, Kind, Operation, Shape};

/// Objects nested deeper than this are described only as objects, which also ends recursion.
const MAX_DEPTH: usize = 4;

/// The inputs of `operation` as one flat object, keyed by wire name.
pub fn inputs(api: &Api, operation: &Operation) -> Value {
    object(api, operation.inputs.iter().map(|input| &input.field), 0)
}

/// One field, with its documentation.
pub fn field(api: &Api, field: &Field) -> Value {
    documented(api, field, 0)
}

fn documented(api: &Api, field: &Field, depth: usize) -> Value {
    let mut schema = shape(api, &field.shape, depth);
    if !field.docs.is_empty() {
        schema["description"] = field.docs.clone().into();
    }
    schema
}

fn object<'a>(api: &Api, fields: impl Iterator<Item = &'a Field> + Clone, depth: usize) -> Value {
    let properties: Map<_, _> =
        fields.clone().map(|field| (field.name.clone(), documented(api, field, depth + 1))).collect();
    let required: Vec<_> = fields.filter(|field| field.required).map(|field| &field.name).collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

fn shape(api: &Api, shape: &Shape, depth: usize) -> Value {
    let mut schema = match (&shape.kind, api.definition(shape)) {
        (Kind::Boolean, _) => json!({"type": "boolean"}),
        (Kind::Integer, _) => json!({"type": "integer"}),
        (Kind::Number, _) => json!({"type": "number"}),
        (Kind::String, _) => json!({"type": "string"}),
        (Kind::List(item), _) => json!({"type": "array", "items": self::shape(api, item, depth)}),
        (_, Some(Definition::Enum(variants))) => {
            json!({"type": "string", "enum": variants.iter().map(|variant| &variant.value).collect::<Vec<_>>()})
        }
        (_, Some(Definition::Struct { fields, .. })) if depth < MAX_DEPTH => object(api, fields.iter(), depth),
        // The first member stands for the union; the others are still accepted.
        (_, Some(Definition::Union { members, .. })) if depth < MAX_DEPTH && !members.is_empty() => {
            self::shape(api, &members[0].shape, depth + 1)
        }
        _ => json!({"type": "object"}),
    };
    let limits = &shape.limits;
    let (min, max) = match shape.kind {
        Kind::String => ("minLength", "maxLength"),
        Kind::List(_) => ("minItems", "maxItems"),
        Kind::Integer | Kind::Number => (
            if limits.above_min { "exclusiveMinimum" } else { "minimum" },
            if limits.below_max { "exclusiveMaximum" } else { "maximum" },
        ),
        _ => ("minProperties", "maxProperties"),
    };
    let number = |n: f64| if n.fract() == 0.0 { json!(n as i64) } else { json!(n) };
    let extras = [
        (min, limits.min.map(number)),
        (max, limits.max.map(number)),
        ("pattern", limits.pattern.clone().map(Value::from)),
        ("default", shape.default.clone()),
    ];
    for (key, value) in extras {
        if let Some(value) = value {
            schema[key] = value;
        }
    }
    schema
}
