//! A question as people type it, reduced to the terms worth looking for.

use std::collections::HashSet;

use beakr_sdk::text;

use super::terms;

const MAX_TERMS: usize = 48;
const EXCERPT_CHARS: usize = 600;

/// Words that shape a question and say nothing of its subject.
const FILLER: &str = "a about an and any are as at be been but by can could d did do does doesn don for from had has \
    have how i if in into is isn it its ll m me my of on or our re s should so t than that the their them then there \
    these they this those to us ve was we were what when where which who whom why will with would you your";

pub struct Question {
    /// As it was typed, for the embedding model.
    pub text: String,
    /// Each distinct term, with the word as it was typed.
    pub terms: Vec<(String, String)>,
    /// Terms that stood side by side, which count again where the text has them so.
    pub pairs: Vec<(String, String)>,
}

impl Question {
    pub fn new(text: &str) -> Self {
        let text = text::clip(text, 4000);
        let all = terms::asked(&text);
        let filler = |(_, word): &(String, String)| FILLER.split(' ').any(|filler| filler == word);
        let only_filler = all.iter().all(filler);
        let wanted = |term: &(String, String)| only_filler || !filler(term);
        let neighbours = all.windows(2).filter(|pair| pair.iter().all(|term| wanted(term) && term.0.is_ascii()));
        let pairs = neighbours.map(|pair| (pair[0].0.clone(), pair[1].0.clone())).take(MAX_TERMS).collect();
        let mut seen = HashSet::new();
        let terms = all.iter().filter(|term| wanted(term) && seen.insert(&term.0)).take(MAX_TERMS).cloned().collect();
        Self { text, terms, pairs }
    }

    /// The words of the question that `text` lacks.
    pub fn missing_from(&self, text: &str) -> Vec<&str> {
        let indexed = terms::indexed(text);
        let present: HashSet<_> = indexed.split(' ').collect();
        self.terms.iter().filter(|(term, _)| !present.contains(&**term)).map(|(_, word)| &**word).collect()
    }

    /// One of three words, best first, by how much of the question `text` holds.
    pub fn grade<'a>(&self, text: &str, [strong, moderate, weak]: [&'a str; 3]) -> &'a str {
        match self.missing_from(text).len() {
            missing if missing * 4 <= self.terms.len() => strong,
            missing if missing * 2 <= self.terms.len() => moderate,
            _ => weak,
        }
    }

    /// The whole lines of `text` that hold most of the question, with the indexes of the first and last.
    pub fn excerpt(&self, text: &str) -> (usize, usize, String) {
        let lines: Vec<_> = text.lines().collect();
        let blank = |at: usize| lines[at].trim().is_empty();
        let lacks: Vec<_> = lines.iter().map(|line| self.missing_from(line)).collect();
        let windows = (0..lines.len()).filter(|first| !blank(*first)).map(|first| {
            let mut room = EXCERPT_CHARS;
            let fits = |at: &usize| room.checked_sub(lines[*at].chars().count()).map(|left| room = left).is_some();
            let last = (first..lines.len()).take_while(fits).filter(|at| !blank(*at)).last().unwrap_or(first);
            let missing = lacks[first].iter().filter(|word| lacks[first..=last].iter().all(|line| line.contains(word)));
            let mid_paragraph = first > 0 && !blank(first - 1);
            (missing.count(), mid_paragraph, first, last)
        });
        windows.min().map(|(.., first, last)| (first, last, lines[first..=last].join("\n"))).unwrap_or_default()
    }
}
