//! Takes a new contract into the snapshot.
//!
//! Everything is worked out on a copy, and the checkout changes only once all of it has succeeded.

mod filter;
mod source;

use super::{
    checkout::{self, Checkout},
    diff,
    project::{Incoming, Refresh},
    snapshots::{self, data_files},
};
use crate::{
    Error, Result,
    snapshot::{ALLOWLIST, Manifest, NAMES, PUBLIC, Snapshot, UNDOCUMENTED},
};

/// Reads `source`, and compares it with the snapshot.
pub(super) fn prepare(checkout: &Checkout, source: &Incoming) -> Result<Refresh> {
    let current = Snapshot::load_unverified(&checkout.snapshot)?;
    let mut incoming = source::read(source, &current)?;
    let (mut next, mut documents) = (current.clone(), Vec::new());
    if let Some(internal) = incoming.internal {
        next.undocumented = filter::allowlisted(&internal.value, &next.allowlist)?;
        if next.undocumented != current.undocumented {
            documents.push((UNDOCUMENTED, format!("{:#}\n", next.undocumented)));
        }
    }
    if let Some(public) = incoming.public {
        next.public = public.value;
        // Formatted, so that a review sees what changed. The same document again changes no byte.
        if next.public != current.public {
            documents.push((PUBLIC, format!("{:#}\n", next.public)));
        }
    } else {
        let earlier = Manifest::read(&checkout.snapshot)?.origin.source;
        let public = earlier.split(source::UNDOCUMENTED_FROM).next().unwrap_or_default();
        incoming.origin.source = format!("{public}{}{}", source::UNDOCUMENTED_FROM, incoming.origin.source);
    }
    let (before, after) = (checkout.contract(&current)?, checkout.contract(&next)?);
    let edits = || {
        if let Some(route) = next.allowlist.iter().find(|route| after.api.operation(route).is_none()) {
            let problem = format!("{route} is in neither document. To fix: give --internal, or remove its line");
            return Err(Error::at(ALLOWLIST, problem));
        }
        documents.push((NAMES, next.names.pinning(&after.api)));
        let mut edits = checkout.reference(&after.api)?;
        let mut files = data_files(&checkout.snapshot)?;
        files.extend(documents.into_iter().map(|(name, text)| (name.into(), text.into())));
        snapshots::replace(&mut edits, &checkout.snapshot, files, incoming.origin)?;
        Ok(edits)
    };
    Ok(Refresh { report: diff::compare(&before, &after), notes: checkout::notes(&next, &after.api), edits: edits() })
}
