//! What a rule is, and where it reports a change.

use super::super::{Bump, Change};
use crate::model::{Input, Location};

/// A kind of change, and the bump that it needs in each direction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rule {
    /// Its stable id.
    pub id: &'static str,
    /// The bump when it is found in what the client sends.
    pub request: Bump,
    /// The bump when it is found in what the server sends.
    pub reply: Bump,
    pub(super) effect: Effect,
}

/// What a change does to the values that a schema allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Narrows,
    Widens,
    Other,
}

impl Rule {
    pub(super) const fn always(id: &'static str, bump: Bump) -> Self {
        Self { id, request: bump, reply: bump, effect: Effect::Other }
    }

    pub(super) const fn breaks_requests(id: &'static str) -> Self {
        Self { id, request: Bump::Major, reply: Bump::Minor, effect: Effect::Narrows }
    }

    pub(super) const fn breaks_replies(id: &'static str) -> Self {
        Self { id, request: Bump::Minor, reply: Bump::Major, effect: Effect::Widens }
    }

    pub(super) const fn widening(self) -> Self {
        Self { effect: Effect::Widens, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Request,
    Reply,
}

/// Takes what a rule finds.
pub(crate) trait Sink {
    fn report(&mut self, rule: Rule, message: impl Into<String>);
}

/// Where the comparison stands, and where its findings go.
pub(crate) struct Place<'c> {
    pub(super) changes: &'c mut Vec<Change>,
    pub(super) operation: Option<String>,
    /// Undocumented operations carry no promise, so no change to one is a break.
    pub(super) promised: bool,
    pub(super) direction: Direction,
    /// The callback that `path` is within.
    pub prefix: String,
    path: String,
}

impl<'c> Place<'c> {
    pub fn new(changes: &'c mut Vec<Change>, operation: Option<String>, promised: bool) -> Self {
        Self { changes, operation, promised, direction: Direction::Request, prefix: String::new(), path: String::new() }
    }

    pub fn go(&mut self, direction: Direction, path: String) {
        (self.direction, self.path) = (direction, path);
    }
}

impl Sink for Place<'_> {
    fn report(&mut self, rule: Rule, message: impl Into<String>) {
        let bump = if self.direction == Direction::Request { rule.request } else { rule.reply };
        self.changes.push(Change {
            rule: rule.id,
            bump: if self.promised { bump } else { bump.min(Bump::Minor) },
            operation: self.operation.clone(),
            field: Some(match &*self.path {
                "" => self.prefix.trim_end_matches('.').into(),
                path => format!("{}{path}", self.prefix),
            })
            .filter(|path: &String| !path.is_empty()),
            message: message.into(),
        });
    }
}

/// The field path of a parameter or a top-level field of the body.
pub(crate) fn input_path(input: &Input) -> String {
    let name = &input.field.name;
    match &input.location {
        Location::Path => format!("path.{name}"),
        Location::Query | Location::JoinedQuery(_) | Location::DeepQuery => format!("query.{name}"),
        Location::Header => format!("header.{}", name.to_lowercase()),
        Location::Cookie => format!("cookie.{name}"),
        Location::Body => format!("body.{name}"),
        Location::Within(key) => format!("body.{key}.{name}"),
    }
}
