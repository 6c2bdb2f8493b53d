//! The Beakr API contract, as data for build scripts.
//!
//! It is a crate so that packaged builds find it too. `manifest.json` lists the files.

use std::path::Path;

/// The folder that holds the contract.
pub fn dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}
