//! The typed SDK: models, static descriptors, and one request builder for each operation.
//!
//! The crate that includes these files provides `models` and `api` modules and a client type that
//! is `AsRef<beakr_runtime::Client>`.

mod areas;
mod client;
mod constructors;
mod descriptors;
mod failures;
mod features;
mod models;
mod options;
mod types;
mod unions;

use proc_macro2::TokenStream;
use quote::quote;

pub use client::root;
#[cfg(feature = "cli")]
pub(crate) use models::field_type;
pub use types::whole_type;

use super::{Files, descriptor_path, docs, name};
use crate::{
    Result, ident,
    model::{Api, Audience},
};
pub use features::Features;
pub use options::Options;

/// `models.rs`, `api.rs`, and under `api/` one file for each area.
pub fn emit(api: &Api, options: Options<'_>) -> Result<Files> {
    emit_behind(&Features::default(), api, options)
}

/// The same, with each area and type compiled only under its `features`.
pub fn emit_behind(features: &Features, api: &Api, options: Options<'_>) -> Result<Files> {
    let mut files = Files::default();
    files.add_rust("models.rs", features.gate(models::emit(api, options)))?;
    files.add_rust("shapes.rs", features.gate(descriptors::named_shapes(api, options)))?;
    let client = name(options.client);
    let (mut modules, mut accessors) = (Vec::new(), Vec::new());
    for (area, about) in &api.areas {
        let operations: Vec<_> = (api.operations.iter())
            .filter(|operation| operation.area == *area && options.visibility(operation.audience).is_some())
            .collect();
        let Some(visibility) =
            operations.iter().map(|operation| operation.audience).min().and_then(|a| options.visibility(a))
        else {
            continue;
        };
        let file = format!("api/{area}.rs");
        let handle = name(&format!("{}Api", ident::camel(area)));
        files.add_rust(&file, areas::emit(api, &handle, &operations, options))?;
        let (module, about) = (name(area), docs(if about.is_empty() { area } else { about }));
        modules.push(quote! {
            #about
            #visibility mod #module {
                include!(#file);
            }
        });
        accessors.push(quote! {
            #about
            #visibility fn #module(&self) -> #module::#handle<'_> {
                #module::#handle(self.as_ref())
            }
        });
    }
    let index = index(api, options, &quote!());
    let root = quote! {
        mod __shapes {
            include!("shapes.rs");
        }
        #(#modules)*

        #index

        impl crate::#client {
            #(#accessors)*
        }
    };
    files.add_rust("api.rs", features.gate(root))?;
    Ok(files)
}

/// `module` leads to the areas.
fn index(api: &Api, options: Options<'_>, module: &TokenStream) -> TokenStream {
    let routes = api.operations.iter().filter(|operation| operation.selector.is_none());
    let listed =
        routes.filter(|operation| options.private || operation.audience == Audience::Public).map(descriptor_path);
    let about_api = descriptors::api(api);
    quote! {
        /// The descriptor of every route.
        pub static OPERATIONS: &[&::beakr_runtime::Operation] = &[#(&#module #listed),*];

        /// The servers and security schemes.
        pub static API: ::beakr_runtime::Api = #about_api;
    }
}

/// The descriptors alone, each with the start of the path by which other constants name it.
#[cfg(feature = "cli")]
pub(crate) fn constants(api: &Api) -> impl Iterator<Item = (String, TokenStream)> {
    let options = Options { client: "Client", private: false };
    let operations = api.operations.iter().map(|operation| {
        let (constant, descriptor) = (name(&operation.name.to_uppercase()), descriptors::operation(api, operation));
        (format!("api::{}::", operation.area), quote!(static #constant: Operation = #descriptor;))
    });
    let shapes = ("shapes::".into(), descriptors::named_shapes(api, options));
    [shapes, ("api::".into(), index(api, options, &quote!(api::)))].into_iter().chain(operations)
}
