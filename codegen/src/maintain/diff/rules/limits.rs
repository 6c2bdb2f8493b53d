//! Lengths, counts and ranges. Clients do not check replies against them, so only requests break.

use std::cmp::Ordering;

use super::{Place, Rule};
use crate::{
    maintain::diff::{
        Bump,
        members::{JsonType, Member},
    },
    model::Limits,
};

const LENGTH_TIGHTENED: Rule = Rule::breaks_requests("length-tightened");
const LENGTH_LOOSENED: Rule = Rule::always("length-loosened", Bump::Minor);
const RANGE_TIGHTENED: Rule = Rule::breaks_requests("range-tightened");
const RANGE_LOOSENED: Rule = Rule::always("range-loosened", Bump::Minor);
const UNIQUE_REQUIRED: Rule = Rule::breaks_requests("unique-items-required");
const UNIQUE_DROPPED: Rule = Rule::always("unique-items-dropped", Bump::Minor);
pub(super) const RULES: &[Rule] =
    &[LENGTH_TIGHTENED, LENGTH_LOOSENED, RANGE_TIGHTENED, RANGE_LOOSENED, UNIQUE_REQUIRED, UNIQUE_DROPPED];

pub fn check(place: &mut Place, old: Member, new: Member) {
    let numeric = matches!(new.json_type(), JsonType::Integer | JsonType::Number);
    let whole = [old, new].iter().all(|member| member.json_type() == JsonType::Integer);
    let (tightened, loosened, noun) = if numeric {
        (RANGE_TIGHTENED, RANGE_LOOSENED, "value")
    } else {
        (LENGTH_TIGHTENED, LENGTH_LOOSENED, "length")
    };
    let (old, new) = (&old.shape.limits, &new.shape.limits);
    let lower =
        |limits: &Limits| Bound { limit: limits.min.filter(|&min| numeric || min > 0.0), open: limits.above_min };
    let upper = |limits: &Limits| Bound { limit: limits.max, open: limits.below_max };
    for (end, inward, was, is) in [("least", 1.0, lower(old), lower(new)), ("greatest", -1.0, upper(old), upper(new))] {
        let rule = match is.strictness(inward, whole).partial_cmp(&was.strictness(inward, whole)) {
            Some(Ordering::Greater) => tightened,
            Some(Ordering::Less) => loosened,
            _ => continue,
        };
        place.report(rule, format!("The {end} {noun} was {} and is now {}.", was.describe(), is.describe()));
    }
    match (old.multiple_of, new.multiple_of) {
        (was, is) if was == is => {}
        (was, Some(step)) => {
            let rule = if was.is_some_and(|was| (was / step).fract() == 0.0) { loosened } else { tightened };
            place.report(rule, format!("It must now be a multiple of {step}."));
        }
        (_, None) => place.report(loosened, "It no longer has to be a multiple of anything."),
    }
    match (old.unique_items, new.unique_items) {
        (false, true) => place.report(UNIQUE_REQUIRED, "Its items must now all differ."),
        (true, false) => place.report(UNIQUE_DROPPED, "Its items may now repeat."),
        _ => {}
    }
}

/// One end of a range.
#[derive(Clone, Copy)]
struct Bound {
    limit: Option<f64>,
    /// The limit itself is not allowed.
    open: bool,
}

impl Bound {
    /// Greater for a bound that allows less. Among whole numbers, "above 0" is "at least 1".
    fn strictness(self, inward: f64, whole: bool) -> Option<(f64, bool)> {
        let limit = self.limit? * inward;
        Some(match (whole, self.open) {
            (true, true) => (limit.floor() + 1.0, false),
            (true, false) => (limit.ceil(), false),
            (false, open) => (limit, open),
        })
    }

    fn describe(self) -> String {
        let note = if self.open { " (exclusive)" } else { "" };
        self.limit.map_or_else(|| "unlimited".into(), |limit| format!("{limit}{note}"))
    }
}
