//! `manifest.json`: where the snapshot came from, and the SHA-256 of each of its files.

use std::{collections::BTreeMap, fs, path::Path};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// What makes the folder a crate, and what Cargo adds when it packages or unpacks one.
const NOT_DATA: &str = "manifest.json src target Cargo.toml Cargo.toml.orig Cargo.lock .cargo_vcs_info.json .cargo-ok .cargo-checksum.json .DS_Store";

/// The record of a snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// Where the documents came from.
    pub origin: Origin,
    /// The SHA-256 of each file, by its path in the folder.
    pub files: BTreeMap<String, String>,
}

/// Where the documents came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The source, in words or as an address.
    pub source: String,
    /// The engine commit, where it is known.
    pub engine_commit: Option<String>,
    /// Whether the engine's working tree differed from that commit, where it is known.
    pub uncommitted_changes: Option<bool>,
}

impl Manifest {
    /// Its name in the folder.
    pub const FILE: &str = "manifest.json";

    /// Reads the manifest of `dir`.
    pub fn read(dir: &Path) -> Result<Self> {
        let advice = "To fix: restore it; after a merge, take either side's and run `beakr-codegen pin`";
        super::read_json(&dir.join(Self::FILE)).map_err(|fault| Error::at("the snapshot", format!("{fault}. {advice}")))
    }

    /// Describes the files that are in `dir` now.
    pub fn of(dir: &Path, origin: Origin) -> Result<Self> {
        let mut files = BTreeMap::new();
        hash_tree(dir, "", &mut files)?;
        Ok(Self { origin, files })
    }

    /// Describes files that are yet to be written.
    pub fn listing(files: &BTreeMap<String, Vec<u8>>, origin: Origin) -> Self {
        Self { origin, files: files.iter().map(|(name, bytes)| (name.clone(), hash(bytes))).collect() }
    }

    /// The content of its file.
    pub fn text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// Saves the manifest in `dir`.
    pub fn write(&self, dir: &Path) -> Result<()> {
        let path = dir.join(Self::FILE);
        fs::write(&path, self.text()).map_err(|cause| Error::at(path.display(), cause))
    }

    /// Names every file of `dir` that is changed, missing or unlisted.
    pub fn verify(&self, dir: &Path) -> Result<()> {
        self.verify_below(dir, "")
    }

    /// The same, among the files whose names start with `folder`.
    pub fn verify_below(&self, dir: &Path, folder: &str) -> Result<()> {
        let found = Self::of(dir, self.origin.clone())?.files;
        let listed = self.files.iter().filter_map(|(name, hash)| match found.get(name) {
            None => Some(format!("{name} is missing")),
            Some(actual) => (actual != hash).then(|| format!("{name} has changed")),
        });
        let unlisted =
            found.keys().filter(|name| !self.files.contains_key(*name)).map(|name| format!("{name} is not listed"));
        let faults: Vec<_> = listed.chain(unlisted).filter(|fault| fault.starts_with(folder)).collect();
        if faults.is_empty() {
            return Ok(());
        }
        let advice = "To fix: undo the change, or record it with `beakr-codegen pin`";
        Err(Error::at(dir.join(Self::FILE).display(), format!("{}. {advice}", faults.join("; "))))
    }
}

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn hash_tree(dir: &Path, prefix: &str, files: &mut BTreeMap<String, String>) -> Result<()> {
    for entry in fs::read_dir(dir).map_err(|cause| Error::at(dir.display(), cause))? {
        let path = entry.map_err(|cause| Error::at(dir.display(), cause))?.path();
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().to_string_lossy());
        if NOT_DATA.split(' ').any(|other| other == name) || name.ends_with(".tmp") {
            continue;
        } else if path.is_dir() {
            hash_tree(&path, &format!("{name}/"), files)?;
        } else {
            let bytes = fs::read(&path).map_err(|cause| Error::at(path.display(), cause))?;
            files.insert(name, hash(&bytes));
        }
    }
    Ok(())
}
