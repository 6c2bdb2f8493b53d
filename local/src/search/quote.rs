//! The part of a passage that answers a question: whole sentences, or a table's header and the rows that match.

use std::ops::Range;

use beakr_readers::{languages::Languages, outline, sentences};
use beakr_sdk::flows::citations::Place;

use super::{
    cues,
    question::{Question, TermSet},
};
use crate::store::Passage;

const QUOTE_CHARS: usize = 600;
/// Within one paragraph a quote may be longer, since the answer is often a sentence or two from the words that match.
const PARAGRAPH_CHARS: usize = 900;
/// A quote is tried around each of this many of the best sentences.
const ANCHORS: usize = 5;
/// What a term counts in a sentence if the heading has it too, since it then says little about which sentence to take.
const HEADED: f64 = 0.5;
/// Two words of the question side by side count this much again.
const PAIRED: f64 = 0.2;
/// A sentence with the kind of answer that was asked for gains this share.
const ANSWERING: f64 = 0.3;
/// A row is quoted if it scores this share of the best one.
const NEAR_ROW: f64 = 0.8;
/// A sentence with this share of the question repeats it.
const REPEATS: f64 = 0.6;

pub struct Quote {
    pub text: String,
    pub place: Place,
    /// Its first and last line.
    pub lines: [usize; 2],
    /// The terms that it holds, or that the title and headings above it do.
    pub found: TermSet,
    /// Those of them in its best sentence or row, or above it.
    pub together: TermSet,
    /// Those in that sentence or row that are not above it too.
    pub stated: TermSet,
    /// How well it answers, on the scale of BM25.
    pub score: f64,
    /// False if an amount or a time was asked for, and it has none.
    pub may_answer: bool,
    /// It is from a transcript in which the question was asked.
    pub repeats_question: bool,
    /// It is from a transcript, and says only that nobody knew.
    pub is_hollow: bool,
}

/// A sentence, a row or some other line.
struct Unit {
    range: Range<usize>,
    /// How many characters of the passage come before its start and its end.
    chars: (usize, usize),
    paragraph: usize,
    found: TermSet,
    score: f64,
}

struct Reader<'a> {
    passage: &'a Passage,
    question: &'a Question,
    /// The terms of the title and headings.
    above: TermSet,
    units: Vec<Unit>,
}

impl Quote {
    pub fn of(passage: &Passage, question: &Question) -> Self {
        let reader = Reader::new(passage, question);
        let mut anchors: Vec<_> = (0..reader.units.len()).collect();
        anchors.sort_by(|a, b| reader.units[*b].score.total_cmp(&reader.units[*a].score));
        let tried = anchors.into_iter().take(ANCHORS).map(|anchor| {
            let (header, chosen) = match reader.table_around(anchor) {
                Some((header, rows)) => (header, reader.rows_like(anchor, rows)),
                None => ("", reader.around(anchor).collect()),
            };
            let found = chosen.iter().fold(0, |all, at| all | reader.units[*at].found);
            (reader.units[anchor].score + reader.weight(found), anchor, header, chosen, found)
        });
        let (score, anchor, header, chosen, found) = tried.rev().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let (text, lines) = reader.write(header, &chosen);
        let above = reader.above | question.found_in(header, Languages(passage.languages));
        let (repeats_question, is_hollow) = if passage.is_transcript { reader.echoes() } else { (false, false) };
        let in_sentence = reader.units.get(anchor).map_or(0, |unit| unit.found);
        Self {
            place: passage.pdf_page.map_or(Place::Lines(lines[0], lines[1]), Place::Page),
            found: found | above,
            together: in_sentence | above,
            stated: in_sentence & !reader.above,
            may_answer: question.asked.is_none_or(|asked| asked.is_in(&text)),
            score,
            repeats_question,
            is_hollow,
            lines,
            text,
        }
    }
}

