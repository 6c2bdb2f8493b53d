//! A test that calls each typed method against a mock, with the least that the document lets it send and receive.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Map, Value, json};

use super::{
    Features,
    areas::takes_whole,
    types::{bare_type, is_optional, whole_type},
};
use crate::{
    emit::{name, option},
    model::{Api, Audience, Definition, Input, Kind, Location, Operation, Output, Shape},
};

/// How many types a sample may be inside. Past that, a field is left out.
const MAX_DEPTH: usize = 24;

/// The test's file, for the library `sdk`.
pub fn smoke(api: &Api, features: &Features, sdk: &str) -> TokenStream {
    let areas = api.areas.keys().map(|area| {
        let public = api.operations.iter().filter(|it| it.area == *area && it.audience == Audience::Public);
        let (module, gate) = (name(&format!("{area}_area")), features.of_area(area));
        let tests = public.map(|operation| test(api, operation));
        quote!(#gate mod #module { use ::beakr_runtime as rt; use super::sdk::models; #(#tests)* })
    });
    let (sdk, mock) = (name(sdk), include_str!("smoke.rs.in").parse::<TokenStream>().unwrap_or_default());
    quote! {
        #![doc = " Calls each method against a mock that answers as the API's document says."]
        #![allow(unused, deprecated, nonstandard_style, clippy::all)]
        use ::#sdk as sdk;
        #mock
        #(#areas)*
    }
}

fn test(api: &Api, operation: &Operation) -> TokenStream {
    let given =
        operation.arguments.iter().flat_map(|name| operation.inputs.iter().filter(move |it| it.field.ident == *name));
    let mut arguments = Vec::from_iter(given.clone().map(|input| argument(api, operation, input)));
    if let Some(body) = operation.body.as_ref().filter(|body| body.required && takes_whole(api, body)) {
        arguments.push(if body.opaque {
            quote!("sample")
        } else {
            typed(api, &body.shape, bare_type(api, &body.shape))
        });
    }
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    let fixed = operation.template.split('}').filter_map(|part| part.split('{').next()).filter(|part| is_plain(part));
    let route = [&*operation.method].into_iter().chain(fixed.filter(|part| !part.is_empty()));
    // An empty object or list may be written as nothing at all.
    let is_scalar = |input: &&Input| matches!(input.field.shape.kind, Kind::Boolean | Kind::Integer | Kind::String);
    let named = given.filter(is_scalar).filter(|input| input.location != Location::Path).map(|input| &input.field.name);
    let named = named.filter(|name| is_plain(name) && !name.eq_ignore_ascii_case("content-type"));
    let (status, media_type, body) = match &operation.output {
        Output::Json(shape) => {
            (200u16, "application/json", sample(api, shape, &mut Vec::new()).unwrap_or_default().to_string())
        }
        Output::Empty => (204, "text/plain", String::new()),
        Output::Events => (200, "text/event-stream", String::new()),
        Output::Text | Output::Bytes | Output::Lines => (200, "text/plain", "sample".into()),
    };
    let (area, method, server) = (name(&operation.area), name(&operation.name), option(operation.server.as_ref()));
    quote! {
        #[test]
        fn #method() {
            let mock = super::Mock::answering(#status, #media_type, #body, #server);
            let call = mock.client.#area().#method(#(#arguments),*);
            mock.check(call, &[#(#route),*], &[#(#named),*]);
        }
    }
}

fn argument(api: &Api, operation: &Operation, input: &Input) -> TokenStream {
    let shape = &input.field.shape;
    let in_body = input.location.in_body();
    let is_part = in_body && operation.body.as_ref().is_some_and(|body| body.media_type.starts_with("multipart/"));
    let part = quote!(rt::Part::new("sample.txt", "sample"));
    match &shape.kind {
        Kind::String if is_part && shape.has_format("binary") => part,
        Kind::List(item) if is_part && item.has_format("binary") => quote!([#part]),
        _ if in_body && input.field.required && is_optional(shape) => typed(api, shape, whole_type(api, shape)),
        _ => typed(api, shape, bare_type(api, shape)),
    }
}

fn typed(api: &Api, shape: &Shape, rust: TokenStream) -> TokenStream {
    let json = sample(api, shape, &mut Vec::new()).unwrap_or_default().to_string();
    quote!(super::sample::<#rust>(#json))
}

/// A value of `shape`, or none if it would have to hold one of the types that it is `inside`.
fn sample<'a>(api: &'a Api, shape: &'a Shape, inside: &mut Vec<&'a str>) -> Option<Value> {
    Some(match &shape.kind {
        _ if shape.nullable && !inside.is_empty() => Value::Null,
        Kind::Boolean | Kind::Integer | Kind::Number if !shape.limits.values.is_empty() => {
            shape.limits.values[0].clone()
        }
        Kind::Boolean => json!(true),
        Kind::Integer | Kind::Number => json!(1),
        Kind::Any | Kind::String => json!(match shape.limits.format.as_deref() {
            Some("date-time") => "2026-01-02T03:04:05Z",
            Some("date") => "2026-01-02",
            Some("uuid" | "uuid4") => "00000000-0000-4000-8000-000000000000",
            _ => "sample",
        }),
        Kind::List(item) => (inside.len() < 2).then(|| sample(api, item, inside)).flatten().into_iter().collect(),
        // An argument is not left empty, since a path cannot hold that.
        Kind::Map(value) if inside.is_empty() => sample(api, value, inside).map(|it| ("key", it)).into_iter().collect(),
        Kind::Map(_) => json!({}),
        Kind::Named(named) if inside.contains(&&**named) || inside.len() > MAX_DEPTH => return None,
        Kind::Named(named) => {
            inside.push(named);
            let value = definition(api, &api.types[named].definition, inside);
            inside.pop();
            value?
        }
    })
}

fn definition<'a>(api: &'a Api, definition: &'a Definition, inside: &mut Vec<&'a str>) -> Option<Value> {
    match definition {
        Definition::Enum(variants) => Some(variants.first().map_or("sample", |variant| &variant.value).into()),
        Definition::Struct { fields, .. } => {
            let only = fields.first().filter(|_| inside.len() == 1 && fields.iter().all(|field| !field.required));
            let required = fields.iter().filter(|field| field.required).chain(only);
            let values = required.filter_map(|field| Some((field.name.clone(), sample(api, &field.shape, inside)?)));
            Some(Map::from_iter(values).into())
        }
        Definition::Union { members, tag } => members.iter().find_map(|member| {
            let mut value = sample(api, &member.shape, inside)?;
            if let (Some(fields), Some(tag), Some(name)) = (value.as_object_mut(), tag, member.tags.first()) {
                fields.insert(tag.clone(), json!(name));
            }
            Some(value)
        }),
    }
}
