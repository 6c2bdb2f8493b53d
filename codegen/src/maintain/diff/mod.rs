//! What changed between two contracts, and which version bump that needs.
//!
//! The wire is compared in the documents, since the model holds only what code is generated from. `walk` pairs the
//! operations, `calls` their parameters, bodies and replies, and `graph` the schemas that those reach. What only Rust
//! code and commands see is compared in the models. Each file under `rules/` judges one aspect of a pair.

mod annotations;
mod calls;
mod contract;
mod document;
mod exchange;
mod findings;
mod graph;
mod members;
mod patterns;
mod report;
mod rules;
mod schema;
mod sides;
mod walk;

pub use report::{Bump, Change, Report};
pub use rules::{Rule, all as rules};

pub use contract::{Contract, Declared};
pub use sides::Sides;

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
