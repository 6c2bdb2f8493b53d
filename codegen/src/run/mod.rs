//! Runs the program of any contract with no compile step.
//!
//! The emitters describe a program as Rust constants. `constants` reads those as data, `cache` keeps them in a
//! `store`, and `load` makes of them the values that the compiler would. So a program is described once, and the
//! same runtimes carry it out either way.

mod app;
mod cache;
mod changes;
mod constants;
mod downloads;
mod files;
mod link;
mod load;
mod pins;
mod store;
mod target;

pub use app::run;
pub use cache::{Refreshed, refresh};
pub use link::{Linked, link};
pub use target::Target;
