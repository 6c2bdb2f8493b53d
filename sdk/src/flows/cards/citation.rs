//! What a page cites: each source, the words that were cited, and whether they still hold.

use serde_json::Value;

use super::editing::source_rows;
use crate::{
    Beakr, Result,
    flows::citations::{self, Place},
    render::{self, Source, Stale},
};

/// What stands in a card's text in the place of evidence that nothing bears out.
pub const UNVERIFIED: &str = "(unverified)";
/// What follows the name of a source that is only a key.
const UNVERIFIED_SOURCE: &str = "[unverified]";

/// One citation of a page.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Citation {
    /// The key in its token.
    pub key: String,
    /// The section that has it, if the server says.
    pub section_id: Option<String>,
    /// Its source and the place in that, in words: `deals/order.pdf › p. 2`.
    pub heading: String,
    /// The id of its file.
    pub file_id: Option<String>,
    /// Where in that file the words were when they were last found.
    pub place: Option<Place>,
    /// Where its source is on the web.
    pub url: Option<String>,
    /// `qualifies` or `contradicts`. Support goes without saying.
    pub stance: Option<String>,
    /// The words that were cited.
    pub excerpt: Option<String>,
    /// What has happened to them.
    pub stale: Option<Stale>,
    /// If they have changed, the passage that is most like them now.
    pub now: Option<String>,
    /// The place of that passage.
    pub now_place: Option<Place>,
    /// It is only a key, of something that cannot be checked.
    pub is_unverified: bool,
}

impl Citation {
    /// Every citation of the page with this id.
    pub async fn of_page(beakr: &Beakr, page_id: &str) -> Result<Vec<Self>> {
        Ok(source_rows(beakr, page_id).await?.iter().map(render::page_source).map(|it| Self::read(&it)).collect())
    }

    pub(super) fn read(record: &Value) -> Self {
        let said = |value: &Value| value.as_str().map(String::from);
        let mut source = Source::gather(std::slice::from_ref(record)).remove(0);
        let stale = source.stale.take();
        // A bare number may count chunks, and not lines.
        let place = source.places.first().filter(|place| place.starts_with(char::is_alphabetic));
        Self {
            key: said(&record["citation_key"]).unwrap_or_default(),
            section_id: said(&record["section"]["id"]),
            heading: source.heading().replace(UNVERIFIED_SOURCE, "").trim_end().into(),
            place: place.and_then(|place| Place::parse(place)),
            stance: said(&record["stance"]).filter(|stance| stance != "support"),
            excerpt: said(&record["evidence"]["excerpt"]),
            stale,
            now: said(&record["now"]["excerpt"]),
            now_place: record["now"]["key"].as_str().and_then(|key| citations::split_file_key(key)?.1),
            is_unverified: record["name"].as_str().is_some_and(|name| name.ends_with(UNVERIFIED_SOURCE)),
            file_id: source.file_id,
            url: source.url,
        }
    }
}
