//! The rules, one family a file. An id never changes once it is released.

pub(super) mod access;
pub(super) mod bodies;
pub(super) mod declared;
pub(super) mod defaults;
pub(super) mod errors;
pub(super) mod fields;
pub(super) mod formats;
pub(super) mod limits;
pub(super) mod methods;
pub(super) mod models;
pub(super) mod operations;
pub(super) mod remainder;
pub(super) mod replies;
pub(super) mod types;
pub(super) mod values;
mod wording;

use super::{Bump, Change};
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
}

impl Rule {
    const fn always(id: &'static str, bump: Bump) -> Self {
        Self { id, request: bump, reply: bump }
    }

    const fn breaks_requests(id: &'static str) -> Self {
        Self { id, request: Bump::Major, reply: Bump::Minor }
    }

    const fn breaks_replies(id: &'static str) -> Self {
        Self { id, request: Bump::Minor, reply: Bump::Major }
    }
}

/// Every rule.
pub fn all() -> Vec<Rule> {
    [
        operations::RULES,
        access::RULES,
        bodies::RULES,
        replies::RULES,
        errors::RULES,
        fields::RULES,
        types::RULES,
        values::RULES,
        limits::RULES,
        formats::RULES,
        defaults::RULES,
        methods::RULES,
        models::RULES,
        declared::RULES,
        wording::RULES,
        remainder::RULES,
    ]
    .concat()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Request,
    Reply,
}

/// Where the comparison stands, and where its findings go.
pub(super) struct Place<'c> {
    changes: &'c mut Vec<Change>,
    operation: Option<String>,
    /// Undocumented operations carry no promise, so no change to one is a break.
    promised: bool,
    direction: Direction,
    path: String,
}

impl<'c> Place<'c> {
    pub fn new(changes: &'c mut Vec<Change>, operation: Option<String>, promised: bool) -> Self {
        Self { changes, operation, promised, direction: Direction::Request, path: String::new() }
    }

    pub fn go(&mut self, direction: Direction, path: String) {
        (self.direction, self.path) = (direction, path);
    }

    fn report(&mut self, rule: Rule, message: impl Into<String>) {
        let bump = if self.direction == Direction::Request { rule.request } else { rule.reply };
        self.changes.push(Change {
            rule: rule.id,
            bump: if self.promised { bump } else { bump.min(Bump::Minor) },
            operation: self.operation.clone(),
            field: Some(self.path.clone()).filter(|path| !path.is_empty()),
            message: message.into(),
        });
    }
}

/// The field path of a parameter or a top-level field of the body.
pub(super) fn input_path(input: &Input) -> String {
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
