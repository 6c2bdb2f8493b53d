//! Agent tools: TOML declarations, checked against the contract and written as a catalog and Markdown.
//!
//! What is particular to one server is declared in its `app.toml`, and is read as an [`App`].

mod declaration;
mod records;
mod reference;
mod server;
mod tool;

pub use beakr_model::catalog::offered;
pub use declaration::{App, Builtin, Hint, Parameter, Tier, Tool};
pub use reference::reference;
pub use server::Server;
