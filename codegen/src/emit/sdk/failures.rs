//! For each operation whose failures have types, an enum of them by status.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::types::bare_type;
use crate::{
    emit::{docs, name},
    model::{Api, Operation},
};

/// The enums of one area. Operations that fail alike share one.
#[derive(Default)]
pub(super) struct Failures(HashMap<String, Ident>);

impl Failures {
    pub fn emit(&mut self, api: &Api, operation: &Operation, ident: Ident) -> TokenStream {
        let errors = &operation.errors;
        let names: Vec<_> = errors.iter().map(|(status, _)| name(&variant(status))).collect();
        let types = errors.iter().map(|(_, shape)| bare_type(api, shape));
        let abouts = errors.iter().map(|(status, _)| docs(&format!("`{status}`")));
        let variants = quote!(#(#abouts #names(#types),)*);
        let about = docs(&format!("What `{}` says when it fails.", operation.route()));
        let first = self.0.entry(variants.to_string()).or_insert(ident.clone());
        if *first != ident {
            return quote!(#about pub type #ident = #first;);
        }
        let patterns = errors.iter().map(|(status, _)| match (status.as_str(), status.parse::<u16>()) {
            (_, Ok(code)) => quote!(#code),
            ("4XX", _) => quote!(400..500),
            ("5XX", _) => quote!(500..600),
            _ => quote!(300..),
        });
        quote! {
            #about
            #[derive(Debug, Clone, PartialEq)]
            #[non_exhaustive]
            pub enum #ident {
                #variants
            }

            impl #ident {
                /// The body of `error`, if the server refused with one that fits its status.
                #[inline]
                pub fn of(error: &rt::Error) -> Option<Self> {
                    match error.status()? {
                        #(#patterns => error.body().map(Self::#names),)*
                        _ => None,
                    }
                }
            }
        }
    }
}

fn variant(status: &str) -> String {
    let known = match status {
        "400" => "BadRequest",
        "401" => "Unauthorized",
        "403" => "Forbidden",
        "404" => "NotFound",
        "409" => "Conflict",
        "422" => "Unprocessable",
        "429" => "TooManyRequests",
        "4XX" => "ClientError",
        "5XX" => "ServerError",
        "default" => "Other",
        _ => return format!("Status{status}"),
    };
    known.into()
}
