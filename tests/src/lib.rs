//! Support for the end-to-end tests: scratch homes around the real binary, and a loopback server
//! that holds each request to the contract.

pub mod contract;
mod mock;
mod sandbox;
mod stall;
mod store;

pub use contract::{ID, sample, sample_with};
pub use mock::{Answer, KEY, Mock, Request};
pub use sandbox::{Run, Sandbox};
pub use stall::assert_drops_stalled_callers;
pub use store::Store;

/// Compiles the programs in the SDK's guide.
#[cfg(doctest)]
#[doc = include_str!("../../docs/sdk.md")]
struct SdkGuide;
