//! Gives each type its name: the pinned one, or else the derived one, cut short if it has grown long.

use std::collections::{BTreeMap, HashSet};

use super::Names;
use crate::ident::Scope;

/// Prelude names that generated code relies on.
const RESERVED: &[&str] =
    &["Box", "Default", "From", "FromIterator", "Into", "IntoIterator", "Option", "Some", "String", "Vec"];
/// The length past which a derived name loses words from its middle.
const LONGEST: usize = 48;
/// How much of that goes to its start, which says what it belongs to. The end says what it is.
const HEAD: usize = 22;

pub(super) struct TypeNames<'a> {
    names: &'a Names,
    scope: Scope,
    /// What a short name must not take, though its owner may come later.
    spoken_for: HashSet<String>,
    /// The name of each type whose derived name is too long, by that.
    pub shortened: BTreeMap<String, String>,
}

impl<'a> TypeNames<'a> {
    pub fn new<'k>(names: &'a Names, components: impl Iterator<Item = &'k String>) -> Self {
        let spoken_for = components.map(|key| names.type_name(key)).chain(names.types.values().cloned()).collect();
        Self { names, scope: Scope::reserving(RESERVED), spoken_for, shortened: BTreeMap::new() }
    }

    /// For a schema that the document names.
    pub fn given(&mut self, key: &str) -> String {
        self.scope.claim(self.names.type_name(key))
    }

    /// For a schema that is named after its place.
    pub fn derived(&mut self, key: &str) -> String {
        let whole = crate::ident::camel(key);
        if whole.len() <= LONGEST || !self.names.shortens_types() {
            return self.given(key);
        }
        let is_free = |name: &String| !self.scope.has(name) && !self.spoken_for.contains(name);
        let settled = self.names.types.get(key).or(self.shortened.get(key)).cloned();
        let name = settled.or_else(|| abridged(&whole).into_iter().find(is_free)).unwrap_or(whole);
        self.shortened.insert(key.into(), name.clone());
        self.scope.claim(name)
    }
}

/// The short forms of `name`, each with one more word of its start than the last.
fn abridged(name: &str) -> Vec<String> {
    let starts: Vec<_> = name.match_indices(char::is_uppercase).map(|(at, _)| at).chain([name.len()]).collect();
    let mut words: Vec<_> = starts.windows(2).map(|ends| &name[ends[0]..ends[1]]).collect();
    // An operation's id often repeats its area.
    if words.iter().skip(1).take(3).any(|word| *word == words[0]) {
        words.remove(0);
    }
    let fitting = |words: &mut dyn Iterator<Item = &&str>, room: usize| {
        let mut used = 0;
        words.map(|word| word.len()).take_while(|length| (used += length, used <= room).1).count().max(1)
    };
    let head = fitting(&mut words.iter(), HEAD).min(words.len());
    let room = LONGEST.saturating_sub(words[..head].concat().len());
    let tail = words.len().saturating_sub(fitting(&mut words.iter().rev(), room)).max(head);
    (head..=tail).map(|head| words[..head].concat() + &words[tail..].concat()).collect()
}
