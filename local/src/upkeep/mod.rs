//! What the engine does between requests: indexing, embedding and tidying up.

pub mod background;
mod chores;
pub mod embedder;
mod indexer;
pub mod keeper;
mod program;
