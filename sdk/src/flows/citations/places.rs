//! Places in files as a search prints them: `docs/a.md:70` and `docs/a.md:70-72`.

use std::ops::Range;

use super::references::{Place, reference};
use crate::flows::projects::is_id;

/// What ends a host's name, so that `db.example.com:5432` is no file and line.
const DOMAINS: [&str; 14] =
    ["ai", "app", "cloud", "co", "com", "dev", "edu", "gov", "internal", "io", "local", "net", "org", "test"];
/// A name that ends in one of these is a file even with no line after it.
const DOCUMENTS: [&str; 21] = [
    "csv", "doc", "docx", "eml", "epub", "htm", "html", "markdown", "mbox", "md", "mdx", "odp", "ods", "odt", "pdf",
    "pptx", "rst", "rtf", "txt", "xls", "xlsx",
];

/// A word that has the form `FILE:LINE` or `FILE:FIRST-LAST`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention<'a> {
    /// Where it is in the text.
    pub span: Range<usize>,
    /// What stands before the colon, back to the last space.
    pub file: &'a str,
    /// The first line and the last.
    pub lines: (usize, usize),
    /// Whether it can only be a file, and not a time, a ratio or a host and port.
    pub certain: bool,
}

/// Every such word in `text`, in order. Tokens and addresses are passed over.
pub fn places(text: &str) -> impl Iterator<Item = Mention<'_>> {
    let mut end = 0;
    text.split_inclusive([' ', '\t', '\n', ',', ';']).filter_map(move |piece| {
        end += piece.len();
        let opened = piece.trim_start_matches(['(', '[', '`', '"']);
        let word = opened.trim_end_matches([' ', '\t', '\n', ',', ';', '.', ':', ')', ']', '`', '"']);
        let (file, range) = word.rsplit_once(':').filter(|_| !word.contains("://") && !word.contains("{{"))?;
        let (first, last) = range.split_once(['-', '–']).unwrap_or((range, range));
        let number = |digits: &str| digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let (lines, start) = ((number(first)?, number(last)?), end - opened.len());
        let certain = is_id(file) || (!is_host(file) && (file.contains('/') || extension(file).is_some()));
        (!file.is_empty()).then_some(Mention { span: start..start + word.len(), file, lines, certain })
    })
}

/// Whether `text` is one word that can only be the name or path of a document.
pub fn names_a_file(text: &str) -> bool {
    !text.contains(char::is_whitespace)
        && !text.contains("://")
        && !is_host(text)
        && extension(text).is_some_and(|ending| DOCUMENTS.contains(&&*ending))
}

/// Evidence that is nothing but such places, as the readable references that every installation checks.
/// Any other evidence is returned as it is: only a server can tell where a name with spaces starts.
pub fn readable(evidence: &str) -> String {
    let found: Vec<_> = places(evidence).filter(|place| place.certain).collect();
    let words = evidence.split([' ', ',', ';']).filter(|word| !word.is_empty());
    if found.is_empty() || !words.eq(found.iter().map(|place| &evidence[place.span.clone()])) {
        return evidence.into();
    }
    found
        .iter()
        .map(|place| reference(place.file, Place::Lines(place.lines.0, place.lines.1)))
        .collect::<Vec<_>>()
        .join(" ")
}

fn extension(path: &str) -> Option<String> {
    let (_, ending) = path.rsplit('/').next()?.rsplit_once('.')?;
    let is_word = ending.starts_with(|c: char| c.is_ascii_alphabetic()) && ending.chars().all(char::is_alphanumeric);
    is_word.then(|| ending.to_lowercase())
}

fn is_host(path: &str) -> bool {
    path.split('/').next().and_then(extension).is_some_and(|ending| DOMAINS.contains(&&*ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_must_be_a_file_is_rewritten() {
        assert_eq!(readable("docs/a.md:70, b.pdf:1-2"), "(docs/a.md › line 70) (b.pdf › lines 1-2)");
        for kept in ["at 10:30", "db.example.com:5432", "http://a/b.md:80", "My Docs/a.md:7", "{{x:1}}", "1.5:1", ""] {
            assert_eq!(readable(kept), kept);
        }
        let text = "See (é/a.md:3).";
        assert_eq!(places(text).map(|place| &text[place.span]).collect::<Vec<_>>(), ["é/a.md:3"]);
    }
}
