//! A citation: what it recorded of its source, how it is shown, and whether it still holds.

use std::collections::{HashMap, HashSet};

use beakr_sdk::{
    flows::citations::{self, Place, keys},
    models::SourceRecord,
    render::Stale,
    runtime::IndexMap,
    text,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Section, letters,
    standing::Reading,
    words::{Mark, Words, most_like},
};
use crate::{
    Result,
    search::Outdated,
    store::{Db, File, Head, base_name},
};

/// The mark of evidence that nothing stands behind.
pub const UNVERIFIED: &str = "unverified";
/// How much of its words a citation quotes.
pub const EXCERPT_CHARS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// `kind:id`, with any place. A page that cites one place twice, with other words or at another version, ends the
    /// later keys in `.2`, `.3` and so on.
    pub key: String,
    /// The id of the file, page or other thing, without any place in it.
    pub source: String,
    pub title: String,
    pub place: Option<String>,
    /// The version of a file when it was cited.
    pub version: Option<String>,
    pub stance: Option<String>,
    pub excerpt: Option<String>,
    pub url: Option<String>,
    /// All of the words, of which the excerpt may be only the start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<Mark>,
}

impl Citation {
    pub fn of_file(file: &File, place: Option<Place>) -> Self {
        Self {
            key: citations::file_key(&file.id, place),
            source: file.id.clone(),
            title: file.path.clone(),
            place: place.map(|place| place.to_string()),
            version: Some(file.version.clone()),
            ..Self::default()
        }
    }

    pub fn of_page(head: &Head) -> Self {
        Self { key: format!("wiki:{}", head.id), source: head.id.clone(), title: head.title.clone(), ..Self::default() }
    }

    /// Such as `artifact`, `wiki` or `conversation`.
    pub fn kind(&self) -> &str {
        self.key.split(':').next().unwrap_or_default()
    }

    /// Whether it is only a key, of something that is not here to be checked.
    pub fn is_unverified(&self) -> bool {
        !matches!(self.kind(), "artifact" | "wiki") && self.excerpt.is_none()
    }

    pub fn source_ref(&self) -> String {
        citations::source_ref(&self.key)
    }

    pub fn token(&self) -> String {
        citations::token(&self.key)
    }

    /// `(plan.pdf › p. 2)`.
    pub fn reference(&self) -> String {
        match (&self.place, self.key[citations::unnumbered(&self.key).len()..].strip_prefix('.')) {
            (None, _) => format!("({})", self.title),
            (Some(place), None) => citations::reference(&self.title, place),
            (Some(place), Some(number)) => citations::reference(&self.title, format!("{place} #{number}")),
        }
    }

    /// Whether both record the same words of one source.
    pub fn says_the_same(&self, other: &Self) -> bool {
        // A section that mirrors a file cites its place and quotes nothing.
        let quotes = self.version.is_none() || (self.excerpt.is_some() && other.excerpt.is_some());
        let said = |c: &Self| (c.source.clone(), c.excerpt.clone().filter(|_| quotes), c.stance.clone());
        let is_unchanged = self.words.zip(other.words).is_some_and(|(own, others)| own.says_the_same(&others));
        said(self) == said(other) && (self.version == other.version || is_unchanged)
    }

    pub(super) fn parsed_place(&self) -> Option<Place> {
        self.place.as_deref().and_then(Place::parse)
    }

    /// The lines of `reading` that have its words. One from before there were marks goes by its excerpt, if that is whole.
    pub(super) fn lines_in(&self, reading: &Reading) -> Option<[usize; 2]> {
        let excerpt =
            self.excerpt.as_ref().filter(|it| self.place.is_some() && it.chars().count() < EXCERPT_CHARS - 10);
        let mark = self.words.or_else(|| Words::of(excerpt?).mark([1, usize::MAX]))?;
        reading.find(&mark, self.parsed_place())
    }

    /// Whether the cited words have since changed or gone, or their document has lapsed.
    pub fn stale(&self, db: &Db) -> Result<Option<Stale>> {
        let Some(version) = &self.version else { return Ok(Stale::of_key(&self.key)) };
        let Some(file) = db.file(&self.source)? else { return Ok(Some(Stale::Deleted)) };
        let holds = file.version == *version || Reading::of(db, &file)?.is_some_and(|it| self.lines_in(&it).is_some());
        if !holds {
            return Ok(Some(Stale::Changed));
        }
        // Only what somebody cited has a mark. A mirror or a search result bears its file's own label.
        Ok((self.words.is_some() && Outdated::has_lapsed(db, &file.id)?).then_some(Stale::Superseded))
    }

    /// What a reader must know before they rely on it, if anything.
    pub fn caveat(&self, db: &Db) -> Result<Option<String>> {
        let state = self.stale(db)?.map(Stale::words).or(self.is_unverified().then_some(UNVERIFIED));
        Ok(state.map(|state| format!("{} {state}", self.title)))
    }

