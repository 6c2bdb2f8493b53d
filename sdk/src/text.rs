//! Makes text from users and servers safe to show or send.

use std::sync::LazyLock;

#[doc(hidden)]
pub use beakr_runtime::text::decode;
pub use beakr_runtime::text::{clip, near_matches, one_line, printable};
use regex_lite::{Captures, Regex};

/// Hides Beakr keys, tokens and bearer values, keeping enough of a long one to tell which it is.
pub fn mask(text: &str) -> String {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:[Bb]earer +)?(bk_(?:live|test|at|rt|st)_)([\w-]+)|([Bb]earer +)([\w.~+/=-]{16,})")
            .expect("a valid pattern")
    });
    let hide = |found: &Captures<'_>| {
        let part = |a, b| found.get(a).or(found.get(b)).map_or("", |part| part.as_str());
        match (part(1, 3), part(2, 4)) {
            (prefix, rest) if rest.len() < 16 => format!("{prefix}***"),
            (prefix, rest) => format!("{prefix}...{}", &rest[rest.len() - 4..]),
        }
    };
    SECRET.replace_all(text, hide).into()
}

/// The form that an agent, run or session name takes in a header.
#[doc(hidden)]
pub fn label(text: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._:@+/ -".contains(c);
    let runs: Vec<_> = text.split(|c| !allowed(c)).filter(|run| !run.is_empty()).collect();
    runs.join("-").trim_matches([' ', '-']).chars().take(200).collect()
}

/// Lower-case hexadecimal.
#[doc(hidden)]
pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether `reference` is a UUID, and so needs no lookup.
pub fn is_id(reference: &str) -> bool {
    reference.len() == 36 && uuid::Uuid::try_parse(reference).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_keys_and_bearer_values() {
        assert_eq!(mask("key bk_live_0123456789abcdefXYZ9, bk_at_short."), "key bk_live_...XYZ9, bk_at_***.");
        assert_eq!(mask("Bearer eyJhbGciOi.JIUzI1NiIs.abcd; a bearer token"), "Bearer ...abcd; a bearer token");
    }

    #[test]
    fn a_label_fits_in_a_header() {
        assert_eq!(label(" -my agent\r\nX: é/1.0- "), "my agent-X: -/1.0");
        assert_eq!(clip("ééééé", 4), "é...");
    }
}
