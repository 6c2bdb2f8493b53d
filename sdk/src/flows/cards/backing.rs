//! Which citations stand behind each line of a section.

use std::collections::{HashMap, HashSet};

use super::{
    citation::{Citation, UNVERIFIED},
    sections::Section,
};
use crate::{flows::citations, render::Stale};

/// The citations of one section.
#[derive(Debug, Clone)]
pub struct Backing<'a> {
    by_key: HashMap<&'a str, &'a Citation>,
    whole: Vec<&'a Citation>,
}

impl<'a> Backing<'a> {
    /// Picks those of `section` from all that its page cites.
    pub fn of(section: &Section, cited: &'a [Citation]) -> Self {
        let own = cited.iter().filter(|it| it.section_id.as_ref().is_none_or(|id| *id == section.id));
        let named: HashSet<_> = citations::keys(&section.body).collect();
        let alone: HashSet<_> = section.body.lines().filter(|line| is_bare(line)).flat_map(citations::keys).collect();
        let whole =
            own.clone().filter(|it| alone.contains(&*it.key) || (it.section_id.is_some() && !named.contains(&*it.key)));
        Self { whole: whole.collect(), by_key: own.map(|it| (&*it.key, it)).collect() }
    }

    /// The one that a token with this key means.
    pub fn get(&self, key: &str) -> Option<&'a Citation> {
        self.by_key.get(key).copied()
    }

    /// Those whose tokens are in `text`, in order.
    pub fn cited_in(&self, text: &str) -> impl Iterator<Item = &'a Citation> {
        citations::keys(text).filter_map(|key| self.get(key))
    }

    /// Those that stand behind the whole section: each is on a line of its own, or in no line.
    pub fn whole(&self) -> impl Iterator<Item = &'a Citation> {
        self.whole.iter().copied()
    }

    /// Whether `line` is nothing but tokens of those.
    pub fn backs_the_whole(&self, line: &str) -> bool {
        is_bare(line) && self.cited_in(line).next().is_some()
    }

    /// The worst that has happened to the evidence of `line`.
    pub fn stale(&self, line: &str) -> Option<Stale> {
        self.cited_in(line).chain(self.whole()).filter_map(|it| it.stale).max()
    }

    /// Whether `line` says that nothing bears it out, or cites what cannot be checked.
    pub fn is_unverified(&self, line: &str) -> bool {
        line.contains(UNVERIFIED) || self.cited_in(line).any(|it| it.is_unverified)
    }
}

fn is_bare(line: &str) -> bool {
    citations::without_tokens(line).trim().is_empty()
}
