//! Generates an SDK, commands and agent tools from an OpenAPI contract.
//!
//! ```text
//! snapshot (manifest, allowlist, overlay) -> read -> model -> emit
//! ```

pub mod build;
pub mod emit;
#[cfg(feature = "cli")]
pub mod maintain;
#[cfg(feature = "cli")]
pub mod run;
pub mod snapshot;

pub use beakr_model::{Error, Result, ident, model, read};
