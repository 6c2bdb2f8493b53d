//! A card with nothing in it that belongs to one installation.

use std::collections::BTreeSet;

use crate::flows::cards::{
    Row, Table, section_id, split_heading,
    tables::{self, Broken},
};
use crate::flows::spelling::composed;

pub(super) const USUAL_TYPE: &str = "topic";

/// What a card's file holds. Two are equal if they say the same, however their files are laid out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Card {
    pub(super) title: String,
    pub(super) kind: String,
    pub(super) summary: String,
    /// The title of the card above it.
    pub(super) parent: String,
    /// The path of the document on whose page its sections were written.
    pub(super) file: String,
    pub(super) aliases: BTreeSet<String>,
    pub(super) sections: Vec<Section>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Section {
    /// That of a [`Table`], or else made from the title.
    pub id: String,
    pub title: String,
    /// `START[ to END][, PRECISION]`, or empty.
    pub when: String,
    /// All of its text, or what stands before its rows.
    pub body: String,
    pub rows: Vec<Row>,
    pub after: String,
}

impl Card {
    /// Its title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// What no two cards of a project share.
    pub(super) fn identity(&self) -> String {
        if self.file.is_empty() {
            format!("title {}", composed(&self.title).to_lowercase())
        } else {
            format!("file {}", self.file)
        }
    }

    /// Adds `section` unless it holds nothing, and names it unless it is a table.
    pub(super) fn push(&mut self, mut section: Section) {
        if section.table().is_none() {
            section.id = self.free_id(&section.title);
        }
        if section.has_frame() || !section.rows.is_empty() {
            self.sections.push(section);
        }
    }

    pub(super) fn free_id(&self, title: &str) -> String {
        section_id(title, |id| Table::of_section(id).is_some() || self.section(id).is_some())
    }

    pub(super) fn section(&self, id: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.id == id)
    }
}

impl Section {
    pub fn prose(title: &str, when: &str, body: &str) -> Self {
        Self { title: title.into(), when: when.into(), body: trimmed(body), ..Self::default() }
    }

    /// Reads its text as the rows of `table`. Facts and connections are sorted, so that every machine has one order and
    /// two people's new rows fall in different places. The order of findings says which replaces which.
    pub fn with_rows(self, table: Table, evidence: fn(&str) -> String) -> Result<Self, Broken> {
        let (before, mut rows, after) = tables::split(table, &self.body, evidence)?;
        if table != Table::Findings {
            rows.sort_by_cached_key(|row| {
                [&row.name.to_lowercase(), &row.name, &row.when, &row.value, &row.evidence].map(String::clone)
            });
        }
        let [body, after] = if rows.is_empty() { [joined([&before, &after]), String::new()] } else { [before, after] };
        Ok(Self { id: table.section_id().into(), body: trimmed(&body), rows, after: trimmed(&after), ..self })
    }

    /// The section with this `id`. Where that is a table's and the text is no such table, the text stays as it is.
    pub fn named(self, id: &str) -> Self {
        let Some(table) = Table::of_section(id) else { return self };
        self.clone().with_rows(table, str::to_owned).unwrap_or(Self { id: id.into(), ..self })
    }

    pub fn table(&self) -> Option<Table> {
        Table::of_section(&self.id)
    }

    /// Whether it has a table's id, and a text that is no such table.
    pub fn is_free_form(&self) -> bool {
        self.table().is_some_and(|table| tables::split(table, &self.body, str::to_owned).is_err())
    }

    /// Whether it says more than its rows do.
    pub fn has_frame(&self) -> bool {
        self.title != self.table().map_or("", Table::title) || [&self.when, &self.body, &self.after] != [""; 3]
    }

    /// Its Markdown, with a token for each citation.
    pub fn text(&self) -> String {
        self.text_with(|row| row.evidence.clone())
    }

    /// The same, with each Evidence cell as `evidence` writes it.
    pub fn text_with(&self, evidence: fn(&Row) -> String) -> String {
        let Some(table) = self.table().filter(|_| !self.rows.is_empty()) else {
            return joined([&self.body, &self.after]);
        };
        let line = |row: &Row| match table {
            Table::Findings => table.line(row),
            _ => table.line(&Row { evidence: evidence(row), ..row.clone() }),
        };
        let lines: Vec<_> = table.header().into_iter().chain(self.rows.iter().map(line)).collect();
        joined([&self.body, &lines.join("\n"), &self.after])
    }
}

/// The parts that are not blank, as paragraphs.
pub(super) fn joined<'a>(parts: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(parts.into_iter().map(|part| trimmed(part)).filter(|part| !part.is_empty())).join("\n\n")
}

fn trimmed(text: &str) -> String {
    split_heading(&text.replace("\r\n", "\n").replace('\r', "\n"), &[]).1.into()
}
