//! Cuts text into a part for each heading, and parts into passages of a size worth quoting.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Deserialize;

use crate::{sentences, text};

const PASSAGE_CHARS: usize = 1500;
/// Chinese and the like say in one character what an alphabet says in about this many.
const DENSE_CHAR: usize = 3;
/// The most that is kept of a table's header.
pub const MAX_HEADER_BYTES: usize = 1000;
const FRONT_MATTER_BYTES: usize = 8192;

/// A stretch of a text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span<'a> {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// A slice of that text.
    pub text: &'a str,
}

impl<'a> Span<'a> {
    /// `text` without the blank lines around it.
    pub fn new(line: usize, text: &'a str) -> Self {
        let text = text.trim_end();
        let blank = &text[..text.len() - text.trim_start().len()];
        Self { line: line + newlines(blank), text: &text[blank.rfind('\n').map_or(0, |at| at + 1)..] }
    }

    /// The line that it ends on.
    pub fn last_line(self) -> usize {
        self.line + newlines(self.text)
    }

    /// Where it starts in `whole`, if it is a slice of that.
    pub fn offset_in(self, whole: &str) -> Option<usize> {
        let start = self.text.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
        (start + self.text.len() <= whole.len()).then_some(start)
    }

    /// Splits at a blank line where it can, else at the end of a line or a sentence, else at a space.
    pub fn passages(self) -> Vec<Self> {
        let (mut rest, mut passages) = (self, Vec::new());
        while let Some(full) = end_of_room(rest.text) {
            let (text, earliest) = (rest.text, full / 4);
            let last = |gap| text[..full].rfind(gap).filter(|at| *at > earliest);
            let sentence = |at_line_end: bool| {
                let mut places = (earliest..full).rev().filter(|at| text.is_char_boundary(*at));
                places.find(|at| {
                    (!at_line_end || text[*at..].starts_with('\n'))
                        && sentences::ends_between(&text[..*at], &text[*at..])
                })
            };
            let cut = last("\n\n").or_else(|| sentence(true)).or_else(|| last("\n")).or_else(|| sentence(false));
            let (head, tail) = text.split_at(cut.or_else(|| last(" ")).unwrap_or(full));
            passages.push(Self::new(rest.line, head));
            rest = Self { line: rest.line + newlines(head), text: tail };
        }
        passages.push(Self::new(rest.line, rest.text));
        passages.retain(|passage| !passage.text.is_empty());
        passages
    }
}

/// Where a passage that starts `text` must end. None if all of it fits.
fn end_of_room(text: &str) -> Option<usize> {
    let mut used = 0;
    let overflows = |(_, c): &(usize, char)| {
        used += if matches!(c, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}') { DENSE_CHAR } else { 1 };
        used > PASSAGE_CHARS
    };
    text.char_indices().find(overflows).map(|(at, _)| at)
}

/// Whether these two lines are the header of a table and the dashes under it.
pub fn opens_table(header: &str, rule: &str) -> bool {
    // A whole sheet would take the parser many times its size in memory, so it is shown only the lines that may be these.
    [header, rule].iter().all(|line| line.starts_with('|'))
        && rule.trim_start_matches(['|', ':', ' ']).starts_with('-')
        && {
            let both = format!("{}\n{rule}", header.trim_end());
            matches!(Parser::new_ext(&both, Options::ENABLE_TABLES).next(), Some(Event::Start(Tag::Table(_))))
        }
}

/// For each of a part's passages, the header of the table that it starts in the middle of, or nothing.
pub fn table_headers<'a>(passages: &[Span<'a>]) -> Vec<&'a str> {
    let mut open = "";
    let header_of = |passage: &Span<'a>| {
        let (header, mut at, mut previous) = (if passage.text.starts_with('|') { open } else { "" }, 0, 0);
        for line in passage.text.split_inclusive('\n') {
            // The blank line that ended a table may have been where the passages were cut.
            if (open.is_empty() || previous == 0) && opens_table(&passage.text[previous..at], line) {
                let both = passage.text[previous..at + line.len()].trim_end();
                open = if both.len() <= MAX_HEADER_BYTES { both } else { "" };
            } else if !line.starts_with('|') {
                open = "";
            }
            (previous, at) = (at, at + line.len());
        }
        header
    };
    passages.iter().map(header_of).collect()
}

/// A heading and what is under it, up to the next heading of any level.
#[derive(Debug)]
pub struct Part<'a> {
    /// Empty for the text before the first heading.
    pub title: String,
    /// The depth of the heading, from 1; 0 where there is none.
    pub level: usize,
    /// The headings above it and its own.
    pub trail: String,
    /// The line of the heading.
    pub line: usize,
    /// What is under it.
    pub body: Span<'a>,
    /// The page of a PDF that it is, from 1.
    pub pdf_page: Option<usize>,
}

impl<'a> Part<'a> {
    pub(crate) fn untitled(body: Span<'a>) -> Self {
        Self { title: String::new(), level: 0, trail: String::new(), line: body.line, body, pdf_page: None }
    }
}

/// What a Markdown file says of itself, at its top: in YAML between two `---` lines, or TOML between two `+++`.
#[derive(Default, Deserialize)]
pub struct FrontMatter {
    /// What it is called.
    pub title: Option<String>,
    /// What it is about.
    pub description: Option<String>,
}

