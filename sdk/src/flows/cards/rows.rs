//! The Facts, Connections and Findings of a card. They are lines of its sections, so any edit can reach them.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::{Deserialize, Serialize};

use crate::{flows::citations, runtime::IndexMap, text};

/// One of the three lists that a card may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Table {
    /// A table of attributes and their values.
    Facts,
    /// A table of links to other cards.
    Connections,
    /// A list of dated results, lessons and decisions.
    Findings,
}

/// A fact, a connection or a finding, as a card holds it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// The attribute, the relation, or the kind of finding.
    pub name: String,
    /// The value, the `[[link]]`, or the text of the finding.
    pub value: String,
    /// Its date; empty if it has none.
    pub when: String,
    /// Its citation tokens, with any words around them.
    pub evidence: String,
}

impl Row {
    /// The value, without the brackets of a link.
    pub fn subject(&self) -> &str {
        self.value.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).unwrap_or(&self.value)
    }
}

impl Table {
    /// In the order that a card has them.
    pub const ALL: [Self; 3] = [Self::Facts, Self::Connections, Self::Findings];

    /// The one that the section with this id holds.
    pub fn of_section(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|table| table.section_id() == id)
    }

    /// The heading of its section.
    pub fn title(self) -> &'static str {
        ["Facts", "Connections", "Findings"][self as usize]
    }

    /// The id of its section.
    pub fn section_id(self) -> &'static str {
        ["sec_facts", "sec_connections", "sec_findings"][self as usize]
    }

    /// What the API calls a row's name, value and date.
    pub fn columns(self) -> [&'static str; 3] {
        [["attribute", "value", "when"], ["relation", "to", "when"], ["kind", "text", "date"]][self as usize]
    }

    /// The lines above its rows.
    pub fn header(self) -> Vec<String> {
        match self {
            Self::Facts => table_header(&["Attribute", "Value", "When", "Evidence"]).into(),
            Self::Connections => table_header(&["Relation", "To", "When", "Evidence"]).into(),
            Self::Findings => Vec::new(),
        }
    }

    /// Writes a row.
    pub fn line(self, row: &Row) -> String {
        let Row { name, value, when, evidence } = row;
        match self {
            Self::Findings => text::one_line(&format!("- **{when}** · {name} · {value} {evidence}")),
            _ => table_line([name, value, when, evidence].map(String::as_str)),
        }
    }

    /// Reads a row. Each line stands alone, so a row is not lost to a blank line or a missing header above it.
    pub fn parse(self, line: &str) -> Option<Row> {
        if self == Self::Findings {
            let (when, rest) = line.trim().strip_prefix("- **")?.split_once("** · ")?;
            let (name, rest) = rest.split_once(" · ")?;
            let mut starts = citations::tokens(rest).map(|token| token.span.start);
            let start = starts.find(|at| citations::without_tokens(&rest[*at..]).trim().is_empty());
            let (value, evidence) = rest.split_at(start.unwrap_or(rest.len()));
            let [name, value, when, evidence] = [name, value.trim(), when, evidence].map(String::from);
            return Some(Row { name, value, when, evidence });
        }
        let mut cells = cells(line).filter(|cells| !is_rule(line) && !cells.concat().is_empty())?.into_iter();
        let [name, value, when, evidence] = [(); 4].map(|()| cells.next().unwrap_or_default());
        // A fact may be called `Attribute`. It has evidence, and no date that is the word `When`.
        let titled = |cell: &str, column: usize| cell.eq_ignore_ascii_case(self.columns()[column]);
        let is_header =
            titled(&name, 0) && titled(&value, 1) && (titled(&when, 2) || (when.is_empty() && evidence.is_empty()));
        (!is_header).then_some(Row { name, value, when, evidence })
    }

    /// The rows in the body of its section.
    pub fn rows(self, body: &str) -> impl Iterator<Item = Row> {
        body.lines().filter_map(move |line| self.parse(line))
    }

    pub(super) fn with_columns(self, Row { name, value, when, evidence }: Row) -> CardRow {
        let columns = self.columns().into_iter().chain(["evidence"]).map(String::from);
        CardRow(columns.zip([name, value, when, evidence]).collect())
    }
}

