//! Reads one operation: its inputs, body and replies.

use serde_json::Value;

use super::{
    PRIVATE,
    lower::{Media, Parameter, Source, text},
    media,
    naming::Named,
    paths, pointer_segment, replies,
    schemas::{Reader, Site},
    security,
};
use crate::{
    ident::{self, Scope},
    model::{Audience, Body, Definition, Field, Input, Kind, Location, Operation, Shape, Traits},
};

/// Methods that every request builder has, and the argument that takes a whole body.
const RESERVED_SETTERS: &[&str] = &[
    "into_call",
    "into_future",
    "raw",
    "request_body",
    "stream",
    "with_body",
    "with_body_as",
    "with_deadline",
    "with_field",
    "with_header",
    "with_retries",
    "with_timeout",
];

pub(super) fn site(named: &Named<'_>) -> Site {
    Site::new(
        ident::camel(&format!("{} {}", named.area, named.name)),
        format!("#/paths/{}/{}", pointer_segment(named.source.path), named.source.method),
    )
}

pub(super) fn read<'a>(document: &Value, named: &Named<'a>, schemas: &mut Reader<'a>) -> Operation {
    let (source, site, raw) = (named.source, site(named), named.source.raw);
    let template = paths::template(source);
    let mut inputs = parameters(source, &template.text, &site, schemas);
    let mut body = request_body(source, &site, schemas);
    let (replies, output) = replies::read(source, &site, schemas);
    schemas.drain();
    let pinned = named.pin.map_or(&[][..], |pin| &pin.arguments);
    let secured = if raw["security"].is_array() { raw } else { document };
    inputs.retain_mut(|input| {
        let is_credential = is_credential(document, secured, input);
        input.field.required &=
            !is_credential && !["accept", "content-type", "authorization"].iter().any(|it| is_header(input, it));
        // Only our own is sent. A method that already takes the parameter keeps it.
        !(is_credential && is_header(input, "authorization")) || pinned.contains(&ident::snake(&input.field.name))
    });
    for input in &mut inputs {
        let values = enum_values(&input.field.shape, schemas);
        if let Some(body) = body.as_mut().filter(|_| is_header(input, "content-type")) {
            let more: Vec<_> = values.iter().filter(|kind| !body.accepted.contains(kind)).cloned().collect();
            body.accepted.extend(more);
        }
        imply(input, &values);
    }
    lift_paging(&mut inputs, schemas);
    let keeps_slashes = |parameter: &&Parameter<'_>| {
        let shape = inputs.iter().find(|input| input.field.name == parameter.name).map(|input| &input.field.shape);
        paths::keeps_slashes(document, source, parameter, shape.and_then(|shape| shape.limits.pattern.as_deref()))
    };
    let reserved = source.parameters.iter().filter(keeps_slashes).map(|parameter| parameter.name.to_owned());
    let reserved = reserved.chain(template.spanning).collect();
    if let Some(body @ Body { shape: Shape { kind: Kind::Named(name), .. }, opaque: false, .. }) = &body
        && let Definition::Struct { fields, .. } = &schemas.types[name].definition
    {
        inputs.extend(fields.iter().filter(|field| !field.read_only).map(|field| Input {
            location: Location::Body,
            implied: false,
            field: Field { required: field.required && body.required, ..field.clone() },
        }));
    }
    let mut scope = Scope::reserving(RESERVED_SETTERS);
    for Input { location, field, .. } in &mut inputs {
        let ident = ident::snake(&field.name);
        field.ident =
            scope.claim(if scope.has(&ident) && location.in_body() { format!("body_{ident}") } else { ident });
    }
    let mut in_order: Vec<_> = inputs.iter().collect();
    let declared = |name: &str| source.parameters.iter().position(|parameter| parameter.name == name);
    in_order.sort_by_key(|Input { location, field, .. }| match (location, &body) {
        (Location::Path, _) => (0, None),
        (Location::Body, Some(body)) => (2, schemas.position(&body.shape, &field.name)),
        _ => (1, declared(&field.name)),
    });
    let arguments = arguments(pinned, &in_order);
    Operation {
        method: source.method.to_uppercase(),
        path: source.path.into(),
        template: template.text,
        reserved,
        area: named.area.clone(),
        name: named.name.clone(),
        command: named.command.clone(),
        short: named.short.clone(),
        summary: text(&raw["summary"]),
        description: text(&raw["description"]),
        scope: raw["x-beakr-scope"].as_str().map(Into::into),
        security: security::ways(raw),
        oauth_scopes: security::scopes(secured),
        server: source.server.clone(),
        accept: replies::accept(&replies, &output),
        paging: None,
        item: None,
        errors: Vec::new(),
        arguments,
        inputs,
        selector: None,
        body,
        output,
        replies,
        traits: Traits {
            reads: raw["x-reads"].as_bool().unwrap_or(["get", "head", "options", "query"].contains(&source.method)),
            destructive: ["x-destructive", "x-beakr-destructive"]
                .iter()
                .any(|key| raw.get(key).is_some_and(|flag| flag != false)),
            anonymous: secured["security"].as_array().is_some_and(Vec::is_empty),
            deprecated: raw["deprecated"] == true,
            ..Traits::default()
        },
        audience: if raw.get(PRIVATE).is_some() { Audience::Private } else { Audience::Public },
    }
}

