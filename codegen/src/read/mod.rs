//! Reads an OpenAPI 3.0 or 3.1 document into the model.

mod facets;
mod lower;
mod media;
mod names;
mod naming;
mod operations;
mod paging;
mod pointers;
mod replies;
mod schemas;
mod security;
mod unions;

use openapiv3::OpenAPI;
use serde_json::Value;

pub use names::{Names, Pin};
use security::servers;

use crate::{Error, Result, ident, model::Api};
pub(crate) use pointers::{BUNDLED, PRIVATE, pointer_segment};

/// The operations and types of `document`, with the names that `names` pins and derived ones for the rest.
pub fn api(document: &Value, names: &Names) -> Result<Api> {
    let (lowered, mut warnings) = lower::document(document)?;
    let parsed: OpenAPI = serde_path_to_error::deserialize(lowered).map_err(|e| Error::at(e.path(), e.inner()))?;
    let (mut schemas, named) = (schemas::Reader::new(&parsed, names), naming::assign(&parsed, names));
    let mut api = Api {
        title: parsed.info.title.clone(),
        version: parsed.info.version.clone(),
        servers: servers(document),
        schemes: security::schemes(document, &mut warnings),
        security: security::ways(parsed.security.as_deref().unwrap_or_default()),
        operations: named.iter().map(|source| operations::read(&parsed, source, &mut schemas)).collect(),
        text_formats: names.text.clone(),
        warnings,
        ..Api::default()
    };
    // After every operation, so that the type of a failure or an event takes no name from another.
    for (source, operation) in named.iter().zip(&mut api.operations) {
        replies::read_others(source.source, &operations::site(source), operation, &mut schemas);
    }
    schemas.finish(&mut api);
    for (at, source) in named.iter().enumerate() {
        api.operations[at].paging = paging::read(&api, source, &api.operations[at])?;
        let tag = parsed.tags.iter().find(|tag| ident::snake(&tag.name) == source.area);
        api.areas.insert(source.area.clone(), tag.and_then(|tag| tag.description.clone()).unwrap_or_default());
    }
    api.classify_types();
    Ok(api)
}
