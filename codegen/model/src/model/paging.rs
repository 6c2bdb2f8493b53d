//! How a list is split into pages.

use super::Shape;

/// How a list is split into pages. The reply's fields are dotted paths, and empty where it has none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Paging {
    /// What `input` takes.
    pub style: PageStyle,
    /// The input that names a page; empty if only links do.
    pub input: String,
    /// The input that sets the size of a page.
    pub size: Option<String>,
    /// The reply field that holds the rows.
    pub rows: String,
    /// The reply field that holds the next cursor or link.
    pub next: String,
    /// The reply field that says whether more follow.
    pub more: String,
    /// The reply field that counts the rows of all pages.
    pub total: Option<String>,
    /// Replies name the next page in a `Link` header.
    pub links: bool,
    /// One row.
    pub row: Shape,
}

/// How a request names the page that it wants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PageStyle {
    /// By a cursor from the reply.
    #[default]
    Cursor,
    /// By a field of the last row.
    LastRow,
    /// By the number of rows to pass over.
    Offset,
    /// By its number. This holds that of the first page, if it is known.
    Number(Option<u64>),
    /// By an address from the reply.
    Link,
}
