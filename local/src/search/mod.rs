//! Search: passages ranked by BM25, by their best sentences and, with a model, by the similarity of their vectors.

mod confidence;
mod corrections;
mod cues;
mod dense;
mod explanation;
mod outdated;
pub mod partial;
mod question;
mod quote;
mod rank;
mod rerank;
mod scores;
pub mod wording;

pub use confidence::confidence;
pub use outdated::{Outdated, names_of};
pub use question::{Question, has_words, spaced};
pub use rank::{Hit, Scope, Strength, search};
