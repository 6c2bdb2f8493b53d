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
//! Imports run one way, and only `store` has SQL:
//!
//! ```text
//! http (route, check, authorize, one transaction) -> handlers -+-> conversations, cards, search -> store
//! upkeep (a thread and a process that index, embed and tidy) --+
//! ```

#[macro_use]
mod macros;

mod backup;
mod cards;
mod conversations;
mod engine;
mod export;
mod fault;
mod grants;
mod handlers;
mod http;
pub mod model;
mod pace;
mod scratch;
mod search;
mod shared;
mod stamps;
mod store;
mod upkeep;

/// Typed inputs, handler traits and the route table, generated from `routes.toml`.
#[allow(unused, clippy::all)]
mod routes {
    include!(concat!(env!("OUT_DIR"), "/routes.rs"));
}

pub use backup::{Restoration, backup};
pub use beakr_readers::terms::plain as plain_spelling;
pub use engine::Engine;
pub use export::{Exported, export};
use fault::{Fault, Result};
use handlers::request::Request;
pub use store::{Contents, database_path};
pub use upkeep::background::run_child_if_asked;

/// Whether the engine has the route of `operation`. Its OpenAPI document lists only the documented ones.
pub fn serves(operation: &beakr_sdk::runtime::Operation) -> bool {
    routes::ROUTES
        .iter()
        .map(|route| route.operation)
        .chain([routes::DOCUMENT_ROUTE])
        .any(|own| own.shares_route(operation))
}
