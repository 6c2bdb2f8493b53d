//! A Cargo feature for each area, so that a user of a large SDK compiles only what they call.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Expr, ImplItem, Item, parse_quote};

use super::unions;
use crate::model::{Api, Audience, Kind, Shape};

/// The features that each area and type needs. By default there are none, and everything is compiled.
#[derive(Debug, Default)]
pub struct Features {
    areas: BTreeMap<String, String>,
    /// Any one of them is enough.
    types: BTreeMap<String, BTreeSet<String>>,
}

impl Features {
    /// Turns on all the others. No area's name has a hyphen, so none is called this.
    pub const ALL: &str = "all-areas";
    /// For the types that no operation uses, such as the payloads of webhooks.
    const OTHER_MODELS: &str = "other-models";

    /// One feature for each area of `api`.
    pub fn of(api: &Api) -> Self {
        let feature = |area: &String| match area.as_str() {
            "cli" | "default" => format!("{area}-api"),
            _ => area.clone(),
        };
        let areas: BTreeMap<_, _> = api.areas.keys().map(|area| (area.clone(), feature(area))).collect();
        let mut types = BTreeMap::<String, BTreeSet<String>>::new();
        for (area, feature) in &areas {
            let operations = api.operations.iter().filter(|operation| operation.area == *area);
            for name in api.reachable(operations.flat_map(|operation| operation.sent().chain(operation.received()))) {
                types.entry(name.into()).or_default().insert(feature.clone());
            }
        }
        let unused = api.types.values().filter(|it| it.audience == Audience::Public && !types.contains_key(&it.name));
        let unused: Vec<_> = unused.map(|named| Shape::of(Kind::Named(named.name.clone()))).collect();
        for name in api.reachable(&unused) {
            types.entry(name.into()).or_default().insert(Self::OTHER_MODELS.into());
        }
        for (alias, same) in unions::aliases(api) {
            let needed = types.get(alias).cloned().unwrap_or_default();
            types.entry(same.into()).or_default().extend(needed);
        }
        Self { areas, types }
    }

    /// The name of each, less [`ALL`](Self::ALL).
    pub fn names(&self) -> BTreeSet<&str> {
        self.areas.values().chain(self.types.values().flatten()).map(String::as_str).collect()
    }

    /// `file`, with each item that belongs to a type or an area behind the features of that.
    pub(super) fn gate(&self, file: TokenStream) -> TokenStream {
        // What does not parse is reported when it is written.
        let parsed = Some(&file).filter(|_| !self.areas.is_empty()).and_then(|it| syn::parse2(it.clone()).ok());
        let Some(syn::File { mut items, .. }) = parsed else { return file };
        items.iter_mut().for_each(|item| self.gate_item(item));
        items.iter().map(ToTokens::to_token_stream).collect()
    }

    fn gate_item(&self, item: &mut Item) {
        match item {
            Item::Struct(it) => it.attrs.extend(self.of_type(&it.ident)),
            Item::Enum(it) => it.attrs.extend(self.of_type(&it.ident)),
            Item::Type(it) => it.attrs.extend(self.of_type(&it.ident)),
            Item::Macro(it) => it.attrs.extend(first_word(&it.mac.tokens).and_then(|name| self.of_type(&name))),
            Item::Mod(it) => match &mut it.content {
                Some((_, items)) if !matches!(items[..], [Item::Macro(_)]) => {
                    items.iter_mut().for_each(|item| self.gate_item(item));
                }
                _ => it.attrs.extend(self.of_area(&it.ident)),
            },
            Item::Static(it) => {
                if let Expr::Reference(list) = &mut *it.expr {
                    self.gate_descriptors(&mut list.expr);
                }
            }
            Item::Impl(it) => {
                let syn::Type::Path(owner) = &*it.self_ty else { return };
                if owner.path.segments[0].ident != "crate" {
                    return it.attrs.extend(owner.path.segments.last().and_then(|last| self.of_type(&last.ident)));
                }
                for accessor in &mut it.items {
                    if let ImplItem::Fn(accessor) = accessor {
                        accessor.attrs.extend(self.of_area(&accessor.sig.ident));
                    }
                }
            }
            _ => {}
        }
    }

    /// The entries of a list such as `[&area::OPERATION]`.
    fn gate_descriptors(&self, list: &mut Expr) {
        let Expr::Array(list) = list else { return };
        for entry in &mut list.elems {
            if let Expr::Reference(entry) = entry {
                entry.attrs.extend(first_word(&entry.expr.to_token_stream()).and_then(|area| self.of_area(&area)));
            }
        }
    }

    pub(super) fn of_area(&self, area: &impl ToString) -> Option<Attribute> {
        self.areas.get(&area.to_string()).map(|feature| parse_quote!(#[cfg(feature = #feature)]))
    }

    fn of_type(&self, name: &impl ToString) -> Option<Attribute> {
        Some(match &Vec::from_iter(self.types.get(&name.to_string())?)[..] {
            [only] => parse_quote!(#[cfg(feature = #only)]),
            several => parse_quote!(#[cfg(any(#(feature = #several),*))]),
        })
    }
}

fn first_word(tokens: &TokenStream) -> Option<TokenTree> {
    tokens.clone().into_iter().next()
}
