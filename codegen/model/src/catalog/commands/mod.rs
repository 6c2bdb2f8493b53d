//! The command line: declared everyday commands, and one generated command for each public operation.
//!
//! Both kinds are compiled to the same [`Command`], and written as one tree that the command line's runtime walks.
//! What is particular to one program is declared in its `app.toml`, and is read as an [`App`].

mod api;
mod app;
mod command;
mod compile;
mod records;

pub use api::generated;
pub use app::App;
pub use beakr_catalog::{Builtin, Role};
pub use command::{Arg, ArgKind, Column, Command, Group};
pub use compile::declared;
pub use records::program;
