//! Where sentences end, and the lines that are no part of one.

use std::ops::Range;

const ABBREVIATIONS: [&str; 14] =
    ["mr", "mrs", "ms", "dr", "prof", "st", "no", "vs", "fig", "approx", "inc", "ltd", "co", "jr"];
/// A line of wrapped prose has at least this many spaces.
const PROSE_SPACES: usize = 4;

/// Whether a sentence ends with `before`, given what comes `after`.
pub(crate) fn ends_between(before: &str, after: &str) -> bool {
    let stem = before.trim_end_matches(['"', '\'', ')', '”', '’', '»', '*', '_', '」']);
    match stem.chars().next_back() {
        Some('。' | '！' | '？') => !after.starts_with(['”', '」', '）']),
        _ if !after.starts_with(char::is_whitespace) => false,
        Some('!' | '?' | '؟' | '।' | '։') => true,
        Some('.') => {
            let stem = &stem[..stem.len() - 1];
            let word = stem.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
            let is_initial = word.chars().count() == 1 && !word.starts_with(char::is_numeric);
            let numbers_an_item = word.parse::<u8>().is_ok()
                && stem[..stem.len() - word.len()].trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n');
            let goes_on = after.trim_start().starts_with(char::is_lowercase) && !stem.ends_with(' ');
            !is_initial
                && !numbers_an_item
                && !goes_on
                && !ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(word))
        }
        _ => false,
    }
}

/// The sentences, list items, rows and other lines of `text`. A line end within wrapped prose ends nothing.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let (mut units, mut start, mut line) = (Vec::new(), 0, 0);
    let mut end_at = |end: usize| {
        let unit = &text[start..end];
        units
            .extend(Some(end - unit.trim_start().len()..start + unit.trim_end().len()).filter(|unit| !unit.is_empty()));
        start = end;
    };
    for (at, c) in text.char_indices() {
        let (before, after) = text.split_at(at + c.len_utf8());
        if c == '\n' {
            if !wraps(&text[line..at], after) {
                end_at(at);
            }
            line = at + 1;
        } else if !c.is_alphanumeric() && c != ' ' && !text[line..].starts_with('|') && ends_between(before, after) {
            end_at(before.len());
        }
    }
    end_at(text.len());
    units
}

fn wraps(line: &str, rest: &str) -> bool {
    let next = rest.trim_start_matches([' ', '\t']);
    let is_item = next.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    line.trim().matches(' ').count() >= PROSE_SPACES
        && !line.starts_with(['|', '#'])
        && !line.ends_with([';', '{', '}'])
        && next.starts_with(|c: char| c.is_alphanumeric() || "([\"“`".contains(c))
        && !next.starts_with("```")
        && !is_item
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sentence_is_whole_however_it_is_wrapped() {
        let units = [
            "Dr. J. Ng says to report it, e.g. by mail, within\n1.5 hours.",
            "Why?",
            "\n1. First step.",
            "\n- Then this",
            "\n| a. B | c |",
            "\n\n五月发布。",
            "好",
        ];
        let text = units.join(" ").replace(" \n", "\n");
        let found: Vec<_> = super::split(&text).into_iter().map(|unit| &text[unit]).collect();
        assert_eq!(found, units.map(str::trim));
    }
}
