//! The tools as the records of a catalog, and the Rust that leads to their handlers.

use beakr_model::catalog::{Writer, keys, offered, reference, sparse, write_offered};
use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Value, json};

use super::{App, Builtin, Hint, Parameter, Tier, Tool};
use crate::{
    emit::name,
    model::{Api, Operation},
};

/// The file of the records, beside their Rust.
pub(super) const CATALOG: &str = "tools.catalog";

pub(super) fn catalog(api: &Api, app: &App, tools: &[Tool<'_>]) -> Writer {
    let (mut catalog, by_name) = (Writer::default(), tools.iter().any(|tool| tool.builtin.is_some()));
    let operations = write_offered(&mut catalog, api, offered(api).filter(|_| by_name));
    let tools =
        Vec::from_iter(tools.iter().map(|each| catalog.add(&format!("tool {}", each.name), &tool(api, app, each))));
    let server = json!({
        "name": app.name, "title": app.title, "introduction": app.introduction, "tools": tools,
        "operations": operations, "routes": reference(keys::ROUTES),
    });
    catalog.add(keys::TOOLS, &server);
    catalog
}

pub(super) fn embedded() -> TokenStream {
    quote! {
        use beakr_mcp_runtime::Catalog;
        use rt::catalog::Reader;

        /// Every tool, and every operation that can be called by name.
        pub static CATALOG: std::sync::LazyLock<Catalog> = std::sync::LazyLock::new(|| {
            static TOOLS: Reader = Reader::embedded(include_str!(#CATALOG), Some(&api::CATALOG));
            Catalog::read(&TOOLS, env!("CARGO_PKG_VERSION"))
        });
    }
}

pub(super) fn handlers(app: &App, tools: &[Tool<'_>]) -> TokenStream {
    let names: Vec<_> = tools.iter().filter(|tool| tool.has_handler(app)).map(|tool| &tool.name).collect();
    let functions = names.iter().map(|tool| name(tool));
    quote! {
        /// Runs the handler of the request's tool.
        pub fn handle<'a>(cx: &'a Caller, request: &'a beakr_mcp_runtime::Request<'a>) -> beakr_mcp_runtime::Answering<'a> {
            match request.tool.name {
                #(#names => Box::pin(async move { #functions(cx, request).await.map(answer) }),)*
                other => unreachable!("{other} has no handler"),
            }
        }
    }
}

fn tool(api: &Api, app: &App, tool: &Tool<'_>) -> Value {
    let (listing, pinned) = (tool.listing(app, false).to_string(), tool.listing(app, true).to_string());
    let needs: Value = match &tool.needs {
        Some(names) => names.iter().filter_map(|name| api.operation(name)).map(operation).collect(),
        None => tool.sends.first().copied().map(operation).into_iter().collect(),
    };
    let run = match tool.builtin {
        Some(Builtin::Discover) => json!("Discover"),
        Some(Builtin::ByName) => json!("ByName"),
        None if tool.has_handler(app) => json!("Handler"),
        None if tool.generated => json!({"Operation": tool.sends.first().copied().map(operation)}),
        None => json!({"Declared": declared(api, tool)}),
    };
    sparse(json!({
        "name": tool.name,
        "advice": tool.advice,
        "eager": tool.tier == Tier::Eager,
        "reads": tool.hints.contains(&Hint::ReadOnly),
        "stdio_only": tool.stdio_only,
        "pinned_listing": Some(pinned).filter(|pinned| *pinned != listing),
        "listing": listing,
        "needs": needs,
        "commands": Vec::from_iter(tool.commands.iter().copied().map(operation)),
        "replaces": tool.replaced(),
        "parameters": Vec::from_iter(tool.parameters.iter().filter(|_| !tool.generated).map(parameter)),
        "one_of": tool.one_of,
        "set": pairs(&tool.set),
        "budget": tool.budget(),
        "narrow": tool.narrow.as_deref().unwrap_or("Ask for less to see the rest."),
        "example": Value::from(tool.example.clone()).to_string(),
        "run": run,
    }))
}

fn declared(api: &Api, tool: &Tool<'_>) -> Value {
    let mut declared = sparse(json!({
        "operation": tool.sends.first().copied().map(operation),
        "prefer": tool.prefer.as_ref().and_then(|name| api.operation(name)).map(operation),
        "previews": tool.previews,
        "batches": tool.batches.as_ref().map(Value::to_string),
        "show": tool.show,
        "row": tool.row,
        "rows": tool.rows,
        "most": tool.most,
        "empty": tool.empty.as_deref().unwrap_or("Nothing to list."),
        "remarks": tool.remarks,
    }));
    if let Some(instead) = &tool.instead {
        let mut other = declared.clone();
        other["operation"] = api.operation(&instead.operation).map(operation).into();
        if !instead.show.is_empty() || !instead.row.is_empty() {
            (other["show"], other["row"]) = (json!(instead.show), json!(instead.row));
        }
        declared["instead"] = json!({"when": instead.when, "after": instead.after, "other": other});
    }
    declared
}

fn operation(operation: &Operation) -> Value {
    reference(&operation.id())
}

fn pairs(fields: &serde_json::Map<String, Value>) -> Value {
    let written = |value: &Value| if value == "null" { "null".into() } else { value.to_string() };
    fields.iter().map(|(name, value)| json!([name, written(value)])).collect()
}

fn parameter(parameter: &Parameter) -> Value {
    sparse(json!({
        "name": parameter.name,
        "aliases": parameter.aliases,
        "required": parameter.required,
        "shape": shape(&parameter.schema),
        "default": parameter.default.as_ref().map(Value::to_string),
        "field": parameter.field,
        "resolve": parameter.resolve,
        "replaces": parameter.replaces,
        "commands": parameter.commands,
        "sets": pairs(&parameter.sets),
        "requires": parameter.requires,
    }))
}

/// The type and bounds of a parameter. What lies inside an object is checked with the request.
fn shape(schema: &Value) -> Value {
    let kind = match (schema["type"].as_str(), schema["enum"].as_array()) {
        (_, Some(values)) => json!({"Enum": Vec::from_iter(values.iter().filter_map(Value::as_str))}),
        (Some("string"), _) => json!("String"),
        (Some("integer"), _) => json!("Integer"),
        (Some("number"), _) => json!("Number"),
        (Some("boolean"), _) => json!("Boolean"),
        (Some("array"), _) => json!({"List": shape(&schema["items"])}),
        _ => json!({"Map": {"kind": "Any"}}),
    };
    let bound = |keys: [&str; 3]| keys.iter().find_map(|key| schema[key].as_f64());
    let (min, max) = (bound(["minimum", "minLength", "minItems"]), bound(["maximum", "maxLength", "maxItems"]));
    sparse(json!({"kind": kind, "min": min, "max": max}))
}
