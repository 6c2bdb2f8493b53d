//! Cards as data: their rows and sections, new rows, edits of their text, and evidence that has gone stale.
//!
//! The text of a card is read and written here and in [`citations`](super::citations), for the local engine too.

mod editing;
mod new_row;
mod reading;
mod rows;
mod sections;
mod stale;

pub use self::{
    editing::{Editable, revert, without_display},
    new_row::NewRow,
    reading::{FileEntry, LineMatch},
    rows::{CardRow, Row, Table, table_header, table_line},
    sections::{Section, read_page, section_id, split_heading, write_page, write_section},
    stale::{StaleLine, stale},
};
pub(crate) use self::{
    editing::{citation, source_rows},
    rows::{cells, is_rule},
};
