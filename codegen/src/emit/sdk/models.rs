//! Structs, enums and unions. Each keeps what it does not know, and can grow without breaking.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    Options,
    types::{bare_type, is_optional, parameter, rust_type},
};
use crate::{
    emit::{docs, name},
    ident::Scope,
    model::{Api, Definition, Field, Kind, Member, Shape, Type, Variant},
};

pub(super) fn emit(api: &Api, options: Options<'_>) -> TokenStream {
    let items = api.types.values().filter_map(|named| {
        let visibility = options.visibility(named.audience)?;
        let about = docs(&named.docs);
        let head = quote!(#about #[non_exhaustive]);
        Some(match &named.definition {
            Definition::Struct { fields, arguments, .. } => structure(api, named, fields, arguments, head, visibility),
            Definition::Enum(variants) => enumeration(named, variants, head, visibility),
            Definition::Union { members, tag } => union(api, named, members, tag.as_deref(), head, visibility),
        })
    });
    quote! {
        use ::beakr_runtime::{self as rt, serde};
        use crate::models;
        #(#items)*
    }
}

/// How a struct holds a field.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    /// Always there.
    Plain,
    /// A list or map of a reply, empty when absent.
    Defaulted,
    /// `None` is written as `null`.
    OrNull,
    /// `None` is left out.
    OrAbsent,
    /// Absent, `null` or a value.
    ThreeState,
}

impl Holder {
    fn of(owner: &Type, field: &Field) -> Self {
        match (field.required, is_optional(&field.shape)) {
            (true, false) => Self::Plain,
            (false, true) if owner.sent => Self::ThreeState,
            (_, true) => Self::OrNull,
            _ if !owner.sent && matches!(field.shape.kind, Kind::List(_) | Kind::Map(_)) => Self::Defaulted,
            _ => Self::OrAbsent,
        }
    }
}

fn structure(
    api: &Api,
    owner: &Type,
    fields: &[Field],
    arguments: &[String],
    head: TokenStream,
    visibility: TokenStream,
) -> TokenStream {
    let mut scope = Scope::reserving(&fields.iter().map(|field| field.ident.as_str()).collect::<Vec<_>>());
    let (mut members, mut setters) = (Vec::new(), Vec::new());
    let mut constructor = vec![(quote!(), quote!()); arguments.len()];
    for field in fields {
        let (ident, wire, about, holder) =
            (name(&field.ident), &field.name, docs(&field.docs), Holder::of(owner, field));
        let (parameter, mut value) = parameter(api, &field.shape, &quote!(#ident));
        let mut bare = bare_type(&field.shape);
        if contains(api, &field.shape, &owner.name) {
            (bare, value) = (quote!(Box<#bare>), quote!(Box::new(#value)));
        }
        let (held, value, rule) = match holder {
            Holder::Plain => (bare, value, quote!()),
            Holder::Defaulted => (bare, value, quote!(#[serde(default)])),
            Holder::OrNull => (quote!(Option<#bare>), quote!(Some(#value)), quote!()),
            Holder::OrAbsent => {
                (quote!(Option<#bare>), quote!(Some(#value)), quote!(#[serde(skip_serializing_if = "Option::is_none")]))
            }
            Holder::ThreeState => (
                quote!(rt::Nullable<#bare>),
                quote!(rt::Nullable::Value(#value)),
                quote!(#[serde(default, skip_serializing_if = "rt::Nullable::is_absent")]),
            ),
        };
        let rename = (field.ident != *wire).then(|| quote!(#[serde(rename = #wire)]));
        members.push(quote!(#about #rename #rule pub #ident: #held));
        if let Some(position) = arguments.iter().position(|argument| *argument == field.ident) {
            constructor[position] = (quote!(#ident: #parameter), quote!(#ident: #value));
        }
        let about = docs(&format!("Sets `{wire}`."));
        setters.push(quote! {
            #about
            #[inline]
            #[must_use]
            pub fn #ident(mut self, #ident: #parameter) -> Self {
                self.#ident = #value;
                self
            }
        });
        if holder == Holder::ThreeState {
            let (clear, about) =
                (name(&scope.claim(format!("clear_{}", field.ident))), docs(&format!("Sends `{wire}` as `null`.")));
            setters.push(quote! {
                #about
                #[inline]
                #[must_use]
                pub fn #clear(mut self) -> Self {
                    self.#ident = rt::Nullable::Null;
                    self
                }
            });
        }
    }
    let (ident, (parameters, values)) = (name(&owner.name), constructor.into_iter().unzip::<_, _, Vec<_>, Vec<_>>());
    quote! {
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(crate = "rt::serde")]
        #head
        #visibility struct #ident {
            #(#members,)*
            /// Fields that the contract does not declare.
            #[serde(flatten)]
            pub extra: rt::Object,
        }

        impl #ident {
            /// A value with these fields set.
            #[inline]
            pub fn new(#(#parameters),*) -> Self {
                Self { #(#values,)* ..Default::default() }
            }
            #(#setters)*
        }
    }
}

fn enumeration(owner: &Type, variants: &[Variant], head: TokenStream, visibility: TokenStream) -> TokenStream {
    let ident = name(&owner.name);
    let names: Vec<_> = variants.iter().map(|variant| name(&variant.ident)).collect();
    let values = variants.iter().map(|variant| &variant.value);
    let abouts = variants.iter().map(|variant| docs(&format!("`{}`", variant.value)));
    quote! {
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        #head
        #visibility enum #ident {
            #(#abouts #names,)*
            /// A value that the contract does not list.
            Unrecognized(String),
        }
        rt::open_enum!(#ident #(, #names = #values)*);
    }
}

fn union(
    api: &Api,
    owner: &Type,
    members: &[Member],
    tag: Option<&str>,
    head: TokenStream,
    visibility: TokenStream,
) -> TokenStream {
    let ident = name(&owner.name);
    let (mut variants, mut choices) = (Vec::new(), Vec::new());
    for Member { ident, shape, tags } in members {
        let (variant, held, recursive) = (name(ident), rust_type(shape), contains(api, shape, &owner.name));
        variants.push(if recursive { quote!(#variant(Box<#held>)) } else { quote!(#variant(#held)) });
        choices.push(match tag.filter(|_| !tags.is_empty()) {
            Some(tag) => quote!(#variant if matches!(value[#tag].as_str(), Some(#(#tags)|*))),
            // A union that is its own member would be tried forever on the same value.
            None if recursive && matches!(api.definition(shape), Some(Definition::Union { .. })) => continue,
            None => quote!(#variant if true),
        });
    }
    quote! {
        #[derive(Debug, Clone, PartialEq, serde::Serialize)]
        #[serde(crate = "rt::serde", untagged)]
        #head
        #visibility enum #ident {
            #(#variants,)*
            /// A value that fits no member.
            Unrecognized(rt::Value),
        }
        rt::open_union!(#ident, |value| #(#choices),*);
    }
}

/// Whether `shape` holds `owner` with no list or map between them, so that it needs a `Box`.
fn contains(api: &Api, shape: &Shape, owner: &str) -> bool {
    let (mut visited, mut pending) = (BTreeSet::new(), vec![shape]);
    while let Some(shape) = pending.pop() {
        match &shape.kind {
            Kind::Named(named) if named == owner => return true,
            Kind::Named(named) if visited.insert(named) => pending.extend(api.types[named].definition.shapes()),
            _ => {}
        }
    }
    false
}
