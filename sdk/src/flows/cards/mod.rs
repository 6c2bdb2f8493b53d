//! Cards as data: their rows and sections, new rows, edits of their text, and evidence that has gone stale.
//!
//! The text of a card is read and written here and in [`citations`](super::citations), for the local engine too.

mod backing;
mod citation;
mod editing;
mod excerpt;
mod findings;
mod new_row;
mod reading;
mod rows;
mod sections;
mod stale;
pub(crate) mod tables;

pub use self::{
    backing::Backing,
    citation::{Citation, UNVERIFIED},
    editing::{Editable, revert, without_display},
    excerpt::FileExcerpt,
    findings::{is_superseded, supersession},
    new_row::NewRow,
    reading::{FileEntry, LineMatch},
    rows::{CardRow, Row, Table, link_target, table_header, table_line},
    sections::{Section, read_page, section_id, split_heading, write_page, write_section},
    stale::{StaleBatch, StaleLine, stale, stale_at, stale_batch},
};
pub(crate) use self::{
    editing::{citation, source_rows},
    rows::{cells, is_rule, link_targets},
};
