//! The instruction of a Word field, which DOCX and RTF spell alike.

use regex::Regex;

use crate::{symbols::Font, text::patterns};

patterns! {
    ARGUMENT = r#""([^"]*)"?|[^\s"]+"#;
}

/// A field whose instruction says more than its result shows.
pub enum Field {
    /// The result leads to this address.
    Link(String),
    /// This stands in place of the result.
    Symbol(String),
}

impl Field {
    pub fn parse(instruction: &str) -> Option<Self> {
        let words = ARGUMENT.captures_iter(instruction).map(|found| found.get(1).unwrap_or(found.get_match()).as_str());
        let words: Vec<_> = words.collect();
        let (kind, words) = words.split_first()?;
        let switch = |name: &str| Some(words.windows(2).find(|pair| pair[0].eq_ignore_ascii_case(name))?[1]);
        if kind.eq_ignore_ascii_case("HYPERLINK") {
            let is_switch = |word: &str| word.len() == 2 && word.starts_with('\\');
            let has_value = |word: &str| ["\\l", "\\o", "\\t"].contains(&word);
            let at = (0..words.len()).find(|at| !is_switch(words[*at]) && (*at == 0 || !has_value(words[at - 1])))?;
            return Some(Self::Link(with_anchor(&words[at].replace("\\\\", "\\"), switch("\\l"))));
        }
        let code = words.first().filter(|_| kind.eq_ignore_ascii_case("SYMBOL"))?;
        let code = code.strip_prefix("0x").map_or(code.parse(), |digits| u32::from_str_radix(digits, 16)).ok()?;
        let font = Font::named(switch("\\f").unwrap_or_default());
        Some(Self::Symbol(font.read(&char::from_u32(code)?.to_string())))
    }
}

/// Word keeps what follows the `#` of an address apart from it.
pub fn with_anchor(address: &str, anchor: Option<&str>) -> String {
    anchor.map_or(address.into(), |anchor| format!("{address}#{anchor}"))
}
