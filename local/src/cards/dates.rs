//! Dates as sources give them: a day, a month, a quarter or a year, perhaps approximate.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Fault, Result};

/// When the subject of a section happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub start: String,
    pub end: Option<String>,
    pub precision: String,
}

impl Event {
    pub fn new(start: Option<&str>, end: Option<&str>, precision: Option<&str>) -> Result<Option<Self>> {
        let Some(start) = start else {
            return end.map_or(Ok(None), |_| Err(Fault::invalid("event_end needs an event_start.")));
        };
        let first = checked(start)?.0;
        if end.map(checked).transpose()?.is_some_and(|(_, last)| last < first) {
            return Err(Fault::invalid("event_end is before event_start."));
        }
        Ok(Some(Self { start: start.into(), end: end.map(Into::into), precision: precision.unwrap_or("day").into() }))
    }
}

/// The first and last day of `2026-05-02`, `2026-05`, `2026-Q2` or `2026`, with or without a `~`.
pub fn period(text: &str) -> Option<(Date, Date)> {
    let parts: Vec<_> = text.trim().trim_matches('~').split('-').collect();
    let year = parts[0].parse().ok().filter(|_| parts[0].len() == 4)?;
    let months = |first: i8, last: i8| {
        Date::new(year, first, 1).ok().zip(Date::new(year, last, 1).ok().map(Date::last_of_month))
    };
    match parts[1..] {
        [] => months(1, 12),
        [part] => match part.strip_prefix(['Q', 'q']) {
            Some(quarter) => {
                quarter.parse().ok().filter(|n| (1..=4).contains(n)).and_then(|n: i8| months(n * 3 - 2, n * 3))
            }
            None => part.parse().ok().and_then(|month| months(month, month)),
        },
        [month, day] => Date::new(year, month.parse().ok()?, day.parse().ok()?).ok().map(|date| (date, date)),
        _ => None,
    }
}

pub fn checked(text: &str) -> Result<(Date, Date)> {
    period(text).ok_or_else(|| {
        Fault::invalid(format!("\"{text}\" is not a date.")).fix("write it as 2026-05-02, 2026-05, 2026-Q2 or 2026")
    })
}

/// The dates that a filter lets through.
pub struct Window(Option<Date>, Option<Date>);

impl Window {
    pub fn new(start: Option<&str>, end: Option<&str>) -> Result<Self> {
        Ok(Self(start.map(checked).transpose()?.map(|days| days.0), end.map(checked).transpose()?.map(|days| days.1)))
    }

    /// Whether any day from `start` to `end` is in it. What has no date is only in a window with no bounds.
    pub fn holds(&self, start: &str, end: &str) -> bool {
        self.0.is_none_or(|from| period(end).is_some_and(|(_, last)| last >= from))
            && self.1.is_none_or(|to| period(start).is_some_and(|(first, _)| first <= to))
    }
}
