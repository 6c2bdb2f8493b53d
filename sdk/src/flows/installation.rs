//! What one installation serves, read from its own OpenAPI document.
//!
//! A self-hosted installation may lack whole areas, and a newer one may take fields that the
//! contract does not have yet.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use beakr_runtime::{
    Described, Kind, Operation,
    catalog::{Lazy, Reader, keys},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{revision::Revision, survey};
use crate::{Beakr, Error, Result, api, files, not_provided, text};

const FRESH_FOR: Duration = Duration::from_secs(300);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// The operations of one installation, and the inputs that each takes.
///
/// The default stands for an installation with no document.
#[derive(Debug, Clone, Default)]
pub struct Installation(Option<&'static Known>);

/// The catalog of one document. What is read from it lasts as long as the process, so each document has only one.
#[derive(Debug)]
struct Known {
    catalog: Reader,
    revisions: Mutex<BTreeMap<&'static str, Revision>>,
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

/// The first line of a cache's file. The catalog follows it.
#[derive(Serialize, Deserialize)]
struct Head {
    base_url: String,
    fetched_at: SystemTime,
    /// The hash of the document, of the catalog, and of the contract that it was compared with.
    document: String,
    catalog: String,
    contract: String,
}

impl Installation {
    /// Asks the installation, or reuses for 300 seconds the answer kept in the folder `cache`.
    ///
    /// It cannot fail: with no usable document, everything counts as served and no field as listed.
    pub async fn load(beakr: &Beakr, cache: Option<&Path>) -> Self {
        let kept = cache.and_then(|cache| kept(beakr, cache));
        if let Some((head, catalog)) = kept.as_ref().filter(|(head, _)| head.is_fresh(beakr)) {
            return Self::of(&head.catalog, catalog);
        }
        let call = beakr.openapi().document().with_timeout(FETCH_TIMEOUT).into_call();
        // A failure is cached too, so a passing fault gets one more chance, and no more than that.
        let client = beakr.transport().clone().with_retries(beakr.transport().retries().min(1));
        let written = match (client.execute(&call).await, &kept) {
            (Ok(reply), _) => reply.text().to_string(),
            // An outage does not change what the installation has.
            (Err(error), Some((head, known)))
                if error.status() != Some(404) && head.base_url == beakr.base_url() && !known.is_empty() =>
            {
                return Self::of(&head.catalog, known);
            }
            (Err(_), _) => String::new(),
        };
        let document = hash(&written);
        let catalog = match kept.filter(|(head, _)| head.document == document) {
            Some((_, unchanged)) => unchanged,
            None => surveyed(&document, &written),
        };
        let (base_url, fetched_at) = (beakr.base_url().into(), SystemTime::now());
        let head = Head { base_url, fetched_at, document, catalog: hash(&catalog), contract: contract() };
        if let Some(cache) = cache {
            // A cache that cannot be written only costs the next caller a request.
            _ = files::write_private(cache_file(beakr, cache), format!("{}\n{catalog}", serde_json::json!(head)));
        }
        Self::of(&head.catalog, &catalog)
    }

    /// The answer kept in the folder `cache`, if it is fresh. It sends no request.
    pub fn cached(beakr: &Beakr, cache: &Path) -> Option<Self> {
        kept(beakr, cache).filter(|(head, _)| head.is_fresh(beakr)).map(|(head, it)| Self::of(&head.catalog, &it))
    }

    /// The same, however old it is.
    pub fn last_known(beakr: &Beakr, cache: &Path) -> Option<Self> {
        let (head, catalog) = kept(beakr, cache).filter(|(head, _)| head.base_url == beakr.base_url())?;
        Some(Self::of(&head.catalog, &catalog))
    }

    /// Reads an OpenAPI document.
    pub fn from_document(document: &Value) -> Self {
        let catalog = catalog(document);
        Self::of(&hash(&catalog), &catalog)
    }

    fn of(hash: &str, catalog: &str) -> Self {
        static ALL: Mutex<BTreeMap<String, &Known>> = Mutex::new(BTreeMap::new());
        let known = || -> &Known {
            let catalog = Reader::embedded(catalog.to_owned().leak(), None);
            Box::leak(Box::new(Known { catalog, revisions: Mutex::default() }))
        };
        Self((!catalog.is_empty()).then(|| *locked(&ALL).entry(hash.into()).or_insert_with(known)))
    }

    /// Whether the installation published a document.
    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// What its document says of the route of `operation`.
    fn theirs(&self, operation: &Operation) -> Option<&'static Operation> {
        self.0?.catalog.find(&survey::route(operation.method, operation.path))
    }

    /// Whether it serves `operation`. No document speaks for undocumented ones, so they count as served.
    pub fn serves(&self, operation: &Operation) -> bool {
        let has = |known: &'static Known| known.catalog.has(&survey::route(operation.method, operation.path));
        let is_listed = self.0.is_none_or(has) && !self.lacks_command(operation);
        is_listed || operation.private || operation.shares_route(&api::openapi::DOCUMENT)
    }

    /// Whether `operation` is a door's command that the contract's document lists, and the installation's does not.
    fn lacks_command(&self, operation: &Operation) -> bool {
        let Some((selector, command)) = operation.selector else { return false };
        let lists = |door: Option<&Operation>| match door?.input(selector)?.shape.resolved() {
            Kind::Enum(commands) => Some(commands.contains(&command)),
            _ => None,
        };
        lists(self.theirs(operation)) == Some(false) && lists(route_of(operation)) == Some(true)
    }

    /// Whether it takes this input of the contract's. It does, unless its document describes the route without it.
    pub fn takes(&self, operation: &Operation, input: &str) -> bool {
        let own = route_of(operation).and_then(|route| route.input(input));
        let is_described = own
            .zip(self.theirs(operation))
            .is_some_and(|(own, theirs)| theirs.inputs.iter().any(|other| other.location == own.location));
        !is_described || self.lists(operation, input)
    }

    /// Fails with the code `not_provided` unless it [`serves`](Self::serves) `operation`.
    pub fn require(&self, operation: &Operation) -> Result<()> {
        if self.serves(operation) { Ok(()) } else { Err(not_provided(operation)) }
    }

    /// Whether its document lists `field` as a parameter or top-level body field of `operation`.
    pub fn lists(&self, operation: &Operation, field: &str) -> bool {
        let Some(theirs) = self.theirs(operation) else { return false };
        let bodies = match theirs.body.map(|body| body.shape.resolved()) {
            Some(Kind::Either(members)) => members,
            _ => &[],
        };
        let has = |kind| matches!(kind, Kind::Object { fields, .. } if fields.iter().any(|it| it.name == field));
        theirs.input(field).is_some() || bodies.iter().any(|body| has(body.resolved()))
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
        self.revision(operation)?.operation
    }

    fn revision(&self, ours: &Operation) -> Option<Revision> {
        let theirs = self.theirs(ours)?;
        Some(*locked(&self.0?.revisions).entry(ours.id).or_insert_with(|| {
            // A door's command is compared in what it shares with the others, which the door's own route says.
            let route = route_of(ours).unwrap_or(ours);
            let shared =
                theirs.inputs.iter().filter(|it| ours.input(it.name).is_some() || route.input(it.name).is_none());
            Revision::between(ours, &Operation { inputs: Vec::from_iter(shared.copied()).leak(), ..*theirs })
        }))
    }

    /// The operations that its document adds to the contract's, each with the JSON Schema of its inputs.
    ///
    /// One whose reply seems to hold a credential is left out, as these are for agents.
    pub fn further(&self) -> &'static [(Described, &'static Lazy<&'static str>)] {
        self.0.map_or(&[], |known| *known.catalog.get::<&[_]>(keys::OFFERED))
    }

    /// The model of all that it adds, if it adds any, and the catalog that holds their descriptors.
    #[doc(hidden)]
    pub fn additions(&self) -> Option<(beakr_model::model::Api, &'static Reader)> {
        let catalog = &self.0?.catalog;
        Some((survey::additions(&serde_json::from_str(catalog.find::<&str>(survey::DOCUMENT)?).ok()?)?, catalog))
    }

    /// How far it is from the contract; not at all if it published no document.
    pub fn distance(&self) -> Distance {
        let (ours, revisions) = (survey::contract(), api::OPERATIONS.iter().filter_map(|it| self.revision(it)));
        let theirs = self.0.map_or(&[][..], |known| known.catalog.get::<&[Described]>(keys::ROUTES));
        Distance {
            missing: api::OPERATIONS.iter().filter(|operation| !self.serves(operation)).count(),
            added: theirs.iter().filter(|it| !ours.contains_key(&survey::route(it.method, it.path))).count(),
            inputs: revisions.clone().map(|revision| revision.added).sum(),
            limits: revisions.map(|revision| revision.limits).sum(),
        }
    }
}

