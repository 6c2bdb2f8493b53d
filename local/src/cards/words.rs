//! Finds the words that a citation stands on in a later text of its file.
//!
//! A citation keeps only the start of a long quote, so it also has a [`Mark`] of all of it. White space does not count,
//! and a formatter may wrap a paragraph anew.

use std::{collections::HashSet, ops::Range};

use serde::{Deserialize, Serialize};

/// The multiplier of the rolling hash. Marks are stored, so neither this nor [`hash`] may change.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
/// A passage stands in for words that are gone if it has this share of them.
const ALIKE: f64 = 0.3;

/// Some whole lines of a text, by their words.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    count: usize,
    digest: u64,
    /// The words before and after them.
    between: [u64; 2],
    /// How often the text had them.
    times: usize,
}

/// A text, as the hash of each word and the line that it is on, from 1.
pub struct Words(Vec<(u64, usize)>);

impl Mark {
    /// Whether both are of the same words.
    pub fn says_the_same(&self, other: &Self) -> bool {
        (self.count, self.digest) == (other.count, other.digest)
    }
}

impl Words {
    pub fn of(text: &str) -> Self {
        let lines = text.lines().zip(1..);
        Self(lines.flat_map(|(line, number)| line.split_whitespace().map(move |word| (hash(word), number))).collect())
    }

    /// The mark of these lines, unless they have no word.
    pub fn mark(&self, lines: [usize; 2]) -> Option<Mark> {
        let span = self.0.partition_point(|it| it.1 < lines[0])..self.0.partition_point(|it| it.1 <= lines[1]);
        let digest = digest(self.0.get(span.clone()).filter(|words| !words.is_empty())?);
        let mark = Mark { count: span.len(), digest, between: self.between(&span), times: 0 };
        Some(Mark { times: self.places(&mark).len(), ..mark })
    }

    /// The first and last line of the words of `mark`, which were at the line `near`, if they are still there.
    pub fn find(&self, mark: &Mark, near: usize) -> Option<[usize; 2]> {
        let mut places = self.places(mark);
        let is_at_home = |span: &Range<usize>| self.between(span) == mark.between;
        // If a line that stood twice now stands once, the one that is left may be the other.
        if places.len() < mark.times || places.iter().any(is_at_home) {
            places.retain(is_at_home);
        }
        let lines = places.iter().map(|span| [self.0[span.start].1, self.0[span.end - 1].1]);
        lines.min_by_key(|[first, _]| first.abs_diff(near))
    }

    /// Where its words stand with nothing new joined to them: each end is that of a line, or beside the same word.
    fn places(&self, mark: &Mark) -> Vec<Range<usize>> {
        let Some(first) = self.0.get(..mark.count) else { return Vec::new() };
        let (mut rolling, leaving) = (digest(first), BASE.wrapping_pow(mark.count as u32));
        let starts_line = |at: usize| at == 0 || at == self.0.len() || self.0[at - 1].1 != self.0[at].1;
        let mut places = Vec::new();
        for start in 0..=self.0.len() - mark.count {
            let span = start..start + mark.count;
            let [before, after] = self.between(&span);
            let is_apart = (starts_line(start) || before == mark.between[0])
                && (starts_line(span.end) || after == mark.between[1]);
            places.extend((rolling == mark.digest && is_apart).then_some(span));
            rolling =
                rolling.wrapping_mul(BASE).wrapping_add(after).wrapping_sub(self.0[start].0.wrapping_mul(leaving));
        }
        places
    }

    fn between(&self, span: &Range<usize>) -> [u64; 2] {
        [span.start.wrapping_sub(1), span.end].map(|at| self.0.get(at).map_or(0, |word| word.0))
    }
}

/// The first and last line of the passage of `text` that is most like `quote`, which was at the line `near`.
pub fn most_like(text: &str, quote: &str, near: usize) -> Option<[usize; 2]> {
    let terms = |text: &str| {
        HashSet::<_>::from_iter(
            text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase),
        )
    };
    let (wanted, height) = (terms(quote), quote.lines().count().max(1));
    let lines = Vec::from_iter(
        text.lines().map(|line| terms(line).into_iter().filter(|it| wanted.contains(it)).collect::<Vec<_>>()),
    );
    let scored = (0..lines.len()).filter(|at| !lines[*at].is_empty()).map(|at| {
        let last = (at..lines.len().min(at + height)).rfind(|line| !lines[*line].is_empty()).unwrap_or(at);
        (HashSet::<_>::from_iter(lines[at..=last].iter().flatten()).len(), [at + 1, last + 1])
    });
    // The very words did not count as found, so they are another place's.
    let all: Vec<_> = text.lines().collect();
    let is_twin = |[first, last]: [usize; 2]| {
        all[first - 1..last].iter().flat_map(|line| line.split_whitespace()).eq(quote.split_whitespace())
    };
    let best = scored
        .filter(|(_, lines)| !is_twin(*lines))
        .max_by_key(|(shared, [first, _])| (*shared, std::cmp::Reverse(first.abs_diff(near))))?;
    (best.0 as f64 >= ALIKE * wanted.len() as f64).then_some(best.1)
}

/// FNV-1a.
fn hash(word: &str) -> u64 {
    word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

fn digest(words: &[(u64, usize)]) -> u64 {
    words.iter().fold(0, |digest, word| digest.wrapping_mul(BASE).wrapping_add(word.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_followed_until_they_change_or_are_joined_to_others() {
        let old = "# Plan\nStatus: open\nWe said that\nwe launch in May\nas agreed.\n## Other\nStatus: open\n";
        for (line, new, found) in [
            (4, format!("Intro.\n\n{old}Footer.\n"), Some([6, 6])),
            (4, old.replace("that\nwe launch in May\nas", "that we launch\r\n  in May as"), Some([3, 4])),
            (4, old.replace("we launch", "never we launch"), None),
            (4, old.replace("May", "May or June"), None),
            (4, old.replace("launch in", "in launch"), None),
            (2, old.replacen("open", "closed", 1), None),
            (7, old.replacen("open", "closed", 1), Some([7, 7])),
            (7, format!("Intro.\n{old}"), Some([8, 8])),
            (4, String::new(), None),
        ] {
            let mark = Words::of(old).mark([line, line]).unwrap();
            assert_eq!(Words::of(&new).find(&mark, line), found, "{new}");
        }
    }
}
