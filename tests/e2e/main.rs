//! End-to-end tests of the `beakr` binary.

mod api;
mod auth;
mod declared;
mod download;
mod every_command;
mod everyday;
mod help;
mod hooks;
mod ignore;
mod jq;
mod knowledge;
mod local;
mod mcp;
mod network;
mod newer;
mod output;
mod runs;
mod sessions;
mod setup;
mod skills;
mod update;
mod upload;
mod web;

/// A signed-out scratch machine around the binary under test.
fn sandbox() -> beakr_tests::Sandbox {
    beakr_tests::Sandbox::new(env!("CARGO_BIN_EXE_beakr"))
}
