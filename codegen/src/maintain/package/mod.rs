//! What surrounds the SDK in an emitted crate: its manifest, its runtimes, its README and its program.

pub mod manifest;
pub mod program;
pub mod readme;
pub mod serve;
pub mod vendor;
