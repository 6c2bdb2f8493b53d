//! The steps that run a command: bind, send, show. A flow may take any of them.

pub(crate) mod bind;
mod list;
mod media;
pub(crate) mod plain;
pub(crate) mod protect;
pub(crate) mod raw;
mod sink;

pub use bind::{check, same_inputs};
pub use list::same_line;
pub use plain::{send, show};

pub use crate::output::value::decode;
