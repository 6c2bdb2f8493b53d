//! Agent tools: TOML declarations, checked against the contract and written as Rust and Markdown.
//!
//! What is particular to one server is declared in its `app.toml`, and is read as an [`App`].

mod declaration;
mod reference;
mod rust;
mod server;
mod tool;

pub use declaration::{App, Builtin, Hint, Parameter, Tier, Tool};
pub use reference::reference;
pub use server::Server;
pub use tool::offered;
