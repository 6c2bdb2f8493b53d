//! The command line: declared everyday commands, and one generated command for each public operation.
//!
//! Both kinds are compiled to the same [`Command`], and emitted as one static tree that the command line's runtime
//! walks. What is particular to one program is declared in its `app.toml`, and is read as an [`App`].

mod api;
mod app;
mod command;
mod compile;
mod program;
mod tokens;

pub use app::App;
pub use command::{Arg, ArgKind, Builtin, Column, Command, Group, Role};
pub use program::Cli;
