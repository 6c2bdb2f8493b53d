//! Reads one operation: its inputs, body and replies.

use serde_json::Value;

use super::{
    PRIVATE,
    lower::{Media, Parameter, Source, text},
    naming::Named,
    pointer_segment, replies,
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
    let mut inputs = parameters(source, &site, schemas);
    let body = request_body(source, &site, schemas);
    let (replies, output) = replies::read(source, &site, schemas);
    schemas.drain();
    if let Some(body @ Body { shape: Shape { kind: Kind::Named(name), .. }, opaque: false, .. }) = &body
        && let Definition::Struct { fields, .. } = &schemas.types[name].definition
    {
        inputs.extend(fields.iter().filter(|field| !field.read_only).map(|field| Input {
            location: Location::Body,
            field: Field { required: field.required && body.required, ..field.clone() },
        }));
    }
    let mut scope = Scope::reserving(RESERVED_SETTERS);
    for Input { location, field } in &mut inputs {
        let ident = ident::snake(&field.name);
        field.ident =
            scope.claim(if scope.has(&ident) && location.in_body() { format!("body_{ident}") } else { ident });
    }
    let mut in_order: Vec<_> = inputs.iter().collect();
    let declared = |name: &str| source.parameters.iter().position(|parameter| parameter.name == name);
    in_order.sort_by_key(|Input { location, field }| match (location, &body) {
        (Location::Path, _) => (0, None),
        (Location::Body, Some(body)) => (2, schemas.position(&body.shape, &field.name)),
        _ => (1, declared(&field.name)),
    });
    let arguments = arguments(named.pin.map_or(&[], |pin| &pin.arguments), &in_order);
    let secured = if raw["security"].is_array() { raw } else { document };
    Operation {
        method: source.method.to_uppercase(),
        path: source.path.into(),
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
            destructive: raw.get("x-beakr-destructive").is_some_and(|flag| flag != false),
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
    let added = fields().filter(|field| field.required && !pinned.contains(&field.ident)).map(|field| &field.ident);
    kept.chain(added).cloned().collect()
}

fn parameters<'a>(source: &'a Source<'a>, site: &Site, schemas: &mut Reader<'a>) -> Vec<Input> {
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
    for name in source.path.split('{').skip(1).filter_map(|rest| rest.split_once('}')).map(|(name, _)| name) {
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
    offered.sort_by_key(|media| (rank(media), media.media_type.len(), media.media_type));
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
