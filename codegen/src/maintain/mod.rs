//! The maintainer's half: what the `beakr-codegen` binary does. Build scripts need none of it.

mod bundle;
pub mod checkout;
pub mod diff;
pub mod document;
mod edits;
pub(crate) mod fetch;
mod overlay;
pub(crate) mod package;
pub mod regen;
pub mod release;
pub mod source;
pub mod standalone;
mod yaml;
