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
use beakr_sdk::runtime::Operation;
pub use engine::Engine;
pub use export::{Exported, export};
use fault::{Fault, Result};
use handlers::request::Request;
pub use store::{Contents, database_path};
pub use upkeep::background::run_child_if_asked;

/// Whether the engine has this route, or this command of a door. Its OpenAPI document lists only the documented ones.
pub fn serves(operation: &Operation) -> bool {
    routes::DOCUMENT_ROUTE.shares_route(operation) || routes_of(operation).next().is_some()
}

/// Whether the engine takes this input of an operation that it [`serves`].
pub fn takes(operation: &Operation, input: &str) -> bool {
    let mut having = routes_of(operation).filter(|route| route.operation.input(input).is_some()).peekable();
    having.peek().is_none() || having.any(|route| !route.lacks.contains(&input))
}

/// The one route of `operation`, or for a door one for each of its commands.
fn routes_of(operation: &Operation) -> impl Iterator<Item = &'static http::route::Route> {
    let same = routes::ROUTES.iter().filter(|route| route.operation.shares_route(operation));
    same.filter(|route| operation.selector.is_none() || route.operation.selector == operation.selector)
}
