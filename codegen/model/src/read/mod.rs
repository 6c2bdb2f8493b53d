//! Reads a Swagger 2 or OpenAPI 3 document into the model.

mod areas;
mod lower;
mod media;
mod names;
mod naming;
mod operations;
mod paging;
mod paths;
mod pointers;
mod replies;
mod schemas;
mod security;
mod servers;
mod swagger;
mod type_names;
mod unions;
mod versions;

use serde_json::Value;

use lower::text;
pub use names::{Names, Pin};

use crate::{Error, Result, ident, model::Api};
pub use pointers::{BUNDLED, PRIVATE, pointer_segment};
pub use versions::upgraded;

/// The operations and types of `document`, with the names that `names` pins and derived ones for the rest.
///
/// A fault costs only the part that has it, and is a warning. A document that it leaves with no operation is refused.
pub fn api(document: &Value, names: &Names) -> Result<Api> {
    read(document, names, false)
}

/// The same for a contract that has to be sound: it is refused with all of its faults.
pub fn faultless_api(document: &Value, names: &Names) -> Result<Api> {
    read(document, names, true)
}

fn read(written: &Value, names: &Names, strict: bool) -> Result<Api> {
    let mut document = upgraded(written)?;
    let repairs = if strict { Vec::new() } else { versions::root_paths(&mut document) };
    let document = &*document;
    let placed = |messages: Vec<String>| {
        if versions::is_swagger(written) {
            messages.iter().map(|it| swagger::as_written(it)).collect()
        } else {
            messages
        }
    };
    let lower::Document { operations, components, payloads, faults, mut warnings } = lower::document(document);
    if !faults.is_empty() && (strict || operations.is_empty()) {
        return Err(refusal(&placed(faults)));
    }
    // What several operations share is met once for each.
    let mut named_once = std::collections::HashSet::new();
    let faults = faults.iter().filter(|fault| named_once.insert(*fault));
    warnings.splice(..0, faults.map(|fault| format!("{fault}; the rest is read without it")).chain(repairs));
    let (mut schemas, named) = (schemas::Reader::new(&components, names), naming::assign(&operations, names));
    let mut api = Api {
        title: text(&document["info"]["title"]),
        version: text(&document["info"]["version"]),
        servers: servers::full(document),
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
    payloads.iter().for_each(|payload| schemas.payload(payload));
    schemas.finish(&mut api);
    for (at, source) in named.iter().enumerate() {
        match paging::read(&api, source, &api.operations[at]) {
            Ok(paging) => api.operations[at].paging = paging,
            Err(fault) if strict => return Err(refusal(&[fault])),
            // Not recognised by its names either: whoever wrote the key found those misleading.
            Err(fault) => api.warnings.push(format!("{fault}; the operation is not paged")),
        }
        let place = operations::site(source).pointer;
        api.warnings.extend(paths::slips(source.source).iter().map(|slip| format!("{place}: {slip}")));
        if let Some(server) = source.source.server.as_ref().filter(|server| !servers::is_full(server)) {
            api.warnings.push(format!("{place}: its server, {server}, is no full address, so a caller has to map it"));
        }
        let mut tags = document["tags"].as_array().into_iter().flatten();
        let mut about =
            || tags.find(|tag| ident::snake(&text(&tag["name"])) == source.area).map(|tag| &tag["description"]);
        api.areas.entry(source.area.clone()).or_insert_with(|| about().map(text).unwrap_or_default());
    }
    api.classify_types();
    api.warnings = placed(api.warnings);
    Ok(api)
}

/// One error for all of `faults`, each of which starts with its place.
fn refusal(faults: &[String]) -> Error {
    let all = faults.join("\n");
    let (place, problems) = all.split_once(": ").unwrap_or(("#", &all));
    Error::at(place, problems)
}
