//! JSON Schemas for agents' tools: inline, with no `$ref`, no union and one type for each field.
//!
//! Hosts differ in what they accept, and this subset is what all of them do.

use serde_json::{Map, Value, json};

use crate::model::{Api, Definition, Field, Input, Kind, Member, Operation, Shape};

/// Objects nested deeper than this are described only as objects, which also ends recursion.
const MAX_DEPTH: usize = 4;

/// The inputs of `operation` as one flat object, keyed by wire name.
///
/// A name that an earlier input has is marked with its place, and a body with no fields is the key `body`.
pub fn inputs(api: &Api, operation: &Operation) -> Value {
    let is_multipart = operation.body.as_ref().is_some_and(|body| body.media_type.starts_with("multipart/"));
    let mut all = Vec::<(String, Value, bool)>::new();
    for input @ Input { field, location, .. } in &operation.inputs {
        let mut schema = documented(api, field, 1);
        if is_multipart && location.in_body() && holds_files(&field.shape) {
            let listed = matches!(field.shape.kind, Kind::List(_));
            schema = if listed { json!({"type": "array", "items": file(true)}) } else { file(true) };
        }
        let key = match all.iter().any(|(earlier, ..)| *earlier == field.name) {
            true => format!("{}_{}", if location.in_body() { "body" } else { "param" }, field.name),
            false => field.name.clone(),
        };
        all.push((key, schema, input.is_needed()));
    }
    let has_fields = operation.inputs.iter().any(|input| input.location.in_body());
    if let Some(body) = operation.body.as_ref().filter(|_| !has_fields) {
        let key = if operation.input("body").is_some() { "request_body" } else { "body" };
        let schema = if body.opaque { file(false) } else { shape(api, &body.shape, 1) };
        let is_empty = matches!(api.definition(&body.shape), Some(Definition::Struct { closed: true, .. }));
        all.extend((!is_empty).then(|| (key.into(), schema, body.required && body.shape.kind != Kind::Any)));
    }
    of_properties(all)
}

/// Whether a field of a multipart body is a file, or a list of them.
pub(crate) fn holds_files(shape: &Shape) -> bool {
    match &shape.kind {
        Kind::List(item) => holds_files(item),
        _ => shape.has_format("binary"),
    }
}

fn file(named: bool) -> Value {
    let keys = ["filename", "text", "base64"].into_iter().skip(usize::from(!named));
    let mut schema =
        of_properties(keys.map(|key| (key.into(), json!({"type": "string"}), key == "filename")).collect());
    schema["description"] = "A file, with its content as either text or base64.".into();
    schema
}

fn of_properties(all: Vec<(String, Value, bool)>) -> Value {
    let required: Vec<_> = all.iter().filter(|(.., required)| *required).map(|(name, ..)| name.clone()).collect();
    let properties: Map<_, _> = all.into_iter().map(|(name, schema, _)| (name, schema)).collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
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

fn object(api: &Api, fields: &[Field], depth: usize) -> Value {
    let sent = fields.iter().filter(|field| !field.read_only);
    of_properties(sent.map(|field| (field.name.clone(), documented(api, field, depth + 1), field.required)).collect())
}

/// One object with the fields of every member, of which only those that all of them need are required.
fn merged(api: &Api, members: &[Member], depth: usize) -> Value {
    let mut all = Vec::<(String, Value, bool)>::new();
    for field in members.iter().flat_map(|member| api.fields(&member.shape)).filter(|field| !field.read_only) {
        let needs =
            |member: &Member| api.fields(&member.shape).iter().any(|own| own.name == field.name && own.required);
        let mut schema = documented(api, field, depth + 1);
        match all.iter_mut().find(|(name, ..)| *name == field.name).and_then(|(_, known, _)| known.as_object_mut()) {
            Some(known) => {
                known.retain(|key, _| key != "default");
                match (known.get_mut("enum"), schema["enum"].take()) {
                    (Some(Value::Array(values)), Value::Array(more)) => {
                        let more: Vec<_> = more.into_iter().filter(|value| !values.contains(value)).collect();
                        values.extend(more);
                    }
                    _ => known.retain(|key, _| key != "enum"),
                }
            }
            None => all.push((field.name.clone(), schema, members.iter().all(needs))),
        }
    }
    of_properties(all)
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
        (_, Some(Definition::Struct { fields, .. })) if depth < MAX_DEPTH => object(api, fields, depth),
        (_, Some(Definition::Union { members, .. }))
            if depth < MAX_DEPTH && members.iter().all(|member| !api.fields(&member.shape).is_empty()) =>
        {
            merged(api, members, depth)
        }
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
