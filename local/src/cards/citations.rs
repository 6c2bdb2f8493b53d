//! A citation: what it recorded of its source, how it is shown, and whether it still holds.

use std::collections::HashSet;

use beakr_sdk::{
    flows::citations::{self, Place, keys},
    models::SourceRecord,
    render::Stale,
    runtime::IndexMap,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Section, letters};
use crate::{
    Result,
    store::{Db, File, Head, base_name},
};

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

    /// Whether both record the same words of the same version of one source.
    pub fn says_the_same(&self, other: &Self) -> bool {
        // A section that mirrors a file cites its place and quotes nothing.
        let quotes = self.version.is_none() || (self.excerpt.is_some() && other.excerpt.is_some());
        let said =
            |c: &Self| (c.source.clone(), c.version.clone(), c.excerpt.clone().filter(|_| quotes), c.stance.clone());
        said(self) == said(other)
    }

    /// Whether the cited file has since changed or gone.
    pub fn stale(&self, db: &Db) -> Result<Option<Stale>> {
        let Some(version) = &self.version else { return Ok(None) };
        Ok(match db.file(&self.source)? {
            Some(file) => (file.version != *version).then_some(Stale::Changed),
            None => Some(Stale::Deleted),
        })
    }

    /// The contract's record of it, saying whether a cited file has since changed or gone.
    pub fn record(&self, db: &Db) -> Result<SourceRecord> {
        let fields = |value: Value| value.as_object().cloned().unwrap_or_default();
        let record = model!(SourceRecord {
            source_ref: self.source_ref(),
            citation_key: &self.key,
            name: &self.title,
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
        let status = match file {
            Some(file) => json!({"changed_since_cited": file.version != *version}),
            None => json!({"availability": "deleted"}),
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
        self.spell_out(&self.body, all)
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

    /// Names each source that has changed or gone, of those behind the lines that `quote` is taken from.
    pub fn stale_behind(&self, db: &Db, quote: &str) -> Result<Vec<String>> {
        let (quoted, mut named) =
            (quote.lines().map(letters).filter(|line| !line.is_empty()).collect::<Vec<_>>(), Vec::new());
        for line in self.body.lines().filter(|line| line.contains("{{")) {
            // A citation on a line of its own stands behind its whole section.
            let own = letters(&citations::without_tokens(line));
            if quoted.iter().any(|quoted| quoted.contains(&own) || own.contains(quoted)) {
                for citation in self.cited_in(line) {
                    let said = citation.stale(db)?.map(|stale| format!("{} {}", citation.title, stale.words()));
                    named.extend(said.filter(|said| !named.contains(said)));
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