    /// The passage of `file` that is most like the cited words, and its reference.
    fn now(&self, db: &Db, file: &File) -> Result<Option<Value>> {
        let (Some(reading), Some(place), Some(excerpt)) = (Reading::of(db, file)?, self.parsed_place(), &self.excerpt)
        else {
            return Ok(None);
        };
        Ok(most_like(&reading.text, excerpt, reading.lines(Some(place))[0]).map(|lines| {
            let words = reading.between(lines);
            let key = citations::file_key(&file.id, Some(reading.place(lines, place)));
            json!({"excerpt": text::clip(words.trim(), EXCERPT_CHARS), "key": key})
        }))
    }

    /// The contract's record of it, saying whether the cited words have since changed or gone.
    pub fn record(&self, db: &Db) -> Result<SourceRecord> {
        let fields = |value: Value| value.as_object().cloned().unwrap_or_default();
        let is_marked = self.is_unverified() && !self.title.contains(UNVERIFIED);
        let page = (self.kind() == "wiki").then(|| db.get::<Head>(&self.source)).transpose()?.flatten();
        let title = page.map_or_else(|| self.title.clone(), |page| page.title);
        let record = model!(SourceRecord {
            source_ref: self.source_ref(),
            citation_key: &self.key,
            name: if is_marked { format!("{title} [{UNVERIFIED}]") } else { title },
            source_kind: self.kind(),
            stance?: &self.stance,
            evidence?: self.excerpt.as_ref().map(|excerpt| fields(json!({"excerpt": excerpt}))),
            location?: self.url.as_ref().map(|url| model!(SourceLocation { url: url })),
        });
        let Some(version) = &self.version else { return Ok(record) };
        let file = db.file(&self.source)?;
        let location = model!(SourceLocation {
            file_id: &self.source,
            version_id: version,
            display_path: file.as_ref().map_or(&self.title, |file| &file.path),
            unit_locator?: &self.place,
        });
        let status = match (file, self.stale(db)?) {
            (Some(_), None) => json!({"changed_since_cited": false}),
            (Some(_), Some(Stale::Superseded)) => json!({"changed_since_cited": false, "superseded": true}),
            (Some(file), _) => json!({"changed_since_cited": true, "now": self.now(db, &file)?}),
            (None, _) => json!({"availability": "deleted"}),
        };
        let name = base_name(&self.title);
        Ok(record
            .name(name)
            .filename(name)
            .provider("upload")
            .reference(self.reference())
            .location(location)
            .status(fields(status)))
    }
}

impl Section {
    /// The body with readable references for places in files, or with `all` for every citation.
    pub fn readable(&self, all: bool) -> String {
        // Looking through them for each token would be quadratic in a card's rows.
        let spelled = self.citations.iter().rev().map(|it| (&*it.key, Some(it).filter(|_| all || it.place.is_some())));
        let spelled: HashMap<_, _> = spelled.collect();
        citations::replace(&self.body, |key| spelled.get(key)?.map(Citation::reference))
    }

    pub fn spell_out(&self, text: &str, all: bool) -> String {
        citations::replace(text, |key| self.cited(key).filter(|it| all || it.place.is_some()).map(Citation::reference))
    }

    /// Adds citations, and drops those whose token was in `old_body` and is now gone.
    pub fn recite(&mut self, old_body: &str, added: Vec<Citation>) {
        let (before, now): (HashSet<_>, HashSet<_>) = (keys(old_body).collect(), keys(&self.body).collect());
        self.citations.retain(|old| now.contains(&*old.key) || !before.contains(&*old.key));
        // One that was there keeps its place, so that citing the same again changes nothing.
        let mut added: IndexMap<_, _> = added.into_iter().map(|new| (new.key.clone(), Some(new))).collect();
        for old in &mut self.citations {
            if let Some(new) = added.get_mut(&old.key).and_then(Option::take) {
                *old = new;
            }
        }
        self.citations.extend(added.into_values().flatten());
    }

    /// The caveat of each source behind the lines that `quote` is taken from.
    pub fn caveats_behind(&self, db: &Db, quote: &str) -> Result<Vec<String>> {
        let (quoted, mut named) =
            (quote.lines().map(letters).filter(|line| !line.is_empty()).collect::<Vec<_>>(), Vec::new());
        for line in self.body.lines().filter(|line| line.contains("{{")) {
            // A citation on a line of its own stands behind its whole section.
            let own = letters(&citations::without_tokens(line));
            if quoted.iter().any(|quoted| quoted.contains(&own) || own.contains(quoted)) {
                for citation in self.cited_in(line) {
                    named.extend(citation.caveat(db)?.filter(|said| !named.contains(said)));
                }
            }
        }
        Ok(named)
    }

    /// The citations of the tokens in `text`, which is a part of the body.
    pub fn cited_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Citation> {
        keys(text).filter_map(|key| self.cited(key))
    }

    fn cited(&self, key: &str) -> Option<&Citation> {
        self.citations.iter().find(|citation| citation.key == key)
    }
}
