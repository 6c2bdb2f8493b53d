//! Small BERT models on the CPU: an [`Encoder`] turns text into vectors, a [`Reranker`] judges passages for a query, and
//! a [`Reader`] tells whether one answers it.
//!
//! [`Model::read`] checks a model and makes it small. The caller keeps it where it likes, and lends it to a [`Bert`] as
//! [`Weights`]. Each layer is read as its turn comes, so there is nothing to load first: a whole runtime and tokenizer
//! take several times as long to load a model as this takes to encode a query.

mod bert;
mod config;
mod encoder;
mod folder;
mod layer;
mod model;
mod reader;
mod reranker;
mod tokenizer;
mod vectors;
mod weights;

pub use bert::Bert;
pub use config::{Config, Task};
pub use encoder::Encoder;
pub use folder::{LoadError, check};
pub use model::Model;
pub use reader::Reader;
pub use reranker::Reranker;
pub use vectors::Scorer;
pub use weights::{Error, Weights};
