//! Cuts text into a part for each heading, and parts into passages of a size worth quoting.

use beakr_sdk::text;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Deserialize;

const PASSAGE_BYTES: usize = 1500;
const FRONT_MATTER_BYTES: usize = 8192;

/// A stretch of a text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span<'a> {
    /// The line that it starts on, from 1.
    pub line: usize,
    pub text: &'a str,
}

impl<'a> Span<'a> {
    /// `text` without the blank lines around it.
    pub fn new(line: usize, text: &'a str) -> Self {
        let text = text.trim_end();
        let blank = &text[..text.len() - text.trim_start().len()];
        Self { line: line + newlines(blank), text: &text[blank.rfind('\n').map_or(0, |at| at + 1)..] }
    }

    pub fn last_line(self) -> usize {
        self.line + newlines(self.text)
    }

    /// Splits at a blank line where it can, else at a line end, else at a space.
    pub fn passages(self) -> Vec<Self> {
        let (mut rest, mut passages) = (self, Vec::new());
        while rest.text.len() > PASSAGE_BYTES {
            let room = &rest.text[..rest.text.floor_char_boundary(PASSAGE_BYTES)];
            let late_enough = |gap| room.rfind(gap).filter(|at| *at > PASSAGE_BYTES / 4);
            let (head, tail) =
                rest.text.split_at(["\n\n", "\n", " "].into_iter().find_map(late_enough).unwrap_or(room.len()));
            passages.push(Self::new(rest.line, head));
            rest = Self { line: rest.line + newlines(head), text: tail };
        }
        passages.push(Self::new(rest.line, rest.text));
        passages.retain(|passage| !passage.text.is_empty());
        passages
    }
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
    pub body: Span<'a>,
    pub pdf_page: Option<usize>,
}

impl<'a> Part<'a> {
    pub fn untitled(body: Span<'a>) -> Self {
        Self { title: String::new(), level: 0, trail: String::new(), line: body.line, body, pdf_page: None }
    }
}

/// What a Markdown file says of itself, in YAML between two `---` lines at its top.
#[derive(Default, Deserialize)]
pub struct FrontMatter {
    pub title: Option<String>,
    pub description: Option<String>,
}

pub fn front_matter(source: &str) -> FrontMatter {
    let top = &source[..source.floor_char_boundary(FRONT_MATTER_BYTES)];
    let block = top.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
    block.and_then(|(yaml, _)| serde_norway::from_str(yaml).ok()).unwrap_or_default()
}

/// The parts of a Markdown text. A `#` in a code block, a quote or front matter is no heading.
pub fn markdown(source: &str) -> Vec<Part<'_>> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_HEADING_ATTRIBUTES;
    let (mut headings, mut depth, mut open) = (Vec::<(usize, String, _)>::new(), 0, false);
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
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
    let mut parts = vec![Part::untitled(Span::new(1, &source[..start_of(0)]))];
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
pub fn pages<'a>(source: &'a str, starts: &[usize]) -> Vec<Part<'a>> {
    let offsets: Vec<_> = [0].into_iter().chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |page: usize| starts.get(page).and_then(|line| offsets.get(line - 1)).map_or(source.len(), |at| *at);
    let part = |index: usize| Part {
        title: format!("Page {}", index + 1),
        pdf_page: Some(index + 1),
        ..Part::untitled(Span::new(starts[index], &source[offset(index)..offset(index + 1)]))
    };
    (0..starts.len()).map(part).filter(|part| !part.body.text.is_empty()).collect()
}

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
        assert_eq!(found, [("", 1, 1), ("Plan", 4, 6), ("Plan › Date now", 9, 12)]);
    }

    #[test]
    fn passages_lose_nothing_and_know_their_lines() {
        let source = format!("{}\n\n{}", "word é\n".repeat(500), "語".repeat(2000));
        let passages = Span::new(1, &source).passages();
        let squeezed = |text: &str| text.replace(char::is_whitespace, "");
        assert_eq!(passages.iter().map(|passage| squeezed(passage.text)).collect::<String>(), squeezed(&source));
        let lines: Vec<_> = source.lines().collect();
        for passage in passages {
            assert!(passage.text.len() <= PASSAGE_BYTES);
            assert!(lines[passage.line - 1].contains(passage.text.lines().next().unwrap()));
        }
    }
}
