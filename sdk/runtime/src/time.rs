//! A `date-time` as servers really write it.

use std::fmt;

use jiff::{Timestamp, civil, fmt::temporal::Pieces, tz::Offset};
use serde::{Deserialize, Serialize};

/// A date and time, kept as it was written.
///
/// Servers leave the offset out, and some send `0000-00-00` or a word. Such a value neither fails a reply nor goes back
/// changed. Compare instants by [`timestamp`](Self::timestamp).
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DateTime(pub(crate) String);

impl DateTime {
    /// The instant, if the text is a time. One with no offset is read as UTC, and the last day of 9999 gives the latest
    /// that there is.
    pub fn timestamp(&self) -> Option<Timestamp> {
        let civil = self.civil()?;
        let limit = if civil.year() < 0 { Timestamp::MIN } else { Timestamp::MAX };
        Some(self.offset().unwrap_or(Offset::UTC).to_timestamp(civil).unwrap_or(limit))
    }

    /// The date and time as they were written, if the text is a time.
    pub fn civil(&self) -> Option<civil::DateTime> {
        Pieces::parse(&self.0).ok().map(|pieces| pieces.date().to_datetime(pieces.time().unwrap_or_default()))
    }

    /// The offset from UTC, if one was written.
    pub fn offset(&self) -> Option<Offset> {
        Pieces::parse(&self.0).ok()?.to_numeric_offset()
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

macro_rules! from_text {
    ($($kind:ty),*) => {$(
        impl From<$kind> for DateTime {
            fn from(time: $kind) -> Self {
                Self(time.to_string())
            }
        }
    )*};
}
from_text!(Timestamp, civil::DateTime, String, &String, &str, &DateTime);

/// Unlike `From`, it refuses text that is no time.
impl std::str::FromStr for DateTime {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Pieces::parse(text).map(|_| text.into())
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_kept_and_only_a_time_has_an_instant() {
        let instant = |text: &str| DateTime::from(text).timestamp();
        assert_eq!(instant("2026-05-02 11:00:00+02:00"), "2026-05-02T09:00:00Z".parse().ok());
        assert_eq!(instant("2026-05-02T09:00:00"), "2026-05-02T09:00:00Z".parse().ok());
        assert_eq!(instant("9999-12-31T23:59:59Z"), Some(Timestamp::MAX));
        let odd: DateTime = serde_json::from_str(r#""soon""#).unwrap();
        assert_eq!((odd.as_str(), odd.timestamp()), ("soon", None));
        assert!("soon".parse::<DateTime>().is_err());
    }
}
