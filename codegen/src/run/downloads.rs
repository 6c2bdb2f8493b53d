//! Gets the documents of one reading. What came from an address is kept, and fetched again only on request.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::store::Store;
use crate::{
    Error, Result,
    maintain::{
        document::Document,
        fetch::{download, downloaded, is_url},
    },
};

pub(super) struct Downloads {
    kept: Option<Store>,
    /// For each address, a line with the one that answered, and what it sent; and whether that was fetched now.
    used: RefCell<BTreeMap<String, (Vec<u8>, bool)>>,
}

/// The record that lists the addresses of the others.
const ADDRESSES: &str = "";

impl Downloads {
    /// With no `file`, everything is fetched.
    pub fn from(file: Option<&Path>) -> Self {
        Self { kept: file.and_then(Store::open), used: RefCell::default() }
    }

    /// `on_file` hears of a file before it is read.
    pub fn get(&self, location: &str, on_file: impl FnOnce(PathBuf)) -> Result<Document> {
        if !is_url(location) {
            if Path::new(location).metadata().is_ok_and(|about| !about.is_file()) {
                return Err(Error::at(
                    location,
                    "is not a file that can be read again. To fix: save the document as one",
                ));
            }
            on_file(location.into());
            return Document::read(Path::new(location));
        }
        let (bytes, is_new) = match self.kept.as_ref().and_then(|kept| kept.get(location)) {
            Some(bytes) => (bytes, false),
            None => download(location)
                .map(|(address, body)| ([address.as_str().as_bytes(), b"\n", &body].concat(), true))?,
        };
        let (address, body) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        let address =
            String::from_utf8_lossy(address).trim().parse().map_err(|cause| Error::at("a kept address", cause))?;
        let document = downloaded(location, address, body)?;
        self.used.borrow_mut().insert(location.into(), (bytes, is_new));
        Ok(document)
    }

    /// Whether any address was read.
    pub fn is_used(&self) -> bool {
        !self.used.borrow().is_empty()
    }

    /// The store to keep in place of the old one, if anything was fetched.
    pub fn into_store(self) -> Option<Vec<u8>> {
        let used = self.used.into_inner();
        used.values().find(|(_, is_new)| *is_new)?;
        let mut all: BTreeMap<_, _> = used.into_iter().map(|(address, (bytes, _))| (address, bytes)).collect();
        // Another program of the same contract may have overlays of its own.
        if let Some(kept) = &self.kept {
            for address in String::from_utf8_lossy(&kept.get(ADDRESSES).unwrap_or_default()).lines() {
                all.extend(kept.get(address).filter(|_| !all.contains_key(address)).map(|it| (address.into(), it)));
            }
        }
        let addresses = all.keys().map(|address| format!("{address}\n")).collect::<String>();
        all.insert(ADDRESSES.into(), addresses.into());
        Some(Store::encode(&Vec::from_iter(all)))
    }
}
