//! Turns text into vectors with a BERT sentence encoder, and says how similar they are.
//!
//! [`Model::read`] checks a model and makes it small. The caller keeps it where it likes, and lends it to an
//! [`Encoder`] as [`Weights`]. Each layer is read as its turn comes, so there is nothing to load first: a whole runtime
//! and tokenizer take several times as long to load a model as this takes to encode a query.

mod config;
mod encoder;
mod folder;
mod layer;
mod model;
mod tokenizer;
mod vectors;
mod weights;

pub use config::Config;
pub use encoder::Encoder;
pub use folder::{LoadError, check};
pub use model::Model;
pub use vectors::Scorer;
pub use weights::{Error, Weights};
