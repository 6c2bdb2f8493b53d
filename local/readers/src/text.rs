//! Makes a title or a reason fit on a line, and compiles the readers' own patterns.

/// Declares patterns that are compiled on first use, each as the `Regex` that is in scope.
macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: std::sync::LazyLock<Regex> =
            std::sync::LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));)*
    };
}
pub(crate) use patterns;

/// Collapses each run of whitespace to one space, and trims the ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, the last three being `...` if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 3).chain("...".chars()).collect(),
        None => text.into(),
    }
}
