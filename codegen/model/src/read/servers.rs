//! Reads where an API is, and where those of its operations are that have a server of their own.

use serde_json::Value;

/// The full addresses among the `servers` of a document, path or operation.
pub(super) fn full(owner: &Value) -> Vec<String> {
    written(owner).filter(|url| is_full(url)).collect()
}

/// The server of the first of `owners` to name one, unless that is the document's, relative in the same way.
///
/// What cannot be made a full address is kept as one that cannot be called, so that a caller has to map it. Dropped,
/// it would send the request to the API's own address.
pub(super) fn own(document: &Value, owners: [&Value; 2]) -> Option<String> {
    let (owner, url) = owners.into_iter().find_map(|owner| Some((owner, written(owner).next()?)))?;
    if let Some(full) = full(owner).into_iter().next() {
        return Some(full);
    }
    if url.trim_end_matches('/') == written(document).next().unwrap_or_default().trim_end_matches('/') {
        return None;
    }
    let first = full(document).into_iter().next();
    Some(match first.as_deref().and_then(|first| first.split_once("://")) {
        _ if url.contains("://") => url,
        Some((scheme, _)) if url.starts_with("//") => format!("{scheme}:{url}"),
        Some((scheme, rest)) if url.starts_with('/') => {
            format!("{scheme}://{}{url}", rest.split('/').next().unwrap_or_default())
        }
        _ => format!("{{host}}/{}", url.trim_start_matches("./").trim_start_matches('/')),
    })
}

/// Whether a request can be sent there.
pub(super) fn is_full(url: &str) -> bool {
    (url.starts_with("http://") || url.starts_with("https://")) && !url.contains('{')
}

/// Each address, with its variables at their defaults.
fn written(owner: &Value) -> impl Iterator<Item = String> {
    let address = |server: &Value| {
        let mut url = server["url"].as_str()?.to_owned();
        for (name, variable) in server["variables"].as_object().into_iter().flatten() {
            let default = &variable["default"];
            let default = default.as_str().map(Into::into).or_else(|| default.as_number().map(ToString::to_string));
            url = default.into_iter().fold(url, |url, default| url.replace(&format!("{{{name}}}"), &default));
        }
        Some(url)
    };
    owner["servers"].as_array().into_iter().flatten().filter_map(address)
}
