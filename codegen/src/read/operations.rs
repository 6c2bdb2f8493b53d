//! Reads one operation: its inputs, body and replies.

use openapiv3::{Content, OpenAPI, Parameter, ParameterSchemaOrContent, QueryStyle, ReferenceOr};
use serde_json::Value;

use super::{
    PRIVATE,
    lower::HINTS,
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
        format!("#/paths/{}/{}", pointer_segment(named.path), named.method),
    )
}

pub(super) fn read<'a>(document: &OpenAPI, named: &Named<'a>, schemas: &mut Reader<'a>) -> Operation {
    let (source, site, hints) = (named.source, site(named), &named.source.extensions[HINTS]);
    let mut inputs = parameters(named, &site, schemas);
    let body = source.request_body.as_ref().and_then(ReferenceOr::as_item);
    let body = body.and_then(|body| request_body(&body.content, body.required, &hints["encoding"], &site, schemas));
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
    let declared = |name: &str| {
        let mut parameters = source.parameters.iter().filter_map(ReferenceOr::as_item);
        parameters.position(|parameter| parameter.parameter_data_ref().name == name)
    };
    in_order.sort_by_key(|Input { location, field }| match (location, &body) {
        (Location::Path, _) => (0, None),
        (Location::Body, Some(body)) => (2, schemas.position(&body.shape, &field.name)),
        _ => (1, declared(&field.name)),
    });
    let arguments = arguments(named.pin.map_or(&[], |pin| &pin.arguments), &in_order);
    let extension = |name| source.extensions.get(name);
    let security = source.security.as_ref().or(document.security.as_ref());
    Operation {
        method: named.method.to_uppercase(),
        path: named.path.into(),
        area: named.area.clone(),
        name: named.name.clone(),
        command: named.command.clone(),
        short: named.short.clone(),
        summary: source.summary.clone().unwrap_or_default(),
        description: source.description.clone().unwrap_or_default(),
        scope: extension("x-beakr-scope").and_then(|scope| scope.as_str()).map(Into::into),
        security: source.security.as_deref().map(security::ways),
        oauth_scopes: security::scopes(security.map_or(&[], Vec::as_slice)),
        server: hints["server"].as_str().map(Into::into),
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
            reads: (extension("x-reads").and_then(|flag| flag.as_bool()))
                .unwrap_or(["get", "head", "options"].contains(&named.method)),
            destructive: extension("x-beakr-destructive").is_some_and(|flag| flag != false),
            anonymous: security.is_some_and(Vec::is_empty),
            deprecated: source.deprecated,
            ..Traits::default()
        },
        audience: if extension(PRIVATE).is_some() { Audience::Private } else { Audience::Public },
    }
}

/// The pinned arguments that still exist, required or not, then any other required input.
fn arguments(pinned: &[String], inputs: &[&Input]) -> Vec<String> {
    let fields = || inputs.iter().map(|input| &input.field);
    let kept = pinned.iter().filter(|&name| fields().any(|field| field.ident == *name));
    let added = fields().filter(|field| field.required && !pinned.contains(&field.ident)).map(|field| &field.ident);
    kept.chain(added).cloned().collect()
}

fn parameters<'a>(named: &Named<'a>, site: &Site, schemas: &mut Reader<'a>) -> Vec<Input> {
    let mut declared: Vec<_> = named.source.parameters.iter().filter_map(ReferenceOr::as_item).enumerate().collect();
    declared.sort_by_key(|(_, parameter)| (location(parameter), &parameter.parameter_data_ref().name));
    let mut inputs = Vec::new();
    for (index, parameter) in declared {
        let data = parameter.parameter_data_ref();
        let ParameterSchemaOrContent::Schema(schema) = &data.format else { continue };
        let shape =
            schemas.shape(schema.into(), &site.child(&ident::camel(&data.name), &format!("parameters/{index}/schema")));
        let docs = data.description.clone().unwrap_or_else(|| schemas.docs(schema.into()));
        inputs.push(input(location(parameter), &data.name, docs, data.required, shape));
    }
    // The template decides which path parameters exist, and their order.
    let (declared, others): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|input| input.location == Location::Path);
    let mut in_path: Vec<Input> = Vec::new();
    for name in named.path.split('{').skip(1).filter_map(|rest| rest.split_once('}')).map(|(name, _)| name) {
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

fn location(parameter: &Parameter) -> Location {
    match parameter {
        Parameter::Path { .. } => Location::Path,
        Parameter::Header { .. } => Location::Header,
        Parameter::Cookie { .. } => Location::Cookie,
        Parameter::Query { style, parameter_data, .. } => match (style, parameter_data.explode) {
            (QueryStyle::DeepObject, _) => Location::DeepQuery,
            (QueryStyle::Form, None) | (_, Some(true)) => Location::Query,
            (QueryStyle::Form, _) => Location::JoinedQuery(','),
            (QueryStyle::SpaceDelimited, _) => Location::JoinedQuery(' '),
            (QueryStyle::PipeDelimited, _) => Location::JoinedQuery('|'),
        },
    }
}

fn request_body<'a>(
    content: &'a Content,
    required: bool,
    encodings: &Value,
    site: &Site,
    schemas: &mut Reader<'a>,
) -> Option<Body> {
    const OPAQUE: usize = 3;
    let rank = |media_type: &str| {
        let structured = [
            schemas.is_json(media_type, content[media_type].schema.as_ref()),
            media_type.starts_with("application/x-www-form-urlencoded"),
            media_type.starts_with("multipart/"),
        ];
        structured.iter().position(|&fits| fits).unwrap_or(OPAQUE)
    };
    let mut accepted: Vec<_> = content.keys().cloned().collect();
    accepted.sort_by_key(|media_type| (rank(media_type), media_type.len(), media_type.clone()));
    let media_type = accepted.first()?.clone();
    let opaque = rank(&media_type) == OPAQUE;
    let site = site.child("Body", &format!("requestBody/content/{}/schema", pointer_segment(&media_type)));
    let schema = content[&media_type].schema.as_ref().filter(|_| !opaque);
    let shape = schema.map(|schema| schemas.shape(schema.into(), &site)).unwrap_or_default();
    let (mut part_types, mut form_styles) = (Vec::new(), Vec::new());
    for (name, encoding) in encodings[&media_type].as_object().into_iter().flatten() {
        part_types.extend(encoding["contentType"].as_str().map(|listed| (name.clone(), listed.into())));
        form_styles.extend(form_style(encoding).map(|style| (name.clone(), style)));
    }
    Some(Body { media_type, accepted, required, opaque, shape, part_types, form_styles })
}

fn form_style(encoding: &Value) -> Option<Location> {
    match (encoding["style"].as_str(), encoding["explode"].as_bool()) {
        (None, None) => None,
        (Some("deepObject"), _) => Some(Location::DeepQuery),
        (Some("form"), None) | (_, Some(true)) => Some(Location::Query),
        (Some("spaceDelimited"), _) => Some(Location::JoinedQuery(' ')),
        (Some("pipeDelimited"), _) => Some(Location::JoinedQuery('|')),
        _ => Some(Location::JoinedQuery(',')),
    }
}
