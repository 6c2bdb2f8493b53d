//! The maintainer's half: what the `beakr-codegen` binary does. Build scripts need none of it.

pub mod checkout;
pub mod diff;
pub mod document;
mod edits;
pub mod regen;
pub mod release;
pub mod standalone;
