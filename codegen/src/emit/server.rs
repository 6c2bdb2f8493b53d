//! A server's side of the contract: typed inputs, handler traits, the route table and its own document.
//!
//! The crate that includes `routes.rs` provides `Request`, `Result` and `http::route::{Route, handle}`.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use proc_macro2::TokenStream;
use quote::quote;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Files, descriptor_path, docs, name, sdk::whole_type};
use crate::{
    Error, Result, ident,
    model::{Api, Field, Operation, Output, Shape},
};

/// The routes that a server answers.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Served {
    /// The route that returns the server's own OpenAPI document.
    document: String,
    /// Each group becomes a trait, with a method for each of its routes.
    handlers: IndexMap<String, IndexMap<String, Entry>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Entry {
    Route(String),
    Adjusted {
        route: String,
        /// Inputs that its handler can do without, although clients treat them as required.
        #[serde(default)]
        optional: Vec<String>,
        /// Inputs that the server refuses, and leaves out of its document.
        #[serde(default)]
        lacks: Vec<String>,
        /// The model that its handler replies with, where the contract's own leaves the rows untyped.
        reply: Option<String>,
    },
}

/// `routes.rs`, and as `openapi.json` the part of `document` that is served. `file` names `served` in errors.
pub fn emit(api: &Api, document: &Value, served: &Served, file: &str) -> Result<Files> {
    let find = |key: &str, route: &str| {
        api.operation(route).ok_or_else(|| Error::at(format!("{file}: {key}"), format!("the contract has no {route}")))
    };
    let mut operations = vec![find("document", &served.document)?];
    let (mut modules, mut routes, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for (group, entries) in &served.handlers {
        let module = name(&ident::snake(group));
        let (mut inputs, mut methods) = (Vec::new(), Vec::new());
        for (key, entry) in entries {
            let (route, optional, lacks, reply) = match entry {
                Entry::Route(route) => (route, &[][..], &[][..], None),
                Entry::Adjusted { route, optional, lacks, reply } => {
                    (route, &optional[..], &lacks[..], reply.as_deref())
                }
            };
            let place = format!("{group}.{key}");
            let refuse = |problem: String| Error::at(format!("{file}: {place}"), problem);
            let operation = find(&place, route)?;
            if operations.contains(&operation) {
                return Err(refuse(format!("{route} is served twice")));
            }
            if let Some(missing) = optional.iter().chain(lacks).find(|input| operation.input(input).is_none()) {
                return Err(refuse(format!("{route} has no input {missing}")));
            }
            let output = match &operation.output {
                Output::Empty => quote!(()),
                Output::Json(_) if let Some(model) = reply.map(name) => quote!(models::#model),
                Output::Json(shape) => whole_type(api, shape),
                _ => return Err(refuse(format!("{route} does not reply with JSON"))),
            };
            let (method, input, about) = (name(&ident::snake(key)), name(&ident::camel(key)), docs(route));
            let taken = operation.inputs.iter().filter(|input| !lacks.contains(&input.field.name));
            let fields = taken.map(|input| member(api, operation, &input.field, optional));
            refused.extend(lacks.iter().map(|input| (operation, input)));
            inputs.push(quote! {
                #about
                #[derive(serde::Deserialize)]
                pub struct #input { #(#fields,)* }
            });
            methods.push(quote!(#about fn #method(&self, input: #input) -> Result<#output>;));
            let descriptor = descriptor_path(operation);
            let status = operation.replies.iter().find_map(|reply| reply.status.parse::<u16>().ok()).unwrap_or(200);
            routes.push(quote! {
                Route {
                    operation: &api::#descriptor,
                    group: #group,
                    status: #status,
                    optional: &[#(#optional),*],
                    lacks: &[#(#lacks),*],
                    run: |request, input| handle(input, |input| #module::Handlers::#method(request, input)),
                }
            });
            operations.push(operation);
        }
        modules.push(quote! {
            pub mod #module {
                use ::beakr_sdk::{models, runtime as rt};
                use crate::Result;
                #(#inputs)*
                pub trait Handlers { #(#methods)* }
            }
        });
    }
    let mut document = document.clone();
    for (operation, input) in &refused {
        // A door's commands share their inputs, so one stays while any of them takes it.
        let mut siblings = operations.iter().filter(|it| it.path == operation.path && it.method == operation.method);
        if siblings.all(|it| it.input(input).is_none() || refused.contains(&(*it, *input))) {
            withdraw(&mut document, operation, input);
        }
    }
    let document_route = descriptor_path(operations[0]);
    let mut files = Files::default();
    let root = quote! {
        use ::beakr_sdk::{api, runtime::Described};
        use crate::http::route::{Route, handle};
        #(#modules)*
        pub static ROUTES: &[Route] = &[#(#routes),*];
        pub static DOCUMENT_ROUTE: &Described = &api::#document_route;
        pub static DOCUMENT: &str = include_str!("openapi.json");
    };
    files.add_rust("routes.rs", root)?;
    files.0.insert("openapi.json".into(), filter(&document, &operations).to_string());
    Ok(files)
}

/// An input as a handler sees it. The router fills in defaults, and only an update tells `null` from absent.
fn member(api: &Api, operation: &Operation, field: &Field, optional: &[String]) -> TokenStream {
    let (ident, wire, shape) = (name(&field.ident), &field.name, &field.shape);
    let bare = whole_type(api, &Shape { nullable: false, ..shape.clone() });
    let present = (field.required && !optional.contains(wire)) || shape.default.as_ref().is_some_and(|d| !d.is_null());
    match (present, shape.nullable) {
        (true, false) => quote!(#[serde(rename = #wire)] pub #ident: #bare),
        (_, true) if operation.method == "PATCH" => {
            quote!(#[serde(rename = #wire, default)] pub #ident: rt::Nullable<#bare>)
        }
        _ => quote!(#[serde(rename = #wire)] pub #ident: Option<#bare>),
    }
}

/// Takes an input out of `document`.
fn withdraw(document: &mut Value, operation: &Operation, input: &str) {
    let (path, method) = (operation.path.replace('/', "~1"), operation.method.to_lowercase());
    let Some(described) = document.pointer_mut(&format!("/paths/{path}/{method}")) else { return };
    if let Some(parameters) = described.get_mut("parameters").and_then(Value::as_array_mut) {
        parameters.retain(|parameter| parameter["name"] != input);
    }
    let body = "/requestBody/content/application~1json/schema";
    let named = described.pointer(&format!("{body}/$ref")).and_then(Value::as_str);
    let schema = named.map_or(format!("/paths/{path}/{method}{body}"), |target| target.trim_start_matches('#').into());
    if let Some(fields) = document.pointer_mut(&format!("{schema}/properties")).and_then(Value::as_object_mut) {
        fields.shift_remove(input);
    }
}

/// `document` with only these operations, these commands of each door, and the schemas that they use.
fn filter(document: &Value, operations: &[&Operation]) -> Value {
    let mut paths = json!({});
    let mut commands = BTreeMap::<_, Vec<_>>::new();
    for operation in operations {
        let method = operation.method.to_lowercase();
        let Some(described) = document["paths"][&operation.path].get(&method) else { continue };
        paths[&operation.path][&method] = described.clone();
        if let Some((selector, command)) = &operation.selector {
            commands.entry((&operation.path, method, selector)).or_default().push(command);
        }
    }
    for ((path, method, selector), served) in commands {
        let pointer = format!("/requestBody/content/application~1json/schema/properties/{selector}/enum");
        if let Some(listed) = paths[path][&method].pointer_mut(&pointer) {
            *listed = json!(served);
        }
    }
    let (mut used, mut pending) = (BTreeSet::new(), vec![&paths]);
    while let Some(value) = pending.pop() {
        if let Some(target) = value["$ref"].as_str().filter(|target| used.insert(target.to_string())) {
            pending.extend(document.pointer(target.trim_start_matches('#')));
        }
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
    }
    let mut filtered = document.clone();
    if let Some(schemas) = filtered.pointer_mut("/components/schemas").and_then(Value::as_object_mut) {
        schemas.retain(|name, _| used.contains(&format!("#/components/schemas/{name}")));
    }
    filtered["paths"] = paths;
    filtered["servers"] = json!([{"url": "/"}]);
    filtered
}
