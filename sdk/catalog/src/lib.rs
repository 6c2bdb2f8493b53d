//! A catalog holds the operations, commands and tools of an API as records of JSON, each under a key.
//!
//! The generator fills a [`Writer`]. A compiled program embeds its text, and one that was not compiled keeps the same
//! records in a cache. Either way a [`Reader`] makes the runtimes' values of the few records that a call uses, so a
//! large API costs a call no more than a small one, and leaves the loader no tables of pointers to patch.

mod api;
mod described;
mod descriptor;
mod lines;
mod load;
mod reader;
mod roles;
mod types;

pub use api::{Api, Flow, Scheme, SchemeKind, SignIn};
pub use described::{Described, Routed};
pub use descriptor::{Body, Field, Kind, Location, Operation, Output, PageStyle, Paging, Security, Shape};
pub use lines::{Writer, reference};
pub use reader::{Lazy, Load, Reader, Records};
pub use roles::{Builtin, Role};
#[doc(hidden)]
pub use serde_json::Value;

/// The keys that the generator and the runtimes agree on. An operation's key is its id.
pub mod keys {
    /// The [`Api`](crate::Api).
    pub const API: &str = "api";
    /// Every route, each as a [`Described`](crate::Described).
    pub const ROUTES: &str = "routes";
    /// A command line program.
    pub const PROGRAM: &str = "program";
    /// What lies below the first word of a command line.
    pub const COMMANDS: &str = "command ";
    /// An MCP server's tools.
    pub const TOOLS: &str = "tools";
    /// The operations that agents may call by name, each with the schema of its inputs.
    pub const OFFERED: &str = "offered";
}

/// Its manifest and sources.
#[cfg(feature = "source")]
#[doc(hidden)]
pub static SOURCE: (&str, include_dir::Dir<'_>) =
    (include_str!("../Cargo.toml"), include_dir::include_dir!("$CARGO_MANIFEST_DIR/src"));
