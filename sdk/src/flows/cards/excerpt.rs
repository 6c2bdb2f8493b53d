//! Reads the numbered lines out of the prose of a `documents read`.

use std::{ops::RangeInclusive, sync::LazyLock};

use regex::Regex;

use crate::models::DocumentsResult;

/// Some lines of one file.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct FileExcerpt {
    /// The file's path, if the server says.
    pub path: Option<String>,
    /// How many lines the whole file has, if the server says.
    pub total: Option<usize>,
    /// Why the file no longer holds: `deprecated`, or `superseded by` another.
    pub outdated: Option<String>,
    /// Each line with its number. One with none is the server's, such as the start of a PDF's page.
    pub lines: Vec<(Option<usize>, String)>,
}

impl FileExcerpt {
    /// The numbers of its first line and its last, if any has one.
    pub fn range(&self) -> Option<RangeInclusive<usize>> {
        let mut numbers = self.lines.iter().filter_map(|(number, _)| *number);
        let first = numbers.next()?;
        Some(first..=numbers.next_back().unwrap_or(first))
    }
}

impl DocumentsResult {
    /// What a `read` gave. No line of the reply is lost, however it is laid out.
    pub fn excerpt(&self) -> FileExcerpt {
        static HEADING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\(.*?\) lines \d+-\d+ of (\d+)(?: \[(.*)\])?$").expect("a valid pattern"));
        let mut lines = self.content.lines().peekable();
        let heading = lines.next_if(|line| HEADING.is_match(line)).and_then(|line| HEADING.captures(line));
        let part = |index| Some(heading.as_ref()?.get(index)?.as_str());
        let numbered = |line: &str| {
            let (number, text) = line.split_once('\t')?;
            Some((Some(number.trim_start().parse().ok()?), text.into()))
        };
        FileExcerpt {
            path: self.sources.values().find_map(|source| source.title.clone()),
            total: part(1).and_then(|total| total.parse().ok()),
            outdated: part(2).map(Into::into),
            lines: lines.map(|line| numbered(line).unwrap_or_else(|| (None, line.into()))).collect(),
        }
    }
}
