//! Reads an OpenAPI 3.0 or 3.1 document into the model.

mod details;
mod facets;
mod lower;
mod media;
mod names;
mod naming;
mod operations;
mod paging;
mod pointers;
mod replies;
mod rules;
mod schemas;
mod security;
mod unions;

use openapiv3::OpenAPI;
use serde_json::Value;

pub use names::{Names, Pin};
use rules::Rules;
use security::servers;

use crate::{
    Error, Result, ident,
    model::{Api, Audience, Description, Edition, Output},
};
pub(crate) use pointers::{BUNDLED, PRIVATE, pointer_segment};

/// The operations and types of `document`, with the names that `names` pins and derived ones for the rest.
pub fn api(document: &Value, names: &Names) -> Result<Api> {
    read(document, names, Rules { edition: Edition::First, details: false }).map(|description| description.api)
}

/// All that `document` says, named and typed by the rules of `edition`.
pub fn description(document: &Value, names: &Names, edition: Edition) -> Result<Description> {
    read(document, names, Rules { edition, details: true })
}

fn read(document: &Value, names: &Names, rules: Rules) -> Result<Description> {
    let (lowered, warnings) = lower::document(document, rules)?;
    let parsed: OpenAPI = serde_path_to_error::deserialize(lowered).map_err(|e| Error::at(e.path(), e.inner()))?;
    let mut schemas = schemas::Reader::new(&parsed, names, rules);
    let named = naming::assign(&parsed, names, rules);
    let mut description = Description { edition: rules.edition, servers: servers(document), ..Description::default() };
    description.api = Api {
        title: parsed.info.title.clone(),
        version: parsed.info.version.clone(),
        server: (document["servers"][0]["url"].as_str())
            .filter(|url| url.starts_with("http") && !url.contains('{'))
            .map(Into::into),
        operations: named.iter().map(|source| operations::read(&parsed, source, &mut schemas)).collect(),
        warnings,
        ..Api::default()
    };
    if rules.details {
        description.schemes = security::schemes(document, &mut description.api.warnings);
        description.security = security::ways(parsed.security.as_deref().unwrap_or_default());
        // After every operation, so that the types which only details need take no name from another.
        for (source, operation) in named.iter().zip(&description.api.operations) {
            description.details.insert(operation.route(), details::read(&parsed, source, operation, &mut schemas));
        }
    }
    schemas.finish(&mut description);
    for operation in &description.api.operations {
        let tag = parsed.tags.iter().find(|tag| ident::snake(&tag.name) == operation.area);
        let about = tag.and_then(|tag| tag.description.clone()).unwrap_or_default();
        description.api.areas.insert(operation.area.clone(), about);
    }
    for (source, operation) in named.iter().zip(&description.api.operations) {
        if let Some(details) = description.details.get_mut(&operation.route()) {
            details.paging = paging::read(&description.api, source, operation)?;
        }
    }
    publish_results(&mut description);
    description.api.classify_types();
    Ok(description)
}

/// A public operation's result, items and failures are public too, though its replies may not name them.
fn publish_results(description: &mut Description) {
    let public = description.operations.iter().filter(|operation| operation.audience == Audience::Public);
    let results = public.flat_map(|operation| {
        let details = description.details(operation);
        let output = if let Output::Json(shape) = &operation.output { Some(shape) } else { None };
        details.errors.iter().map(|(_, shape)| shape).chain(&details.item).chain(output)
    });
    let reached: Vec<String> = description.reachable(results).into_iter().map(Into::into).collect();
    for name in reached {
        description.api.types.entry(name).and_modify(|named| named.audience = Audience::Public);
    }
}
