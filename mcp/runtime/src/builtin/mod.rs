//! The tools that need no handler.

pub mod by_name;
pub mod declared;
pub mod discover;
mod inputs;
pub mod operation;
pub mod trim;
