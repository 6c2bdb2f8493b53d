//! What one installation serves, read from its own OpenAPI document.
//!
//! A self-hosted installation may lack whole areas, and a newer one may take fields that the
//! contract does not have yet.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use beakr_runtime::Operation;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Beakr, Result, api, files, not_provided, text};

const FRESH_FOR: Duration = Duration::from_secs(300);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const CACHE_VERSION: u32 = 1;
/// How many `$ref` and `anyOf` steps may lead to a body's fields. It also ends a circle of them.
const MAX_INDIRECTION: usize = 4;

/// The operations of one installation, and the inputs that each takes.
///
/// The default stands for an installation with no document.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installation {
    routes: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    version: u32,
    base_url: String,
    fetched_at: SystemTime,
    installation: Installation,
}

impl Installation {
    /// Asks the installation, or reuses for 300 seconds the answer kept in the folder `cache`.
    ///
    /// It cannot fail: with no usable document, everything counts as served and no field as listed.
    pub async fn load(beakr: &Beakr, cache: Option<&Path>) -> Self {
        if let Some(known) = cache.and_then(|cache| Self::cached(beakr, cache)) {
            return known;
        }
        let call = beakr.openapi().document().with_timeout(FETCH_TIMEOUT).into_call();
        // A failure is cached too, so a passing fault gets one more chance, and no more than that.
        let client = beakr.transport().clone().with_retries(beakr.transport().retries().min(1));
        let document = client.execute(&call).await.and_then(|reply| reply.json());
        let installation = document.map(|document| Self::from_document(&document)).unwrap_or_default();
        if let Some(cache) = cache {
            let cached = Cached {
                version: CACHE_VERSION,
                base_url: beakr.base_url().into(),
                fetched_at: SystemTime::now(),
                installation: installation.clone(),
            };
            // A cache that cannot be written only costs the next caller a request.
            _ = files::write_private(cache_file(beakr, cache), serde_json::to_vec(&cached).unwrap_or_default());
        }
        installation
    }

    /// The answer kept in the folder `cache`, if it is fresh. It sends no request.
    pub fn cached(beakr: &Beakr, cache: &Path) -> Option<Self> {
        let cached: Cached = serde_json::from_slice(&std::fs::read(cache_file(beakr, cache)).ok()?).ok()?;
        let fresh = cached.fetched_at.elapsed().is_ok_and(|age| age < FRESH_FOR);
        (fresh && cached.version == CACHE_VERSION && cached.base_url == beakr.base_url()).then_some(cached.installation)
    }

    /// Reads an OpenAPI document.
    pub fn from_document(document: &Value) -> Self {
        let mut routes = BTreeMap::new();
        for (path, methods) in document["paths"].as_object().into_iter().flatten() {
            for (method, operation) in methods.as_object().into_iter().flatten().filter(|(_, it)| it.is_object()) {
                let parameters = operation["parameters"].as_array().into_iter().flatten();
                let mut inputs =
                    parameters.filter_map(|parameter| parameter["name"].as_str()).map(Into::into).collect();
                for content in operation["requestBody"]["content"].as_object().into_iter().flat_map(|it| it.values()) {
                    collect_fields(document, &content["schema"], MAX_INDIRECTION, &mut inputs);
                }
                routes.insert(route(method, path), inputs);
            }
        }
        Self { routes }
    }

    /// Whether the installation published a document.
    pub fn is_known(&self) -> bool {
        !self.routes.is_empty()
    }

    /// Whether it serves `operation`. No document speaks for undocumented ones, so they count as served.
    pub fn serves(&self, operation: &Operation) -> bool {
        !self.is_known()
            || operation.private
            || operation.shares_route(&api::openapi::DOCUMENT)
            || self.routes.contains_key(&route(operation.method, operation.path))
    }

    /// Fails with the code `not_provided` unless it [`serves`](Self::serves) `operation`.
    pub fn require(&self, operation: &Operation) -> Result<()> {
        if self.serves(operation) { Ok(()) } else { Err(not_provided(operation)) }
    }

    /// Whether its document lists `field` as a parameter or top-level body field of `operation`.
    pub fn lists(&self, operation: &Operation, field: &str) -> bool {
        self.routes.get(&route(operation.method, operation.path)).is_some_and(|inputs| inputs.contains(field))
    }
}

/// `METHOD /path`, without the names of path parameters, which an installation is free to change.
fn route(method: &str, path: &str) -> String {
    let segments: Vec<_> =
        path.split('/').map(|segment| if segment.starts_with('{') { "*" } else { segment }).collect();
    format!("{} {}", method.to_uppercase(), segments.join("/"))
}

fn collect_fields(document: &Value, schema: &Value, steps: usize, fields: &mut BTreeSet<String>) {
    fields.extend(schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().cloned()));
    let Some(steps) = steps.checked_sub(1) else { return };
    let named = schema["$ref"].as_str().and_then(|reference| document.pointer(reference.strip_prefix('#')?));
    let members = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    for inner in members.chain(named) {
        collect_fields(document, inner, steps, fields);
    }
}

/// One file for each host, so that an engine which takes a new port at each start leaves no trail.
fn cache_file(beakr: &Beakr, cache: &Path) -> PathBuf {
    let host = beakr.transport().base_url().host_str().unwrap_or_default();
    cache.join(format!("installation-{}.json", text::label(host).replace(':', "-")))
}
