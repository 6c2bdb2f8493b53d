//! Operations and their input shapes as static data for the runtime.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::Options;
use crate::{
    emit::{name, option},
    model::{Api, Audience, Definition, Field, Kind, Location, Operation, Output, Paging, Security, Shape},
};

/// One static for each named type that a request can hold.
pub(super) fn named_shapes(api: &Api, options: Options<'_>) -> TokenStream {
    let sent = api.types.values().filter(|named| named.sent && options.visibility(named.audience).is_some());
    let statics = sent.map(|named| {
        let kind = match &named.definition {
            Definition::Struct { fields, closed, .. } => {
                let fields = fields.iter().filter(|field| !field.read_only).map(|each| field(each, &Location::Body));
                quote!(Object { fields: &[#(#fields),*], closed: #closed })
            }
            Definition::Enum(variants) => {
                let values = variants.iter().map(|variant| &variant.value);
                quote!(Enum(&[#(#values),*]))
            }
            Definition::Union { members, .. } => {
                let members = members.iter().map(|member| shape(&member.shape));
                quote!(Either(&[#(#members),*]))
            }
        };
        let ident = name(&named.name);
        quote!(pub(super) static #ident: rt::Shape = rt::Shape::of(rt::Kind::#kind);)
    });
    quote! {
        use ::beakr_runtime as rt;
        use super::__shapes as shapes;
        #(#statics)*
    }
}

/// The `rt::Api` expression.
pub(super) fn api(api: &Api) -> TokenStream {
    let (title, servers, default_security) = (&api.title, &api.servers, security(&api.security));
    let schemes = api.schemes.iter().map(|(name, scheme)| {
        let kind: TokenStream = format!("{scheme:?}").parse().unwrap_or_default();
        quote!(::beakr_runtime::Scheme { name: #name, kind: ::beakr_runtime::SchemeKind::#kind })
    });
    quote!(::beakr_runtime::Api {
        title: #title,
        user_agent: concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")),
        servers: &[#(#servers),*],
        schemes: &[#(#schemes),*],
        default_security: #default_security,
    })
}

fn security(ways: &Security) -> TokenStream {
    quote!(&[#(&[#(#ways),*]),*])
}

/// The `rt::Operation` expression for `operation`, naming only what differs from the blank one.
pub(super) fn operation(api: &Api, operation: &Operation) -> TokenStream {
    let Operation { method, template: path, reserved, summary, description, traits, .. } = operation;
    let id = operation.id();
    let inputs = operation.inputs.iter().map(|input| field(&input.field, &input.location));
    let output = name(output_name(&operation.output));
    let mut set = vec![quote!(id: #id, method: #method, path: #path, summary: #summary, description: #description)];
    set.push(quote!(inputs: &[#(#inputs),*], output: rt::Output::#output));
    set.extend(Some(api.reply_fields(operation)).filter(|it| !it.is_empty()).map(|it| quote!(reply_fields: #it)));
    set.extend(operation.scope.as_ref().map(|scope| quote!(scope: Some(#scope))));
    set.extend(operation.selector.as_ref().map(|(field, value)| quote!(selector: Some((#field, #value)))));
    set.extend(operation.body.as_ref().map(|body| {
        let (media_type, required, shape) = (&body.media_type, body.required, shape(&body.shape));
        let part_types = body.part_types.iter().map(|(field, listed)| quote!((#field, #listed)));
        let (fields, styles): (Vec<_>, Vec<_>) = body.form_styles.iter().map(|it| (&it.0, location(&it.1))).unzip();
        let others = body.others();
        quote!(body: Some(rt::Body {
            media_type: #media_type,
            others: &[#(#others),*],
            required: #required,
            shape: #shape,
            part_types: &[#(#part_types),*],
            form_styles: &[#((#fields, #styles)),*],
        }))
    }));
    set.extend(operation.paging.as_ref().map(
        |Paging { style, input, size, rows, next, more, total, links, .. }| {
            let (size, total) = (option(size.as_ref()), option(total.as_ref()));
            let style: TokenStream = format!("{style:?}").parse().unwrap_or_default();
            quote!(paging: Some(rt::Paging {
                style: rt::PageStyle::#style, cursor: #input, size: #size, rows: #rows, next: #next, more: #more,
                total: #total, links: #links,
            }))
        },
    ));
    set.extend(operation.security.as_ref().map(security).map(|ways| quote!(security: Some(#ways))));
    set.extend(Some(operation.oauth_scopes.join(" ")).filter(|it| !it.is_empty()).map(|it| quote!(oauth_scopes: #it)));
    set.extend(operation.server.as_ref().map(|server| quote!(server: Some(#server))));
    set.extend(operation.accept.as_ref().map(|accept| quote!(accept: Some(#accept))));
    set.extend(operation.stream().map(|stream| quote!(stream: Some(#stream))));
    set.extend((!reserved.is_empty()).then(|| quote!(reserved: &[#(#reserved),*])));
    set.extend(traits.timeout.map(|seconds| quote!(timeout: Some(::std::time::Duration::from_secs(#seconds)))));
    set.extend(flags([
        ("reads", traits.reads),
        ("destructive", traits.destructive),
        ("replays", traits.replays),
        ("mints", traits.mints),
        ("anonymous", traits.anonymous),
        ("private", operation.audience != Audience::Public),
    ]));
    quote!(rt::Operation { #(#set,)* ..rt::Operation::BLANK })
}

pub(super) fn output_name(output: &Output) -> &'static str {
    match output {
        Output::Empty => "Empty",
        Output::Json(_) => "Json",
        Output::Text => "Text",
        Output::Bytes => "Bytes",
        Output::Events => "Events",
        Output::Lines => "Lines",
    }
}

fn location(location: &Location) -> TokenStream {
    let location = match location {
        Location::JoinedQuery(separator) => quote!(JoinedQuery(#separator)),
        Location::Within(key) => quote!(Within(#key)),
        plain => {
            let variant = name(&format!("{plain:?}"));
            quote!(#variant)
        }
    };
    quote!(rt::Location::#location)
}

fn field(field: &Field, place: &Location) -> TokenStream {
    let Field { name: wire, required, docs, .. } = field;
    let (location, shape) = (location(place), shape(&field.shape));
    quote!(rt::Field { name: #wire, location: #location, required: #required, docs: #docs, shape: #shape })
}

fn shape(shape: &Shape) -> TokenStream {
    let kind = match &shape.kind {
        Kind::List(item) => {
            let item = self::shape(item);
            quote!(List(&#item))
        }
        Kind::Map(value) => {
            let value = self::shape(value);
            quote!(Map(&#value))
        }
        Kind::Named(named) => {
            let named = name(named);
            quote!(Named(&&shapes::#named))
        }
        scalar => {
            let variant = name(&format!("{scalar:?}"));
            quote!(#variant)
        }
    };
    let limits = &shape.limits;
    let mut set: Vec<_> =
        flags([("nullable", shape.nullable), ("above_min", limits.above_min), ("below_max", limits.below_max)])
            .collect();
    set.extend(limits.min.map(Literal::f64_unsuffixed).map(|min| quote!(min: Some(#min))));
    set.extend(limits.max.map(Literal::f64_unsuffixed).map(|max| quote!(max: Some(#max))));
    set.extend(limits.pattern.as_ref().map(|pattern| quote!(pattern: Some(#pattern))));
    set.extend(limits.format.as_ref().map(|format| quote!(format: Some(#format))));
    set.extend(shape.default.as_ref().map(ToString::to_string).map(|default| quote!(default: Some(#default))));
    let plain = quote!(rt::Shape::of(rt::Kind::#kind));
    if set.is_empty() { plain } else { quote!(rt::Shape { #(#set,)* ..#plain }) }
}

fn flags<const N: usize>(flags: [(&str, bool); N]) -> impl Iterator<Item = TokenStream> {
    flags.into_iter().filter(|(_, on)| *on).map(|(flag, _)| name(flag)).map(|flag| quote!(#flag: true))
}