/// The pinned arguments that still exist, required or not, then any other required input.
fn arguments(pinned: &[String], inputs: &[&Input]) -> Vec<String> {
    let fields = || inputs.iter().map(|input| &input.field);
    let kept = pinned.iter().filter(|&name| fields().any(|field| field.ident == *name));
    let needed = inputs.iter().filter(|input| input.is_needed()).map(|input| &input.field.ident);
    let added = needed.filter(|ident| !pinned.contains(ident));
    kept.chain(added).cloned().collect()
}

fn is_header(input: &Input, name: &str) -> bool {
    input.location == Location::Header && input.field.name.eq_ignore_ascii_case(name)
}

/// Whether one of the security schemes of `secured` fills this parameter.
fn is_credential(document: &Value, secured: &Value, input: &Input) -> bool {
    let names =
        secured["security"].as_array().into_iter().flatten().filter_map(Value::as_object).flat_map(|way| way.keys());
    names.map(|name| &document["components"]["securitySchemes"][name]).any(|scheme| {
        match (scheme["type"].as_str(), scheme["in"].as_str(), scheme["name"].as_str()) {
            (Some("apiKey"), Some("header"), Some(name)) => is_header(input, name),
            (Some("apiKey"), Some("query"), Some(name)) => {
                input.location == Location::Query && input.field.name == name
            }
            (Some("http" | "oauth2" | "openIdConnect"), ..) => is_header(input, "authorization"),
            _ => false,
        }
    })
}

fn definition<'a>(shape: &Shape, schemas: &'a Reader<'_>) -> Option<&'a Definition> {
    let Kind::Named(name) = &shape.kind else { return None };
    Some(&schemas.types.get(name)?.definition)
}

fn enum_values(shape: &Shape, schemas: &Reader<'_>) -> Vec<String> {
    let Some(Definition::Enum(variants)) = definition(shape, schemas) else { return Vec::new() };
    variants.iter().map(|variant| variant.value.clone()).collect()
}

/// Nobody should have to type a required header that has one value or a default, or a query's constant.
fn imply(Input { location, field, implied }: &mut Input, values: &[String]) {
    let only = match (&*location, values, &field.shape.limits.values[..]) {
        (Location::Header | Location::Query, [only], _) => Some(only.as_str().into()),
        (Location::Header, _, [only]) => Some(only.clone()),
        (Location::Header, ..) => field.shape.default.clone(),
        _ => None,
    };
    if field.required && only.is_some() {
        (field.shape.default, *implied) = (only, true);
    }
}

/// Makes an input of each field of a query's object that names a page, as Spring's `Pageable` does. On the wire
/// each is a parameter of its own already.
fn lift_paging(inputs: &mut Vec<Input>, schemas: &Reader<'_>) {
    const POSITIONS: [&str; 8] =
        ["page", "page_number", "page_no", "page_index", "page_token", "offset", "skip", "cursor"];
    for index in 0..inputs.len() {
        let Input { location, field: owner, .. } = inputs[index].clone();
        let Some(Definition::Struct { fields, .. }) = definition(&owner.shape, schemas) else { continue };
        let is_paging = match location {
            Location::Query => fields.iter().any(|field| POSITIONS.contains(&&*ident::snake(&field.name))),
            Location::DeepQuery => owner.name == "page",
            _ => false,
        };
        inputs[index].field.required &= !is_paging;
        for field in fields.iter().filter(|field| is_paging && !field.read_only) {
            let name = if location == Location::Query { field.name.clone() } else { format!("page[{}]", field.name) };
            if inputs.iter().all(|other| other.field.name != name) {
                inputs.push(input(Location::Query, &name, field.docs.clone(), false, field.shape.clone()));
            }
        }
    }
}

