//! The Rust type of a shape, and how a function takes one.

use proc_macro2::TokenStream;
use quote::quote;

use crate::{
    emit::name,
    model::{Api, Definition, Kind, Shape},
};

/// The type of `shape`, `Option` included. It expects `models` and `rt` (the runtime) in scope.
pub fn rust_type(shape: &Shape) -> TokenStream {
    let bare = bare_type(shape);
    if is_optional(shape) { quote!(Option<#bare>) } else { bare }
}

/// Whether `null` needs an `Option`; a `Value` holds it by itself.
pub(super) fn is_optional(shape: &Shape) -> bool {
    shape.nullable && shape.kind != Kind::Any
}

/// The type of `shape` when it is not `null`.
pub(super) fn bare_type(shape: &Shape) -> TokenStream {
    match &shape.kind {
        Kind::Any => quote!(rt::Value),
        Kind::Boolean => quote!(bool),
        Kind::Integer if shape.has_format("uint64") => quote!(u64),
        Kind::Integer => quote!(i64),
        Kind::Number => quote!(f64),
        Kind::String if shape.has_format("password") => quote!(rt::Secret),
        Kind::String => quote!(String),
        Kind::List(item) => {
            let item = rust_type(item);
            quote!(Vec<#item>)
        }
        Kind::Map(value) if value.kind == Kind::Any => quote!(rt::Object),
        Kind::Map(value) => {
            let value = rust_type(value);
            quote!(rt::IndexMap<String, #value>)
        }
        Kind::Named(named) => {
            let named = name(named);
            quote!(models::#named)
        }
    }
}

/// The parameter type that is easiest to call with, and the expression that makes `value` the bare type.
pub(super) fn parameter(api: &Api, shape: &Shape, value: &TokenStream) -> (TokenStream, TokenStream) {
    let converts = |shape: &Shape| {
        matches!(shape.kind, Kind::String | Kind::Any) || matches!(api.definition(shape), Some(Definition::Enum(_)))
    };
    let bare = bare_type(shape);
    match &shape.kind {
        Kind::List(item) if converts(item) && !is_optional(item) => {
            let item = bare_type(item);
            (
                quote!(impl IntoIterator<Item = impl Into<#item>>),
                quote!(#value.into_iter().map(Into::into).collect::<#bare>()),
            )
        }
        Kind::List(item) => {
            let item = rust_type(item);
            (quote!(impl IntoIterator<Item = #item>), quote!(Vec::from_iter(#value)))
        }
        _ if converts(shape) => (quote!(impl Into<#bare>), quote!(#value.into())),
        _ => (bare, value.clone()),
    }
}
