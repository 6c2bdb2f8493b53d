//! When to try again, and after how long.

use std::time::{Duration, SystemTime};

use crate::{Error, Operation};

/// A server that asks for a longer pause than this is reported instead of waited for.
pub(crate) const MAX_PAUSE: Duration = Duration::from_secs(60);

/// The pause before retry number `attempt` (from 0): doubling from half a second to 8, with jitter.
pub fn backoff(attempt: u32) -> Duration {
    let ceiling = 0.5 * f64::from(1 << attempt.min(4));
    Duration::from_secs_f64(ceiling * (0.5 + fastrand::f64() / 2.0))
}

/// Whether another attempt might succeed and cannot repeat a write.
pub(crate) fn is_safe(operation: &Operation, error: &Error) -> bool {
    let never_ran = error.status() == Some(429) || error.code() == "connection_failed";
    never_ran || (error.is_transient() && operation.repeatable())
}

/// Reads `Retry-After`, which is seconds or an HTTP date.
pub(crate) fn requested_pause(header: &str) -> Option<Duration> {
    match header.trim().parse::<f64>() {
        Ok(seconds) => Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)),
        Err(_) => Some(httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_forms_of_retry_after() {
        assert_eq!(requested_pause("1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(requested_pause("-3"), Some(Duration::ZERO));
        assert_eq!(requested_pause("1e400"), Some(Duration::MAX));
        assert_eq!(requested_pause("Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert_eq!(requested_pause("soon"), None);
    }

    #[test]
    fn backoff_doubles_up_to_a_ceiling() {
        for (attempt, ceiling) in [(0, 0.5), (1, 1.0), (4, 8.0), (u32::MAX, 8.0)] {
            assert!((ceiling / 2.0..=ceiling).contains(&backoff(attempt).as_secs_f64()));
        }
    }
}
