//! A card as a Markdown file, and back.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    card::{Card, Section, joined},
    evidence::{Evidence, read_cell},
    front_matter,
    seals::{read_sealed, write_sealed},
};
use crate::{
    Error, Result,
    flows::{
        cards::{Table, read_page, section_id, split_heading, write_page, write_section},
        citations,
    },
    runtime::IndexMap,
    text,
};

const WHEN: &str = "<!-- when: ";
/// Opens a Facts, Connections or Findings section whose text is not read as rows.
const FREE_FORM: &str = "<!-- free form -->";

impl Card {
    /// Its file. The same card gives the same bytes everywhere.
    pub fn to_markdown(&self) -> String {
        self.replacing("")
    }

    /// Its file, with what the front matter of the `earlier` one had besides a card's fields.
    pub(super) fn replacing(&self, earlier: &str) -> String {
        let front = front_matter::write(self, front_matter::split(&with_line_feeds(earlier)).0);
        let write = |marks: bool| {
            let sections = self.sections.iter().map(|it| write_section(marks.then_some(&it.id), &it.title, &body(it)));
            format!("{front}\n{}", write_page(&self.title, sections))
        };
        // Headings cannot divide sections that have none, or that hold such headings of their own.
        Some(write(false))
            .filter(|plain| Self::from_markdown(plain, "").is_ok_and(|it| it == *self))
            .unwrap_or_else(|| write(true))
    }

    /// Reads a file. `name` is the title if it gives none. An error has the code `invalid_card`, and names the line.
    pub fn from_markdown(text: &str, name: &str) -> Result<Self> {
        let refuse =
            |line: usize, problem: &str| Error::usage(format!("Line {line}: {problem}.")).with_code("invalid_card");
        let text = with_line_feeds(text);
        if let Some(at) = text.lines().position(is_conflict_marker) {
            return Err(refuse(
                at + 1,
                "a merge has left conflict markers. Keep what is right, and delete them; to keep such a line, put \\ before it",
            ));
        } else if text.trim().is_empty() {
            return Err(refuse(1, "the file is empty"));
        }
        let (yaml, rest) = front_matter::split(&text);
        let mut card = front_matter::read(yaml).map_err(|(line, problem)| refuse(line + 1, &problem))?;
        let (heading, rest) = split_heading(rest, &["# "]);
        let titles = [heading.unwrap_or_default(), &card.title, name].map(text::one_line);
        card.title = titles.into_iter().find(|title| !title.is_empty()).ok_or_else(|| refuse(1, "it has no title"))?;

        let (above, rest) = (text.trim_end().lines().count() - rest.lines().count(), with_tokens(rest));
        // With a title of its own, `read_page` takes no line of the text for one.
        for section in read_page(&format!("# -\n{rest}"), "-") {
            let (when, is_free_form, body) = directives(&section.body);
            let cited = citations::tokens(&section.title).filter_map(|it| Some((it.span, Evidence::of_key(it.key?)?)));
            let (spans, cited): (Vec<_>, String) = cited.map(|(span, it)| ((span, String::new()), it.token())).unzip();
            let title = text::one_line(&citations::splice(&section.title, spans));
            let read = Section::prose(&title, when, &joined([&body, &cited]));
            let id = if section.id.is_empty() { section_id(&title, |_| false) } else { section.id };
            let Some(table) = Table::of_section(&id) else {
                card.push(read);
                continue;
            };
            if card.section(&id).is_some() {
                let at = rest
                    .lines()
                    .collect::<Vec<_>>()
                    .iter()
                    .rposition(|line| line.starts_with('#') && line.ends_with(&title));
                return Err(refuse(
                    above + at.unwrap_or(0) + 1,
                    &format!("a card has one section of {}", table.title()),
                ));
            }
            let read = if is_free_form { Ok(read.named(&id)) } else { read.with_rows(table, read_sealed) };
            card.push(read.map_err(|broken| {
                let at = rest.lines().collect::<Vec<_>>().iter().rposition(|line| line.trim() == broken.line.trim());
                refuse(above + at.unwrap_or(0) + 1, &broken.problem)
            })?);
        }
        Ok(card)
    }
}

fn with_line_feeds(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// A section's dates, its text, and a footnote for each citation outside an Evidence cell.
fn body(section: &Section) -> String {
    let mut footnotes = IndexMap::new();
    let text = citations::replace(&section.text_with(write_sealed), |key| {
        let evidence = Evidence::of_key(key)?;
        let mark = format!("[^{}]", evidence.label());
        footnotes.insert(mark.clone(), format!("{mark}: {evidence}"));
        Some(mark)
    });
    let is_special = |line: &str| is_conflict_marker(line) || footnote(line).is_some() || is_directive(line);
    let lines = text.lines().map(|line| format!("{}{line}", if is_special(unslashed(line)) { "\\" } else { "" }));
    let when = (!section.when.is_empty()).then(|| format!("{WHEN}{} -->", section.when));
    let directives = Vec::from_iter(when.into_iter().chain(section.is_free_form().then(|| FREE_FORM.into())));
    joined(&[directives, lines.collect(), footnotes.into_values().collect()].map(|lines| lines.join("\n")))
}

/// `text` with a token for each mark of a footnote that is a citation. Every line keeps its number.
fn with_tokens(text: &str) -> String {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\^([^\s\[\]]+)\]").expect("a valid pattern"));
    let tokens: HashMap<_, _> = text.lines().filter_map(footnote).map(|(label, it)| (label, it.token())).collect();
    let lines = text.lines().map(|line| {
        // A footnote leaves a blank line, and a line that only looks like one loses a backslash.
        let is_special = is_conflict_marker(unslashed(line)) || footnote(unslashed(line)).is_some();
        let line = if is_special { line.strip_prefix('\\').unwrap_or_default() } else { line };
        MARK.replace_all(line, |mark: &Captures<'_>| tokens.get(&mark[1]).map_or(&mark[0], String::as_str).to_owned())
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn footnote(line: &str) -> Option<(&str, Evidence)> {
    let (label, text) = line.strip_prefix("[^")?.split_once("]:")?;
    Some((label, Evidence::whole(text).or_else(|| Evidence::of_key(citations::bare(&read_cell(text.trim()))))?))
}

/// The dates that `body` opens with, whether it is free form, and the rest.
fn directives(mut body: &str) -> (&str, bool, String) {
    let (mut when, mut is_free_form) = ("", false);
    while let Some(line) = body.lines().next().filter(|line| is_directive(line)) {
        match line.trim_end().strip_prefix(WHEN) {
            Some(dates) => when = dates.trim_end_matches("-->").trim(),
            None => is_free_form = true,
        }
        body = split_heading(&body[line.len()..], &[]).1;
    }
    let lines =
        body.lines().map(|line| line.strip_prefix('\\').filter(|it| is_directive(unslashed(it))).unwrap_or(line));
    (when, is_free_form, lines.collect::<Vec<_>>().join("\n"))
}

fn is_directive(line: &str) -> bool {
    line.trim_end() == FREE_FORM || (line.starts_with(WHEN) && line.trim_end().ends_with("-->"))
}

fn is_conflict_marker(line: &str) -> bool {
    matches!(line.split(' ').next(), Some("<<<<<<<" | ">>>>>>>"))
}

/// A line of a card's own that looks like one of the format's is written with one more backslash before it.
fn unslashed(line: &str) -> &str {
    line.trim_start_matches('\\')
}
