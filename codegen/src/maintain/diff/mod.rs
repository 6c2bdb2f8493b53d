//! What changed between two contracts, and which version bump that needs.
//!
//! `walk` pairs the operations of two models, then their inputs, replies and fields, through
//! references, unions and cycles. Each file under `rules/` judges one aspect of a pair.

mod contract;
mod members;
mod patterns;
mod report;
mod rules;
pub mod sides;
mod walk;

pub use report::{Bump, Change, Report};
pub use rules::{Rule, all as rules};

pub use contract::{Contract, Declared};

/// Every change from `old` to `new`.
pub fn compare(old: &Contract, new: &Contract) -> Report {
    let mut changes = walk::contracts(old, new);
    changes.extend(rules::declared::check(old, new));
    if changes.is_empty() {
        changes.extend(
            old.documents.iter().zip(&new.documents).filter_map(|(old, new)| rules::remainder::check(old, new)),
        );
    }
    Report::new(changes)
}
