//! Turns the two sides of `beakr-codegen diff` into contracts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Contract;
use crate::{
    Error, Result,
    maintain::{
        checkout::{Checkout, is_internal, is_ours},
        source::{Reading, Source},
    },
    read,
    snapshot::{ALLOWLIST, Snapshot},
};

/// Two contracts, and how both are to be read.
#[derive(Debug, Clone, clap::Args)]
pub struct Sides {
    /// The earlier document, as a file or URL, or a snapshot folder.
    pub old: String,
    /// The later one.
    pub new: String,
    /// An OpenAPI Overlay that corrects both documents; repeat it for several.
    #[arg(long, value_name = "FILE|URL")]
    pub overlay: Vec<String>,
    /// The pinned names of a crate, for both documents. It is only read.
    #[arg(long, value_name = "FILE")]
    pub names: Option<PathBuf>,
}

impl Sides {
    /// Reads both. If either is a version of the checkout's contract and no names are given, both get its pinned
    /// names, derived facts and declarations.
    pub fn read(&self, checkout: Option<&Checkout>) -> Result<[Contract; 2]> {
        if let Some(names) = self.names.as_ref().filter(|names| !names.is_file()) {
            return Err(Error::at(names.display(), "is not a file"));
        }
        let paths = [&self.old, &self.new].map(Path::new);
        let folder = paths.iter().rev().find(|path| path.is_dir());
        if let Some(folder) = folder.filter(|_| self.names.is_some() || !self.overlay.is_empty()) {
            let fault = "is a snapshot, which has its own names and overlays. To fix: give its document";
            return Err(Error::at(folder.display(), fault));
        }
        if let Some(folder) = paths.iter().find(|path| path.is_dir() && !path.join(ALLOWLIST).exists()) {
            let fix = "To fix: give its document, or run `beakr-codegen release plan` in an emitted crate";
            return Err(Error::at(folder.display(), format!("is no snapshot of Beakr's contract. {fix}")));
        }
        let (old, new) = (self.document(&self.old)?, self.document(&self.new)?);
        let folder = folder.map(|path| Checkout::around(path));
        let project = match checkout.or(folder.as_ref()).filter(|_| self.names.is_none()) {
            Some(checkout) => Some((checkout, Snapshot::load_unverified(&checkout.snapshot)?)),
            None => None,
        };
        let project = project.filter(|(_, snapshot)| {
            let ours = |it: &Reading| is_ours(&it.document, snapshot) || is_internal(&it.document, snapshot);
            [&old, &new].iter().any(|side| side.as_ref().is_none_or(ours))
        });
        let side = |path: &Path, reading: Option<Reading>| match (&project, reading) {
            (Some((checkout, snapshot)), Some(reading)) => checkout.contract(&replaced(snapshot, reading.document)),
            (Some((checkout, _)), None) => checkout.contract(&Snapshot::load_unverified(path)?),
            (None, Some(Reading { api, document, .. })) => {
                Ok(Contract { api, documents: vec![read::upgraded(&document)?.into_owned()], declared: None })
            }
            (None, None) => Err(Error::at(path.display(), "is no snapshot")),
        };
        let named = |location: &str, fault| Error::at(crate::maintain::fetch::describe(location), fault);
        Ok([
            side(paths[0], old).map_err(|fault| named(&self.old, fault))?,
            side(paths[1], new).map_err(|fault| named(&self.new, fault))?,
        ])
    }

    /// `None` for a folder.
    fn document(&self, location: &str) -> Result<Option<Reading>> {
        if Path::new(location).is_dir() {
            return Ok(None);
        }
        let source = Source { contract: location.into(), overlay: self.overlay.clone(), names: self.names.clone() };
        // There is no crate whose folder could add overlays or names.
        let nowhere = tempfile::tempdir().map_err(|cause| Error::at("a temporary folder", cause))?;
        source.read(nowhere.path()).map(Some)
    }
}

fn replaced(snapshot: &Snapshot, document: Value) -> Snapshot {
    let mut snapshot = snapshot.clone();
    if is_internal(&document, &snapshot) {
        snapshot.undocumented = document;
    } else {
        snapshot.public = document;
    }
    snapshot
}
