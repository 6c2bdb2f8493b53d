//! The tools and operations as static data. Schemas are ready JSON text, so start-up builds nothing.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::{Hint, Parameter, Tier, Tool, offered};
use crate::{
    emit::{descriptor_path, name, option, schema},
    model::{Api, Operation},
};

pub(super) fn catalog(api: &Api, tools: &[Tool<'_>]) -> TokenStream {
    let tools = tools.iter().map(tool);
    let operations = offered(api).map(|operation| {
        let (path, schema) = (descriptor_path(operation), schema::inputs(api, operation).to_string());
        quote!((&api::#path, #schema))
    });
    quote! {
        /// Every tool, in listing order.
        pub static TOOLS: &[Tool] = &[#(#tools),*];

        /// The operations that can be called by name, each with the JSON Schema of its inputs.
        pub static OPERATIONS: &[(&rt::Operation, &str)] = &[#(#operations),*];
    }
}

fn tool(tool: &Tool<'_>) -> TokenStream {
    let Tool { name: tool_name, advice, stdio_only, budget, narrow, .. } = tool;
    let (eager, reads) = (tool.tier == Tier::Eager, tool.hints.contains(&Hint::ReadOnly));
    let (listing, pinned) = (tool.listing(false).to_string(), tool.listing(true).to_string());
    let pinned = option(Some(pinned).filter(|pinned| *pinned != listing));
    let (needs, commands) = (descriptors(&tool.needs), descriptors(&tool.commands));
    let parameters = tool.parameters.iter().map(parameter);
    let set = tool.set.iter().map(|(field, value)| (field, value.to_string())).map(|(f, value)| quote!((#f, #value)));
    let (example, handler) = (Value::from(tool.example.clone()).to_string(), name(tool_name));
    quote! {
        Tool {
            name: #tool_name,
            advice: #advice,
            eager: #eager,
            reads: #reads,
            stdio_only: #stdio_only,
            listing: #listing,
            pinned_listing: #pinned,
            needs: #needs,
            commands: #commands,
            parameters: &[#(#parameters),*],
            set: &[#(#set),*],
            budget: #budget,
            narrow: #narrow,
            example: #example,
            run: |request| Box::pin(handlers::#handler(request)),
        }
    }
}

fn descriptors(operations: &[&Operation]) -> TokenStream {
    let paths = operations.iter().copied().map(descriptor_path);
    quote!(&[#(&api::#paths),*])
}

fn parameter(parameter: &Parameter) -> TokenStream {
    let Parameter { name: parameter_name, required, aliases, as_given, .. } = parameter;
    let (shape, field) = (shape(&parameter.schema), option(parameter.field.as_ref()));
    let default = option(parameter.default.as_ref().map(Value::to_string));
    let project = option(parameter.project.map(|project| name(&format!("{project:?}"))).map(|p| quote!(Project::#p)));
    quote! {
        Parameter {
            name: #parameter_name,
            aliases: &[#(#aliases),*],
            required: #required,
            shape: #shape,
            default: #default,
            field: #field,
            project: #project,
            as_given: #as_given,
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
