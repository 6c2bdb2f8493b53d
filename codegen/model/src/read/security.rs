//! Reads how an API lets callers in.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::pointer_segment;
use crate::model::{Flow, Scheme, Security, SignIn};

pub(super) fn schemes(document: &Value, warnings: &mut Vec<String>) -> BTreeMap<String, Scheme> {
    let mut schemes = BTreeMap::new();
    for (name, declared) in document["components"]["securitySchemes"].as_object().into_iter().flatten() {
        let referred = declared["$ref"].as_str().and_then(|reference| document.pointer(reference.strip_prefix('#')?));
        match scheme(referred.unwrap_or(declared), || needed_scopes(document, name)) {
            Some(scheme) => _ = schemes.insert(name.clone(), scheme),
            None => warnings.push(format!(
                "#/components/securitySchemes/{}: this kind of scheme gets no constructor; \
                 give the client your own `Service` or HTTP client for it",
                pointer_segment(name)
            )),
        }
    }
    schemes
}

fn scheme<'a>(declared: &'a Value, scopes: impl FnOnce() -> BTreeSet<&'a str>) -> Option<Scheme> {
    let text = |key: &str| declared[key].as_str().unwrap_or_default().to_lowercase();
    let name = || declared["name"].as_str().map(String::from);
    let token_url = |flow: &str| declared["flows"][flow]["tokenUrl"].as_str().map(String::from);
    match (&*text("type"), &*text("scheme"), &*text("in")) {
        ("http", "bearer", _) => Some(Scheme::Bearer),
        ("http", "basic", _) => Some(Scheme::Basic),
        ("apikey", _, "header") => name().map(Scheme::Header),
        ("apikey", _, "query") => name().map(Scheme::Query),
        ("apikey", _, "cookie") => name().map(Scheme::Cookie),
        ("oauth2" | "openidconnect", ..) => Some(Scheme::OAuth2 {
            client_credentials: token_url("clientCredentials"),
            password: token_url("password"),
            sign_in: sign_in(declared, scopes()).map(Box::new),
        }),
        _ => None,
    }
}

fn sign_in(declared: &Value, mut scopes: BTreeSet<&str>) -> Option<SignIn> {
    let text = |value: &Value| value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(String::from);
    let flow = |flow: &Value, start: &str| {
        Some(Flow { start: text(&flow[start])?, token: text(&flow["tokenUrl"])?, refresh: text(&flow["refreshUrl"]) })
    };
    let (code, device) = (&declared["flows"]["authorizationCode"], &declared["flows"]["deviceAuthorization"]);
    // In YAML, an id of digits alone is a number.
    let written = |value: &Value| text(value).or(value.as_u64().map(|id| id.to_string()));
    let extension = |key: &str| [code, device, declared].into_iter().find_map(|owner| written(&owner[key]));
    // An issuer that has this scope gives no refresh token without it.
    scopes
        .extend([code, device].iter().find_map(|flow| flow["scopes"].get("offline_access")).map(|_| "offline_access"));
    let found = SignIn {
        browser: flow(code, "authorizationUrl"),
        device: flow(device, "deviceAuthorizationUrl"),
        discovery: text(&declared["openIdConnectUrl"]),
        client_id: extension("x-client-id"),
        redirect_uri: extension("x-redirect-uri"),
        scopes: scopes.into_iter().map(Into::into).collect(),
    };
    (found.browser.is_some() || found.device.is_some() || found.discovery.is_some()).then_some(found)
}

/// The scopes with which `scheme` opens every operation that takes it: those of the first way in that names it.
fn needed_scopes<'a>(document: &'a Value, scheme: &str) -> BTreeSet<&'a str> {
    let members = |owner: &'a Value| owner.as_object().into_iter().flatten();
    let items = members(&document["paths"]).map(|(_, item)| {
        item["$ref"].as_str().and_then(|reference| document.pointer(reference.strip_prefix('#')?)).unwrap_or(item)
    });
    let operations = items.flat_map(|item| members(item).chain(members(&item["additionalOperations"])));
    let operations =
        operations.filter(|(key, it)| it.is_object() && *key != "additionalOperations" && !key.starts_with("x-"));
    let ways =
        operations.filter_map(|(_, operation)| operation["security"].as_array().or(document["security"].as_array()));
    let scopes = ways.filter_map(|ways| ways.iter().find_map(|way| way[scheme].as_array()));
    scopes.flatten().filter_map(Value::as_str).collect()
}

/// The `security` of a document or an operation, if it has any.
pub(super) fn ways(owner: &Value) -> Option<Security> {
    let names = |way: &Value| way.as_object().into_iter().flat_map(|way| way.keys().cloned()).collect();
    Some(owner["security"].as_array()?.iter().map(names).collect())
}

/// The scopes of the first way in that names any. The others are alternatives, and asking for more may be refused.
pub(super) fn scopes(owner: &Value) -> Vec<String> {
    let ways = owner["security"].as_array().into_iter().flatten().filter_map(Value::as_object);
    let scopes = ways.flat_map(|way| way.values()).filter_map(Value::as_array).find(|scopes| !scopes.is_empty());
    scopes.into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect()
}
