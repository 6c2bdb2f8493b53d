//! The tools and operations as static data. Schemas are ready JSON text, so start-up builds nothing.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::{App, Builtin, Hint, Parameter, Tier, Tool, declaration::Instead, offered};
use crate::{
    emit::{descriptor_path, name, option, schema},
    model::{Api, Operation},
};

pub(super) fn catalog(api: &Api, app: &App, tools: &[Tool<'_>]) -> TokenStream {
    let App { name, title, introduction, .. } = app;
    let by_name = tools.iter().any(|tool| tool.builtin.is_some());
    let operations = offered(api).filter(|_| by_name).map(|operation| {
        let (path, schema) = (descriptor_path(operation), schema::inputs(api, operation).to_string());
        quote!((&api::#path, #schema))
    });
    let tools = tools.iter().map(|each| tool(api, app, each));
    quote! {
        use beakr_mcp_runtime as mcp;

        /// Every tool, and every operation that can be called by name.
        pub static CATALOG: mcp::Catalog = mcp::Catalog {
            name: #name,
            title: #title,
            version: env!("CARGO_PKG_VERSION"),
            introduction: #introduction,
            tools: &[#(#tools),*],
            operations: &[#(#operations),*],
            routes: api::OPERATIONS,
        };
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

fn tool(api: &Api, app: &App, tool: &Tool<'_>) -> TokenStream {
    let Tool { name: tool_name, advice, stdio_only, one_of, show, row, remarks, .. } = tool;
    let (budget, narrow) = (tool.budget(), tool.narrow.as_deref().unwrap_or("Ask for less to see the rest."));
    let (eager, reads) = (tool.tier == Tier::Eager, tool.hints.contains(&Hint::ReadOnly));
    let (listing, pinned) = (tool.listing(app, false).to_string(), tool.listing(app, true).to_string());
    let pinned = option(Some(pinned).filter(|pinned| *pinned != listing));
    let needs = match &tool.needs {
        Some(names) => descriptors(names.iter().filter_map(|name| api.operation(name))),
        None => descriptors(tool.sends.first().copied()),
    };
    let commands = descriptors(tool.commands.iter().copied());
    let parameters = tool.parameters.iter().filter(|_| !tool.generated).map(parameter);
    let set = pairs(&tool.set);
    let (example, replaces) = (Value::from(tool.example.clone()).to_string(), option(tool.replaced()));
    let main = tool.sends.first().copied().map(descriptor_path);
    let run = match tool.builtin {
        Some(Builtin::Discover) => quote!(Discover),
        Some(Builtin::ByName) => quote!(ByName),
        None if tool.has_handler(app) => quote!(Handler),
        None if tool.generated => quote!(Operation(&api::#main)),
        None => {
            let prefer = tool.prefer.as_ref().and_then(|name| api.operation(name)).map(descriptor_path);
            let (prefer, rows) = (option(prefer.map(|path| quote!(&api::#path))), option(tool.rows.as_ref()));
            let (most, empty) = (option(tool.most), tool.empty.as_deref().unwrap_or("Nothing to list."));
            let (previews, batches) =
                (option(tool.previews.as_ref()), option(tool.batches.as_ref().map(Value::to_string)));
            let declared = |operation, show: &[String], row: &[String], instead| {
                quote!(&mcp::Declared {
                    operation: &api::#operation,
                    prefer: #prefer,
                    instead: #instead,
                    previews: #previews,
                    batches: #batches,
                    show: &[#(#show),*],
                    row: &[#(#row),*],
                    rows: #rows,
                    most: #most,
                    empty: #empty,
                    remarks: &[#(#remarks),*],
                })
            };
            let instead = tool.instead.as_ref().map(|it @ Instead { when, after, .. }| {
                let (show, row) =
                    if it.show.is_empty() && it.row.is_empty() { (show, row) } else { (&it.show, &it.row) };
                let other = declared(api.operation(&it.operation).map(descriptor_path), show, row, quote!(None));
                quote!(mcp::Instead { when: #when, after: #after, other: #other })
            });
            let declared = declared(main, show, row, option(instead));
            quote!(Declared(#declared))
        }
    };
    quote! {
        mcp::Tool {
            name: #tool_name,
            advice: #advice,
            eager: #eager,
            reads: #reads,
            stdio_only: #stdio_only,
            listing: #listing,
            pinned_listing: #pinned,
            needs: #needs,
            commands: #commands,
            replaces: #replaces,
            parameters: &[#(#parameters),*],
            one_of: &[#(#one_of),*],
            set: #set,
            budget: #budget,
            narrow: #narrow,
            example: #example,
            run: mcp::Run::#run,
        }
    }
}

fn pairs(fields: &serde_json::Map<String, Value>) -> TokenStream {
    let (names, values) =
        (fields.keys(), fields.values().map(|value| if value == "null" { "null".into() } else { value.to_string() }));
    quote!(&[#((#names, #values)),*])
}

fn descriptors<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> TokenStream {
    let paths = operations.into_iter().map(descriptor_path);
    quote!(&[#(&api::#paths),*])
}

fn parameter(parameter: &Parameter) -> TokenStream {
    let Parameter { name: parameter_name, required, aliases, commands, .. } = parameter;
    let (shape, field) = (shape(&parameter.schema), option(parameter.field.as_ref()));
    let default = option(parameter.default.as_ref().map(Value::to_string));
    let (resolve, replaces) = (option(parameter.resolve.as_ref()), option(parameter.replaces.as_ref()));
    let (sets, requires) = (pairs(&parameter.sets), option(parameter.requires.as_ref()));
    quote! {
        mcp::Parameter {
            name: #parameter_name,
            aliases: &[#(#aliases),*],
            required: #required,
            shape: #shape,
            default: #default,
            field: #field,
            resolve: #resolve,
            replaces: #replaces,
            commands: #commands,
            sets: #sets,
            requires: #requires,
        }
    }
}

/// The type and bounds of a parameter. What lies inside an object is checked with the request.
fn shape(schema: &Value) -> TokenStream {
    let kind = match (schema["type"].as_str(), schema["enum"].as_array()) {
        (_, Some(values)) => {
            let values = values.iter().filter_map(Value::as_str);
            quote!(Enum(&[#(#values),*]))
        }
        (Some("string"), _) => quote!(String),
        (Some("integer"), _) => quote!(Integer),
        (Some("number"), _) => quote!(Number),
        (Some("boolean"), _) => quote!(Boolean),
        (Some("array"), _) => {
            let item = shape(&schema["items"]);
            quote!(List(&#item))
        }
        _ => quote!(Map(&rt::Shape::ANY)),
    };
    let bound = |keys: [&str; 3]| option(keys.iter().find_map(|key| schema[key].as_f64()).map(Literal::f64_unsuffixed));
    let (min, max) = (bound(["minimum", "minLength", "minItems"]), bound(["maximum", "maxLength", "maxItems"]));
    quote!(rt::Shape { min: #min, max: #max, ..rt::Shape::of(rt::Kind::#kind) })
}
