//! Runs the commands that a generator made from an API contract. It knows no API.
//!
//! The generator compiles each command to data, in a [`Program`]. [`run`] parses a command line against it, binds
//! the values to a call, sends that and prints the reply. Whatever belongs to one API (its client, and the functions
//! that its declarations name) is supplied as an [`App`]. [`Standard`] does the work of one for an API that
//! needs no code of its own.

mod app;
pub mod browser;
mod builtin;
mod candidates;
pub mod command;
mod context;
mod exit;
mod further;
mod globals;
pub mod input;
pub mod interrupt;
pub mod launch;
pub mod output;
mod parse;
mod print;
mod program;
mod run;
mod standard;
mod tree;

pub use app::{App, Handlers, Running};
pub use beakr_runtime::catalog::{Builtin, Role};
pub use context::Context;
pub use globals::Globals;
pub use output::view::View;
pub use parse::{Invocation, listed_tree, parse};
pub use program::{Gaps, Program, Switch};
pub use run::run;
pub use standard::{Signer, Standard};
pub use tree::{Arg, Column, Command, Instead, Kind, Node, Protects, Rule};

/// Its manifest and sources.
#[cfg(feature = "source")]
#[doc(hidden)]
pub static SOURCE: (&str, include_dir::Dir<'_>) =
    (include_str!("../Cargo.toml"), include_dir::include_dir!("$CARGO_MANIFEST_DIR/src"));
