//! Finds cited words in a project's copy of their document.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::evidence::Evidence;
use crate::{Beakr, ErrorKind, Result, flows::citations::Place, text};

const LINES_AT_ONCE: i64 = 1000;
/// How much of its words a citation quotes.
const EXCERPT_CHARS: usize = 500;

#[derive(Default)]
pub(super) struct Document {
    pub id: Option<String>,
    /// Its words, with one space after each.
    words: String,
    /// For each line that has words: where they start, its number, and its PDF page.
    lines: Vec<(usize, usize, Option<usize>)>,
}

impl Document {
    /// None if the project has no text at `path`.
    pub async fn read(beakr: &Beakr, project: &str, path: &str) -> Result<Option<Self>> {
        static TOTAL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(" lines [0-9]+-[0-9]+ of ([0-9]+)").expect("a valid pattern"));
        let (mut document, mut last, mut page) = (Self::default(), 0, None);
        loop {
            let from = last as i64 + 1;
            let request =
                beakr.documents().read(path).project_id(project).start_line(from).end_line(from + LINES_AT_ONCE - 1);
            let reply = match request.await {
                Err(error) if error.is_transient() || error.kind() == ErrorKind::Auth => return Err(error),
                Err(_) => return Ok(Some(document).filter(|_| last > 0)),
                Ok(reply) => reply,
            };
            let id = reply
                .sources
                .keys()
                .find_map(|key| key.strip_prefix("artifact:")?.get(..36).filter(|it| text::is_id(it)));
            document.id = id.map(Into::into).or(document.id);
            for line in reply.content.lines() {
                if let Some(number) = line.strip_prefix("[p. ").and_then(|rest| rest.strip_suffix(']')) {
                    page = number.parse().ok();
                } else if let Some((Ok(number), line)) =
                    line.split_once('\t').map(|(it, rest)| (it.trim().parse(), rest))
                {
                    last = number;
                    document.lines.extend((!line.trim().is_empty()).then_some((document.words.len(), number, page)));
                    document.words.extend(line.split_whitespace().flat_map(|word| [word, " "]));
                }
            }
            let total = TOTAL.captures(&reply.content).and_then(|found| found[1].parse().ok());
            if (last as i64) < from || total.is_some_and(|total: usize| last >= total) {
                return Ok(Some(document));
            }
        }
    }

    /// The place that has the words of `evidence`, and the excerpt to cite it with.
    ///
    /// Words that were quoted as whole lines must still be whole lines or sentences: with more joined to them they may
    /// say the opposite. Typed words may be any part of a line, and the citation is then of the whole line.
    pub fn find(&self, evidence: &Evidence) -> Option<(Place, String)> {
        let start = evidence.words.strip_suffix("...").map(str::trim_end).filter(|start| !start.is_empty());
        let fits = [(Some(&*evidence.words), false), (start, true)].into_iter().flat_map(|(words, is_cut)| {
            let found = words.into_iter().flat_map(|words| self.words.match_indices(words));
            found.map(|(at, words)| at..at + words.len()).map(move |span| (self.fit(&span, is_cut), span))
        });
        let (_, span) = fits.filter(|(fit, _)| *fit <= 1 + u8::from(evidence.is_typed)).min_by_key(|(fit, _)| *fit)?;
        let [first, last] = [span.start, span.end - 1].map(|at| self.lines.partition_point(|line| line.0 <= at) - 1);
        let ((start, from, page), (_, to, last_page)) = (self.lines[first], self.lines[last]);
        let place = page.filter(|_| page == last_page).map_or(Place::Lines(from, to), Place::Page);
        let whole = &self.words[start..self.lines.get(last + 1).map_or(self.words.len(), |line| line.0)];
        let is_shown = evidence.is_typed && whole.chars().count() <= EXCERPT_CHARS;
        Some((place, if is_shown { whole.trim_end() } else { &evidence.words }.into()))
    }

    /// How the worse end of `span` falls: 0 at the end of a line, 1 of a sentence, 2 of a word, and 3 inside one.
    fn fit(&self, span: &Range<usize>, is_cut: bool) -> u8 {
        let grade = |at: usize| {
            let (before, after) = self.words.split_at(at);
            let next_word = at + usize::from(after.starts_with(' '));
            let is_gap = before.ends_with(' ') || next_word > at;
            if next_word == self.words.len() || self.lines.binary_search_by_key(&next_word, |line| line.0).is_ok() {
                0
            } else if (is_gap && before.trim_end().ends_with(['.', '!', '?'])) || before.ends_with(['。', '！', '？'])
            {
                1
            } else {
                let is_spaced = |c: char| c.is_alphanumeric() && c < '\u{e00}';
                2 + u8::from(before.ends_with(is_spaced) && after.starts_with(is_spaced))
            }
        };
        grade(span.start).max(if is_cut { 0 } else { grade(span.end) })
    }
}
