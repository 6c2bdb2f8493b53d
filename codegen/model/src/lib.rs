//! Reads an OpenAPI document into one model, which the SDK, the commands, the tools and the diff all share.
//!
//! [`read`] is the only module that knows OpenAPI. It gives the same [`model::Api`] for the same document and pinned
//! names, in any order of keys.

pub mod catalog;
mod error;
pub mod ident;
pub mod model;
pub mod read;

pub use error::{Error, Result};
