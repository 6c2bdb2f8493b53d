//! Makes a catalog of an installation's OpenAPI document, with the reader that made this client of the contract.

use std::{borrow::Cow, collections::BTreeMap};

use beakr_model::{
    catalog::{self, Writer, reference},
    ident,
    model::{Api, Location, Operation},
    read::{self, Names, Pin},
};
use serde_json::Value;

use crate::api;

/// The record of the document itself. It is kept only where that has operations which the contract lacks.
pub(super) const DOCUMENT: &str = "document";
/// The last word of the name of a field that may hold a credential.
const SECRETS: [&str; 8] =
    ["token", "secret", "password", "passphrase", "key", "credential", "credentials", "plaintext"];
/// The words before it that leave no doubt, and those that clear it.
const CERTAIN: [&str; 8] = ["access", "api", "bearer", "plaintext", "private", "refresh", "session", "signing"];
const HARMLESS: [&str; 4] = ["citation", "idempotency", "page", "row"];

/// `METHOD /path`, without the names of path parameters, which an installation is free to change.
pub(super) fn route(method: &str, path: &str) -> String {
    let segments = path.split('/').map(|segment| if segment.starts_with('{') { "*" } else { segment });
    format!("{} {}", method.to_uppercase(), Vec::from_iter(segments).join("/"))
}

/// The ids of the contract's operations, by route.
pub(super) fn contract() -> BTreeMap<String, &'static str> {
    api::OPERATIONS.iter().map(|it| (route(it.method, it.path), it.id)).collect()
}

/// The records of the operations of `document`, with one for each [`route`] that leads to its operation.
pub(super) fn catalog(document: &Value) -> Option<Writer> {
    routes(document).next()?;
    let mut api = model(document).unwrap_or_default();
    let mut catalog = catalog::operations(&api, true);
    // One that is described too badly to read is still served.
    routes(document).for_each(|(method, path)| _ = catalog.add(&route(method, path), &Value::Null));
    for operation in &api.operations {
        catalog.add(&route(&operation.method, &operation.template), &reference(&operation.id()));
    }
    keep_additions(&mut api);
    catalog::write_offered(&mut catalog, &api, catalog::offered(&api));
    if !api.operations.is_empty() {
        catalog.add(DOCUMENT, &document.to_string().into());
    }
    Some(catalog)
}

fn routes(document: &Value) -> impl Iterator<Item = (&String, &String)> {
    let paths = document["paths"].as_object().into_iter().flatten();
    paths.flat_map(|(path, item)| item.as_object().into_iter().flatten().map(move |(method, _)| (method, path)))
}

/// The model of the operations that `document` adds to the contract's.
pub(super) fn additions(document: &Value) -> Option<Api> {
    let mut api = model(document)?;
    keep_additions(&mut api);
    Some(api)
}

fn keep_additions(api: &mut Api) {
    let contract = contract();
    api.operations.retain(|operation| !contract.contains_key(&route(&operation.method, &operation.template)));
}

fn model(document: &Value) -> Option<Api> {
    // The contract's ids are pinned, so that no newcomer takes one.
    let (mut names, mut ours) = (Names::default(), contract());
    for (method, path) in routes(document) {
        let pin = ours.remove(&route(method, path)).map(|id| Pin { method: id.into(), ..Pin::default() });
        names.operations.extend(pin.map(|pin| (format!("{} {path}", method.to_uppercase()), pin)));
    }
    let mut document = Cow::Borrowed(document);
    if document["openapi"].is_null() && document["swagger"].is_null() {
        document.to_mut()["openapi"] = "3.1.0".into();
    }
    let mut api = read::api(&document, &names).ok()?;
    // Nothing pins these names, so one that several operations would share goes to none: it could pass to another.
    let is_shared = |it: &&Operation| {
        !names.operations.contains_key(&it.route())
            && it.command.as_ref().is_some_and(|(_, action)| *action != ident::kebab(&it.name))
    };
    let shared = Vec::from_iter(api.operations.iter().filter(is_shared));
    for operation in &shared {
        document.to_mut()["paths"][&operation.path][operation.method.to_lowercase()]["operationId"] = Value::Null;
    }
    if !shared.is_empty() {
        api = read::api(&document, &names).ok()?;
    }
    api.ask_before_deleting();
    let minting = Vec::from_iter(api.operations.iter().map(|operation| returns_secret(&api, operation)));
    for (operation, mints) in api.operations.iter_mut().zip(minting) {
        operation.traits.mints |= mints;
        // The client says who is calling, and sends its credential to one address only.
        operation.inputs.retain(|input| !matches!(input.location, Location::Header | Location::Cookie));
        operation.server = None;
        // The installation lacks the contract's operation of this name, which the name still means.
        if ours.values().any(|id| *id == operation.id()) {
            operation.name += "_api";
        }
    }
    Some(api)
}

/// No one has said which of an installation's own operations return a credential, so their fields' names decide.
fn returns_secret(api: &Api, operation: &Operation) -> bool {
    let is_secret = |word: &str| SECRETS.contains(&word.trim_end_matches('s'));
    let is_likely = !operation.traits.reads || operation.name.split('_').any(is_secret);
    api.reply_fields(operation).split(' ').map(ident::snake).any(|field| {
        let mut words = field.rsplit('_');
        let (last, before) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let is_certain = CERTAIN.contains(&before) || !["key", "token"].contains(&last) || field == "token";
        SECRETS.contains(&last) && !HARMLESS.contains(&before) && (is_certain || is_likely)
    })
}
