//! What commands need of Rust: the functions that they name, and typed arguments for the flows.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::{App, Arg, ArgKind, Command};
use crate::{
    Error, Result,
    emit::{docs, name},
    ident,
};

/// The file of the program's records, beside its Rust.
pub(super) const CATALOG: &str = "commands.catalog";

pub(super) fn program(app: &App, commands: &[Command]) -> Result<TokenStream> {
    let sdk: syn::Path = syn::parse_str(&app.sdk).map_err(|cause| Error::at("sdk", cause))?;
    let handlers = handlers(commands)?;
    Ok(quote! {
        use beakr_cli_runtime::{Handlers, Program, Running, View};
        use beakr_runtime::catalog::Reader;

        /// The program, as it is declared.
        pub fn declared() -> Program {
            static CATALOG: Reader = Reader::embedded(include_str!(#CATALOG), Some(&#sdk::api::CATALOG));
            Program { package: env!("CARGO_PKG_NAME"), version: env!("CARGO_PKG_VERSION"), ..Program::read(&CATALOG) }
        }

        #handlers
    })
}

/// The catalog names a function, and a `match` leads to it.
fn handlers(commands: &[Command]) -> Result<TokenStream> {
    let (mut flows, mut views, mut resolvers) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for command in commands {
        let function = |path: &str| {
            let function = syn::parse_str::<syn::Path>(&if path.starts_with("crate::") {
                path.into()
            } else {
                format!("crate::commands::{path}")
            });
            function.map_err(|cause| Error::at(&command.path, cause))
        };
        if let Some(flow) = command.flow.as_deref().map(function).transpose()? {
            let (path, arguments) = (&command.path, name(&ident::camel(&command.path)));
            flows.push(quote!(#path => Box::pin(async move { #flow(self, crate::args::#arguments::read(self, call)?.into()).await.map(View::from) }),));
        }
        for view in command.view.iter().chain(command.instead.iter().flat_map(|it| &it.view)) {
            views.insert(view, function(view)?);
        }
        for name in command.args.iter().filter_map(|arg| arg.resolve.as_ref()) {
            resolvers
                .insert(name, function(&if name.contains("::") { name.clone() } else { format!("resolve::{name}") })?);
        }
    }
    let views = views
        .iter()
        .map(|(name, view)| quote!(#name => #view(self, beakr_cli_runtime::command::decode(json)?).map(View::from),));
    let resolvers = resolvers.iter().map(|(name, resolver)| quote!(#name => Box::pin(#resolver(self, given)),));
    Ok(quote! {
        impl Handlers for crate::Context {
            fn flow(&self, path: &str, call: Option<beakr_runtime::Call>) -> Running<'_, View> {
                match path {
                    #(#flows)*
                    _ => unreachable!("{path} has no flow"),
                }
            }

            fn view(&self, name: &str, json: &[u8]) -> beakr_runtime::Result<View> {
                match name {
                    #(#views)*
                    _ => unreachable!("no command names the view {name}"),
                }
            }

            fn resolve(&self, name: &str, given: Option<String>) -> Running<'_, Option<String>> {
                match name {
                    #(#resolvers)*
                    _ => unreachable!("no command names the resolver {name}"),
                }
            }
        }
    })
}

pub(super) fn flow_arguments(commands: &[Command]) -> TokenStream {
    let structs = commands.iter().filter(|command| command.flow.is_some()).map(|command| {
        let (ident, about) =
            (name(&ident::camel(&command.path)), docs(&format!("The arguments of `{}`.", command.path)));
        let keys: Vec<_> = command.args.iter().map(|arg| &arg.key).collect();
        let (fields, types): (Vec<_>, Vec<_>) = command.args.iter().map(|arg| (name(&arg.key), rust_type(arg))).unzip();
        // A flow that needs only the call takes that, so that several commands can share it.
        let (call_field, call_value, call_alone) = match command.operation {
            Some(_) => (
                quote!(pub call: beakr_runtime::Call,),
                quote!(call: call.expect("built for every command with an operation"),),
                quote!(impl From<#ident> for beakr_runtime::Call { fn from(args: #ident) -> Self { args.call } }),
            ),
            None => Default::default(),
        };
        quote! {
            #about
            pub struct #ident {
                #(pub #fields: #types,)*
                #call_field
            }

            impl #ident {
                pub fn read(cx: &crate::Context, call: Option<beakr_runtime::Call>) -> beakr_runtime::Result<Self> {
                    Ok(Self { #(#fields: cx.arg(#keys)?,)* #call_value })
                }
            }

            #call_alone
        }
    });
    quote!(#(#structs)*)
}

fn rust_type(arg: &Arg) -> TokenStream {
    let one = match arg.kind.unwrap_or_default() {
        ArgKind::Switch => return quote!(bool),
        ArgKind::Toggle => quote!(bool),
        ArgKind::Text => quote!(String),
        ArgKind::Path => quote!(std::path::PathBuf),
        ArgKind::Integer if arg.min.is_some_and(|min| min >= 0) => quote!(u64),
        ArgKind::Integer => quote!(i64),
        ArgKind::Number => quote!(f64),
        ArgKind::Json => quote!(beakr_runtime::Value),
    };
    match (arg.many, arg.required == Some(true) || arg.default.is_some()) {
        (Some(true), _) => quote!(Vec<#one>),
        (_, true) => one,
        (_, false) => quote!(Option<#one>),
    }
}
