//! Narrows a search or research by folder and date, where the installation offers that.

use beakr_runtime::Call;

use super::installation::Installation;
use crate::{Beakr, Error, Result};

/// Which files and pages to consider. The default is all of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Narrowing {
    /// Only files in this folder of the project.
    pub path: Option<String>,
    /// Only what was last changed at or after this RFC 3339 time.
    pub since: Option<String>,
    /// Only what was last changed before this RFC 3339 time.
    pub before: Option<String>,
    /// The folder in which to cache the [`Installation`], which says what a search can be narrowed by.
    pub cache: Option<std::path::PathBuf>,
}

impl Narrowing {
    /// `call`, narrowed. The contract has no such inputs, and a server that ignored them would answer from everything.
    /// So it fails with the code `not_provided` unless the installation's own document lists them.
    pub async fn apply(&self, beakr: &Beakr, call: Call) -> Result<Call> {
        let inputs = [("path_prefix", &self.path), ("updated_since", &self.since), ("updated_before", &self.before)];
        let inputs: Vec<_> = inputs.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))).collect();
        if inputs.is_empty() {
            return Ok(call);
        }
        let (installation, operation) = (Installation::load(beakr, self.cache.as_deref()).await, *call.operation());
        if let Some((name, _)) = inputs.iter().find(|(name, _)| !installation.lists(&operation, name)) {
            let by = if *name == "path_prefix" { "path" } else { "date" };
            let error = Error::http(404, format!("This Beakr installation cannot narrow this search by {by}."));
            return Err(error.with_code("not_provided").with_fix(format!("ask without the {by}")));
        }
        Ok(inputs.into_iter().fold(call, |call, (name, value)| call.with(name, value)))
    }
}
