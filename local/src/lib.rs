//! An embedded Beakr engine: the core of the API over one SQLite database, with no account.
//!
//! ```no_run
//! # async fn example() -> beakr_sdk::Result<()> {
//! beakr_local::run_child_if_asked();
//! let engine = beakr_local::Engine::start("/tmp/scratch".as_ref(), 0)?;
//! println!("Point any Beakr client at {}", engine.url());
//! engine.finish().await
//! # }
//! ```
//!
//! ```text
//! http (route, check, authorize, one transaction) -> handlers -> cards, search -> model -> store
//!          keeper (a thread), chores (a process) -> indexer -> extract -^
//! ```

#[macro_use]
mod macros;

mod background;
mod backup;
mod cards;
mod chores;
mod conversations;
mod engine;
mod export;
mod extensions;
mod extract;
mod fault;
mod grants;
mod handlers;
mod http;
mod indexer;
mod keeper;
pub mod model;
mod narrowing;
mod pace;
mod program;
mod request;
mod scratch;
mod search;
mod shared;
mod store;

/// Typed inputs, handler traits and the route table, generated from `routes.toml`.
#[allow(unused, clippy::all)]
mod routes {
    include!(concat!(env!("OUT_DIR"), "/routes.rs"));
}

pub use background::run_child_if_asked;
pub use backup::{Contents, Restoration, backup};
pub use engine::Engine;
pub use export::{Exported, export};
use fault::{Fault, Result};
use request::Request;
pub use search::terms::plain as plain_spelling;
pub use store::database_path;

/// Whether the engine has the route of `operation`. Its OpenAPI document lists only the documented ones.
pub fn serves(operation: &beakr_sdk::runtime::Operation) -> bool {
    routes::ROUTES
        .iter()
        .map(|route| route.operation)
        .chain([routes::DOCUMENT_ROUTE])
        .any(|own| own.shares_route(operation))
}
