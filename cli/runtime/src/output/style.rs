//! Which fields stand for an object, where a reply is summarised. Each list is words, in order of preference.

/// One API's preferred fields.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    /// The fields that identify an object.
    pub ids: &'static str,
    /// The fields that name it.
    pub labels: &'static str,
    /// The other fields worth a column, each perhaps with a shorter name after a colon.
    pub fields: &'static str,
    /// `field:heading`, for the columns of a table that are not headed by their field.
    pub headings: &'static str,
    /// The fields of a page that only lead to the next one.
    pub paging: &'static str,
    /// The fields that hold a secret, beside those that end in `_secret` or `_token`.
    pub secrets: &'static str,
    /// The addresses that nobody needs to copy.
    pub routine_links: &'static str,
}

impl Style {
    /// The names that most APIs use.
    pub const PLAIN: Self = Self {
        ids: "id uuid",
        labels: "name title label display_name login username email path filename",
        fields: "slug kind type status state active role email",
        headings: "",
        paging: "",
        secrets: "key api_key secret token",
        routine_links: "",
    };

    /// Secrets and links are useless when cut, and some are shown only once.
    pub(super) fn is_uncut(&self, key: &str) -> bool {
        lists(self.secrets, key)
            || (["_secret", "_token", "url"].iter().any(|end| key.ends_with(end)) && !lists(self.routine_links, key))
    }
}

pub(super) fn lists(words: &str, key: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == key)
}

/// Each word with what follows its colon, or else with itself.
pub(super) fn pairs(words: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    words.split_ascii_whitespace().map(|word| word.split_once(':').unwrap_or((word, word)))
}
