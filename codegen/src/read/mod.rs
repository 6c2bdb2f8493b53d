//! Reads an OpenAPI 3.0 or 3.1 document into the model.

mod facets;
mod lower;
mod names;
mod naming;
mod operations;
mod schemas;
mod unions;

use openapiv3::OpenAPI;
use serde_json::Value;

pub use names::{Names, Pin};

use crate::{Error, Result, ident, model::Api};

/// The extension that marks an operation or schema as undocumented.
pub(crate) const PRIVATE: &str = "x-beakr-private";

/// The model of `document`, with the names that `names` pins and derived ones for the rest.
pub fn api(document: &Value, names: &Names) -> Result<Api> {
    let lowered = lower::document(document)?;
    let parsed: OpenAPI = serde_path_to_error::deserialize(lowered).map_err(|e| Error::at(e.path(), e.inner()))?;
    let mut schemas = schemas::Reader::new(&parsed, names);
    let named = naming::assign(&parsed, names);
    let mut api = Api {
        title: parsed.info.title.clone(),
        version: parsed.info.version.clone(),
        server: (document["servers"][0]["url"].as_str())
            .filter(|url| url.starts_with("http") && !url.contains('{'))
            .map(Into::into),
        ..Api::default()
    };
    for source in &named {
        api.operations.push(operations::read(&parsed, source, &mut schemas));
    }
    (api.types, api.warnings) = schemas.finish();
    for operation in &api.operations {
        let tag = parsed.tags.iter().find(|tag| ident::snake(&tag.name) == operation.area);
        api.areas.insert(operation.area.clone(), tag.and_then(|tag| tag.description.clone()).unwrap_or_default());
    }
    api.classify_types();
    Ok(api)
}

/// Escapes one segment of a JSON pointer.
pub(crate) fn pointer_segment(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}
