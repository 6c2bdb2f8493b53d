//! This project's own checkout, as the verbs see it.

use std::{fs, path::Path};

use super::{
    checkout::Checkout,
    diff::Contract,
    edits::Edits,
    project::{Incoming, Project, Refresh},
    regen,
    snapshots::{BASE, DataFiles, data_files},
};
use crate::{
    Error, Result,
    snapshot::{Manifest, NAMES, Snapshot},
};

impl Project for Checkout {
    fn root(&self) -> &Path {
        &self.root
    }

    fn snapshot(&self) -> &Path {
        &self.snapshot
    }

    fn name(&self) -> Result<String> {
        Ok("beakr".into())
    }

    fn verify(&self) -> Result<Vec<String>> {
        self.run_gates()
    }

    fn pin(&self) -> Result<()> {
        let (dir, snapshot) = (&self.snapshot, Snapshot::load_unverified(&self.snapshot)?);
        let names = snapshot.names.pinning(&snapshot.api()?);
        fs::write(dir.join(NAMES), names).map_err(|cause| Error::at(NAMES, cause))?;
        Manifest::of(dir, Manifest::read(dir)?.origin)?.write(dir)
    }

    fn current(&self) -> Result<Contract> {
        self.contract(&Snapshot::load(&self.snapshot)?)
    }

    fn to_release(&self) -> Result<DataFiles> {
        Ok(data_files(&self.snapshot)?.into_iter().filter(|(name, _)| !name.starts_with(BASE)).collect())
    }

    fn released(&self, dir: &Path) -> Result<Contract> {
        self.contract(&Snapshot::load_unverified(dir)?)
    }

    fn pages(&self) -> Result<Edits> {
        self.require_whole()?;
        self.reference(&Snapshot::load(&self.snapshot)?.api()?)
    }

    fn refresh(&self, source: &Incoming) -> Result<Refresh> {
        regen::prepare(self, source)
    }
}
