//! Generates an SDK, commands and agent tools from an OpenAPI contract.
//!
//! ```text
//! snapshot (manifest, allowlist, overlay) -> read (lower to 3.0, openapiv3) -> model -> emit
//! ```
//!
//! [`read`] is the only module that knows OpenAPI. Everything after it works on one resolved,
//! named [`model::Api`], and gives the same output for the same contract and names in any key order.

pub mod build;
pub mod emit;
mod error;
pub mod ident;
#[cfg(feature = "cli")]
pub mod maintain;
pub mod model;
pub mod read;
pub mod snapshot;

pub use error::{Error, Result};
