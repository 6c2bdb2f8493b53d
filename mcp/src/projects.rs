//! Turns what agents call a project into its id, and remembers the answer for each caller.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use beakr_sdk::{Beakr, Error, ErrorKind, Result, flows::projects};

/// A server runs for days, and a name can pass to another project.
const LIFETIME: Duration = Duration::from_secs(300);
const MAX_ENTRIES: usize = 10_000;

/// Ids by caller and reference: what one token may see says nothing about another.
#[derive(Default)]
pub struct Projects(Mutex<HashMap<(String, String), (String, Instant)>>);

impl Projects {
    /// The id for a name, slug or id. An id is looked up too: one that an agent made up would read as an empty project.
    pub async fn check(&self, beakr: &Beakr, identity: &str, reference: &str) -> Result<String> {
        let key = (identity.to_owned(), reference.to_owned());
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((id, _)) = known().get(&key).filter(|(_, found)| found.elapsed() < LIFETIME) {
            return Ok(id.clone());
        }
        let id = match projects::find(beakr, reference).await {
            Ok(project) => project.id,
            Err(error) if !projects::is_id(reference) => return Err(error),
            // A key may read a project's Knowledge without being allowed to look the project up.
            Err(error) if error.status() == Some(403) || error.code() == "not_provided" => reference.into(),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let error = Error::new(ErrorKind::NotFound, format!("No project has the id {reference}."));
                return Err(error.with_code("scope_not_found").with_fix("take an id or name from list_projects"));
            }
            Err(error) => return Err(error),
        };
        let mut known = known();
        if known.len() >= MAX_ENTRIES {
            known.clear();
        }
        known.insert(key, (id.clone(), Instant::now()));
        Ok(id)
    }
}
