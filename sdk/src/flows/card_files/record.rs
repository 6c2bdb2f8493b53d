//! What is remembered of each card between runs. It holds paths, ids and digests, and no text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::merge::Parts;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// Sets this folder's proposals apart from anybody else's.
    pub tag: String,
    pub cards: Vec<Entry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub path: String,
    /// The digest of what identified the card in its file.
    pub identity: String,
    pub page: Option<String>,
    /// The last version of the card that both sides had taken in.
    pub base: Parts,
    pub offered: Option<Offer>,
    /// The parts that a reviewer dismissed, and `None` for one whose removal they did. They are not proposed again.
    pub dismissed: BTreeMap<String, Option<String>>,
    /// The summary of the last proposal that was dismissed.
    pub refused: Option<String>,
    /// A digest of the file and of the page's revision, if they were in step.
    pub settled: Option<String>,
}

/// A proposal whose fate is not yet known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Offer {
    pub id: String,
    pub summary: String,
    /// What the card is once it is accepted. None if the proposal is not for what the card says.
    pub parts: Option<Parts>,
}

impl Entry {
    pub fn accepted(&mut self, page: Option<String>) {
        if let Some(parts) = self.offered.take().and_then(|offer| offer.parts) {
            (self.base, self.page) = (parts, self.page.take().or(page));
        }
    }

    pub fn was_dismissed(&mut self) {
        let Some(Offer { summary, parts, .. }) = self.offered.take() else { return };
        self.refused = Some(summary);
        // A new card is dismissed whole, and is another card once anything in it has changed.
        let Some(parts) = parts.filter(|_| self.page.is_some()) else { return };
        let differing = parts.keys().chain(self.base.keys()).filter(|key| parts.get(*key) != self.base.get(*key));
        self.dismissed.extend(differing.map(|key| (key.clone(), parts.get(key).cloned())));
    }
}
