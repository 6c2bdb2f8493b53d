//! Gives the program the two files of its workspace that `emit` needs, so that it works once that is gone.

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let (Some(_), Some(out)) = (env::var_os("CARGO_FEATURE_CLI"), env::var_os("OUT_DIR")) else { return };
    // A package has its own lock file, and its manifests inherit nothing.
    let is_packaged = Path::new("Cargo.toml.orig").exists();
    let folder = Path::new(if is_packaged { "." } else { ".." });
    for name in ["Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", folder.join(name).display());
        let text = fs::read(folder.join(name)).unwrap_or_default();
        fs::write(Path::new(&out).join(name), text).expect("OUT_DIR can be written");
    }
}
