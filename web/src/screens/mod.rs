//! One file for each screen. It reads through the SDK, and fills the template of the same name.

pub mod card;
pub mod cards;
pub mod document;
pub mod edit;
pub mod graph;
pub mod home;
pub mod review;
pub mod search;
mod sections;
pub mod stale;
pub mod start;
