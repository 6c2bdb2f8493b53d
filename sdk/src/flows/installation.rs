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

use super::revision::Revision;
use crate::{Beakr, Error, Result, api, files, not_provided, text};

const FRESH_FOR: Duration = Duration::from_secs(300);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
const CACHE_VERSION: u32 = 2;
/// How many `$ref` and `anyOf` steps may lead to a body's fields. It also ends a circle of them.
const MAX_INDIRECTION: usize = 4;

/// The operations of one installation, and the inputs that each takes.
///
/// The default stands for an installation with no document.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installation {
    routes: BTreeMap<String, BTreeSet<String>>,
    /// For each route that differs from the contract.
    #[serde(default)]
    revisions: BTreeMap<String, Revision>,
}

/// How far an installation is from the contract that this client was built from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Distance {
    /// The contract's operations that it lacks.
    pub missing: usize,
    /// Its operations that the contract lacks.
    pub added: usize,
    /// The inputs that it adds to the contract's operations.
    pub inputs: usize,
    /// The values whose limits, pattern or choices differ.
    pub limits: usize,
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
        let (mut routes, mut revisions) = (BTreeMap::new(), BTreeMap::new());
        let contract: BTreeMap<_, _> = api::OPERATIONS.iter().map(|it| (route(it.method, it.path), *it)).collect();
        for (path, methods) in document["paths"].as_object().into_iter().flatten() {
            for (method, operation) in methods.as_object().into_iter().flatten().filter(|(_, it)| it.is_object()) {
                let parameters = operation["parameters"].as_array().into_iter().flatten();
                let mut inputs =
                    parameters.filter_map(|parameter| parameter["name"].as_str()).map(Into::into).collect();
                for content in operation["requestBody"]["content"].as_object().into_iter().flat_map(|it| it.values()) {
                    collect_fields(document, &content["schema"], MAX_INDIRECTION, &mut inputs);
                }
                let revision =
                    contract.get(&route(method, path)).map(|ours| Revision::between(ours, operation, document));
                revisions.extend(revision.filter(|it| !it.is_empty()).map(|it| (route(method, path), it)));
                routes.insert(route(method, path), inputs);
            }
        }
        Self { revisions, routes }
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

    /// Fails with the code `not_provided` unless it takes `input`. With no document, the contract has the last word.
    pub fn require_input(&self, operation: &Operation, input: &str) -> Result<()> {
        if self.lists(operation, input) || (!self.is_known() && operation.input(input).is_some()) {
            return Ok(());
        }
        Err(Error::http(404, format!("This Beakr installation does not take {input}.")).with_code("not_provided"))
    }

    /// `operation` with the installation's own limits, patterns, choices and further inputs, if any differ.
    pub fn revise(&self, operation: &Operation) -> Option<&'static Operation> {
        self.revisions.get(&route(operation.method, operation.path)).map(|revision| revision.apply(operation))
    }

    /// How far it is from the contract; not at all if it published no document.
    pub fn distance(&self) -> Distance {
        let ours: BTreeSet<_> =
            api::OPERATIONS.iter().map(|operation| route(operation.method, operation.path)).collect();
        Distance {
            missing: api::OPERATIONS.iter().filter(|operation| !self.serves(operation)).count(),
            added: self.routes.keys().filter(|route| !ours.contains(*route)).count(),
            inputs: self.revisions.values().map(|revision| revision.added.len()).sum(),
            limits: self.revisions.values().map(|revision| revision.limits.len()).sum(),
        }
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
