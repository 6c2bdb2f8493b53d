//! Lays out what a search found, for a person at a terminal.

use beakr_local::plain_spelling;
use beakr_sdk::{
    flows::{ctx, search::Terms},
    models::{DocumentsSearchResult, WikiSearchHit},
    runtime::Object,
    text,
};
use console::style;

use super::origins::Origins;
use crate::{Context, prose};

const INDENT: &str = "    ";
/// A hit in a list shows this many lines of a passage, so that one screen holds several hits.
const HIT_LINES: usize = 4;

pub struct Layout {
    terms: Terms,
    origins: Origins,
    pub width: usize,
}

impl Layout {
    pub fn new(cx: &Context, query: &str) -> Self {
        let origins = Origins::of(cx, cx.value("project").as_str());
        Self { terms: Terms::new(&plain_spelling(query)), origins, width: cx.out.width() }
    }

    fn matches(&self, word: &str) -> bool {
        self.terms.matches(&plain_spelling(word))
    }

    /// `shown`, which may be styled already, with the query's words in colour.
    fn highlight(&self, shown: &str) -> String {
        if !console::colors_enabled() {
            return shown.into();
        }
        let mut marked = String::new();
        for (piece, is_code) in console::AnsiCodeIterator::new(shown) {
            for (word, rest) in Terms::split(piece) {
                // Only the colour is reset, so that a bold heading stays bold.
                let [on, off] = if !is_code && self.matches(word) { ["\x1b[33m", "\x1b[39m"] } else { [""; 2] };
                marked.extend([on, word, off, rest]);
            }
        }
        marked
    }

    /// `path:line`, as a link to the file on disk if that is known.
    pub fn source(&self, path: &str, lines: Option<(i64, i64)>) -> String {
        let label = match lines {
            Some((first, last)) if first < last => format!("{path}:{first}-{last}"),
            Some((first, _)) => format!("{path}:{first}"),
            None => path.into(),
        };
        let label = style(text::printable(&text::one_line(&label)).into_owned()).bold();
        let address = self.origins.find(path).and_then(|file| url::Url::from_file_path(file).ok());
        match address.filter(|_| console::colors_enabled()) {
            Some(address) => format!("\x1b]8;;{address}\x1b\\{label}\x1b]8;;\x1b\\"),
            None => label.to_string(),
        }
    }

    /// The lines of a passage from the file at `path`.
    pub fn passage(&self, path: &str, words: &str) -> Vec<String> {
        let width = self.width.saturating_sub(INDENT.len());
        let shown = match path.to_lowercase().rsplit_once('.') {
            None
            | Some((
                _,
                "md" | "markdown" | "mdx" | "txt" | "rst" | "pdf" | "html" | "htm" | "docx" | "xlsx" | "pptx" | "odt"
                | "ods" | "odp" | "xls" | "rtf" | "epub" | "eml" | "mbox",
            )) => prose::markdown(&prose::unlinked(&prose::unwrapped(words)), width),
            // Code and rows keep their lines.
            _ => words.lines().map(|line| prose::labelled("", line, width)).collect::<Vec<_>>().join("\n"),
        };
        self.highlight(&shown).lines().map(|line| format!("{INDENT}{line}").trim_end().into()).collect()
    }

    /// The few lines of a passage that hold most of the query.
    fn glimpse(&self, path: &str, words: &str) -> String {
        let mut lines = self.passage(path, words);
        lines.retain(|line| !line.is_empty());
        let found = |line: &String| {
            console::strip_ansi_codes(line)
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| self.matches(word))
                .count()
        };
        let counts: Vec<_> = lines.iter().map(found).collect();
        let stretches = counts.windows(HIT_LINES).enumerate().rev();
        // Of equal stretches the first wins, unless a later one has its match nearer the top.
        let first = stretches
            .max_by_key(|(_, counts)| (counts.iter().sum::<usize>(), counts[0] + counts[1]))
            .map_or(0, |(first, _)| first);
        let [before, after] = [first > 0, lines.len() > first + HIT_LINES]
            .map(|is_cut| is_cut.then(|| format!("{INDENT}{}", style("…").dim())));
        before
            .into_iter()
            .chain(lines.into_iter().skip(first).take(HIT_LINES))
            .chain(after)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// `heading`, with as much of `note` as fits beside it.
    pub fn noted(&self, heading: String, shown_as: &str, note: &str) -> String {
        let room = self.width.saturating_sub(console::measure_text_width(shown_as) + 2);
        let note = text::printable(&text::one_line(note)).into_owned();
        if note.is_empty() || room < 10 {
            heading
        } else {
            format!("{heading}  {}", style(console::truncate_str(&note, room, "…")).dim())
        }
    }

    /// What a reader must know of a passage. It has lines of its own, so that no narrow terminal cuts it off.
    pub fn warning(&self, words: &str) -> String {
        if words.is_empty() {
            String::new()
        } else {
            style(prose::indented(words, INDENT, self.width)).yellow().to_string()
        }
    }

    /// Each passage of a file, under what `documents read` opens.
    pub fn file(&self, found: &DocumentsSearchResult, most: usize) -> String {
        let (path, mut shown) = (ctx::path(found), Vec::new());
        let mut strength = found.match_.as_ref().map(|strength| format!("({strength} match)"));
        for (at, passage) in ctx::passages(found).into_iter().enumerate().take(most) {
            let lines = ctx::split_reference(&passage.reference).1;
            let note: Vec<_> = strength.take().into_iter().chain(passage.place).collect();
            let label = format!("{path}{}", passage.reference.rfind(':').map_or("", |at| &passage.reference[at..]));
            shown.push(self.noted(self.source(&path, lines), &label, &note.join(" ")));
            shown.extend(passage.outdated.map(|label| self.warning(&format!("[{label}]"))));
            shown.push(self.glimpse(&path, &passage.text));
            shown.extend(found.passages.get(at).and_then(|passage| explanation(&passage.extra)));
        }
        if shown.is_empty() { self.source(&path, None) } else { shown.join("\n") }
    }

    pub fn page(&self, hit: &WikiSearchHit) -> String {
        let title = style(prose::indented(&hit.title, "", self.width)).bold().to_string();
        let note = [hit.relevance.as_ref().map(|strength| format!("({strength} match)")), hit.page_type.clone()];
        let words = [&hit.content_snippet, &hit.summary].into_iter().flatten().find(|words| !words.is_empty());
        let heading = self.noted(title, &hit.title, &Vec::from_iter(note.into_iter().flatten()).join(" "));
        let glimpse = self.glimpse("", words.map_or("", String::as_str));
        prose::joined([heading, glimpse].into_iter().chain(explanation(&hit.extra)), "\n")
    }
}

/// A line for each step that made a hit's score, if the server gave them: what it added, and the score after it.
fn explanation(extra: &Object) -> Option<String> {
    let mut before = 0.0;
    let lines = extra.get("explanation")?.as_array()?.iter().filter_map(|step| {
        let (score, name) = (step["score"].as_f64()?, text::one_line(step["step"].as_str()?));
        let gain = score - std::mem::replace(&mut before, score);
        Some(style(format!("{INDENT}{gain:>+8.3} = {score:>7.3}  {}", text::printable(&name))).dim().to_string())
    });
    Some(Vec::from_iter(lines).join("\n"))
}
