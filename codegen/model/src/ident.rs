//! Turns wire names into Rust identifiers and command-line words.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// `snake_case`, safe as a field, function or module name.
pub fn snake(name: &str) -> String {
    legal(spell(name).to_snake_case(), "n", "empty")
}

/// `UpperCamelCase`, safe as a type or variant name.
pub fn camel(name: &str) -> String {
    legal(spell(name).to_upper_camel_case(), "N", "Empty")
}

/// Lower case, with each run outside `a-z0-9` as one `-`.
pub fn kebab(name: &str) -> String {
    let lower = name.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-")
}

/// Spells out the symbols that are the whole meaning of a name, as in `<`, `+1` and `-1`.
fn spell(name: &str) -> String {
    let has_letters = name.chars().any(|c| c.is_ascii_alphabetic());
    let word = |(at, c): (usize, char)| match c {
        c if c.is_ascii_alphanumeric() => c.to_string(),
        '-' if at == 0 && !has_letters => " minus ".into(),
        '+' => " plus ".into(),
        '<' => " less ".into(),
        '>' => " greater ".into(),
        '=' => " equal ".into(),
        '!' => " not ".into(),
        '*' => " star ".into(),
        c if c.is_alphanumeric() && !has_letters => format!(" u{:x} ", u32::from(c)),
        _ => " ".into(),
    };
    name.char_indices().map(word).collect()
}

fn legal(name: String, digit_prefix: &str, blank: &str) -> String {
    match name.chars().next() {
        None => blank.into(),
        Some(first) if first.is_ascii_digit() => format!("{digit_prefix}{name}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("{name}_"),
        _ => name,
    }
}

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// The names in use in one Rust scope.
#[derive(Debug, Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    /// A scope in which these names are already taken.
    pub fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| name.into()).collect())
    }

    /// Whether `name` is taken.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Takes `name`, or the first free one of `name2`, `name3` and so on.
    pub fn claim(&mut self, name: String) -> String {
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let free = std::iter::once(name.clone()).chain(numbered).find(|name| !self.has(name)).unwrap_or_default();
        self.0.insert(free.clone());
        free
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_becomes_an_identifier() {
        let camels = ["24h", "<", ">=", "+1", "-1", "", "self", "claude-code", "ScopeSelection-Input", "是"].map(camel);
        assert_eq!(
            camels,
            [
                "N24h",
                "Less",
                "GreaterEqual",
                "Plus1",
                "Minus1",
                "Empty",
                "Self_",
                "ClaudeCode",
                "ScopeSelectionInput",
                "U662f"
            ]
        );
        assert_eq!(["type", "connectorId", "2fa", "$"].map(snake), ["type_", "connector_id", "n2fa", "empty"]);
    }

    #[test]
    fn a_taken_name_is_numbered() {
        let mut scope = Scope::reserving(&["url"]);
        assert_eq!(["url", "url", "id"].map(|name| scope.claim(name.into())), ["url2", "url3", "id"]);
    }
}
