//! The `beakr` command. `docs/architecture.md` follows one invocation from here to the wire.

mod app;
mod args;
mod commands;

use std::process::ExitCode;

use app::{Context, progress, prose, resolve};
use beakr_cli_runtime::browser;
use beakr_cli_runtime::{View, command, input, output};

fn main() -> ExitCode {
    beakr_local::run_child_if_asked();
    beakr_cli_runtime::run(&app::PROGRAM, Context::new)
}
