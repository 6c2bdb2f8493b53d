//! What surrounds the SDK in an emitted crate: its manifest, its runtimes, its README and its program.

pub mod declared;
pub mod manifest;
pub mod owned;
pub mod program;
pub mod readme;
pub mod serve;
pub mod vendor;
