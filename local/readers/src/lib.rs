//! Gets the text out of a file, and cuts it up. Whatever has headings becomes Markdown, so one outline serves them all.
//!
//! ```text
//! bytes -> Format::extract -> text -> Format::outline -> parts -> Span::passages -> sentences, terms
//! ```

pub mod child;
mod delimited;
mod encoding;
mod epub;
mod field;
mod format;
mod html;
pub mod languages;
mod layout;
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
pub mod standing;
mod symbols;
mod table;
pub mod terms;
mod text;
mod unseen;
mod xml;

pub use format::Format;
pub use problem::{Extracted, MAX_BYTES, Problem};

/// Goes up whenever the readers would give another text or other terms for some file, which is then read again.
pub const VERSION: i64 = 6;
