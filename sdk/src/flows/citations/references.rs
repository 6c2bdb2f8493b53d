//! The ways to name a place in a file: `(plan.pdf › p. 2)` for a reader, and `artifact:ID-p2` as a citation key.

use std::{fmt, ops::Range, sync::LazyLock};

use regex::Regex;

const SOURCE_REF: &str = "beakr-source:v1:";

/// A place in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The first line and the last, from 1.
    Lines(usize, usize),
    /// A page of a PDF, from 1.
    Page(usize),
}

impl Place {
    /// Reads `lines 10-30`, `line 4` and `p. 7`, or the `l10-30` and `p7` of a citation key.
    pub fn parse(text: &str) -> Option<Self> {
        let (word, numbers) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let (first, last) = numbers.split_once(['-', '–']).unwrap_or((numbers, numbers));
        let (first, last) = (first.trim().parse().ok().filter(|first| *first > 0)?, last.trim().parse().ok()?);
        match word.trim_matches([' ', '.']) {
            "" | "l" | "line" | "lines" if first <= last => Some(Self::Lines(first, last)),
            "p" | "page" => Some(Self::Page(first)),
            _ => None,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lines(first, last) if first == last => write!(f, "line {first}"),
            Self::Lines(first, last) => write!(f, "lines {first}-{last}"),
            Self::Page(page) => write!(f, "p. {page}"),
        }
    }
}

/// `(docs/a.md › lines 70-72)`.
pub fn reference(file: &str, place: impl fmt::Display) -> String {
    format!("({file} › {place})")
}

/// Where `text` has such references. A name may hold one level of brackets, and ` #2` may follow a place.
pub fn references(text: &str) -> impl Iterator<Item = Range<usize>> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\((?:[^()\n›]|\([^()\n]*\))+ › (?:p\.|page|lines?) ?[0-9][0-9–-]*(?: #[0-9.]+)?\)")
            .expect("a valid pattern")
    });
    REFERENCE.find_iter(text).map(|found| found.range())
}

/// The file and the place of a reference, with or without its brackets.
///
/// `#2` tells two citations of one place apart on their own page, and is no part of the place.
pub fn split_reference(text: &str) -> (&str, Option<&str>) {
    let text = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let Some((file, place)) = text.rsplit_once('›') else { return (text, None) };
    (file.trim(), place.split(" #").next().map(str::trim))
}

/// Whether `text` is a reference that may lack its brackets, as `docs/a.md › line 70` does.
pub fn names_a_place(text: &str) -> bool {
    text.rsplit_once('›').is_some_and(|(name, place)| Place::parse(place).is_some() && !name.contains(':'))
}

/// The citation key of the file with this id, or of a place in it.
pub fn file_key(id: &str, place: Option<Place>) -> String {
    match place {
        None => format!("artifact:{id}"),
        Some(Place::Lines(first, last)) => format!("artifact:{id}-l{first}-{last}"),
        Some(Place::Page(page)) => format!("artifact:{id}-p{page}"),
    }
}

/// The id and the place that [`file_key`] made a key of.
pub fn split_file_key(key: &str) -> Option<(&str, Option<Place>)> {
    let (id, place) = unnumbered(key).strip_prefix("artifact:")?.split_at_checked(36)?;
    crate::text::is_id(id).then(|| (id, place.strip_prefix('-').and_then(Place::parse)))
}

/// The key of a file's citation without the `.2` that sets it apart on its page. Any other key as it is.
pub fn unnumbered(key: &str) -> &str {
    key.split_once('.').filter(|_| key.starts_with("artifact:")).map_or(key, |(key, _)| key)
}

/// The `source_ref` of what a citation key names. It keeps a `.2`, which tells two citations of one place apart.
pub fn source_ref(key: &str) -> String {
    format!("{SOURCE_REF}{key}")
}

/// A name without the braces of a token or the prefix of a `source_ref`.
pub fn bare(name: &str) -> &str {
    let name = name.trim();
    let inner = name.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    let name = inner.map_or(name, |key| key.trim_start_matches('!'));
    name.strip_prefix(SOURCE_REF).unwrap_or(name)
}
