//! Finds commands, tools and operations by words.
//!
//! The score is BM25F over each entry's name, summary, documentation, inputs and reply fields. An operation is of no
//! use without the ids that it takes, so each hit is followed by the reads that yield them.

mod entry;
mod ids;
mod words;

use std::collections::{BTreeMap, BTreeSet};

pub use entry::Entry;

/// What a word counts for in a name, a summary, documentation, inputs and a reply.
const WEIGHTS: [f64; 5] = [3.0, 2.0, 1.0, 0.5, 0.5];
/// BM25's usual `k1` and `b`.
const SATURATION: f64 = 1.2;
const BY_LENGTH: f64 = 0.75;
/// The lead of what was written by hand over the operation behind it.
const PREFERRED: f64 = 1.25;
/// The gain of an entry if the search holds all of its name, so that "remove a pet" is not `pets.remove_tag`.
const WHOLE_NAME: f64 = 1.0;
/// A match with less than this share of the best score is noise.
const LEAST: f64 = 0.3;
/// The rest of a longer search is not read.
const MOST_WORDS: usize = 40;

/// An entry that was found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit<'a> {
    /// Its position among the entries.
    pub entry: usize,
    /// Each id that it needs, with the position of an entry that yields it.
    pub ids: Vec<(&'a str, usize)>,
}

/// The entries that `search` finds: the best first, each followed by those that yield its ids.
///
/// One with exactly that name is the best. The list is made as it is read.
pub fn search<'a>(entries: &'a [Entry<'a>], search: &str) -> impl Iterator<Item = Hit<'a>> + use<'a> {
    let mut asked = words::of(search);
    asked.truncate(MOST_WORDS);
    let asked = BTreeSet::from_iter(asked);
    let scores = scores(entries, &asked);
    let least = scores.iter().copied().fold(0.0, f64::max) * LEAST;
    let is_named = |at: usize| entries[at].name.eq_ignore_ascii_case(search.trim());
    let mut pending: Vec<_> = (0..entries.len()).filter(|&at| scores[at] > least || is_named(at)).collect();
    pending.sort_by(|&a, &b| {
        let by_score = is_named(b).cmp(&is_named(a)).then(scores[b].total_cmp(&scores[a]));
        by_score.then(entries[a].name.len().cmp(&entries[b].name.len()))
    });
    pending.reverse();
    let (sources, mut seen) = (ids::Sources::among(entries, &asked), BTreeSet::new());
    std::iter::from_fn(move || {
        let entry = std::iter::from_fn(|| pending.pop()).find(|&at| seen.insert(at))?;
        let ids = sources.of(&entries[entry], &scores);
        pending.extend(ids.iter().rev().map(|(_, source)| source));
        Some(Hit { entry, ids })
    })
}

fn scores(entries: &[Entry], asked: &BTreeSet<String>) -> Vec<f64> {
    let places: Vec<_> = entries.iter().map(Entry::places).collect();
    let usual: [f64; 5] = std::array::from_fn(|place| {
        let lengths: Vec<_> = places.iter().map(|it| it[place].len()).filter(|length| *length > 0).collect();
        lengths.iter().sum::<usize>().max(1) as f64 / lengths.len().max(1) as f64
    });
    // For each word of the search, how often each entry holds it.
    let mut held = BTreeMap::new();
    for word in asked {
        let likeness = words::likeness(word);
        let in_place = |(place, words): (usize, &Vec<String>)| {
            let length = 1.0 - BY_LENGTH + BY_LENGTH * words.len() as f64 / usual[place];
            WEIGHTS[place] * words.iter().map(|word| likeness(word)).sum::<f64>() / length
        };
        let counts: Vec<f64> = places.iter().map(|it| it.iter().enumerate().map(in_place).sum()).collect();
        let holders = counts.iter().filter(|count| **count > 0.0).count() as f64;
        if holders > 0.0 {
            held.insert(word, (((entries.len() as f64 + 1.0) / (holders + 0.5)).ln(), counts));
        }
    }
    let known: Vec<_> = held.keys().map(|word| word.as_str()).collect();
    let score = |(at, entry): (usize, &Entry)| {
        if entry.destructive && !is_asked_for(entry, &places[at], &known) {
            return 0.0;
        }
        let sum: f64 = held.values().map(|(rarity, counts)| rarity * counts[at] / (SATURATION + counts[at])).sum();
        let name = BTreeSet::from_iter(words::of(entry.name));
        let said = name.iter().filter(|own| known.iter().any(|word| words::mean_the_same(word, own))).count();
        let lead = if entry.preferred { PREFERRED } else { 1.0 };
        sum * lead * (1.0 + WHOLE_NAME * said as f64 / name.len().max(1) as f64)
    };
    entries.iter().enumerate().map(score).collect()
}

/// Whether the search holds the verb of a destructive entry and, if it has other words, what that acts on.
fn is_asked_for(entry: &Entry, [name, summary, ..]: &[Vec<String>; 5], asked: &[&str]) -> bool {
    let action = words::of(entry.name.rsplit(['.', ' ']).next().unwrap_or_default());
    let mut verbs: Vec<_> = action.iter().chain(summary).map(String::as_str).filter(|it| words::removes(it)).collect();
    if verbs.is_empty() {
        verbs.extend(summary.first().map(String::as_str));
        verbs.extend(action.first().map(String::as_str).filter(|it| !summary.iter().any(|word| word == it)));
    }
    let (said, others): (Vec<&str>, Vec<&str>) =
        asked.iter().partition(|word| verbs.iter().any(|verb| words::mean_the_same(word, verb)));
    let is_its_object = |word: &&str| name.iter().chain(summary).any(|own| words::likeness(word)(own) > 0.0);
    !said.is_empty() && (others.is_empty() || others.iter().any(is_its_object))
}
