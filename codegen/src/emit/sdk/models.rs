//! Structs and enums. Each keeps what it does not know, and can grow without breaking.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{
    Options, constructors,
    types::{bare_type, contains, formatted, is_optional, parameter, requires},
    unions,
};
use crate::{
    emit::{docs, name},
    ident::Scope,
    model::{Api, Definition, Field, IntegerEnum, Kind, Type, Variant},
};

pub(super) fn emit(api: &Api, options: Options<'_>) -> TokenStream {
    let aliases = unions::aliases(api);
    let (mut items, mut builders) = (Vec::new(), Vec::new());
    for named in api.types.values() {
        let Some(visibility) = options.visibility(named.audience) else { continue };
        let about = docs(&named.docs);
        let head = quote!(#about #[non_exhaustive]);
        let confusable = constructors::confusable(api, named);
        builders.extend(confusable.map(|fields| constructors::builder(api, named, &fields, &visibility)));
        items.push(match (&named.definition, aliases.get(named.name.as_str())) {
            (_, Some(same)) => {
                let (ident, same) = (name(&named.name), name(same));
                quote!(#about pub type #ident = #same;)
            }
            (Definition::Struct { fields, arguments, .. }, _) => {
                structure(api, named, fields, arguments, head, visibility)
            }
            (Definition::Enum(variants), _) => enumeration(named, variants, head, visibility),
            (Definition::Union { .. }, _) => unions::emit(api, named, head, visibility),
        });
    }
    items.extend(api.integer_enums.iter().map(|(ident, listed)| integer_enumeration(ident, listed)));
    items.extend((!builders.is_empty()).then(|| {
        quote! {
            /// What each model's `builder()` gives.
            pub mod builders {
                use ::beakr_runtime as rt;
                use crate::models;
                #(#builders)*
            }
        }
    }));
    quote! {
        use ::beakr_runtime as rt;
        use crate::models;
        #(#items)*
    }
}

/// How a struct holds a field.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    /// Always there.
    Plain,
    /// Empty when absent: a list or map of a reply.
    Defaulted,
    /// `None` is written as `null`.
    OrNull,
    /// `None` is left out.
    OrAbsent,
    /// Absent, `null` or a value.
    ThreeState,
}

impl Holder {
    fn of(api: &Api, owner: &Type, field: &Field) -> Self {
        let one_way = field.write_only || (field.read_only && owner.sent);
        match (field.required, is_optional(&field.shape)) {
            (true, _) if one_way => Self::OrAbsent,
            // No finite value has it, so the document means that it may be left out.
            (true, false) if requires(api, &field.shape, &owner.name) => Self::OrAbsent,
            (true, false) => Self::Plain,
            (false, true) if owner.sent => Self::ThreeState,
            (_, true) => Self::OrNull,
            _ if !owner.sent && matches!(field.shape.kind, Kind::List(_) | Kind::Map(_)) => Self::Defaulted,
            _ => Self::OrAbsent,
        }
    }
}

/// The type of a field, as it is written.
#[cfg(feature = "cli")]
pub(crate) fn field_type(api: &Api, owner: &Type, field: &Field) -> String {
    let bare = bare_type(api, &field.shape).to_string().replace(' ', "");
    let bare = if contains(api, &field.shape, &owner.name) { format!("Box<{bare}>") } else { bare };
    match Holder::of(api, owner, field) {
        Holder::Plain | Holder::Defaulted => bare,
        Holder::OrNull | Holder::OrAbsent => format!("Option<{bare}>"),
        Holder::ThreeState => format!("rt::Nullable<{bare}>"),
    }
}

/// Whether the model has a `builder()`.
#[cfg(feature = "cli")]
pub(crate) fn has_builder(api: &Api, owner: &Type) -> bool {
    constructors::confusable(api, owner).is_some()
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
    let (mut members, mut layout, mut setters) = (Vec::new(), Vec::new(), Vec::new());
    let mut constructor = vec![(quote!(), quote!()); arguments.len()];
    let mut constants = Vec::new();
    for field in fields {
        let (ident, wire, about, holder) =
            (name(&field.ident), &field.name, docs(&field.docs), Holder::of(api, owner, field));
        let (parameter, mut value) = parameter(api, &field.shape, &quote!(#ident));
        let mut bare = bare_type(api, &field.shape);
        if contains(api, &field.shape, &owner.name) {
            (bare, value) = (quote!(Box<#bare>), quote!(Box::new(#value)));
        }
        let (held, value) = match holder {
            Holder::Plain | Holder::Defaulted => (bare, value),
            Holder::OrNull | Holder::OrAbsent => (quote!(Option<#bare>), quote!(Some(#value))),
            Holder::ThreeState => (quote!(rt::Nullable<#bare>), quote!(rt::Nullable::Value(#value))),
        };
        let rule = match holder {
            Holder::Plain => quote!(REQUIRED),
            Holder::OrNull => quote!(OR_NULL),
            _ => quote!(OPTIONAL),
        };
        let blank = (holder != Holder::Plain && formatted(api, &field.shape).is_some()).then(|| quote!(or_blank));
        let at = Literal::usize_unsuffixed(members.len());
        layout.push(quote!(#at #ident = #wire #rule #blank));
        members.push(quote!(#about pub #ident: #held));
        if let Some(position) = arguments.iter().position(|argument| *argument == field.ident) {
            constructor[position] = (quote!(#ident: #parameter), quote!(#ident: #value));
        } else if let Some(only) = api.definition(&field.shape).and_then(Definition::constant)
            && holder == Holder::Plain
        {
            let only = &only.value;
            constants.push(quote!(#ident: #only.into()));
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
        #[derive(Debug, Clone, Default, PartialEq)]
        #head
        #visibility struct #ident {
            #(#members,)*
            /// Fields that the contract does not declare.
            pub extra: rt::Object,
        }
        rt::record!(#ident #(, #layout)*);

        impl #ident {
            /// A value with these fields set.
            #[inline]
            pub fn new(#(#parameters),*) -> Self {
                Self { #(#values,)* #(#constants,)* ..Default::default() }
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

fn integer_enumeration(ident: &str, IntegerEnum { docs: about, variants }: &IntegerEnum) -> TokenStream {
    let (ident, about) = (name(ident), docs(about));
    let names: Vec<_> = variants.iter().map(|(variant, _)| name(variant)).collect();
    let values = variants.iter().map(|(_, value)| Literal::i64_unsuffixed(*value));
    let abouts = variants.iter().map(|(_, value)| docs(&format!("`{value}`")));
    quote! {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #about
        #[non_exhaustive]
        pub enum #ident {
            #(#abouts #names,)*
            /// A value that the contract does not list.
            Unrecognized(i64),
        }
        rt::open_integer_enum!(#ident #(, #names = #values)*);
    }
}
