//! Reads an OpenAPI 3.0 or 3.1 document into the model.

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

use serde_json::Value;

use lower::text;
pub use names::{Names, Pin};
use security::servers;

use crate::{Error, Result, ident, model::Api};
pub use pointers::{BUNDLED, PRIVATE, pointer_segment};

/// The operations and types of `document`, with the names that `names` pins and derived ones for the rest.
pub fn api(document: &Value, names: &Names) -> Result<Api> {
    let lower::Document { operations, components, faults, mut warnings } = lower::document(document)?;
    if let Some((place, problems)) = faults.join("\n").split_once(": ") {
        return Err(Error::at(place, problems));
    }
    let (mut schemas, named) = (schemas::Reader::new(&components, names), naming::assign(&operations, names));
    let mut api = Api {
        title: text(&document["info"]["title"]),
        version: text(&document["info"]["version"]),
        servers: servers(document),
        schemes: security::schemes(document, &mut warnings),
        security: security::ways(document).unwrap_or_default(),
        operations: named.iter().map(|source| operations::read(document, source, &mut schemas)).collect(),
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
        let mut tags = document["tags"].as_array().into_iter().flatten();
        let mut about =
            || tags.find(|tag| ident::snake(&text(&tag["name"])) == source.area).map(|tag| &tag["description"]);
        api.areas.entry(source.area.clone()).or_insert_with(|| about().map(text).unwrap_or_default());
    }
    api.classify_types();
    Ok(api)
}
