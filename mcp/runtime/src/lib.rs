//! Serves the tools that a generator made from an API contract, over stdio or streamable HTTP. It knows no API.
//!
//! The generator compiles the tools to data, in a [`Catalog`]. Whatever belongs to one API (its client, its resolvers
//! and its handlers) is an [`App`] and its [`Caller`]s; [`Plain`] serves an API that needs no code. A call passes
//! through `session` (the protocol), `repair` (its arguments) and `run` (its resolvers, its work and its budget).

mod answer;
mod app;
mod builtin;
mod catalog;
mod http;
mod library;
mod listing;
pub mod paging;
mod plain;
mod repair;
mod request;
mod revision;
mod run;
mod served;
mod session;
mod size;
mod stdio;

pub use answer::{Answer, Answering, Parts, Running};
pub use app::{App, Caller, Origin, Request};
pub use catalog::{Catalog, Declared, Instead, Offered, Parameter, Run, Tool};
pub use http::{Http, listen, serve_http};
pub use library::{Collection, Items, Library, Prompt};
pub use listing::Selection;
pub use plain::Plain;
pub use repair::arguments as repair;
pub use revision::Offer;
pub use stdio::serve_stdio;

/// Its manifest and sources.
#[cfg(feature = "source")]
#[doc(hidden)]
pub static SOURCE: (&str, include_dir::Dir<'_>) =
    (include_str!("../Cargo.toml"), include_dir::include_dir!("$CARGO_MANIFEST_DIR/src"));
