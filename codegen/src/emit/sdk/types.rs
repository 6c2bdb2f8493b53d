//! The Rust type of a shape, and how a function takes one.

use proc_macro2::TokenStream;
use quote::quote;

use crate::{
    emit::name,
    model::{Api, Definition, Kind, Shape},
};

/// The type of `shape`, `Option` included. It expects `models` and `rt` (the runtime) in scope.
pub fn whole_type(api: &Api, shape: &Shape) -> TokenStream {
    let bare = bare_type(api, shape);
    if is_optional(shape) { quote!(Option<#bare>) } else { bare }
}

/// Whether `null` needs an `Option`; a `Value` holds it by itself.
pub(super) fn is_optional(shape: &Shape) -> bool {
    shape.nullable && shape.kind != Kind::Any
}

/// The type of `shape` when it is not `null`.
pub(super) fn bare_type(api: &Api, shape: &Shape) -> TokenStream {
    if let Some(named) = shape.integer_enum.as_deref().map(name) {
        return quote!(models::#named);
    }
    match &shape.kind {
        Kind::Any => quote!(rt::Value),
        Kind::Boolean => quote!(bool),
        Kind::Integer if shape.has_format("uint64") => quote!(u64),
        Kind::Integer => quote!(i64),
        Kind::Number => quote!(f64),
        Kind::String if shape.has_format("password") => quote!(rt::Secret),
        Kind::String => formatted(api, shape).unwrap_or(quote!(String)),
        Kind::List(item) => {
            let item = whole_type(api, item);
            quote!(Vec<#item>)
        }
        Kind::Map(value) if value.kind == Kind::Any => quote!(rt::Object),
        Kind::Map(value) => {
            let value = whole_type(api, value);
            quote!(rt::IndexMap<String, #value>)
        }
        Kind::Named(named) => {
            let named = name(named);
            quote!(models::#named)
        }
    }
}

/// The type that text of this shape's format parses as.
pub(super) fn formatted(api: &Api, shape: &Shape) -> Option<TokenStream> {
    match shape.limits.format.as_deref().filter(|it| shape.kind == Kind::String && !api.text_formats.contains(*it))? {
        "date-time" => Some(quote!(rt::DateTime)),
        "date" => Some(quote!(rt::Date)),
        "uuid" | "uuid4" => Some(quote!(rt::Uuid)),
        _ => None,
    }
}

/// Whether a parameter of this shape takes whatever converts to it.
pub(super) fn converts(api: &Api, shape: &Shape) -> bool {
    match api.definition(shape) {
        Some(Definition::Enum(_) | Definition::Union { .. }) => true,
        _ => matches!(shape.kind, Kind::String | Kind::Any),
    }
}

/// The parameter type that is easiest to call with, and the expression that makes `value` the bare type.
pub(super) fn parameter(api: &Api, shape: &Shape, value: &TokenStream) -> (TokenStream, TokenStream) {
    let bare = bare_type(api, shape);
    match &shape.kind {
        Kind::List(item) if converts(api, item) && !is_optional(item) => {
            let item = bare_type(api, item);
            (
                quote!(impl IntoIterator<Item = impl Into<#item>>),
                quote!(#value.into_iter().map(Into::into).collect::<#bare>()),
            )
        }
        Kind::List(item) => {
            let item = whole_type(api, item);
            (quote!(impl IntoIterator<Item = #item>), quote!(Vec::from_iter(#value)))
        }
        _ if converts(api, shape) => (quote!(impl Into<#bare>), quote!(#value.into())),
        _ => (bare, value.clone()),
    }
}

/// Whether `shape` holds `owner` with no list or map between them, so that it needs a `Box`.
pub(super) fn contains(api: &Api, shape: &Shape, owner: &str) -> bool {
    reaches(shape, owner, |named| api.types[named].definition.shapes())
}

/// Whether every value of `shape` holds an `owner`.
pub(super) fn requires(api: &Api, shape: &Shape, owner: &str) -> bool {
    reaches(shape, owner, |named| match &api.types[named].definition {
        Definition::Struct { fields, .. } => {
            fields.iter().filter(|field| field.required && !field.shape.nullable).map(|field| &field.shape).collect()
        }
        _ => Vec::new(),
    })
}

fn reaches<'a>(shape: &'a Shape, owner: &str, within: impl Fn(&str) -> Vec<&'a Shape>) -> bool {
    let (mut visited, mut pending) = (std::collections::BTreeSet::new(), vec![shape]);
    while let Some(shape) = pending.pop() {
        match &shape.kind {
            Kind::Named(named) if named == owner => return true,
            Kind::Named(named) if visited.insert(named) => pending.extend(within(named)),
            _ => {}
        }
    }
    false
}