impl<'a> Reader<'a> {
    fn new(passage: &'a Passage, question: &'a Question) -> Self {
        let (text, languages) = (&passage.text, Languages(passage.languages));
        // A transcript is named after its first question.
        let above = if passage.is_transcript {
            0
        } else {
            question.found_in(&format!("{} {}", passage.title, passage.heading), languages)
        };
        let mut reader = Self { passage, question, above, units: Vec::new() };
        let (mut at, mut chars, mut paragraph) = (0, 0, 0);
        for range in if passage.is_delimited() { records(text) } else { sentences::split(text) } {
            let (sentence, start) = (&text[range.clone()], chars + text[at..range.start].chars().count());
            paragraph += usize::from(outline::newlines(&text[at..range.start]) > 1);
            (at, chars) = (range.end, start + sentence.chars().count());
            let by_word = question.found_by_word(sentence, languages);
            let found = by_word.iter().fold(0, |all, one| all | one);
            let mut score = reader.weight(found);
            for (a, b) in
                question.pairs.iter().map(|(a, b)| (1 << a, 1 << b)).filter(|(a, b)| found & a != 0 && found & b != 0)
            {
                if by_word.windows(2).any(|two| two[0] & a != 0 && two[1] & b != 0) {
                    score += PAIRED * reader.weight(a | b);
                }
            }
            if found | above != 0 && question.asked.is_some_and(|asked| asked.is_in(sentence)) {
                score += ANSWERING * question.weight(found | above);
            }
            if question.is_quoted_in(sentence) {
                score += question.weight(TermSet::MAX);
            }
            if sentence == passage.header || (passage.is_transcript && cues::is_disclaimer(sentence)) {
                score = 0.0;
            }
            reader.units.push(Unit { range, chars: (start, chars), paragraph, found, score });
        }
        reader
    }

    fn weight(&self, found: TermSet) -> f64 {
        self.question.weight(found & !self.above) + HEADED * self.question.weight(found & self.above)
    }

