//! Runs the program of any contract with no compile step.
//!
//! `cache` keeps the records that a compiled program would embed in a `store`, and the same reader and runtimes take
//! them from there.

mod app;
mod cache;
mod changes;
mod downloads;
mod files;
mod link;
mod pins;
mod store;
mod target;

pub use app::run;
pub use cache::{Refreshed, refresh};
pub use link::{Linked, link};
pub use target::Target;
