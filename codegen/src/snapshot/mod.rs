//! The committed contract: two documents, and the data that says what they leave unsaid.

mod doors;
mod facts;
mod files;
mod manifest;
mod overlay;
mod pointers;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::Value;

pub use manifest::{Manifest, Origin};

use crate::{
    Error, Result,
    model::Api,
    read::{self, Names, PRIVATE},
};
pub use files::{ALLOWLIST, NAMES, PUBLIC, UNDOCUMENTED, read_json, read_list, read_text, read_toml};
pub use pointers::operation_pointer;
use pointers::{insert_absent, schema_pointer};

/// The content of a snapshot folder.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// The folder.
    pub dir: PathBuf,
    /// The documented API, as committed.
    pub public: Value,
    /// The undocumented operations, as committed.
    pub undocumented: Value,
    /// The undocumented routes that get generated.
    pub allowlist: BTreeSet<String>,
    /// The pinned names.
    pub names: Names,
    facts: facts::Facts,
    overlay: overlay::Overlay,
    doors: doors::Doors,
}

impl Snapshot {
    /// Reads `dir` after checking it against its manifest.
    pub fn load(dir: &Path) -> Result<Self> {
        Manifest::read(dir)?.verify(dir)?;
        Self::load_unverified(dir)
    }

    /// Reads `dir` as it is, for the commands that bring the manifest up to date.
    pub fn load_unverified(dir: &Path) -> Result<Self> {
        Ok(Self {
            dir: dir.into(),
            public: read_json(&dir.join(PUBLIC))?,
            undocumented: read_json(&dir.join(UNDOCUMENTED))?,
            allowlist: read_list(&dir.join(ALLOWLIST))?,
            names: read_toml(&dir.join(NAMES))?,
            facts: read_toml(&dir.join("derived/facts.toml"))?,
            overlay: read_json(&dir.join("derived/overlay.json"))?,
            doors: read_toml(&dir.join("derived/doors.toml"))?,
        })
    }

    /// The model of both documents, with the derived facts applied.
    pub fn api(&self) -> Result<Api> {
        let mut api = read::faultless_api(&self.document()?, &self.names)?;
        self.facts.apply(&mut api);
        self.doors.apply(&mut api)?;
        api.classify_types();
        Ok(api)
    }

    /// The one document that the model is read from.
    pub fn document(&self) -> Result<Value> {
        let mut document = self.merged()?;
        self.overlay.apply(&mut document);
        Ok(document)
    }

    /// The public document plus each allowlisted operation that it does not already have.
    fn merged(&self) -> Result<Value> {
        let mut document = self.public.clone();
        if !document.is_object() {
            return Err(Error::at(PUBLIC, "expected an object"));
        }
        let marked = |value: &Value| {
            let mut fields = value.as_object().cloned().unwrap_or_default();
            fields.insert(PRIVATE.into(), true.into());
            Value::Object(fields)
        };
        for route in &self.allowlist {
            let pointer = operation_pointer(route);
            match (self.public.pointer(&pointer), self.undocumented.pointer(&pointer)) {
                (Some(_), _) => {}
                (None, Some(operation)) => insert_absent(&mut document, &pointer, marked(operation)),
                (None, None) => return Err(Error::at(ALLOWLIST, format!("{route} is in neither document"))),
            }
        }
        for (name, schema) in self.undocumented["components"]["schemas"].as_object().into_iter().flatten() {
            insert_absent(&mut document, &schema_pointer(name), marked(schema));
        }
        Ok(document)
    }
}
