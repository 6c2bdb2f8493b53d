//! Reads how an API lets callers in.

use std::collections::BTreeMap;

use serde_json::Value;

use super::pointer_segment;
use crate::model::{Scheme, Security};

pub(super) fn schemes(document: &Value, warnings: &mut Vec<String>) -> BTreeMap<String, Scheme> {
    let mut schemes = BTreeMap::new();
    for (name, declared) in document["components"]["securitySchemes"].as_object().into_iter().flatten() {
        let referred = declared["$ref"].as_str().and_then(|reference| document.pointer(reference.strip_prefix('#')?));
        match scheme(referred.unwrap_or(declared)) {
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

fn scheme(declared: &Value) -> Option<Scheme> {
    let text = |key: &str| declared[key].as_str().unwrap_or_default().to_lowercase();
    let name = || declared["name"].as_str().map(String::from);
    let token_url = |flow: &str| declared["flows"][flow]["tokenUrl"].as_str().map(String::from);
    match (&*text("type"), &*text("scheme"), &*text("in")) {
        ("http", "bearer", _) | ("openidconnect", ..) => Some(Scheme::Bearer),
        ("http", "basic", _) => Some(Scheme::Basic),
        ("apikey", _, "header") => name().map(Scheme::Header),
        ("apikey", _, "query") => name().map(Scheme::Query),
        ("apikey", _, "cookie") => name().map(Scheme::Cookie),
        ("oauth2", ..) => {
            Some(Scheme::OAuth2 { client_credentials: token_url("clientCredentials"), password: token_url("password") })
        }
        _ => None,
    }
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