/// The page that `[[Page#Heading]]` names, given what is between the brackets. In `[[C#]]` the sign is a part of the name.
pub fn link_target(link: &str) -> &str {
    let anchored = link.split_once('#').filter(|(_, anchor)| anchor.starts_with(|c: char| !c.is_whitespace()));
    anchored.map_or(link, |(page, _)| page).trim_end_matches('\\')
}

/// Where `text` names a page in a `[[link]]`.
pub(crate) fn link_targets(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    text.match_indices("[[").filter_map(|(at, _)| {
        let inner = &text[at + 2..];
        let end = inner.find(['[', ']', '|', '\n']).filter(|end| inner[*end..].starts_with([']', '|']))?;
        Some(at + 2..at + 2 + link_target(&inner[..end]).len())
    })
}

/// A line of a Markdown table, in which a cell's own `|` and line ends cannot start another cell or row.
pub fn table_line<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    cells.into_iter().fold("|".into(), |line, cell| format!("{line} {} |", text::one_line(cell).replace('|', "\\|")))
}

/// The first two lines of a Markdown table.
pub fn table_header(columns: &[&str]) -> [String; 2] {
    [table_line(columns.iter().copied()), table_line(columns.iter().map(|_| "---"))]
}

/// The cells of such a line, as they were given. As in Markdown, the last `|` may be left out.
pub(crate) fn cells(line: &str) -> Option<Vec<String>> {
    let inner = line.trim().strip_prefix('|')?.replace("\\|", "\n");
    Some(inner.split_terminator('|').map(|cell| cell.replace('\n', "|").trim().into()).collect())
}

/// Whether `line` is the one of dashes under a header.
pub(crate) fn is_rule(line: &str) -> bool {
    line.contains('-') && line.trim().trim_matches(['|', '-', ':', ' ']).is_empty()
}

/// The rows of every table in some Markdown.
pub(super) fn tables(text: &str) -> Vec<CardRow> {
    let (mut header, mut rows) = (Vec::new(), Vec::new());
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::TableHead) => header = cells(&text[span]).unwrap_or_default(),
            Event::Start(Tag::TableRow) if !header.is_empty() => {
                rows.extend(cells(&text[span]).map(|row| CardRow(header.iter().cloned().zip(row).collect())));
            }
            _ => {}
        }
    }
    rows
}

/// One row of a table in a reply: its cells, by the names of their columns.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct CardRow(pub(super) IndexMap<String, String>);

impl CardRow {
    /// The cell under `column`, in any letter case.
    pub fn get(&self, column: &str) -> Option<&str> {
        self.cells().find(|(name, _)| name.eq_ignore_ascii_case(column)).map(|(_, cell)| cell)
    }

    /// Each column's name and cell, in order.
    pub fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, cell)| (name.as_str(), cell.as_str()))
    }

    /// The title of its card. A table inside a card does not have it.
    pub fn card(&self) -> Option<&str> {
        self.get("entity")
    }

    /// The attribute of a fact, the relation of a connection, or the kind of a finding.
    pub fn name(&self) -> Option<&str> {
        self.first(["attribute", "relation", "kind"])
    }

    /// The value of a fact, the link of a connection, or the text of a finding.
    pub fn value(&self) -> Option<&str> {
        self.first(["value", "to", "text"])
    }

    /// Its date, if it has one.
    pub fn when(&self) -> Option<&str> {
        self.first(["when", "date"])
    }

    /// Its evidence, as written.
    pub fn evidence(&self) -> Option<&str> {
        self.first(["sources", "evidence"])
    }

    fn first<const N: usize>(&self, columns: [&str; N]) -> Option<&str> {
        columns.iter().find_map(|column| self.get(column)).filter(|cell| !cell.is_empty())
    }
}