impl Head {
    fn is_fresh(&self, beakr: &Beakr) -> bool {
        self.base_url == beakr.base_url() && self.fetched_at.elapsed().is_ok_and(|age| age < FRESH_FOR)
    }
}

/// The contract's operation with the same route, which for a door's command is the door.
fn route_of(operation: &Operation) -> Option<&'static Operation> {
    api::OPERATIONS.iter().find(|route| route.shares_route(operation)).map(|route| route.whole())
}

/// The text of the catalog of `document`, which is empty if that is of no use.
fn catalog(document: &Value) -> String {
    survey::catalog(document).map(|catalog| catalog.text()).unwrap_or_default()
}

/// The [`catalog`] of the text `written`, which has this hash. The last one is remembered, for callers with no cache.
fn surveyed(hash: &str, written: &str) -> String {
    static LAST: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));
    let mut last = locked(&LAST);
    if last.0 != hash {
        *last = (hash.into(), serde_json::from_str(written).map(|document| catalog(&document)).unwrap_or_default());
    }
    last.1.clone()
}

/// What the folder `cache` holds, unless it is damaged, or another build of this client wrote it.
fn kept(beakr: &Beakr, cache: &Path) -> Option<(Head, String)> {
    let written = std::fs::read_to_string(cache_file(beakr, cache)).ok()?;
    let (head, catalog) = written.split_once('\n')?;
    let head: Head = serde_json::from_str(head).ok()?;
    (head.contract == contract() && head.catalog == hash(catalog)).then(|| (head, catalog.into()))
}

fn contract() -> String {
    let ids = api::OPERATIONS.iter().map(|operation| operation.id);
    hash(&String::from_iter(ids.chain([env!("CARGO_PKG_VERSION")])))
}

fn hash(text: &str) -> String {
    text::hex(Sha256::digest(text))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One file for each host, so that an engine which takes a new port at each start leaves no trail.
fn cache_file(beakr: &Beakr, cache: &Path) -> PathBuf {
    let host = beakr.transport().base_url().host_str().unwrap_or_default();
    cache.join(format!("installation-{}.json", text::label(host).replace(':', "-")))
}
