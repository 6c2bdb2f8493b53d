//! The maintainer's half: what the `beakr-codegen` binary does. Build scripts need none of it.

mod bundle;
pub mod checkout;
pub mod diff;
pub mod document;
pub mod edits;
pub mod emitted;
pub(crate) mod fetch;
mod ours;
mod overlay;
pub(crate) mod package;
pub mod project;
mod regen;
pub mod release;
pub mod snapshots;
pub mod source;
pub mod standalone;
mod yaml;