fn parameters<'a>(source: &'a Source<'a>, template: &str, site: &Site, schemas: &mut Reader<'a>) -> Vec<Input> {
    let mut declared: Vec<_> = source.parameters.iter().enumerate().collect();
    declared.sort_by_key(|(_, parameter)| (location(parameter), parameter.name));
    let mut inputs = Vec::new();
    for (index, parameter @ Parameter { name, raw, schema, .. }) in declared {
        let shape = schemas.shape(schema, &site.child(&ident::camel(name), &format!("parameters/{index}/schema")));
        let docs = raw["description"].as_str().map_or_else(|| schemas.docs(schema), Into::into);
        inputs.push(input(location(parameter), name, docs, raw["required"] == true, shape));
    }
    // The template decides which path parameters exist, and their order.
    let (declared, others): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|input| input.location == Location::Path);
    let mut in_path: Vec<Input> = Vec::new();
    for name in template.split('{').skip(1).filter_map(|rest| rest.split_once('}')).map(|(name, _)| name) {
        let field = declared.iter().map(|input| &input.field).find(|field| field.name == name);
        let (docs, shape) =
            field.map_or((String::new(), Shape::of(Kind::String)), |field| (field.docs.clone(), field.shape.clone()));
        if in_path.iter().all(|input| input.field.name != name) {
            in_path.push(input(Location::Path, name, docs, true, shape));
        }
    }
    in_path.into_iter().chain(others).collect()
}

fn input(location: Location, name: &str, docs: String, required: bool, shape: Shape) -> Input {
    Input {
        location,
        implied: false,
        field: Field {
            name: name.into(),
            ident: String::new(),
            docs,
            required,
            read_only: false,
            write_only: false,
            shape,
        },
    }
}

fn location(parameter: &Parameter<'_>) -> Location {
    match parameter.place {
        "path" => Location::Path,
        "header" => Location::Header,
        "cookie" => Location::Cookie,
        _ => query_style(parameter.raw).unwrap_or(Location::Query),
    }
}

fn request_body<'a>(source: &'a Source<'a>, site: &Site, schemas: &mut Reader<'a>) -> Option<Body> {
    const OPAQUE: usize = 3;
    let rank = |Media { media_type, schema, .. }: &'a Media<'a>| {
        let structured = [
            schemas.is_json(media_type, schema),
            media_type.starts_with("application/x-www-form-urlencoded"),
            media_type.starts_with("multipart/"),
        ];
        structured.iter().position(|&fits| fits).unwrap_or(OPAQUE)
    };
    let mut offered: Vec<_> = source.body.iter().collect();
    offered.sort_by_key(|media| {
        (rank(media), media::preference(media.media_type), media.media_type.len(), media.media_type)
    });
    let (Media { media_type, schema, encoding }, opaque) =
        offered.first().map(|first| (first, rank(first) == OPAQUE))?;
    let site = site.child("Body", &format!("requestBody/content/{}/schema", pointer_segment(media_type)));
    let encodings = || encoding.as_object().into_iter().flatten();
    Some(Body {
        media_type: (*media_type).into(),
        accepted: offered.iter().map(|media| media.media_type.into()).collect(),
        required: source.requires_body,
        opaque,
        shape: if opaque { Shape::default() } else { schemas.shape(schema, &site) },
        part_types: encodings()
            .filter_map(|(name, it)| Some((name.clone(), it["contentType"].as_str()?.into())))
            .collect(),
        form_styles: encodings().filter_map(|(name, it)| Some((name.clone(), query_style(it)?))).collect(),
    })
}

/// How a query parameter or a form's field is written, if it says.
fn query_style(owner: &Value) -> Option<Location> {
    match (owner["style"].as_str(), owner["explode"].as_bool()) {
        (None, None) => None,
        (Some("deepObject"), _) => Some(Location::DeepQuery),
        (Some("form"), None) | (_, Some(true)) => Some(Location::Query),
        (Some("spaceDelimited"), _) => Some(Location::JoinedQuery(' ')),
        (Some("pipeDelimited"), _) => Some(Location::JoinedQuery('|')),
        _ => Some(Location::JoinedQuery(',')),
    }
}
