//! One area: a method for each operation, and the builder that the method returns.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::{
    Options,
    failures::Failures,
    types::{bare_type, converts, is_optional, parameter, whole_type},
};
use crate::{
    emit::{docs, name},
    ident::{self, Scope},
    model::{Api, Audience, Body, Input, Kind, Operation, Output},
};

pub(super) fn emit(api: &Api, handle: &Ident, operations: &[&Operation], options: Options<'_>) -> TokenStream {
    let (mut scope, mut failures) = (Scope::default(), Failures::default());
    let (mut methods, mut items) = (Vec::new(), Vec::new());
    for operation in operations {
        let request = Request {
            api,
            operation,
            builder: name(&scope.claim(format!("{}Request", ident::camel(&operation.name).trim_end_matches('_')))),
            descriptor: name(&operation.name.to_uppercase()),
            visibility: options.visibility(operation.audience).unwrap_or_default(),
        };
        methods.push(request.method());
        items.push(request.items());
        if !operation.errors.is_empty() && operation.audience == Audience::Public {
            let ident = scope.claim(format!("{}Error", ident::camel(&operation.name).trim_end_matches('_')));
            items.push(failures.emit(api, operation, name(&ident)));
        }
    }
    quote! {
        use ::beakr_runtime as rt;
        use crate::models;

        /// The operations of this area.
        #[derive(Debug, Clone, Copy)]
        pub struct #handle<'a>(pub(super) &'a rt::Client);

        impl #handle<'_> {
            #(#methods)*
        }
        #(#items)*
    }
}

struct Request<'a> {
    api: &'a Api,
    operation: &'a Operation,
    builder: Ident,
    descriptor: Ident,
    visibility: TokenStream,
}

