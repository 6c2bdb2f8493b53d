//! What the wire's rules find in one pair, before it is known where the pair is used and in which direction.

use super::{
    rules::{Rule, Sink},
    schema::{Schema, Types},
};

/// How a schema bears on the one that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sense {
    /// The more it allows, the more the whole does.
    Plain,
    /// The more it allows, the less the whole does, as under `not`.
    Negated,
    /// It is a member of a `oneOf`, which refuses what it comes to share with another member.
    Exclusive,
    /// A change may cut either way, as under `if`.
    Either,
}

impl Sense {
    pub fn then(self, inner: Self) -> Self {
        match (self, inner) {
            (Self::Plain, other) | (other, Self::Plain) => other,
            (Self::Negated, Self::Negated) => Self::Plain,
            (Self::Exclusive, Self::Exclusive) => Self::Exclusive,
            _ => Self::Either,
        }
    }
}

/// How a pair of schemas is to be read.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct View {
    /// The mark of the fields that do not travel this way: `readOnly` or `writeOnly`.
    pub hidden: Option<&'static str>,
    /// It is a condition on fields that are declared elsewhere, so one that it newly names is not a new field.
    pub condition: bool,
    /// The value is never absent, so its default means nothing.
    pub present: bool,
}

/// Two schemas to compare.
#[derive(Clone)]
pub(super) struct Pair<'a> {
    pub old: Schema<'a>,
    pub new: Schema<'a>,
    pub view: View,
    /// If they are already members, their JSON type and the types whose keywords count.
    pub members: Option<(Types, Types)>,
}

/// Something at a path below the pair.
pub(super) struct Below<T> {
    pub path: String,
    pub sense: Sense,
    pub what: T,
}

pub(super) struct Findings<'a> {
    pub view: View,
    pub sense: Sense,
    path: String,
    pub found: Vec<Below<(Rule, String)>>,
    pub next: Vec<Below<Pair<'a>>>,
}

impl<'a> Findings<'a> {
    pub fn new(view: View) -> Self {
        Self { view, sense: Sense::Plain, path: String::new(), found: Vec::new(), next: Vec::new() }
    }

    pub fn go(&mut self, path: impl Into<String>) -> &mut Self {
        self.path = path.into();
        self
    }

    /// Has two schemas compared, as those of the value at the present path.
    pub fn compare(&mut self, old: Schema<'a>, new: Schema<'a>, present: bool) {
        self.push(Sense::Plain, Pair { old, new, view: View { present, ..self.view }, members: None });
    }

    /// The same for two conditions.
    pub fn compare_conditions(&mut self, sense: Sense, old: Schema<'a>, new: Schema<'a>) {
        self.push(sense, Pair { old, new, view: View { condition: true, ..self.view }, members: None });
    }

    pub fn push(&mut self, sense: Sense, pair: Pair<'a>) {
        if !pair.old.parts.is_empty() || !pair.new.parts.is_empty() {
            self.next.push(Below { path: self.path.clone(), sense: self.sense.then(sense), what: pair });
        }
    }
}

impl Sink for Findings<'_> {
    fn report(&mut self, rule: Rule, message: impl Into<String>) {
        self.found.push(Below { path: self.path.clone(), sense: self.sense, what: (rule, message.into()) });
    }
}
