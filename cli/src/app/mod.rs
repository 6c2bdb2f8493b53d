//! The application that the runtime is given, and what the commands of every group share.

mod attendant;
mod context;
pub mod editor;
pub mod engine;
mod further;
pub mod picker;
mod program;
pub mod progress;
pub mod prose;
pub mod resolve;
pub mod views;

pub use context::Context;
pub use program::PROGRAM;