impl Request<'_> {
    fn method(&self) -> TokenStream {
        let Self { operation, builder, descriptor, visibility, .. } = self;
        let (mut parameters, mut statements) = (Vec::new(), Vec::new());
        for argument in &operation.arguments {
            for (index, input) in
                operation.inputs.iter().enumerate().filter(|(_, input)| input.field.ident == *argument)
            {
                let (parameter, statement) = self.take(index, input, input.field.required && input.location.in_body());
                parameters.push(parameter);
                statements.push(statement);
            }
        }
        if let Some(body) = operation.body.as_ref().filter(|body| body.required && takes_whole(self.api, body)) {
            let (parameter, statement) = self.take_body(body, "request_body");
            parameters.push(parameter);
            statements.push(statement);
        }
        let mut about = format!("{}\n\n{}\n\n`{}`", operation.summary, operation.description, operation.route());
        about.extend(operation.scope.as_ref().map(|scope| format!(", with the scope `{scope}`")));
        if operation.audience != Audience::Public {
            about.push_str("\n\nThe API does not document this operation, so it may change in any release.");
        }
        let (method, about) = (name(&operation.name), docs(&about));
        let deprecated = operation.traits.deprecated.then(|| quote!(#[deprecated]));
        quote! {
            #about
            #deprecated
            #[inline]
            #visibility fn #method(self, #(#parameters),*) -> #builder {
                let mut __call = rt::Call::new(&#descriptor);
                #(__call.#statements;)*
                #builder { client: self.0.clone(), call: __call }
            }
        }
    }

    fn items(&self) -> TokenStream {
        let Self { api, operation, builder, descriptor, visibility } = self;
        let (id, method, path) = (operation.id(), &operation.method, &operation.template);
        // A success that declares no body may still have one, unless its status forbids it.
        let is_bodiless = operation.replies.iter().all(|reply| reply.status == "204") && !operation.replies.is_empty();
        let kind = name(match &operation.output {
            Output::Empty if !is_bodiless || matches!(&*operation.method, "HEAD" | "OPTIONS") => "Reply",
            Output::Lines => "Bytes",
            output => beakr_model::catalog::output_name(output),
        });
        let output = match &operation.output {
            Output::Json(shape) => Some(whole_type(api, shape)),
            _ => None,
        };
        let output = output.iter();
        let rows = operation.row().map(|row| (row, "rows", "Every row of every page, fetched as it is needed."));
        let items = operation.item.as_ref().map(|item| (item, "items", "Each line or event as it arrives."));
        let stream = rows.or(items).map(|(item, method, about)| {
            let (item, method, about) = (whole_type(api, item), name(method), docs(about));
            quote! {
                #about
                #[inline]
                pub fn stream(self) -> rt::Rows<#item> {
                    self.client.#method(self.call)
                }
            }
        });
        let setters = self.setters();
        let about_descriptor = docs(&format!("The descriptor of `{}`.", operation.route()));
        let about_builder = docs(&format!("{}\n\nSet any optional inputs, then `.await` it.", operation.summary));
        quote! {
            #about_descriptor
            #visibility static #descriptor: rt::Described = rt::Described::new(&super::CATALOG, #id, #method, #path);

            #about_builder
            #[derive(Debug, Clone)]
            #[must_use = "a request is sent only when it is awaited"]
            #visibility struct #builder {
                client: rt::Client,
                call: rt::Call,
            }

            impl #builder {
                #(#setters)*
                #stream
            }
            rt::request!(#builder, #kind #(, #output)*);
        }
    }

    fn setters(&self) -> Vec<TokenStream> {
        let operation = self.operation;
        let mut scope =
            Scope::reserving(&operation.inputs.iter().map(|input| input.field.ident.as_str()).collect::<Vec<_>>());
        let setter = |method: &str, about: &str, (parameter, statement): (TokenStream, TokenStream)| {
            let (method, about) = (name(method), docs(about));
            quote! {
                #about
                #[inline]
                pub fn #method(mut self, #parameter) -> Self {
                    self.call.#statement;
                    self
                }
            }
        };
        let mut setters = Vec::new();
        for (index, input @ Input { field, location, .. }) in operation.inputs.iter().enumerate() {
            if !operation.arguments.contains(&field.ident) {
                setters.push(setter(&field.ident, &field.docs, self.take(index, input, false)));
            }
            if location.in_body() && is_optional(&field.shape) && !field.required {
                let (method, index) = (scope.claim(format!("clear_{}", field.ident)), Literal::usize_unsuffixed(index));
                setters.push(setter(
                    &method,
                    &format!("Sends `{}` as `null`.", field.name),
                    (quote!(), quote!(put_at(#index, ()))),
                ));
            }
        }
        if let Some(body) = operation.body.as_ref().filter(|_| operation.selector.is_none()) {
            setters.push(setter(
                "with_body",
                "Sets the body, over any of its fields that are already set.",
                self.take_body(body, "body"),
            ));
            if body.others().next().is_some() || body.media_type.contains('*') {
                setters.push(setter(
                    "with_body_as",
                    &format!("Sends these bytes as the whole body. The server takes `{}`.", body.accepted.join("`, `")),
                    (quote!(media_type: &str, body: impl Into<rt::Bytes>), quote!(set_content(media_type, body))),
                ));
            }
        }
        setters
    }

    /// A parameter for one input, and the method call that stores it.
    fn take(&self, index: usize, input: &Input, offer_null: bool) -> (TokenStream, TokenStream) {
        let (ident, wire, shape) = (name(&input.field.ident), &input.field.name, &input.field.shape);
        let index = Literal::usize_unsuffixed(index);
        let multipart = input.location.in_body()
            && self.operation.body.as_ref().is_some_and(|body| body.media_type.starts_with("multipart/"));
        match &shape.kind {
            Kind::String if multipart && shape.has_format("binary") => {
                (quote!(#ident: rt::Part), quote!(add_parts(#wire, [#ident])))
            }
            Kind::List(item) if multipart && item.has_format("binary") => {
                (quote!(#ident: impl IntoIterator<Item = rt::Part>), quote!(add_parts(#wire, #ident)))
            }
            _ if offer_null && is_optional(shape) => {
                let optional = whole_type(self.api, shape);
                (quote!(#ident: #optional), quote!(put_at(#index, #ident)))
            }
            _ => {
                let (parameter, value) = parameter(self.api, shape, &quote!(#ident));
                (quote!(#ident: #parameter), quote!(put_at(#index, #value)))
            }
        }
    }

    fn take_body(&self, body: &Body, parameter: &str) -> (TokenStream, TokenStream) {
        let (ident, typed) = (name(parameter), bare_type(self.api, &body.shape));
        if body.opaque {
            (quote!(#ident: impl Into<rt::Bytes>), quote!(set_bytes(#ident)))
        } else if converts(self.api, &body.shape) {
            (quote!(#ident: impl Into<#typed>), quote!(merge_body(#ident.into())))
        } else {
            (quote!(#ident: #typed), quote!(merge_body(#ident)))
        }
    }
}

/// Whether the body is one value, rather than fields that are set one by one.
pub(super) fn takes_whole(api: &Api, body: &Body) -> bool {
    body.opaque || api.fields(&body.shape).is_empty()
}
