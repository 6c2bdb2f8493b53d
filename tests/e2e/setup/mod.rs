//! Connecting agent hosts, and `doctor`.

mod doctor;
mod entries;
mod everything;

use beakr_tests::Sandbox;
use serde_json::Value;

fn read_json(sandbox: &Sandbox, path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

/// The path that entries hold.
fn program() -> String {
    let path = std::path::Path::new(env!("CARGO_BIN_EXE_beakr"));
    if cfg!(unix) { path.canonicalize().unwrap() } else { std::path::absolute(path).unwrap() }.display().to_string()
}