    fn text(&self, at: usize) -> &'a str {
        &self.passage.text[self.units[at].range.clone()]
    }

    /// The sentences that fit around `anchor`: first its paragraph, then those that match, and else what follows before what precedes.
    fn around(&self, anchor: usize) -> Range<usize> {
        let (mut first, mut last) = (anchor, anchor);
        loop {
            let fits = |first: usize, last: usize| {
                let (first, last) = (&self.units[first], &self.units[last]);
                last.chars.1 - first.chars.0
                    <= if first.paragraph == last.paragraph { PARAGRAPH_CHARS } else { QUOTE_CHARS }
            };
            let next = Some(last + 1).filter(|next| *next < self.units.len() && fits(first, *next));
            let previous = first.checked_sub(1).filter(|previous| fits(*previous, last));
            match (previous, next) {
                (Some(previous), Some(next)) => {
                    let lead = |at: usize| {
                        let Unit { paragraph, score, .. } = self.units[at];
                        (paragraph == self.units[anchor].paragraph, score / at.abs_diff(anchor) as f64)
                    };
                    let is_behind = last - anchor > 2 * (anchor - first);
                    if lead(previous) > lead(next) || (lead(previous) == lead(next) && is_behind) {
                        first = previous;
                    } else {
                        last = next;
                    }
                }
                (Some(previous), None) => first = previous,
                (None, Some(next)) => last = next,
                (None, None) => return first..last + 1,
            }
        }
    }

    /// The header and the rows of the table that `anchor` is in, if it is in one.
    fn table_around(&self, anchor: usize) -> Option<(&'a str, Range<usize>)> {
        let (header, count) = (&*self.passage.header, self.units.len());
        if self.passage.is_delimited() {
            let first = (0..count).find(|at| self.text(*at) == header).map_or(0, |at| at + 1);
            return (first < count).then_some((header, first..count));
        }
        let is_row = |at: &usize| self.text(*at).starts_with('|');
        let first = (0..=anchor).rev().take_while(is_row).last()?;
        let end = (anchor..count).take_while(is_row).last()? + 1;
        if first + 2 < end && outline::opens_table(self.text(first), self.text(first + 1)) {
            return Some((
                &self.passage.text[self.units[first].range.start..self.units[first + 1].range.end],
                first + 2..end,
            ));
        }
        (first == 0 && !header.is_empty()).then_some((header, first..end))
    }

    /// The best of `rows` that fit, in their order. If only the header matches, those are the first.
    fn rows_like(&self, anchor: usize, rows: Range<usize>) -> Vec<usize> {
        let score = |at: &usize| self.units[*at].score;
        let best = rows.clone().map(|at| score(&at)).fold(0.0, f64::max);
        let best_found = self.units[anchor].found;
        // A row with another word of the question is wanted too, as when two things are compared.
        let mut chosen: Vec<_> = rows
            .filter(|at| {
                score(at) >= NEAR_ROW * best || (score(at) >= best / 2.0 && self.units[*at].found & !best_found != 0)
            })
            .collect();
        chosen.sort_by(|a, b| score(b).total_cmp(&score(a)));
        let mut used = 0;
        chosen.retain(|at| {
            let (is_first, (start, end)) = (used == 0, self.units[*at].chars);
            used += end - start + 1;
            is_first || used <= QUOTE_CHARS
        });
        chosen.sort_unstable();
        chosen
    }

    fn write(&self, header: &str, chosen: &[usize]) -> (String, [usize; 2]) {
        let (whole, top) = (&self.passage.text, self.passage.line);
        let Some((first, last)) = chosen.first().zip(chosen.last()) else { return (String::new(), [top; 2]) };
        let (mut start, end) = (self.units[*first].range.start, self.units[*last].range.end);
        let lines = |start: usize| [start, end].map(|at| top + outline::newlines(&whole[..at]));
        if header.is_empty() {
            // The first line keeps its indent, as the others do.
            let indented = whole[..start].trim_end_matches([' ', '\t']);
            start = if indented.is_empty() || indented.ends_with('\n') { indented.len() } else { start };
            return (whole[start..end].into(), lines(start));
        }
        start = whole[..start].trim_end().strip_suffix(header).map_or(start, str::len);
        (
            [header].into_iter().chain(chosen.iter().map(|at| self.text(*at))).collect::<Vec<_>>().join("\n"),
            lines(start),
        )
    }

    /// Whether the passage asks the question too, and whether it then only disclaims or says nothing.
    fn echoes(&self) -> (bool, bool) {
        let on_subject = |at: &usize| self.question.coverage(self.units[*at].found) >= REPEATS;
        let (asks, disclaims) =
            (|at: &usize| cues::is_question(self.text(*at)), |at: &usize| cues::is_disclaimer(self.text(*at)));
        let about: Vec<_> = (0..self.units.len()).filter(on_subject).collect();
        let Some(first) = about.first() else { return (false, false) };
        let is_disclaimed = (*first..self.units.len()).take(4).any(|at| disclaims(&at)) || about.iter().any(disclaims);
        // A prompt need not end in a question mark, so the first mention does not count against a disclaimer.
        let is_stated = about.iter().skip(1).any(|at| !asks(at) && !disclaims(at));
        let is_unanswered = about.iter().all(asks) && about.last() == Some(&(self.units.len() - 1));
        (about.iter().any(asks) || is_disclaimed, (is_disclaimed && !is_stated) || is_unanswered)
    }
}

/// The records of CSV text, in which a quoted cell may hold line ends.
fn records(text: &str) -> Vec<Range<usize>> {
    let (mut records, mut start, mut end, mut quotes) = (Vec::new(), 0, 0, 0);
    for line in text.split_inclusive('\n') {
        (end, quotes) = (end + line.len(), quotes + line.matches('"').count());
        if quotes % 2 == 0 || end == text.len() || end - start > QUOTE_CHARS {
            records.extend(Some(start..start + text[start..end].trim_end().len()).filter(|record| !record.is_empty()));
            (start, quotes) = (end, 0);
        }
    }
    records
}
