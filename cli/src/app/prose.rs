//! Lays out the Markdown of cards, answers and diffs for a person at a terminal.

use beakr_cli_runtime::output::wrapped_table;
use beakr_sdk::{flows::citations, render::Source, text};
use console::{measure_text_width, style};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use textwrap::{Options, WordSplitter};

const GAP: usize = 2;

/// What a line of Markdown is part of.
#[derive(Clone)]
enum Line {
    Prose,
    Code,
    Heading,
    /// The first line of a table, with all of its rows.
    Table(Vec<Vec<String>>),
    RestOfTable,
}

fn parser(source: &str) -> pulldown_cmark::OffsetIter<'_> {
    Parser::new_ext(source, pulldown_cmark::Options::ENABLE_TABLES).into_offset_iter()
}

fn classify(source: &str) -> Vec<Line> {
    let ends: Vec<_> = source.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| ends.partition_point(|end| *end < offset);
    let (mut lines, mut rows) = (vec![Line::Prose; ends.len() + 1], Vec::<Vec<String>>::new());
    // A parser takes the text that follows a table with no blank line for more of its rows.
    let mut prose_from = None;
    for (event, range) in parser(source) {
        let span = line_of(range.start)..=line_of(range.end.saturating_sub(1).max(range.start));
        match event {
            Event::Start(Tag::CodeBlock(_)) => lines[span].fill(Line::Code),
            Event::Start(Tag::Heading { .. }) => lines[span].fill(Line::Heading),
            Event::Start(Tag::TableRow) if prose_from.is_none() && !source[range.clone()].contains('|') => {
                prose_from = Some(*span.start())
            }
            Event::Start(_) if prose_from.is_some() => {}
            Event::Start(Tag::TableHead | Tag::TableRow) => rows.push(Vec::new()),
            Event::Start(Tag::TableCell) => {
                let cell = text::one_line(&source[range].replace("\\|", "|"));
                rows.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            Event::End(TagEnd::Table) => {
                lines[*span.start()..prose_from.take().unwrap_or(span.end() + 1)].fill(Line::RestOfTable);
                lines[*span.start()] = Line::Table(std::mem::take(&mut rows));
            }
            _ => {}
        }
    }
    lines
}

/// Markdown fitted to `width`: bold headings, wrapped paragraphs, aligned tables, and code as it is.
pub fn markdown(source: &str, width: usize) -> String {
    let source = text::printable(source);
    let (mut shown, mut section) = (Vec::new(), None);
    // To a parser the marker of a section would begin HTML, or be a row of the table above it.
    let unmarked: Vec<_> = source.lines().map(|line| if marker(line).is_some() { "" } else { line }).collect();
    for (line, kind) in source.lines().zip(classify(&unmarked.join("\n"))) {
        match kind {
            Line::Code => shown.push(line.to_owned()),
            _ if marker(line).is_some() => section = marker(line),
            Line::Table(rows) => shown.push(table(rows, width)),
            Line::RestOfTable => {}
            Line::Heading => {
                // The id is what `--section-id` takes.
                let id = section.take().filter(|id| measure_text_width(line) + GAP + id.len() <= width);
                let id = id.map(|id| format!("  {}", style(id).dim())).unwrap_or_default();
                shown.push(format!("{}{id}", style(hang(line, width)).bold()));
            }
            Line::Prose => shown.push(hang(line, width)),
        }
    }
    shown.join("\n")
}

/// The id of a section, if the line is only its marker.
fn marker(line: &str) -> Option<&str> {
    match citations::sections(line.trim()) {
        ("", marked) if marked.len() == 1 && marked[0].1.is_empty() => Some(marked[0].0),
        _ => None,
    }
}

/// Joins the lines of each paragraph, so that text that was wrapped for another width is wrapped only once.
pub fn unwrapped(source: &str) -> String {
    let (mut joined, mut done) = (String::new(), 0);
    for (_, range) in parser(source).filter(|(event, _)| *event == Event::SoftBreak) {
        joined.extend([source[done..range.start.max(done)].trim_end(), " "]);
        done = source.len() - source[range.end..].trim_start_matches([' ', '\t', '>']).len();
    }
    joined + &source[done..]
}

/// Writes each link and picture as its words, followed by its address if that is on the web.
pub fn unlinked(source: &str) -> String {
    let (mut written, mut done, mut events) = (String::new(), 0, parser(source));
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
        let inside = events.by_ref().take_while(|(_, part)| *part != range);
        let words: String = inside
            .filter_map(|(event, _)| match event {
                Event::Text(words) | Event::Code(words) => Some(words.into_string()),
                _ => None,
            })
            .collect();
        let address = (dest_url.contains("://") && *dest_url != words).then(|| format!(" ({dest_url})"));
        // An escaped bar has lost its backslash, and would start a cell.
        let link = text::one_line(&(words + &address.unwrap_or_default())).replace('|', "\\|");
        written.extend([&source[done..range.start], &link]);
        done = range.end;
    }
    written + &source[done..]
}

