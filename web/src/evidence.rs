//! A citation as a screen shows it: its source, the cited words, and what is wrong with them.

use beakr_sdk::{
    flows::{cards::Citation, citations},
    render::{Quote, Stale},
    text,
};
use url::Url;

use crate::address::Addresses;

pub const UNVERIFIED: &str = "unverified";
/// So much of a quotation goes into an address, for the document's screen to check.
const CHECKED_CHARS: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub key: String,
    /// What prose refers to it by; 0 if nothing does.
    pub number: usize,
    pub name: String,
    pub address: Option<String>,
    pub marks: Vec<String>,
    pub words: Option<String>,
    /// If the words have changed, the passage that is most like them now.
    pub now: Option<String>,
}

impl Evidence {
    pub fn of(citation: &Citation, to: &Addresses) -> Self {
        let address = match (&citation.file_id, citation.stale) {
            (_, Some(Stale::Deleted)) => None,
            // Other words stand on the old lines by now.
            (Some(file), Some(Stale::Changed)) => Some(to.document(file, citation.now_place).to_string()),
            (Some(file), _) => Some(to.document(file, citation.place).to_string()),
            (None, _) => match citation.key.strip_prefix("wiki:") {
                Some(page) => Some(to.link(page).to_string()),
                None => citation.url.as_deref().and_then(web_address),
            },
        };
        let doubts = citation.stale.map(Stale::words).into_iter().chain(citation.is_unverified.then_some(UNVERIFIED));
        Self {
            key: citation.key.clone(),
            number: 0,
            name: citation.heading.clone(),
            address,
            marks: doubts.map(String::from).chain(citation.stance.clone()).collect(),
            words: citation.excerpt.as_deref().map(|words| text::printable(words).into()),
            now: citation.now.clone(),
        }
    }

    /// For a token of which the server says no more.
    pub fn named(key: &str) -> Self {
        Self { key: key.into(), name: key.into(), ..Self::default() }
    }

    /// What a proposal cites. Its place is where the words were when it was filed, so its address carries them too.
    pub fn proposed(quote: &Quote, to: &Addresses) -> Self {
        let start = String::from_iter(text::one_line(&quote.words).chars().take(CHECKED_CHARS));
        let file = citations::split_file_key(&quote.key);
        let bare = quote.name.strip_prefix('(').and_then(|name| name.strip_suffix(')'));
        Self {
            key: quote.key.clone(),
            name: bare.unwrap_or(&quote.name).into(),
            address: file.map(|(file, place)| to.document(file, place).with("words", &start).to_string()),
            words: Some(text::printable(&quote.words).into_owned()).filter(|words| !words.is_empty()),
            ..Self::default()
        }
    }

    pub fn cites_the_same(&self, other: &Self) -> bool {
        self.key == other.key && self.words == other.words
    }
}

/// `address`, if it is one on the web.
pub fn web_address(address: &str) -> Option<String> {
    Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(Into::into)
}