/// Empty if `source` has none that can be read.
pub fn front_matter(source: &str) -> FrontMatter {
    let block = front_matter_block(source).unwrap_or_default().trim_end();
    match block.strip_prefix("+++") {
        Some(toml) => toml::from_str(toml.trim_end_matches('+')).unwrap_or_default(),
        None if block.is_empty() => FrontMatter::default(),
        None => serde_norway::from_str(block.trim_end_matches('-')).unwrap_or_default(),
    }
}

/// The YAML or TOML at the top of `source`, with the lines around it.
pub fn front_matter_block(source: &str) -> Option<&str> {
    let mut lines = source[..source.floor_char_boundary(FRONT_MATTER_BYTES)].split_inclusive('\n');
    let opening = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++"))?;
    let (mut end, mut has_key) = (opening.len(), false);
    for line in lines {
        end += line.len();
        if line.trim_end() == opening.trim_end() {
            return has_key.then(|| &source[..end]);
        }
        has_key |= line.split_once([':', '=']).is_some_and(|(key, _)| !key.trim().contains(' '));
    }
    None
}

/// The parts of a Markdown text. A `#` in a code block, a quote or front matter is no heading.
pub(crate) fn markdown(source: &str) -> Vec<Part<'_>> {
    let (matter, options) = (front_matter_block(source).unwrap_or_default(), Options::ENABLE_HEADING_ATTRIBUTES);
    let (mut headings, mut depth, mut open) = (Vec::<(usize, String, _)>::new(), 0, false);
    for (event, range) in Parser::new_ext(&source[matter.len()..], options).into_offset_iter() {
        let range = range.start + matter.len()..range.end + matter.len();
        match (event, headings.last_mut().filter(|_| open)) {
            (Event::Start(Tag::Heading { level, .. }), _) if depth == 0 => {
                headings.push((level as usize, String::new(), range));
                (depth, open) = (1, true);
            }
            (Event::Start(_), _) => depth += 1,
            (Event::End(tag), _) => (depth, open) = (depth - 1, open && !matches!(tag, TagEnd::Heading(_))),
            (Event::Text(words) | Event::Code(words), Some((_, title, _))) => title.push_str(&words),
            (Event::SoftBreak, Some((_, title, _))) => title.push(' '),
            _ => {}
        }
    }
    let start_of = |index: usize| headings.get(index).map_or(source.len(), |(.., range)| range.start);
    // Front matter is no part of the text, unless there is no other.
    let skipped = if source[matter.len()..].trim().is_empty() { "" } else { matter };
    let mut parts = vec![Part::untitled(Span::new(1 + newlines(skipped), &source[skipped.len()..start_of(0)]))];
    let (mut line, mut above) = (1 + newlines(&source[..start_of(0)]), Vec::new());
    for (index, (level, title, range)) in headings.iter().enumerate() {
        let title = text::clip(&text::one_line(title), 200);
        above.retain(|(higher, _)| higher < level);
        above.push((*level, title.clone()));
        let trail = above.iter().map(|(_, title)| title.as_str()).collect::<Vec<_>>().join(" › ");
        let body = Span::new(line + newlines(&source[range.clone()]), &source[range.end..start_of(index + 1)]);
        parts.push(Part { title, level: *level, trail, line, body, pdf_page: None });
        line += newlines(&source[range.start..start_of(index + 1)]);
    }
    parts.retain(|part| !part.title.is_empty() || !part.body.text.is_empty());
    parts
}

/// A part for each page, given the line that each starts on.
pub(crate) fn pages<'a>(source: &'a str, starts: &[usize]) -> Vec<Part<'a>> {
    let offsets: Vec<_> = [0].into_iter().chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |page: usize| starts.get(page).and_then(|line| offsets.get(line - 1)).map_or(source.len(), |at| *at);
    let part = |index: usize| Part {
        title: format!("Page {}", index + 1),
        pdf_page: Some(index + 1),
        ..Part::untitled(Span::new(starts[index], &source[offset(index)..offset(index + 1)]))
    };
    (0..starts.len()).map(part).filter(|part| !part.body.text.is_empty()).collect()
}

/// How many line ends `text` has.
pub fn newlines(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_headings_and_their_lines() {
        let parts = markdown("---\nk: v\n---\n# Plan\n\n```\n# no\n```\nDate `now`\n---\n\nMay.\n");
        let found: Vec<_> = parts.iter().map(|part| (&*part.trail, part.line, part.body.line)).collect();
        assert_eq!(found, [("Plan", 4, 6), ("Plan › Date now", 9, 12)]);
    }

    #[test]
    fn a_row_of_dashes_is_no_new_header() {
        let passages = ["| a | b |\n|---|---|\n| 1 | 2 |\n| - | - |", "| 3 | 4 |"].map(|text| Span::new(1, text));
        assert_eq!(table_headers(&passages), ["", "| a | b |\n|---|---|"]);
    }

    #[test]
    fn passages_lose_nothing_and_know_their_lines() {
        let source = format!("{}\n\n{}", "word é\n".repeat(500), "語".repeat(2000));
        let passages = Span::new(1, &source).passages();
        let squeezed = |text: &str| text.replace(char::is_whitespace, "");
        assert_eq!(passages.iter().map(|passage| squeezed(passage.text)).collect::<String>(), squeezed(&source));
        let lines: Vec<_> = source.lines().collect();
        for passage in passages {
            assert!(passage.text.chars().count() <= PASSAGE_CHARS);
            assert!(lines[passage.line - 1].contains(passage.text.lines().next().unwrap()));
        }
    }
}
