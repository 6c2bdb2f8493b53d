//! Turns the two paths of `beakr-codegen diff` into contracts.

use std::path::Path;

use serde_json::Value;

use super::Contract;
use crate::{
    Error, Result,
    maintain::{
        checkout::{Checkout, is_internal, is_ours},
        document::Document,
    },
    read::Names,
    snapshot::Snapshot,
};

/// Reads two documents or snapshot folders. If either is a version of the checkout's contract, both
/// get its pinned names, derived facts and declarations.
pub fn read(paths: [&Path; 2], checkout: Option<&Checkout>) -> Result<[Contract; 2]> {
    let document = |path: &Path| (!path.is_dir()).then(|| Document::read(path).map(|read| read.value)).transpose();
    let (old, new) = (document(paths[0])?, document(paths[1])?);
    let folder = paths.iter().rev().find(|path| path.is_dir()).map(|path| Checkout::around(path));
    let project = match checkout.or(folder.as_ref()) {
        Some(checkout) => Some((checkout, Snapshot::load_unverified(&checkout.snapshot)?)),
        None => None,
    };
    let project = project.filter(|(_, snapshot)| {
        let ours = |document| is_ours(document, snapshot) || is_internal(document, snapshot);
        [&old, &new].iter().any(|side| side.as_ref().is_none_or(ours))
    });
    let side = |path: &Path, document: Option<Value>| {
        let contract = match (&project, document) {
            (Some((checkout, _)), None) => checkout.contract(&Snapshot::load_unverified(path)?),
            (Some((checkout, snapshot)), Some(document)) => {
                let mut snapshot = snapshot.clone();
                if is_internal(&document, &snapshot) {
                    snapshot.undocumented = document;
                } else {
                    snapshot.public = document;
                }
                checkout.contract(&snapshot)
            }
            (None, document) => Contract::of(document.unwrap_or_default(), &Names::default()),
        };
        contract.map_err(|fault| Error::at(path.display(), fault))
    };
    Ok([side(paths[0], old)?, side(paths[1], new)?])
}
