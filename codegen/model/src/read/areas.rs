//! Finds the area of each operation: its tag, or else what its route is about.

use serde_json::Value;

use super::lower::Source;
use crate::ident;

pub(super) struct Areas {
    /// Tags are the exception in this document, so the operations without one are too many for one area.
    by_route: bool,
    /// How many words all of those routes start with, which therefore tell none apart.
    shared: usize,
}

impl Areas {
    pub fn of(operations: &[Source<'_>]) -> Self {
        let untagged = operations.iter().filter(|source| tags(source).next().is_none());
        let routes: Vec<Vec<_>> = untagged.map(|source| subjects(source.path).collect()).collect();
        let worded: Vec<_> = routes.iter().filter(|route| !route.is_empty()).collect();
        let is_shared = |at: &usize| worded.iter().all(|route| route.len() > at + 1 && route[*at] == worded[0][*at]);
        let differ = worded.iter().any(|route| *route != worded[0]);
        Self {
            by_route: routes.len() * 2 > operations.len(),
            shared: (0..).take_while(|at| differ && is_shared(at)).count(),
        }
    }

    pub fn area<'a>(&self, source: &Source<'a>) -> &'a str {
        let routed = || match tags(source).next() {
            // A tag that is blank, or wholly in another script, makes no word.
            Some(_) => subjects(source.path).next(),
            None => subjects(source.path).nth(self.shared).filter(|_| self.by_route),
        };
        tags(source).filter(|tag| !ident::kebab(tag).is_empty()).min().or_else(routed).unwrap_or("general")
    }
}

fn tags<'a>(source: &Source<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    source.raw["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).filter(|tag| *tag != "public")
}

/// What a route is about: `users` and `keys` for `/api/v2/users/{id}/keys.json`.
fn subjects(path: &str) -> impl Iterator<Item = &str> {
    let is_version = |segment: &str| segment.trim_start_matches(['v', 'V']).starts_with(|c: char| c.is_ascii_digit());
    let is_word = |segment: &str| segment.starts_with(|c: char| c.is_ascii_alphabetic());
    let segments = path.split(['?', '#']).take(1).flat_map(|path| path.split('/'));
    let stems = segments.filter_map(|segment| segment.split(['.', ':', '{', '(']).next());
    stems.filter(move |stem| is_word(stem) && !is_version(stem) && !stem.eq_ignore_ascii_case("api"))
}
