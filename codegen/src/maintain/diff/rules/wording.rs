//! Summaries and descriptions. A field that is only named `description` is a field like any other.

use super::{Rule, Sink};
use crate::maintain::diff::{Bump, schema::Schema};

const CHANGED: Rule = Rule::always("wording-changed", Bump::Patch);
pub(super) const RULES: &[Rule] = &[CHANGED];

pub fn check<T: PartialEq>(sink: &mut impl Sink, what: &str, old: T, new: T) {
    if old != new {
        sink.report(CHANGED, format!("The {what} is worded differently."));
    }
}

pub fn of(sink: &mut impl Sink, old: &Schema, new: &Schema) {
    check(sink, "description", old.first("description"), new.first("description"));
}
