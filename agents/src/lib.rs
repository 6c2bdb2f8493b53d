//! Connects coding agents to Beakr: their settings, their hooks, and the capture of their sessions.
//!
//! All that is particular to an agent is in its folder under [`hosts`], behind the [`Host`] trait. The other modules
//! work for any of them. `docs/agents.md` says what is sent and when.

mod caller;
pub mod capture;
pub mod consent;
pub mod edit;
pub mod entry;
pub mod event;
mod hook_file;
pub mod hooks;
mod host;
pub mod hosts;
mod invocation;
mod json;
mod lock;
pub mod log;
pub mod paths;
pub mod recall;
pub mod skills;
mod subject;
pub mod transcript;

pub use caller::Caller;
pub use host::{Host, Scope};

/// The same cases on every run, so that a failure can be repeated.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
