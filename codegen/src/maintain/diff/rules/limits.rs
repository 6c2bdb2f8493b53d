//! Lengths, counts and ranges.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::{Rule, Sink};
use crate::maintain::diff::{
    document::canonical,
    schema::{FRACTION, LIST, NUMBER, OBJECT, Schema, TEXT, Types},
};

const LENGTH_TIGHTENED: Rule = Rule::breaks_requests("length-tightened");
const LENGTH_LOOSENED: Rule = Rule::breaks_replies("length-loosened");
const RANGE_TIGHTENED: Rule = Rule::breaks_requests("range-tightened");
const RANGE_LOOSENED: Rule = Rule::breaks_replies("range-loosened");
pub(super) const RULES: &[Rule] = &[LENGTH_TIGHTENED, LENGTH_LOOSENED, RANGE_TIGHTENED, RANGE_LOOSENED];

const COUNTS: [(Types, &str, &str, &str); 3] = [
    (TEXT, "length", "minLength", "maxLength"),
    (LIST, "number of items", "minItems", "maxItems"),
    (OBJECT, "number of fields", "minProperties", "maxProperties"),
];
const ENDS: [(&str, i8, &str, &str); 2] =
    [("least", 1, "minimum", "exclusiveMinimum"), ("greatest", -1, "maximum", "exclusiveMaximum")];

/// The limits on values of these `types`.
pub fn check(sink: &mut impl Sink, old: &Schema, new: &Schema, types: Types) {
    for (_, noun, least, greatest) in COUNTS.into_iter().filter(|(kind, ..)| kind & types != 0) {
        let ends = |it: &Schema| {
            let all = |key| it.all(key).filter_map(Value::as_f64);
            [all(least).reduce(f64::max), all(greatest).reduce(f64::min)]
        };
        count(sink, noun, ends(old), ends(new));
    }
    if types & NUMBER != 0 {
        range(sink, old, new, types & FRACTION == 0);
        steps(sink, old, new, types & FRACTION == 0);
    }
}

/// The least and the greatest of a count.
pub fn count(sink: &mut impl Sink, noun: &str, old: [Option<f64>; 2], new: [Option<f64>; 2]) {
    for (i, (end, inward, free)) in [("least", 1.0, 0.0), ("greatest", -1.0, f64::INFINITY)].into_iter().enumerate() {
        let (was, is) = (old[i].unwrap_or(free), new[i].unwrap_or(free));
        if was != is {
            let rule = if is * inward > was * inward { LENGTH_TIGHTENED } else { LENGTH_LOOSENED };
            let [was, is] =
                [was, is].map(|limit| if limit.is_finite() { limit.to_string() } else { "unlimited".into() });
            sink.report(rule, format!("The {end} {noun} was {was} and is now {is}."));
        }
    }
}

fn range(sink: &mut impl Sink, old: &Schema, new: &Schema, whole: bool) {
    for (end, inward, closed, open) in ENDS {
        let strictest = |schema: &Schema| {
            // OpenAPI 3.0 marks a bound as exclusive, and 3.1 gives it a keyword of its own.
            let written =
                schema.parts.iter().flat_map(|part| [(&part[closed], part[open] == true), (&part[open], true)]);
            let bounds = written.filter_map(|(limit, open)| {
                let note = if open { " (exclusive)" } else { "" };
                Some((strictness(limit.as_number()?, open, inward, whole)?, format!("{}{note}", canonical(limit))))
            });
            bounds.reduce(|a, b| if b.0 > a.0 { b } else { a }).unzip()
        };
        let ((before, was), (after, is)) = (strictest(old), strictest(new));
        let rule = match after.partial_cmp(&before) {
            Some(Ordering::Greater) => RANGE_TIGHTENED,
            Some(Ordering::Less) => RANGE_LOOSENED,
            _ => continue,
        };
        let [was, is] = [was, is].map(|limit| limit.unwrap_or("unlimited".into()));
        sink.report(rule, format!("The {end} value was {was} and is now {is}."));
    }
}

/// Greater for a bound that allows less. Among whole numbers, "above 0" is "at least 1".
///
/// The integer tells apart the large numbers that one float stands for.
fn strictness(limit: &Number, open: bool, inward: i8, whole: bool) -> Option<(f64, i128, bool)> {
    let near = limit.as_f64()? * f64::from(inward);
    let floor = limit.as_i128().map_or(near.floor() as i128, |exact| exact * i128::from(inward));
    let least = floor.saturating_add((open || near.fract() != 0.0).into());
    Some(if whole && near.abs() < 1e30 { (least as f64, least, false) } else { (near, floor, open) })
}

fn steps(sink: &mut impl Sink, old: &Schema, new: &Schema, whole: bool) {
    let [old, new] = [old, new].map(|it| Vec::from_iter(it.all("multipleOf").filter_map(Value::as_f64)));
    // Decimal fractions do not divide exactly in binary.
    let divides =
        |step: f64, other: f64| step == other || ((other / step).round() * step - other).abs() < other * 1e-14;
    let follows = |step: f64, from: &[f64]| whole && divides(step, 1.0) || from.iter().any(|it| divides(step, *it));
    for step in new.iter().filter(|step| !follows(**step, &old)) {
        sink.report(RANGE_TIGHTENED, format!("It must now be a multiple of {step}."));
    }
    for step in old.iter().filter(|step| !follows(**step, &new)) {
        sink.report(RANGE_LOOSENED, format!("It no longer has to be a multiple of {step}."));
    }
}
