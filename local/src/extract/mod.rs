//! Gets the text out of a file. Whatever has headings becomes Markdown, so one outline serves them all.

pub mod child;
pub mod delimited;
mod encoding;
mod epub;
mod format;
mod html;
mod mail;
mod markdown;
mod notebook;
mod numerals;
mod office;
mod opendocument;
pub mod outline;
mod package;
mod pdf;
mod problem;
mod rtf;
pub mod sentences;
mod table;
mod xml;

pub use format::Format;
pub use problem::{Extracted, MAX_BYTES, Problem};

/// Goes up whenever the readers would give another text for some file, which is then read again.
pub const VERSION: i64 = 3;
