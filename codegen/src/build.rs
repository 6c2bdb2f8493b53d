//! What a build script calls.

use std::{env, path::Path, process};

use crate::{Error, Result, emit::Files, snapshot::Snapshot};

/// Verifies the snapshot in `contract`, runs `emit` and writes its files to `OUT_DIR`.
///
/// The script runs again only when the contract or one of `inputs` (paths in the calling crate)
/// changes, so editing hand-written code never reruns the generator. A fault ends the build.
pub fn run(contract: &Path, inputs: &[&str], emit: impl FnOnce(&Snapshot) -> Result<Files>) {
    for input in inputs {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-changed={}", contract.display());
    let generate = || {
        let out = env::var_os("OUT_DIR").ok_or_else(|| Error::at("OUT_DIR", "is not set; call this from build.rs"))?;
        emit(&Snapshot::load(contract)?)?.write(Path::new(&out))
    };
    if let Err(error) = generate() {
        eprintln!("error: {error}");
        process::exit(1);
    }
}
