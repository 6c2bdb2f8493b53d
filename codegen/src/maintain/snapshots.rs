//! Rewrites a snapshot folder together with its manifest.

use std::{collections::BTreeMap, fs, path::Path};

use super::edits::Edits;
use crate::{
    Error, Result,
    snapshot::{Manifest, Origin},
};

/// The copy of the contract as it was last released, within a snapshot.
pub(super) const BASE: &str = "release-base";

/// The content of a snapshot's files, by their names in its manifest.
pub type DataFiles = BTreeMap<String, Vec<u8>>;

/// The files of the snapshot in `dir`. A released one that was edited is refused, as a new manifest would hide that.
pub(super) fn data_files(dir: &Path) -> Result<DataFiles> {
    let listed = Manifest::read(dir)?;
    listed.verify_below(dir, BASE)?;
    let read = |name: String| {
        let bytes = fs::read(dir.join(&name)).map_err(|cause| Error::at(dir.join(&name).display(), cause))?;
        Ok((name, bytes))
    };
    Manifest::of(dir, listed.origin)?.files.into_keys().map(read).collect()
}

/// Adds the edits that make the snapshot in `dir` hold exactly `files`, with a manifest to match.
pub(super) fn replace(edits: &mut Edits, dir: &Path, files: DataFiles, origin: Origin) -> Result<()> {
    if dir.exists() {
        Manifest::of(dir, origin.clone())?.files.into_keys().for_each(|name| edits.remove(dir.join(name)));
    }
    edits.write(dir.join(Manifest::FILE), Manifest::listing(&files, origin).text());
    files.into_iter().for_each(|(name, bytes)| edits.write(dir.join(name), bytes));
    Ok(())
}
