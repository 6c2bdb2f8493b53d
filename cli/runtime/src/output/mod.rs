//! Everything that a program prints. Data goes to standard output and all else to standard error.

pub(crate) mod compact;
mod fields;
mod json;
mod streams;
mod style;
mod table;
pub(crate) mod value;
pub(crate) mod view;

pub use compact::cell;
pub(crate) use compact::rows_of;
pub use streams::Output;
pub use style::Style;
pub use table::wrapped as wrapped_table;
pub use value::{cells, lookup, plain_text, quote};
