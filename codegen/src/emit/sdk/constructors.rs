//! A builder for each model whose `new` would compile with its arguments swapped.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::types::{converts, parameter};
use crate::{
    emit::{docs, name},
    ident::Scope,
    model::{Api, Definition, Field, Kind, Type},
};

/// The fields that `new` takes, if two of them take the same values.
pub(super) fn confusable<'a>(api: &Api, owner: &'a Type) -> Option<Vec<&'a Field>> {
    let Definition::Struct { fields, arguments, .. } = &owner.definition else { return None };
    let taken: Vec<_> = fields.iter().filter(|field| arguments.contains(&field.ident)).collect();
    let takes = |field: &&Field| match &field.shape.kind {
        Kind::List(item) if converts(api, item) => "texts".into(),
        _ if converts(api, &field.shape) => "text".into(),
        _ => parameter(api, &field.shape, &quote!()).0.to_string(),
    };
    let kinds: std::collections::BTreeSet<String> = taken.iter().map(takes).collect();
    let is_free = fields.iter().all(|field| field.ident != "builder");
    (owner.sent && is_free && kinds.len() < taken.len()).then_some(taken)
}

/// The builder of `owner`. It has one flag for each of `fields`, and builds only when all are set.
pub(super) fn builder(api: &Api, owner: &Type, fields: &[&Field], visibility: &TokenStream) -> TokenStream {
    let ident = name(&owner.name);
    let flags: Vec<_> = (0..fields.len()).map(|index| format_ident!("SET_{index}")).collect();
    let setters = fields.iter().enumerate().map(|(index, field)| {
        let (setter, about) = (name(&field.ident), docs(&field.docs));
        let (parameter, _) = parameter(api, &field.shape, &quote!(#setter));
        let after = flags.iter().enumerate().map(|(at, flag)| if at == index { quote!(true) } else { quote!(#flag) });
        quote! {
            #about
            #[inline]
            pub fn #setter(self, #setter: #parameter) -> #ident<#(#after),*> {
                #ident(self.0.#setter(#setter))
            }
        }
    });
    let idents: Vec<_> = fields.iter().map(|field| field.ident.as_str()).collect();
    let (build, all_set) = (name(&Scope::reserving(&idents).claim("build".into())), flags.iter().map(|_| quote!(true)));
    let about = docs(&format!("Takes `{}` by name, and then builds a `{ident}`.", idents.join("`, `")));
    quote! {
        #about
        #[derive(Debug, Clone)]
        #[must_use]
        #visibility struct #ident<#(const #flags: bool = false),*>(models::#ident);

        impl models::#ident {
            #about
            #[inline]
            pub fn builder() -> #ident {
                #ident(Default::default())
            }
        }

        impl<#(const #flags: bool),*> #ident<#(#flags),*> {
            #(#setters)*
        }

        impl #ident<#(#all_set),*> {
            /// The value, whose setters take the optional fields.
            #[inline]
            pub fn #build(self) -> models::#ident {
                self.0
            }
        }
    }
}
