//! A command line program: its declarations read from TOML, its catalog, and the Rust that leads to its functions.

mod program;
mod tokens;

pub use beakr_model::catalog::commands::{App, Arg, ArgKind, Builtin, Column, Command, Group, Role};
pub use program::Cli;
