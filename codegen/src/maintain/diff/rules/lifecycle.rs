//! What is promised of the future: `deprecated`, `x-sunset` and `x-stability-level`.

use jiff::{Timestamp, civil::Date, tz::Offset};
use serde_json::Value;

use super::{Rule, Sink};
use crate::maintain::diff::{Bump, report::code, schema::Schema};

const MARKED: Rule = Rule::always("lifecycle-changed", Bump::Minor);
const SUNSET: Rule = Rule::always("sunset-advanced", Bump::Major);
const STABILITY: Rule = Rule::always("stability-lowered", Bump::Major);
pub(super) const RULES: &[Rule] = &[MARKED, SUNSET, STABILITY];

/// From the least stable. What names no level is stable.
const LEVELS: [&str; 4] = ["draft", "alpha", "beta", "stable"];

pub fn check(sink: &mut impl Sink, old: &Schema, new: &Schema) {
    match (old.is("deprecated"), new.is("deprecated")) {
        (false, true) => sink.report(MARKED, "It is now deprecated."),
        (true, false) => sink.report(MARKED, "It is no longer deprecated."),
        _ => {}
    }
    promises(sink, old, new);
}

/// A promise that cannot be read, before or after, cannot be shown to be kept.
pub fn promises(sink: &mut impl Sink, old: &Schema, new: &Schema) {
    let describe = |value: Option<&Value>| value.map_or_else(|| "unstated".into(), code);
    let (was, is) = (old.first("x-sunset"), new.first("x-sunset"));
    if was != is {
        let midnight = |text: &str| Offset::UTC.to_timestamp(text.get(..10)?.parse::<Date>().ok()?.into()).ok();
        let day = |value: &Value| value.as_str().and_then(|text| text.parse::<Timestamp>().ok().or(midnight(text)));
        let is_kept = match (was.map(day), is.map(day)) {
            (_, None) => !new.is("deprecated"),
            (None, Some(is)) => is.is_some(),
            (Some(was), Some(is)) => was.is_some() && was <= is,
        };
        let message = format!("Its sunset was {} and is now {}.", describe(was), describe(is));
        sink.report(if is_kept { MARKED } else { SUNSET }, message);
    }
    let (was, is) = (old.first("x-stability-level"), new.first("x-stability-level"));
    let rank =
        |level: Option<&Value>| LEVELS.iter().position(|known| level.map_or(*known == "stable", |it| it == known));
    if was != is && (rank(was).is_none() || rank(was) != rank(is)) {
        let message = format!("Its stability was {} and is now {}.", describe(was), describe(is));
        sink.report(if rank(was).is_some() && rank(was) < rank(is) { MARKED } else { STABILITY }, message);
    }
}
