//! Where a new contract comes from: an engine checkout, a file or an address.

use std::{path::Path, process::Command};

use crate::{
    Error, Result,
    maintain::{
        checkout::{is_internal, is_ours},
        document::Document,
        edits::files_under,
        fetch::{describe, fetch},
        project::Incoming,
    },
    snapshot::{Origin, Snapshot},
};

/// Where an engine checkout keeps its documents.
const API_DOCS: &str = "docs/api";
const PUBLIC_NAME: &str = "public-openapi.json";
/// Joins the origins of the two documents, where they differ.
pub(super) const UNDOCUMENTED_FROM: &str = "; undocumented operations: ";

/// What a source holds.
pub(super) struct Found {
    pub public: Option<Document>,
    pub internal: Option<Document>,
    pub origin: Origin,
}

pub(super) fn read(source: &Incoming, snapshot: &Snapshot) -> Result<Found> {
    let location = source.location.as_deref().unwrap_or("../beakr-engine");
    let dir = Path::new(location);
    let mut incoming = if dir.is_dir() { from_checkout(dir, snapshot)? } else { from_document(location, snapshot)? };
    if let Some(location) = &source.internal {
        incoming.internal = Some(fetch(location)?);
        incoming.origin.source += &format!("{UNDOCUMENTED_FROM}{}", describe(location));
    }
    match &incoming.public {
        Some(public) if is_internal(&public.value, snapshot) => {
            let problem = "its public document holds the undocumented operations. \
                               To fix: if they are all documented now, take them off the allowlist first";
            Err(Error::at(describe(location), problem))
        }
        Some(public) if !is_ours(&public.value, snapshot) => {
            let problem = "is not a version of this API's contract. To fix: for another API, use `beakr-codegen emit`";
            Err(Error::at(describe(location), problem))
        }
        _ => Ok(incoming),
    }
}

fn from_document(location: &str, snapshot: &Snapshot) -> Result<Found> {
    let document = fetch(location)?;
    let origin = Origin { source: describe(location), engine_commit: None, uncommitted_changes: None };
    Ok(if is_internal(&document.value, snapshot) {
        Found { public: None, internal: Some(document), origin }
    } else {
        Found { public: Some(document), internal: None, origin }
    })
}

fn from_checkout(dir: &Path, snapshot: &Snapshot) -> Result<Found> {
    let public = Document::read(&dir.join(API_DOCS).join(PUBLIC_NAME))?;
    // The internal contract is known by what it holds, and the fullest one is the original.
    let mut others = Vec::new();
    for path in files_under(&dir.join(API_DOCS)) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with("openapi.json") && name != PUBLIC_NAME {
            others.push(Document::read(&path)?);
        }
    }
    let internal = (others.into_iter().filter(|document| is_internal(&document.value, snapshot)))
        .max_by_key(|document| document.value["paths"].as_object().map(|paths| paths.len()));
    let git = |arguments: &[&str]| {
        let output = Command::new("git").arg("-C").arg(dir).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    // A folder inside some other repository has no commit of its own.
    let engine_commit = git(&["rev-parse", "HEAD"]).filter(|_| dir.join(".git").exists());
    let uncommitted_changes =
        engine_commit.as_ref().and(git(&["status", "--porcelain"])).map(|status| !status.is_empty());
    let origin = Origin { source: "An engine checkout".into(), engine_commit, uncommitted_changes };
    Ok(Found { public: Some(public), internal, origin })
}
