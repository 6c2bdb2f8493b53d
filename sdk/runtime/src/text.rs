//! Makes text from users and servers safe to show.

use std::borrow::Cow;

/// Writes control, bidirectional and zero-width characters as `\uXXXX`, so that text cannot drive
/// a terminal or hide from a reader. Tabs and line ends stay, and so do the joiners that emoji and
/// several scripts are spelled with.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |at: usize, c: char| match c {
        '\t' | '\n' => false,
        '\r' => !text[at..].starts_with("\r\n"),
        '\u{200b}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{61c}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => true,
        '\u{200c}' | '\u{200d}' => text[..at].chars().next_back().is_none_or(|before| before.is_ascii()),
        _ => c.is_control(),
    };
    if !text.char_indices().any(|(at, c)| hidden(at, c)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if hidden(at, c) { shown.push_str(&format!("\\u{:04x}", u32::from(c))) } else { shown.push(c) }
    }
    shown.into()
}

/// Decodes a file as people save it: UTF-8, or whatever its byte order mark says.
#[cfg(feature = "sign-in")]
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// Collapses each run of whitespace to one space, and trims the ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, the last three being `...` if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect(),
        None => text.into(),
    }
}

/// Up to three of `candidates` that `wanted` could be a misspelling of, the nearest first.
pub fn near_matches<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let scored =
        candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&wanted, &candidate.to_lowercase()), candidate));
    let mut near: Vec<_> = scored.filter(|(score, _)| *score > 0.8).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_could_drive_a_terminal() {
        assert_eq!(
            printable("a\u{1b}[2J\rb\u{202e}\u{9b}\r\n\tc\u{200d}"),
            "a\\u001b[2J\\u000db\\u202e\\u009b\r\n\tc\\u200d"
        );
        assert_eq!(printable("👩\u{200d}🔬"), "👩\u{200d}🔬");
    }
}
