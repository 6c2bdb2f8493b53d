//! The JSON types that a value may have, `null` and the members of unions included.

use super::{Place, Rule};
use crate::maintain::diff::{
    Bump,
    members::{JsonType, Matched, Members},
};

const NARROWED: Rule = Rule::breaks_requests("type-narrowed");
const WIDENED: Rule = Rule::breaks_replies("type-widened");
const NULL_REMOVED: Rule = Rule::breaks_requests("null-removed");
const NULL_ADDED: Rule = Rule::breaks_replies("null-added");
/// A generated union keeps a member that it does not know, as an enum keeps a value.
const MEMBER_ADDED: Rule = Rule::always("member-added", Bump::Minor);
pub(super) const RULES: &[Rule] = &[NARROWED, WIDENED, NULL_REMOVED, NULL_ADDED, MEMBER_ADDED];

pub fn check(place: &mut Place, old: &Members, new: &Members, matched: &Matched) {
    match (old.has(JsonType::Any), new.has(JsonType::Any)) {
        (true, true) => return,
        (true, false) => return place.report(NARROWED, "It can no longer be any value."),
        (false, true) => return place.report(WIDENED, "It can now be any value."),
        (false, false) => {}
    }
    match (old.nullable, new.nullable) {
        (true, false) => place.report(NULL_REMOVED, "It can no longer be null."),
        (false, true) => place.report(NULL_ADDED, "It can now be null."),
        _ => {}
    }
    for lost in &matched.lost {
        place.report(NARROWED, format!("It can no longer be {}.", lost.describe()));
    }
    for gained in &matched.gained {
        let rule = if old.all.len() > 1 && old.has(gained.json_type()) { MEMBER_ADDED } else { WIDENED };
        place.report(rule, format!("It can now be {}.", gained.describe()));
    }
    for (was, is) in &matched.kept {
        match (was.json_type(), is.json_type()) {
            (JsonType::Number, JsonType::Integer) => place.report(NARROWED, "It must now be a whole number."),
            (JsonType::Integer, JsonType::Number) => place.report(WIDENED, "It can now be a fraction."),
            _ => {}
        }
    }
}
