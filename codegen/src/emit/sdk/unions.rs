//! Unions: an enum of their members, and the marks by which the runtime tells those apart.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::types::{bare_type, contains, is_optional, whole_type};
use crate::{
    emit::name,
    model::{Api, Audience, Definition, Field, Kind, Member, Shape, Type},
};

/// For each union that has the same members as one with a shorter name, that name.
pub(super) fn aliases(api: &Api) -> BTreeMap<&str, &str> {
    let (mut first, mut aliases) = (HashMap::new(), BTreeMap::new());
    let mut public: Vec<_> = api.types.values().filter(|named| named.audience == Audience::Public).collect();
    public.sort_by_key(|named| named.name.len());
    for named in public {
        let Definition::Union { members, tag } = &named.definition else { continue };
        // One that holds a union might come to hold itself.
        if members.iter().any(|member| is_union(api, &member.shape)) {
            continue;
        }
        let spelled = |it: &Member| (it.ident.clone(), whole_type(api, &it.shape).to_string(), it.tags.clone());
        let mut key: Vec<_> = members.iter().map(spelled).collect();
        key.sort();
        let same = *first.entry((key, tag)).or_insert(named.name.as_str());
        aliases.extend((same != named.name).then_some((named.name.as_str(), same)));
    }
    aliases
}

pub(super) fn emit(api: &Api, owner: &Type, head: TokenStream, visibility: TokenStream) -> TokenStream {
    let Definition::Union { members, tag } = &owner.definition else { return quote!() };
    let ident = name(&owner.name);
    let (mut variants, mut candidates, mut conversions) = (Vec::new(), Vec::new(), Vec::new());
    for (index, member) in members.iter().enumerate() {
        let (variant, shape) = (name(&member.ident), &member.shape);
        let (held, bare) = (whole_type(api, shape), bare_type(api, shape));
        let recursive = contains(api, shape, &owner.name);
        variants.push(if recursive { quote!(#variant(Box<#held>)) } else { quote!(#variant(#held)) });
        let wrap = |value: TokenStream| {
            let value = if is_optional(shape) { quote!(Some(#value)) } else { value };
            if recursive { quote!(Box::new(#value)) } else { value }
        };
        let mut marks = marks(api, members, member, tag.as_deref());
        let mut decode = quote!(rt::union::decode);
        if is_union(api, shape) {
            // An inner union would take any value as unrecognized, ahead of the member that it is.
            let inner = wrap(quote!(inner));
            decode = quote!((|value| rt::union::choose(value, <#bare>::__MEMBERS).map(|inner| #inner)));
            marks.extend(unites(api, shape, &owner.name).then(|| quote!(.never_read())));
        }
        let index = Literal::usize_unsuffixed(index);
        candidates.push(quote!(#index #variant = #marks => #decode));
        let twins = members.iter().filter(|other| source(api, &other.shape) == source(api, shape)).count();
        if twins == 1 && shape.kind != Kind::Named(owner.name.clone()) {
            let text = (bare.to_string() == "String").then(|| (quote!(&str), quote!(value.into())));
            for (from, value) in [(bare, quote!(value))].into_iter().chain(text) {
                let value = wrap(value);
                conversions.push(quote! {
                    impl From<#from> for #ident {
                        #[inline]
                        fn from(value: #from) -> Self {
                            Self::#variant(#value)
                        }
                    }
                });
            }
        }
    }
    quote! {
        #[derive(Debug, Clone, PartialEq)]
        #head
        #visibility enum #ident {
            #(#variants,)*
            /// A value that fits no member.
            Unrecognized(rt::Value),
        }
        rt::marked_union!(#ident #(, #candidates)*);
        #(#conversions)*
    }
}

/// What a `From` would start from. Any two unions count as one, as either may be another's alias.
fn source(api: &Api, shape: &Shape) -> String {
    match &shape.kind {
        _ if is_union(api, shape) => "union".into(),
        Kind::List(item) => format!("[{}]", source(api, item)),
        Kind::Map(value) => format!("{{{}}}", source(api, value)),
        _ => bare_type(api, shape).to_string(),
    }
}

fn is_union(api: &Api, shape: &Shape) -> bool {
    matches!(api.definition(shape), Some(Definition::Union { .. }))
}

/// Whether `shape` leads to `owner` through unions alone, so that one value would be tried for ever.
fn unites(api: &Api, shape: &Shape, owner: &str) -> bool {
    let (mut visited, mut pending) = (Vec::new(), vec![shape]);
    while let Some(shape) = pending.pop() {
        match &shape.kind {
            Kind::Named(named) if named == owner => return true,
            Kind::Named(named) if is_union(api, shape) && !visited.contains(&named) => {
                visited.push(named);
                pending.extend(api.types[named].definition.shapes());
            }
            _ => {}
        }
    }
    false
}

/// The `rt::union::Member` expression for `member`.
fn marks(api: &Api, members: &[Member], member: &Member, tag: Option<&str>) -> TokenStream {
    let shape = innermost(&member.shape);
    let fields = api.fields(shape);
    let (mut choices, mut tags) = (Vec::new(), Vec::new());
    if let Some(tag) = tag.filter(|_| !member.tags.is_empty()) {
        let default = fields.iter().find(|field| field.name == tag).and_then(|field| field.shape.default.as_ref());
        let mut values: Vec<_> = member.tags.iter().map(|value| Value::from(value.as_str())).collect();
        values.sort_by_key(|value| Some(value) != default);
        tags.push(listing(tag, &values));
    }
    for field in fields.iter().filter(|field| tag != Some(field.name.as_str()) || member.tags.is_empty()) {
        // A constant is a tag if another object lacks it. One that all share may be a value that will grow.
        let own = values(api, &field.shape);
        let same = |other: &Field| other.name == field.name && values(api, &other.shape) == own;
        let lacks = |others: &[Field]| !others.is_empty() && !others.iter().any(same);
        let is_tag = own.len() == 1 && members.iter().map(|it| api.fields(innermost(&it.shape))).any(lacks);
        if is_tag && (field.required || field.shape.default.is_some()) {
            tags.push(listing(&field.name, &own));
        } else if !own.is_empty() {
            choices.push(listing(&field.name, &own));
        }
    }
    let names = fields.iter().map(|field| &field.name);
    let values = values(api, shape).into_iter().map(|value| value.to_string());
    quote!(rt::union::Member::new(&[#(#names),*], &[#(#choices),*], &[#(#tags),*], &[#(#values),*]))
}

fn innermost(shape: &Shape) -> &Shape {
    if let Kind::List(item) = &shape.kind { innermost(item) } else { shape }
}

/// The only values that `shape` takes, if it lists them.
fn values(api: &Api, shape: &Shape) -> Vec<Value> {
    match api.definition(shape) {
        Some(Definition::Enum(variants)) => variants.iter().map(|variant| variant.value.as_str().into()).collect(),
        _ => shape.limits.values.clone(),
    }
}

fn listing(field: &str, values: &[Value]) -> TokenStream {
    let values = values.iter().map(Value::to_string);
    quote!((#field, &[#(#values),*]))
}