/// `words` as one paragraph, every line of it behind `indent`.
pub fn indented(words: &str, indent: &str, width: usize) -> String {
    labelled(indent, &text::one_line(words), width)
}

/// `words` wrapped to the right of `label`.
pub fn labelled(label: &str, words: &str, width: usize) -> String {
    let (label, words) = (text::printable(label), text::printable(words));
    if words.is_empty() {
        return label.trim_end().into();
    }
    let under = " ".repeat(measure_text_width(&label));
    // Ids and addresses stay whole, since people copy them.
    let options = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&words, options.initial_indent(&label).subsequent_indent(&under))
}

/// `count` with its noun, in the plural unless it is one.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Those of `parts` that have any text, with `between` them.
pub fn joined(parts: impl IntoIterator<Item = String>, between: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(between)
}

/// Each of `parts` that has any text, from the start of a line.
pub fn stacked(parts: impl IntoIterator<Item = String>) -> String {
    let ended = |part: String| if part.is_empty() || part.ends_with('\n') { part } else { part + "\n" };
    parts.into_iter().map(ended).collect()
}

/// A unified diff in colour.
pub fn diff(diff: &str) -> String {
    let paint = |line: &str| match line.chars().next() {
        Some('+') => style(line).green().to_string(),
        Some('-') => style(line).red().to_string(),
        Some('@') => style(line).cyan().to_string(),
        _ => line.into(),
    };
    text::printable(diff).lines().map(paint).collect::<Vec<_>>().join("\n")
}

/// A headed list of sources, each behind its marker, with its address and excerpt. Empty if there are none.
pub fn sources<'a>(entries: impl IntoIterator<Item = (String, &'a Source)>, width: usize) -> String {
    let mut shown = Vec::new();
    for (marker, source) in entries {
        shown.push(labelled(&format!("{marker} "), &source.heading(), width));
        let indent = " ".repeat(marker.len() + 1);
        let below = [&source.url, &source.excerpt].into_iter().flatten();
        shown.extend(below.map(|words| style(indented(words, &indent, width)).dim().to_string()));
    }
    if shown.is_empty() { String::new() } else { format!("\n{}\n{}", style("Sources").bold(), shown.join("\n")) }
}

/// Wraps one line under the end of its indent and bullet.
fn hang(line: &str, width: usize) -> String {
    let body = without_bullet(line);
    if measure_text_width(line) <= width {
        line.into()
    } else {
        labelled(&line[..line.len() - body.len()], body, width)
    }
}

fn without_bullet(line: &str) -> &str {
    let body = line.trim_start();
    let numbered = body.split_once(". ").filter(|(number, _)| number.parse::<u16>().is_ok()).map(|(_, rest)| rest);
    ["- ", "* ", "> "].iter().find_map(|bullet| body.strip_prefix(bullet)).or(numbered).unwrap_or(body)
}

/// A table, or one record after another where its columns would be too narrow.
fn table(rows: Vec<Vec<String>>, width: usize) -> String {
    let Some((header, body)) = rows.split_first() else { return String::new() };
    // The `cite` column of `kb rows` holds tokens for writes, which a pipe or --json gives.
    let says_something = |column: &usize| body.is_empty() || body.iter().any(|row| !row[*column].is_empty());
    let columns: Vec<_> = (0..header.len()).filter(|column| header[*column] != "cite").filter(says_something).collect();
    let kept: Vec<Vec<_>> =
        rows.iter().map(|row| columns.iter().map(|column| row[*column].clone()).collect()).collect();
    let record = |row: &Vec<String>| {
        let field = |(name, value)| labelled("", &format!("{name}: {value}"), width);
        kept[0].iter().zip(row).map(field).collect::<Vec<_>>().join("\n")
    };
    wrapped_table(&kept, width).unwrap_or_else(|| match &kept[1..] {
        [] => header.join("  "),
        body => body.iter().map(record).collect::<Vec<_>>().join("\n\n"),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_table_inside_code_stays_code() {
        let table = "a | b\n--|--\n1 \\| 2 | 3\nAfter.";
        let shown = super::markdown(&format!("~~~\n{table}\n~~~\n{table}"), 40);
        assert_eq!(console::strip_ansi_codes(&shown), format!("~~~\n{table}\n~~~\na      b\n1 | 2  3\nAfter."));
    }

    #[test]
    fn a_link_reads_as_its_words() {
        let source =
            "[*Our* plan](https://a.example/p), [`b`](b.md#c), <https://d.example>, [![CI](ci.svg)](ci) `[e](f)`";
        assert_eq!(super::unlinked(source), "Our plan (https://a.example/p), b, https://d.example, CI `[e](f)`");
    }

    #[test]
    fn only_paragraphs_and_list_items_are_joined() {
        let source = "# A\none\ntwo\n\n- three\n  four\n- five\n```\na\nb\n```\n| c |\n|---|\n| d |\n\nsix";
        assert_eq!(super::unwrapped(source), source.replace("one\n", "one ").replace("three\n  ", "three "));
    }
}
