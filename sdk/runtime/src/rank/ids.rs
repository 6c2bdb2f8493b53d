//! Which read yields the id that another operation needs. Documents seldom say, so it is told from routes and names.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{entry::Entry, words};

/// The last word of an input that names one thing.
const KEYS: &str = "id ids uuid uid slug key name number";
/// Words of a route that say how it lists, and not what.
const LISTING: &str = "list filter query search find lookup";

pub struct Sources<'a> {
    reads: Vec<Source<'a>>,
    keys: Vec<String>,
}

struct Source<'a> {
    at: usize,
    entry: &'a Entry<'a>,
    path: &'a str,
    /// The words of each fixed segment after the route's last parameter.
    tail: Vec<Vec<String>>,
    area: Vec<String>,
    /// The search holds the last of those, as "popular books" does for `/books/popular`.
    is_asked_for: bool,
    /// It is a search itself, and so turns a name into an id.
    searches: bool,
}

impl<'a> Sources<'a> {
    pub fn among(entries: &'a [Entry<'a>], asked: &BTreeSet<String>) -> Self {
        let listing = words::of(LISTING);
        let source = |(at, entry): (usize, &'a Entry<'a>)| {
            let path = entry.operation.filter(|it| it.reads && it.selector.is_none() && !entry.destructive)?.path;
            let segments = path.rsplit('}').next()?.split('/').map(words::of);
            let subject = |words: Vec<String>| Vec::from_iter(words.into_iter().filter(|it| !listing.contains(it)));
            let searches = segments.clone().flatten().any(|word| words::mean_the_same(&word, "search"));
            let tail: Vec<_> = segments.map(subject).filter(|it| !it.is_empty()).collect();
            let is_asked_for = tail.last().is_some_and(|last| last.iter().all(|word| asked.contains(word)));
            Some(Source { at, entry, path, tail, area: area(path), is_asked_for, searches })
        };
        Self { reads: entries.iter().enumerate().filter_map(source).collect(), keys: words::of(KEYS) }
    }

    /// Each id that `entry` needs, with the read that yields it. Among several, the search's `scores` choose.
    pub fn of(&self, entry: &Entry<'a>, scores: &[f64]) -> Vec<(&'a str, usize)> {
        let path = entry.operation.map_or("", |operation| operation.path);
        entry.required.iter().filter_map(|&input| Some((input, self.best(entry, path, input, scores)?))).collect()
    }

    fn best(&self, entry: &Entry, path: &str, input: &str, scores: &[f64]) -> Option<usize> {
        let parent = path.split_once(&format!("{{{input}}}")).map(|(before, _)| before.trim_end_matches('/'));
        let mut named = words::of(input);
        if named.pop_if(|last| self.keys.contains(last)).is_none() && parent.is_none() {
            return None;
        }
        let segment = parent.and_then(|it| it.rsplit('/').next()).filter(|it| !it.contains('{')).map(words::of);
        let is_thing = |words: &Vec<String>| *words == named || Some(words) == segment.as_ref();
        let own_area = area(path);
        let fit = |source: &Source| {
            let is_parent = Some(source.path.trim_end_matches('/')) == parent && !source.tail.is_empty();
            let is_plain = is_parent || source.tail.last().is_some_and(is_thing);
            // One that needs an id which the hit does not would only move the question.
            let is_at_hand = |name: &&str| {
                let is_id = source.path.contains(&format!("{{{name}}}")) || words::of(name).iter().any(|it| it == "id");
                *name != input && (!is_id || entry.required.contains(name))
            };
            let is_special = source.is_asked_for && source.tail.iter().rev().nth(1).is_some_and(is_thing);
            // In another area, the same word may mean another thing.
            let is_near = source.area == own_area || is_thing(&source.area);
            let fits = (is_plain || is_special) && is_near && source.entry.name != entry.name;
            (fits && source.entry.required.iter().all(is_at_hand)).then(|| {
                let ties = (source.entry.preferred, Reverse((source.path.len(), source.at)));
                ((is_special, is_parent, source.searches), scores[source.at], ties, source.at)
            })
        };
        let fitting = self.reads.iter().filter_map(fit);
        fitting.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2))).map(|best| best.3)
    }
}

/// The words of the first segment of `path` that says what the route is about.
fn area(path: &str) -> Vec<String> {
    let is_prefix =
        |it: &str| it == "api" || it.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    let says_nothing = |it: &&str| it.is_empty() || is_prefix(it) || LISTING.split(' ').any(|word| word == *it);
    path.split('/').find(|it| !says_nothing(it)).map(words::of).unwrap_or_default()
}
