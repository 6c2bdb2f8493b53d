//! What the verbs of `beakr-codegen` need of a repository, whether that is this one or an emitted crate.

use std::path::{Path, PathBuf};

use super::{
    diff::{Bump, Contract, Report},
    edits::Edits,
    snapshots::DataFiles,
};
use crate::{Error, Result};

/// The folder of the reference pages.
pub(super) const REFERENCE: &str = "docs/reference";

/// Code that is generated from a snapshot, and released.
pub trait Project {
    /// The folder of its `Cargo.toml`.
    fn root(&self) -> &Path;

    /// The snapshot folder.
    fn snapshot(&self) -> &Path;

    /// What its changelog calls it.
    fn name(&self) -> Result<String>;

    /// Runs the gates on the snapshot, and returns what is worth knowing but is no fault.
    fn verify(&self) -> Result<Vec<String>>;

    /// Pins the names of what is new, and records the snapshot as it stands.
    fn pin(&self) -> Result<()>;

    /// The contract of the snapshot, which must pass its gate.
    fn current(&self) -> Result<Contract>;

    /// The files from which [`released`](Self::released) makes that contract again.
    fn to_release(&self) -> Result<DataFiles>;

    /// The contract of those files, in `dir`.
    fn released(&self, dir: &Path) -> Result<Contract>;

    /// The edits that bring the reference pages up to date.
    fn pages(&self) -> Result<Edits>;

    /// Reads a new contract, and compares it with the snapshot.
    fn refresh(&self, source: &Incoming) -> Result<Refresh>;

    /// Writes the reference, and returns the files that changed. With `check`, a change is an error instead.
    fn write_reference(&self, check: bool) -> Result<Vec<PathBuf>> {
        let edits = self.pages()?;
        let stale: Vec<_> = edits.pending().filter_map(Path::file_name).map(|name| name.to_string_lossy()).collect();
        if check && !stale.is_empty() {
            let problem = format!("is stale in {}. To fix: run `beakr-codegen reference`", stale.join(", "));
            return Err(Error::at(REFERENCE, problem));
        }
        edits.apply()
    }
}

/// Where a new contract comes from.
#[derive(Debug, Clone, clap::Args)]
pub struct Incoming {
    /// A document's file or URL, or for Beakr an engine checkout [default: where an emitted crate's came from]
    #[arg(value_name = "FILE|URL|ENGINE_CHECKOUT")]
    pub location: Option<String>,
    /// Beakr's internal contract, of which only the allowlisted operations are kept.
    #[arg(long, value_name = "FILE|URL")]
    pub internal: Option<String>,
}

/// A new contract that has been checked and not yet written.
#[derive(Debug)]
pub struct Refresh {
    /// How it differs from the snapshot.
    pub report: Report,
    /// What is worth knowing of it, such as what could not be typed or applied.
    pub notes: Vec<String>,
    /// The edits that take it, or why it cannot be taken as the project stands.
    pub(super) edits: Result<Edits>,
}

impl Refresh {
    /// Whether the snapshot differs from the source.
    pub fn is_stale(&self) -> bool {
        self.report.bump != Bump::None
    }

    /// Writes the snapshot and what is generated from it, and returns the files that changed.
    pub fn apply(self) -> Result<Vec<PathBuf>> {
        self.edits.map_err(|fault| Error::at("the snapshot is left as it was", fault))?.apply()
    }
}
