//! Whether one regular expression accepts all that another does.

use std::collections::HashSet;

use regex_automata::{
    Anchored, MatchKind,
    dfa::{Automaton, StartKind, dense},
    util::start,
};

/// Past these sizes the question is left open. A pattern for an address or a version needs a small part of them.
const MAX_AUTOMATON_BYTES: usize = 16 << 20;
const MAX_PAIRS: usize = 200_000;

/// `None` if that cannot be told, as with a look-around or a back-reference.
pub(super) fn includes(wider: &str, narrower: &str) -> Option<bool> {
    let (wider, narrower) = (automaton(wider)?, automaton(narrower)?);
    let from = start::Config::new().anchored(Anchored::Yes);
    let first = (wider.start_state(&from).ok()?, narrower.start_state(&from).ok()?);
    let accepts = |dfa: &dense::DFA<_>, state| dfa.is_match_state(dfa.next_eoi_state(state));
    let (mut seen, mut pending) = (HashSet::from([first]), vec![first]);
    while let Some((outer, inner)) = pending.pop() {
        if accepts(&narrower, inner) && !accepts(&wider, outer) {
            return Some(false);
        } else if seen.len() > MAX_PAIRS {
            return None;
        }
        let next = (0..=u8::MAX).map(|byte| (wider.next_state(outer, byte), narrower.next_state(inner, byte)));
        pending.extend(next.filter(|pair| !narrower.is_dead_state(pair.1) && seen.insert(*pair)));
    }
    Some(true)
}

/// Whether `pattern` is found in `text`; `None` if that cannot be told.
pub(super) fn matches(pattern: &str, text: &str) -> Option<bool> {
    let dfa = automaton(pattern)?;
    let first = dfa.start_state(&start::Config::new().anchored(Anchored::Yes)).ok()?;
    Some(dfa.is_match_state(dfa.next_eoi_state(text.bytes().fold(first, |state, byte| dfa.next_state(state, byte)))))
}

/// Accepts the texts in which `pattern` is found, which is what JSON Schema asks.
fn automaton(pattern: &str) -> Option<dense::DFA<Vec<u32>>> {
    let (mut translated, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        // JSON Schema's dialect is ECMAScript's, in which these are ASCII.
        match escaped {
            Some('d') => translated += "[0-9]",
            Some('D') => translated += "[^0-9]",
            Some('w') => translated += "[0-9A-Z_a-z]",
            Some('W') => translated += "[^0-9A-Z_a-z]",
            Some('b') => translated += r"(?-u:\b)",
            Some(plain @ ('<' | '>')) => translated.push(plain),
            escaped => translated.extend([character].into_iter().chain(escaped)),
        }
    }
    let config = dense::Config::new().start_kind(StartKind::Anchored).match_kind(MatchKind::All);
    let config = config.dfa_size_limit(Some(MAX_AUTOMATON_BYTES)).determinize_size_limit(Some(MAX_AUTOMATON_BYTES));
    dense::Builder::new().configure(config).build(&format!(r"(?s:.)*(?:{translated})(?s:.)*\z")).ok()
}

#[cfg(test)]
mod tests {
    use super::includes;

    #[test]
    fn a_pattern_is_judged_by_what_it_accepts() {
        let both_ways = |a, b| (includes(a, b), includes(b, a));
        assert_eq!(both_ways(r"^[\w.:/-]+$", r"^[\w.:-]+$"), (Some(true), Some(false)));
        assert_eq!(both_ways(r"^\d{2}$", "^[0-9][0-9]$"), (Some(true), Some(true)));
        assert_eq!(both_ways("a", "^a$"), (Some(true), Some(false)));
        assert_eq!(both_ways("^..$", "^é$"), (Some(false), Some(false)));
        assert_eq!(both_ways("^(?!x).+$", "^a$"), (None, None));
    }
}
