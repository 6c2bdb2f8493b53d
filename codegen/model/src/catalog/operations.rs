//! The records of operations, and of the shapes that they take.

use beakr_catalog::{Writer, keys, reference};
use serde_json::{Value, json};

use super::schema;
use crate::model::{Api, Audience, Definition, Field, Kind, Location, Operation, Output, PageStyle, Scheme, Shape};

/// The API, each operation, and each named type that a request can hold. `private` lists undocumented routes too.
pub fn operations(api: &Api, private: bool) -> Writer {
    let mut catalog = Writer::default();
    let schemes = Vec::from_iter(api.schemes.iter().map(|(name, it)| scheme(name, it)));
    let about =
        json!({"title": api.title, "servers": api.servers, "schemes": schemes, "default_security": api.security});
    catalog.add(keys::API, &about);
    let listed =
        api.operations.iter().filter(|it| it.selector.is_none() && (private || it.audience == Audience::Public));
    catalog.add(keys::ROUTES, &listed.map(route).collect());
    for each in &api.operations {
        catalog.add(&each.id(), &operation(api, each));
    }
    for named in api.types.values().filter(|named| named.sent) {
        catalog.add(&shape_key(&named.name), &json!({"kind": definition(&named.definition)}));
    }
    catalog
}

/// What a list holds of an operation, so that its record is read only if it is the one that is wanted.
pub fn route(operation: &Operation) -> Value {
    json!([operation.id(), operation.method, operation.template])
}

/// The operations that agents may call by name: the public ones, less any that mints a credential.
pub fn offered(api: &Api) -> impl Iterator<Item = &Operation> {
    let is_public = |operation: &&Operation| operation.audience == Audience::Public && operation.selector.is_none();
    api.operations.iter().filter(is_public).filter(|operation| !operation.traits.mints)
}

/// Lists `operations` as those that agents may call by name, each with the schema of its inputs.
pub fn write_offered<'a>(catalog: &mut Writer, api: &Api, operations: impl Iterator<Item = &'a Operation>) -> Value {
    let entries = operations.map(|operation| {
        let inputs = schema::inputs(api, operation).to_string();
        json!([route(operation), catalog.add(&format!("inputs {}", operation.id()), &inputs.into())])
    });
    let entries = entries.collect();
    catalog.add(keys::OFFERED, &entries)
}

/// `record`, less the fields that a reader takes for granted.
pub fn sparse(mut record: Value) -> Value {
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != false);
    }
    record
}

fn operation(api: &Api, operation: &Operation) -> Value {
    let body = operation.body.as_ref().map(|body| {
        json!({
            "media_type": body.media_type,
            "others": Vec::from_iter(body.others()),
            "required": body.required,
            "shape": shape(&body.shape),
            "part_types": Vec::from_iter(&body.part_types),
            "form_styles": Vec::from_iter(body.form_styles.iter().map(|it| (&it.0, location(&it.1)))),
        })
    });
    let paging = operation.paging.as_ref().map(|it| {
        let style = match it.style {
            PageStyle::Number(first) => json!({"Number": first}),
            ref plain => format!("{plain:?}").into(),
        };
        sparse(json!({
            "style": style, "cursor": it.input, "size": it.size, "rows": it.rows, "next": it.next, "more": it.more,
            "total": it.total, "links": it.links,
        }))
    });
    let traits = &operation.traits;
    sparse(json!({
        "id": operation.id(),
        "method": operation.method,
        "path": operation.template,
        "summary": operation.summary,
        "description": operation.description,
        "scope": operation.scope,
        "security": operation.security,
        "oauth_scopes": operation.oauth_scopes.join(" "),
        "server": operation.server,
        "accept": operation.accept,
        "stream": operation.stream(),
        "reserved": operation.reserved,
        "inputs": Vec::from_iter(operation.inputs.iter().map(|input| field(&input.field, &input.location))),
        "selector": operation.selector,
        "body": body,
        "output": output_name(&operation.output),
        "reply_fields": api.reply_fields(operation),
        "paging": paging,
        "timeout": traits.timeout,
        "reads": traits.reads,
        "destructive": traits.destructive,
        "replays": traits.replays,
        "mints": traits.mints,
        "anonymous": traits.anonymous,
        "private": operation.audience != Audience::Public,
    }))
}

/// The variant of the runtime's `Output`.
pub fn output_name(output: &Output) -> &'static str {
    match output {
        Output::Empty => "Empty",
        Output::Json(_) => "Json",
        Output::Text => "Text",
        Output::Bytes => "Bytes",
        Output::Events => "Events",
        Output::Lines => "Lines",
    }
}

fn scheme(name: &str, scheme: &Scheme) -> Value {
    let kind = match scheme {
        Scheme::Bearer => json!("Bearer"),
        Scheme::Basic => json!("Basic"),
        Scheme::Header(name) => json!({"Header": name}),
        Scheme::Query(name) => json!({"Query": name}),
        Scheme::Cookie(name) => json!({"Cookie": name}),
        Scheme::OAuth2 { client_credentials, password, .. } => {
            json!({"OAuth2": {"client_credentials": client_credentials, "password": password}})
        }
    };
    let sign_in = if let Scheme::OAuth2 { sign_in, .. } = scheme { sign_in.as_ref() } else { None };
    sparse(json!({"name": name, "kind": kind, "sign_in": sign_in}))
}

fn location(location: &Location) -> Value {
    match location {
        Location::JoinedQuery(separator) => json!({"JoinedQuery": separator}),
        Location::Within(key) => json!({"Within": key}),
        plain => format!("{plain:?}").into(),
    }
}

fn field(field: &Field, place: &Location) -> Value {
    sparse(json!({
        "name": field.name, "location": location(place), "required": field.required, "docs": field.docs,
        "shape": shape(&field.shape),
    }))
}

fn shape_key(name: &str) -> String {
    format!("shape {name}")
}

fn definition(definition: &Definition) -> Value {
    match definition {
        Definition::Struct { fields, closed, .. } => {
            let fields = fields.iter().filter(|field| !field.read_only).map(|each| field(each, &Location::Body));
            json!({"Object": {"fields": Vec::from_iter(fields), "closed": closed}})
        }
        Definition::Enum(variants) => json!({"Enum": Vec::from_iter(variants.iter().map(|variant| &variant.value))}),
        Definition::Union { members, .. } => {
            json!({"Either": Vec::from_iter(members.iter().map(|it| shape(&it.shape)))})
        }
    }
}

fn shape(shape: &Shape) -> Value {
    let kind = match &shape.kind {
        Kind::List(item) => json!({"List": self::shape(item)}),
        Kind::Map(value) => json!({"Map": self::shape(value)}),
        Kind::Named(name) => json!({"Named": reference(&shape_key(name))}),
        scalar => format!("{scalar:?}").into(),
    };
    let limits = &shape.limits;
    sparse(json!({
        "kind": kind, "nullable": shape.nullable, "min": limits.min, "max": limits.max, "above_min": limits.above_min,
        "below_max": limits.below_max, "pattern": limits.pattern, "format": limits.format,
        "default": shape.default.as_ref().map(ToString::to_string),
    }))
}
