//! A page as text: its title, and then for each section a marker, a `##` heading if it has a title, and its Markdown.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use serde::Serialize;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::rows::{CardRow, Table, tables};
use crate::flows::citations;

const ID_CHARS: usize = 48;

/// One section of a page.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Section {
    /// What a write names it by.
    pub id: String,
    /// Its heading; empty if it has none.
    pub title: String,
    /// Its Markdown, without the heading.
    pub body: String,
}

impl Section {
    fn read(id: &str, text: &str, marks: &[&str]) -> Self {
        let (title, body) = split_heading(text, marks);
        Self { id: id.into(), title: title.unwrap_or_default().into(), body: body.into() }
    }

    /// The rows of its tables, or its findings.
    pub fn rows(&self) -> Vec<CardRow> {
        match Table::of_section(&self.id) {
            Some(list @ Table::Findings) => list.rows(&self.body).map(|row| list.with_columns(row)).collect(),
            _ => tables(&self.body),
        }
    }
}

/// Writes a section. With no `id` it has no marker, and is plain Markdown.
pub fn write_section(id: Option<&str>, title: &str, body: &str) -> String {
    let marker = id.map(|id| citations::marker(id) + "\n").unwrap_or_default();
    let heading = if title.is_empty() { String::new() } else { format!("## {title}\n\n") };
    format!("{marker}{heading}{body}").trim_end().into()
}

/// Writes a page, given each section as it is written.
pub fn write_page(title: &str, sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().fold(format!("# {title}\n"), |page, section| page + "\n" + &section + "\n")
}

/// The sections that markers open.
pub(super) fn marked(text: &str) -> Vec<Section> {
    citations::sections(text).1.into_iter().map(|(id, text)| Section::read(id, text, &["## "])).collect()
}

/// All the sections of a text for the page with this title: at its markers, or with none at its `##` headings.
/// One that has no marker has no id.
pub fn read_page(text: &str, title: &str) -> Vec<Section> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let text = match split_heading(&text, &["# "]) {
        (Some(own), rest) if own.eq_ignore_ascii_case(title) || rest.starts_with("<!--") => rest,
        _ => &text,
    };
    let (opening, markers) = citations::sections(text);
    let cuts = [vec![0], if markers.is_empty() { headings(text) } else { Vec::new() }, vec![opening.len()]].concat();
    let unmarked = cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).filter(|piece| !piece.trim().is_empty());
    unmarked.map(|piece| Section::read("", piece, &["# ", "## "])).chain(marked(text)).collect()
}

/// Where each heading of the second level starts. One in code, a quote, a list or front matter does not count.
pub(super) fn headings(text: &str) -> Vec<usize> {
    let options = if text.starts_with("---") { Options::ENABLE_YAML_STYLE_METADATA_BLOCKS } else { Options::empty() };
    let (mut starts, mut block_end) = (Vec::new(), 0);
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        let is_heading = matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }));
        starts.extend((is_heading && span.start >= block_end).then_some(span.start));
        block_end = block_end.max(span.end);
    }
    starts
}

/// The title of an opening line that has one of these `marks`, and the rest without the blank lines around it.
///
/// The title is taken letter for letter, so that it reads back as it was written whatever Markdown would make of it.
pub fn split_heading<'a>(text: &'a str, marks: &[&str]) -> (Option<&'a str>, &'a str) {
    let trimmed = |text: &'a str| {
        let blank = &text[..text.len() - text.trim_start().len()];
        text[blank.rfind('\n').map_or(0, |at| at + 1)..].trim_end()
    };
    let text = trimmed(text);
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    marks
        .iter()
        .find_map(|mark| first.strip_prefix(mark))
        .map_or((None, text), |title| (Some(title.trim()), trimmed(rest)))
}

/// An id for a section with this title, other than those that are `taken`.
pub fn section_id(title: &str, taken: impl Fn(&str) -> bool) -> String {
    let plain = String::from_iter(title.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc()).to_lowercase();
    let plain = plain.replace("c++", "cplusplus").replace("c#", "csharp").replace('ß', "ss");
    let words = plain.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c)).filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("_").chars().take(ID_CHARS).collect();
    let stem = format!("sec_{}", if name.is_empty() { "text" } else { &name });
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    [stem.clone()].into_iter().chain(numbered).find(|id| !taken(id)).unwrap_or(stem)
}
