//! The typed SDK: models, the catalog of operations, and one request builder for each operation.
//!
//! The crate that includes these files provides `models` and `api` modules and a client type that
//! is `AsRef<beakr_runtime::Client>`.

mod areas;
mod client;
mod constructors;
mod failures;
mod features;
mod models;
mod options;
#[cfg(feature = "cli")]
mod smoke;
mod types;
mod unions;

use beakr_model::catalog;
use proc_macro2::TokenStream;
use quote::quote;

pub use client::root;
#[cfg(feature = "cli")]
pub(crate) use models::{field_type, has_builder};
#[cfg(feature = "cli")]
pub(crate) use smoke::smoke;
pub use types::whole_type;

use super::{Files, descriptor_path, docs, name};
use crate::{
    Result, ident,
    model::{Api, Audience},
};
pub use features::Features;
pub use options::Options;

const CATALOG: &str = "operations.catalog";

/// `models.rs`, `api.rs`, the catalog that it embeds, and under `api/` one file for each area.
pub fn emit(api: &Api, options: Options<'_>) -> Result<Files> {
    emit_behind(&Features::default(), api, options)
}

/// The same, with each area and type compiled only under its `features`.
pub fn emit_behind(features: &Features, api: &Api, options: Options<'_>) -> Result<Files> {
    let mut files = Files::default();
    files.add_rust("models.rs", features.gate(models::emit(api, options)))?;
    files.0.insert(CATALOG.into(), catalog::operations(api, options.private).text());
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
    let index = index(api, options);
    let root = quote! {
        #(#modules)*

        #index

        impl crate::#client {
            #(#accessors)*
        }
    };
    files.add_rust("api.rs", features.gate(root))?;
    Ok(files)
}

fn index(api: &Api, options: Options<'_>) -> TokenStream {
    let routes = api.operations.iter().filter(|operation| operation.selector.is_none());
    let listed =
        routes.filter(|operation| options.private || operation.audience == Audience::Public).map(descriptor_path);
    quote! {
        /// The descriptor of every route.
        pub static OPERATIONS: &[&::beakr_runtime::Described] = &[#(&#listed),*];

        /// What the descriptors are read from.
        pub static CATALOG: ::beakr_runtime::catalog::Reader =
            ::beakr_runtime::catalog::Reader::embedded(include_str!(#CATALOG), None);

        /// The servers and security schemes.
        pub static API: ::std::sync::LazyLock<::beakr_runtime::Api> = ::std::sync::LazyLock::new(|| ::beakr_runtime::Api {
            user_agent: concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")),
            ..*CATALOG.get(::beakr_runtime::catalog::keys::API)
        });
    }
}
