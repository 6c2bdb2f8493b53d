//! Summaries and descriptions. A field that is only named `description` is a field like any other.

use super::{Place, Rule};
use crate::maintain::diff::Bump;

const CHANGED: Rule = Rule::always("wording-changed", Bump::Patch);
pub(super) const RULES: &[Rule] = &[CHANGED];

pub fn check(place: &mut Place, what: &str, old: &str, new: &str) {
    if old != new {
        place.report(CHANGED, format!("The {what} is worded differently."));
    }
}
