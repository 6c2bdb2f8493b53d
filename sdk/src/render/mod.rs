//! Turns replies into the text that both the command line and the MCP server print.
//!
//! Replies come in as JSON, because servers add keys freely and a page that was read should be
//! shown even if one field beside it has changed its type.

pub(crate) mod doors;
mod proposals;
mod rendered;
mod research;
mod sessions;
mod sources;
mod words;

pub(crate) use self::sources::{STALE_LEAD, UNFOUND_FILE, UNFOUND_WORDS};
pub use self::{
    doors::{documents, door, door_text},
    proposals::{
        ProposalChanges, Quote, RowChange, accepted, dismissed, proposal, proposal_diff, proposal_fields,
        proposal_remarks,
    },
    research::{Answer, research},
    sessions::session,
    sources::{Detail, SOURCES_BUDGET, Source, SourceKind, Stale, page_source, sources, stale_warning},
};
pub use rendered::Rendered;
use words::{items, lines, paragraphs, plural, said, strings};
