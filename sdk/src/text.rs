//! Makes text from users and servers safe to show or send.

use std::{borrow::Cow, sync::LazyLock};

use regex_lite::{Captures, Regex};

/// Hides Beakr keys, tokens and bearer values, keeping enough of a long one to tell which it is.
pub fn mask(text: &str) -> String {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:[Bb]earer +)?(bk_(?:live|test|at|rt|st)_)([\w-]+)|([Bb]earer +)([\w.~+/=-]{16,})")
            .expect("a valid pattern")
    });
    let hide = |found: &Captures<'_>| {
        let part = |a, b| found.get(a).or(found.get(b)).map_or("", |part| part.as_str());
        match (part(1, 3), part(2, 4)) {
            (prefix, rest) if rest.len() < 16 => format!("{prefix}***"),
            (prefix, rest) => format!("{prefix}...{}", &rest[rest.len() - 4..]),
        }
    };
    SECRET.replace_all(text, hide).into()
}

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

/// Decodes a file as people save it: UTF-8, or whatever its byte order mark says.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}

/// The form that an agent, run or session name takes in a header.
pub fn label(text: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._:@+/ -".contains(c);
    let runs: Vec<_> = text.split(|c| !allowed(c)).filter(|run| !run.is_empty()).collect();
    runs.join("-").trim_matches([' ', '-']).chars().take(200).collect()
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

/// Lower-case hexadecimal.
pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_keys_and_bearer_values() {
        assert_eq!(mask("key bk_live_0123456789abcdefXYZ9, bk_at_short."), "key bk_live_...XYZ9, bk_at_***.");
        assert_eq!(mask("Bearer eyJhbGciOi.JIUzI1NiIs.abcd; a bearer token"), "Bearer ...abcd; a bearer token");
    }

    #[test]
    fn escapes_what_could_drive_a_terminal() {
        assert_eq!(
            printable("a\u{1b}[2J\rb\u{202e}\u{9b}\r\n\tc\u{200d}"),
            "a\\u001b[2J\\u000db\\u202e\\u009b\r\n\tc\\u200d"
        );
        assert_eq!(printable("👩\u{200d}🔬"), "👩\u{200d}🔬");
    }

    #[test]
    fn a_label_fits_in_a_header() {
        assert_eq!(label(" -my agent\r\nX: é/1.0- "), "my agent-X: -/1.0");
        assert_eq!(clip("ééééé", 4), "é...");
    }
}
