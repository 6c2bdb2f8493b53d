//! Writes a call to every typed method, and a decoder for every reply, so that no operation goes untested.

use beakr_codegen::{
    emit::{Files, name, sdk::whole_type},
    model::{Api, Input, Operation, Output, Shape},
};
use proc_macro2::TokenStream;
use quote::quote;

fn main() {
    beakr_codegen::build::run(beakr_contract::dir(), &[], |snapshot| {
        let api = snapshot.api()?;
        let routes = || api.operations.iter().filter(|operation| operation.selector.is_none());
        let (calls, decoders) = (
            routes().map(|operation| call(&api, operation)),
            routes().filter_map(|operation| decoder(&api, operation)),
        );
        let mut files = Files::default();
        files.add_rust(
            "every_method.rs",
            quote! {
                const CALLS: &[(&str, Caller)] = &[#(#calls),*];
                const DECODERS: &[(&str, Decoder)] = &[#(#decoders),*];
            },
        )?;
        Ok(files)
    });
}

/// Calls the method with a sample of each argument, and then every setter.
fn call(api: &Api, operation: &Operation) -> TokenStream {
    let (route, area, method) = (operation.route(), name(&operation.area), name(&operation.name));
    let sample = |Input { field, location, .. }: &Input| {
        let (wire, in_body) = (&field.name, location.in_body());
        let kind = whole_type(
            api,
            &Shape { nullable: field.shape.nullable && field.required && in_body, ..field.shape.clone() },
        );
        quote!(input::<#kind>(#route, #wire, #in_body))
    };
    let named = |ident: &String| operation.inputs.iter().find(|input| input.field.ident == *ident);
    let arguments = operation.arguments.iter().filter_map(named).map(sample);
    let whole_body = operation.body.iter().filter(|body| body.required && api.fields(&body.shape).is_empty());
    let arguments = arguments.chain(whole_body.map(|_| quote!(Default::default())));
    let optional = operation.inputs.iter().filter(|input| !operation.arguments.contains(&input.field.ident));
    let (setters, values): (Vec<_>, Vec<_>) = optional.map(|input| (name(&input.field.ident), sample(input))).unzip();
    quote!((#route, |beakr| done(beakr.#area().#method(#(#arguments),*) #(.#setters(#values))*.into_future())))
}

fn decoder(api: &Api, operation: &Operation) -> Option<TokenStream> {
    let Output::Json(shape) = &operation.output else { return None };
    let (route, kind) = (operation.route(), whole_type(api, shape));
    Some(quote!((#route, round_trip::<#kind>)))
}
