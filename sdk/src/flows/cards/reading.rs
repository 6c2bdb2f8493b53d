//! The doors answer in prose. This reads the tables, sections and listings out of it.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    rows::{CardRow, tables},
    sections::{Section, marked},
};
use crate::{
    flows::projects::is_id,
    models::{DocumentsResult, WikiCommandResult, WikiPageDetail},
    render::{self, Source},
};

/// A line that `documents grep` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LineMatch {
    /// The file.
    pub path: String,
    /// The line's number, from 1.
    pub line: usize,
    /// The line.
    pub text: String,
}

/// A file or folder that `documents ls` listed.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileEntry {
    /// Its path. A folder's ends in `/`.
    pub path: String,
    /// The id of a file.
    pub id: Option<String>,
    /// The size of a file, in bytes.
    pub bytes: Option<u64>,
    /// How many files are below a folder.
    pub files: Option<u64>,
}

impl WikiCommandResult {
    /// The reply's prose.
    pub fn text(&self) -> String {
        render::door_text(&json!({"content": self.content}))
    }

    /// The rows of a `query`, or of every table with a header in the [text](Self::text).
    pub fn rows(&self) -> Vec<CardRow> {
        let Some(query) = self.query.as_ref().filter(|query| !query.columns.is_empty()) else {
            return tables(&self.text());
        };
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        query
            .rows
            .iter()
            .map(|row| CardRow(query.columns.iter().cloned().zip(row.iter().map(cell)).collect()))
            .collect()
    }

    /// The sections of the page that `cat` or `show` read.
    pub fn sections(&self) -> Vec<Section> {
        marked(&self.text())
    }

    /// What the reply cites, one entry for each source.
    pub fn cited(&self) -> Vec<Source> {
        Source::gather(&self.sources.iter().map(|record| json!(record)).collect::<Vec<_>>())
    }
}

impl WikiPageDetail {
    /// The sections of its content, with their citation tokens.
    pub fn content_sections(&self) -> Vec<Section> {
        marked(self.content.as_deref().unwrap_or_default())
    }

    /// Those that somebody wrote, and that do not only mirror a document.
    pub(crate) fn written_sections(&self) -> Vec<Section> {
        let mut sections = self.content_sections();
        sections.retain(|section| self.sections.get(&section.id).is_none_or(|about| about["from_file"] != true));
        sections
    }
}

impl DocumentsResult {
    /// The reply's prose.
    pub fn text(&self) -> &str {
        &self.content
    }

    /// The lines that a `grep` matched, without those around them.
    pub fn matches(&self) -> Vec<LineMatch> {
        // A name may hold `:12:` and so may a line, so the cited files say where the name ends.
        let mut paths: Vec<_> = self.sources.values().filter_map(|source| source.title.as_deref()).collect();
        paths.sort_unstable_by_key(|path| (std::cmp::Reverse(path.len()), *path));
        paths.dedup();
        let read = |line: &str| {
            let numbered = |at: usize| {
                let (number, text) = line[at..].strip_prefix(':')?.split_once(':')?;
                Some(LineMatch { path: line[..at].into(), line: number.parse().ok()?, text: text.into() })
            };
            let mut known = paths.iter().filter(|path| line.starts_with(**path)).peekable();
            match known.peek() {
                Some(_) => known.find_map(|path| numbered(path.len())),
                None => line.match_indices(':').find_map(|(at, _)| numbered(at)),
            }
        };
        self.content.lines().filter_map(read).collect()
    }

    /// The files and folders that an `ls` listed.
    pub fn entries(&self) -> Vec<FileEntry> {
        let read = |line: &str| {
            let (path, rest) = line.rsplit_once("  (")?;
            let count = |noun| rest.split_once(' ').filter(|(_, unit)| unit.starts_with(noun))?.0.parse().ok();
            let id = rest.rsplit(' ').next().filter(|id| is_id(id)).map(Into::into);
            Some(FileEntry { path: path.into(), id, bytes: count("byte"), files: count("file") })
        };
        self.content.lines().filter_map(read).collect()
    }
}
