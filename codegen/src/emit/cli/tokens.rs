//! The commands as Rust: a static tree, the functions that it names, and typed arguments for the flows.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::{Value, json};

use super::{App, Arg, ArgKind, Command, Group, Role};
use crate::{
    Error, Result,
    emit::{descriptor_path, docs, name},
    ident,
    model::Api,
};

/// The fields of each node but its name and children, by the path of its parent and its own word.
type Nodes<'a> = BTreeMap<&'a str, BTreeMap<&'a str, (&'a str, TokenStream)>>;

pub(super) fn program(api: &Api, app: &App, groups: &[Group], commands: &[Command]) -> Result<TokenStream> {
    let sdk: syn::Path = syn::parse_str(&app.sdk).map_err(|cause| Error::at("sdk", cause))?;
    let operations: BTreeMap<_, _> = api.operations.iter().map(|operation| (operation.id(), operation)).collect();
    let (mut entries, mut constants) = (Vec::new(), Vec::new());
    entries.extend(groups.iter().map(|group| (&group.path, &group.about, group.hidden, quote!())));
    for (index, command) in commands.iter().enumerate() {
        let (ident, json) = (format_ident!("COMMAND_{index}"), declaration(app, command).to_string());
        constants.push(quote!(const #ident: &str = #json;));
        let operation =
            command.operation.as_deref().and_then(|id| operations.get(id).copied().or_else(|| api.operation(id)));
        let operation = operation.map(descriptor_path).map(|path| quote!(operation: Some(&#sdk::api::#path),));
        let hidden = |path| command.hidden || command.aliases.contains(path);
        entries.extend(
            command.paths().map(|path| (path, &command.about, hidden(path), quote!(declaration: #ident, #operation))),
        );
    }
    let mut nodes = Nodes::new();
    for (path, about, hidden, fields) in entries {
        let (parent, word) = path.rsplit_once(' ').unwrap_or(("", path));
        nodes.entry(parent).or_default().insert(word, (path, quote!(about: #about, hidden: #hidden, #fields)));
    }
    let App { name, about, start_here, for_agents, api: group, .. } = app;
    let children = children(&nodes, "");
    let (options, option_helps): (Vec<_>, Vec<_>) =
        app.options.iter().map(|(flag, help)| (format!("--{flag}"), help)).unzip();
    let (flags, helps): (Vec<_>, Vec<_>) = app.switches.iter().map(|(flag, help)| (format!("--{flag}"), help)).unzip();
    let args = commands.iter().flat_map(|command| &command.args);
    let never_fails: BTreeSet<_> =
        args.filter(|arg| arg.role == Some(Role::NeverFails)).flat_map(Arg::spellings).collect();
    let others = commands.iter().filter_map(|command| api.operation(&command.instead.as_ref()?.operation));
    let selected = others.filter(|operation| operation.selector.is_some()).map(descriptor_path);
    let handlers = handlers(commands)?;
    Ok(quote! {
        use beakr_cli_runtime::{Handlers, Node, Program, Running, Switch, View};

        /// The program, as it is declared.
        pub const DECLARED: Program = Program {
            root: &ROOT,
            package: env!("CARGO_PKG_NAME"),
            version: env!("CARGO_PKG_VERSION"),
            start_here: #start_here,
            for_agents: #for_agents,
            api: #group,
            switches: &[#(Switch { flag: #flags, help: #helps }),*],
            options: &[#(Switch { flag: #options, help: #option_helps }),*],
            never_fails: &[#(#never_fails),*],
            routes: #sdk::api::OPERATIONS,
            selected: &[#(&#sdk::api::#selected),*],
            ..Program::BLANK
        };

        #handlers

        static ROOT: Node = Node { name: #name, about: #about, children: #children, ..Node::BLANK };

        #(#constants)*
    })
}

fn children(nodes: &Nodes<'_>, parent: &str) -> TokenStream {
    let below = nodes.get(parent).into_iter().flatten().map(|(word, (path, fields))| {
        let children = children(nodes, path);
        quote!(Node { name: #word, #fields children: #children, ..Node::BLANK })
    });
    quote!(&[#(#below),*])
}

/// What the runtime reads a command from: the model, less what its node holds.
fn declaration(app: &App, command: &Command) -> Value {
    let mut json = without(json!(command), &["also", "aliases", "hidden", "about", "operation"]);
    json["args"] = command.args.iter().map(|each| arg(app, command, each)).collect();
    json
}

fn arg(app: &App, command: &Command, arg: &Arg) -> Value {
    let keys = |flags: &[String]| {
        let named = command.args.iter().filter(|other| flags.contains(&other.flag) && other.key != arg.key);
        json!(named.map(|other| &other.key).collect::<Vec<_>>())
    };
    let resolver = app.resolver(arg.resolve.as_ref());
    let usual = resolver.filter(|resolver| resolver.flag == arg.flag && arg.many != Some(true));
    let mut json = json!(arg);
    json["short"] = json!(arg.short.filter(|_| !arg.is_positional()));
    json["complete"] = json!(app.complete.get(&arg.value_name).filter(|_| arg.kind == Some(ArgKind::Text)));
    json["value"] = json!(arg.value.as_ref().map(ToString::to_string));
    json["first"] = json!(resolver.is_some_and(|resolver| resolver.first));
    json["otherwise"] = json!(usual.and_then(|resolver| resolver.otherwise.as_ref()));
    (json["conflicts"], json["requires"]) = (keys(&arg.conflicts), keys(&arg.requires));
    let mut json = without(json, &["field"]);
    if let Some(default) = &arg.default {
        json["default"] = default.as_str().map_or_else(|| default.to_string(), Into::into).into();
    }
    json
}

/// `object`, less these keys and those that have the runtime's default.
fn without(mut object: Value, keys: &[&str]) -> Value {
    let defaults = [json!(null), json!(false), json!(""), json!([]), json!({})];
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, value| !keys.contains(&key.as_str()) && !defaults.contains(value));
    }
    object
}

/// Each function is named once, in a `match`, so that the tree holds no pointer to it.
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
