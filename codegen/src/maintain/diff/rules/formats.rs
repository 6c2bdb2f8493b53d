//! Patterns and formats.

use super::{Place, Rule};
use crate::{
    maintain::diff::{Bump, patterns, report::code},
    model::Limits,
};

const PATTERN_TIGHTENED: Rule = Rule::breaks_requests("pattern-tightened");
const PATTERN_UNDECIDED: Rule = Rule::breaks_requests("pattern-undecided");
const PATTERN_LOOSENED: Rule = Rule::always("pattern-loosened", Bump::Minor);
const PATTERN_DROPPED: Rule = Rule::always("pattern-dropped", Bump::Minor);
const FORMAT_TIGHTENED: Rule = Rule::breaks_requests("format-tightened");
const FORMAT_LOOSENED: Rule = Rule::always("format-loosened", Bump::Minor);
const FORMAT_REPLACED: Rule = Rule::always("format-replaced", Bump::Major);
pub(super) const RULES: &[Rule] = &[
    PATTERN_TIGHTENED,
    PATTERN_UNDECIDED,
    PATTERN_LOOSENED,
    PATTERN_DROPPED,
    FORMAT_TIGHTENED,
    FORMAT_LOOSENED,
    FORMAT_REPLACED,
];

/// Pairs of formats in which the second allows all that the first does.
const WITHIN: [(&str, &str); 3] = [("int32", "int64"), ("float", "double"), ("uri", "uri-reference")];

pub fn check(place: &mut Place, old: &Limits, new: &Limits) {
    match &new.pattern {
        same if *same == old.pattern => {}
        Some(pattern) => {
            let (before, now) = (old.pattern.as_deref().unwrap_or_default(), code(pattern));
            match patterns::includes(pattern, before) {
                Some(true) if patterns::includes(before, pattern) == Some(true) => {}
                Some(true) => place.report(PATTERN_LOOSENED, format!("Its pattern is now {now}, which allows more.")),
                None if !before.is_empty() => {
                    let message = format!("Its pattern is now {now}. Whether that allows less cannot be told.");
                    place.report(PATTERN_UNDECIDED, message);
                }
                _ => place.report(PATTERN_TIGHTENED, format!("It must now match {now}.")),
            }
        }
        None => place.report(PATTERN_DROPPED, "It no longer has to match a pattern."),
    }
    let (was, is) = (old.format.as_deref(), new.format.as_deref());
    let within = |inner: Option<&str>, outer: Option<&str>| {
        outer.is_none_or(|outer| inner.is_some_and(|inner| WITHIN.contains(&(inner, outer))))
    };
    let rule = match (within(was, is), within(is, was)) {
        _ if was == is => return,
        (true, _) => FORMAT_LOOSENED,
        (_, true) => FORMAT_TIGHTENED,
        _ => FORMAT_REPLACED,
    };
    let describe = |format: Option<&str>| format.map_or_else(|| "free".into(), code);
    place.report(rule, format!("The format was {} and is now {}.", describe(was), describe(is)));
}
