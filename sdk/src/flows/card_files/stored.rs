//! A card as an installation has it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    card::{Card, Section, USUAL_TYPE, joined},
    evidence::{Evidence, Source, digest},
};
use crate::{
    flows::{cards, citations},
    models::WikiPageDetail,
    render::{self, Stale, UNFOUND_FILE, UNFOUND_WORDS},
    text,
};

/// The key of a citation of a card that the installation does not have yet starts so.
pub(super) const UNFOUND_CARD: &str = "conversation:unfound-card-";

pub(super) struct Stored {
    pub page: WikiPageDetail,
    pub card: Card,
    /// The page's own section for each of the card's, by the card's id for it.
    pub sections: HashMap<String, cards::Section>,
    /// The record of each of the card's citations, by the card's key for it.
    pub linked: HashMap<String, Value>,
    /// The card's keys for those that are only quoted, as their source was not to be found.
    pub unlinked: HashSet<String>,
    /// Every record, those of a mirrored document too.
    pub records: Vec<Value>,
}

impl Card {
    /// The card of a page, given the rows of its list of sources. What only mirrors a document is left out.
    pub fn of_page(page: WikiPageDetail, sources: &[Value]) -> Self {
        Stored::new(page, sources.iter().map(render::page_source).collect(), &HashSet::new()).card
    }

    /// Whether it is a document's page on which nobody has written.
    pub(super) fn is_only_a_mirror(&self) -> bool {
        !self.file.is_empty() && self.sections.is_empty()
    }
}

impl Stored {
    /// What it cites of the files with these `private` ids is neither named nor quoted.
    pub fn new(page: WikiPageDetail, records: Vec<Value>, private: &HashSet<String>) -> Self {
        let line = |value: Option<&str>| text::one_line(value.unwrap_or_default());
        let file = page.extra.get("file_path").and_then(Value::as_str).unwrap_or_default();
        let aliases = page.extra.get("aliases").and_then(Value::as_array).into_iter().flatten();
        let mut card = Card {
            // Which of two pages with one heading has its path added is chance.
            title: line(
                page.title.strip_suffix(&format!(" ({file})")).filter(|_| !file.is_empty()).or(Some(&page.title)),
            ),
            kind: line(page.page_type.as_deref().filter(|kind| !kind.trim().is_empty()).or(Some(USUAL_TYPE))),
            summary: line(page.summary.as_deref().filter(|_| file.is_empty())),
            parent: line(page.ancestors.last().and_then(|above| above.title.as_deref())),
            file: file.into(),
            aliases: aliases.map(|alias| line(alias.as_str())).filter(|alias| !alias.is_empty()).collect(),
            sections: Vec::new(),
        };
        let (mut by_section, mut by_key) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (key, record) in records.iter().filter_map(|record| Some((record["citation_key"].as_str()?, record))) {
            let section = record["section"]["id"].as_str().unwrap_or_default();
            by_section.entry(section).or_default().push(key);
            by_key.extend([((section, key), record), (("", key), record)]);
        }
        let renamed = renamed(&page);
        let (mut sections, mut linked, mut unlinked) = (HashMap::new(), HashMap::new(), HashSet::new());
        for section in page.written_sections() {
            let mut portable = |key: &str| {
                let record = *by_key.get(&(&*section.id, key)).or(by_key.get(&("", key)))?;
                let evidence = evidence(key, record, private);
                match [UNFOUND_FILE, UNFOUND_WORDS, UNFOUND_CARD].iter().any(|start| key.starts_with(start)) {
                    true => _ = unlinked.insert(evidence.key()),
                    false => _ = linked.insert(evidence.key(), record.clone()),
                }
                Some(evidence.token())
            };
            // A citation with no token stands behind its whole section, as one on a line of its own does.
            let shown: HashSet<_> = citations::keys(&section.body).collect();
            let others = by_section.get(&*section.id).into_iter().flatten().filter(|key| !shown.contains(*key));
            let others = Vec::from_iter(others.filter_map(|key| portable(key))).join(" ");
            let body = joined([&relinked(&citations::replace(&section.body, portable), &renamed), &others]);
            let (when, count) = (page.sections.get(&section.id).map(dates).unwrap_or_default(), card.sections.len());
            card.push(Section::prose(&text::one_line(&section.title), &when, &body).named(&section.id));
            sections.extend(card.sections.get(count).map(|added| (added.id.clone(), section)));
        }
        Self { page, card, sections, linked, unlinked, records }
    }

    /// Whether the installation tells a page's aliases.
    pub fn has_aliases(&self) -> bool {
        self.page.extra.contains_key("aliases")
    }
}

/// The title that each linked card has now, by those that it had before, in lower case.
fn renamed(page: &WikiPageDetail) -> HashMap<String, String> {
    let mut renamed = HashMap::new();
    for (title, linked) in page.links.iter().filter_map(|(title, linked)| Some((title, linked.as_ref()?))) {
        let former = linked.extra.get("previous_titles").and_then(Value::as_array).into_iter().flatten();
        renamed.extend(former.filter_map(Value::as_str).map(|former| (former.to_lowercase(), title.clone())));
    }
    page.links.keys().for_each(|title| _ = renamed.remove(&title.to_lowercase()));
    renamed
}

/// Only the installation where a card was renamed knows its earlier titles, so a link is written with its present one.
fn relinked(text: &str, renamed: &HashMap<String, String>) -> String {
    let changes = cards::link_targets(text)
        .filter_map(|span| Some((span.clone(), renamed.get(&text[span].to_lowercase())?.clone())));
    citations::splice(text, changes)
}

fn dates(about: &Value) -> String {
    let Some(start) = about["event_start"].as_str() else { return String::new() };
    let end = about["event_end"].as_str().map(|end| format!(" to {end}")).unwrap_or_default();
    let precision = about["date_precision"].as_str().filter(|it| *it != "day").map(|it| format!(", {it}"));
    format!("{start}{end}{}", precision.unwrap_or_default())
}

fn evidence(key: &str, record: &Value, private: &HashSet<String>) -> Evidence {
    let (place, kind) = (&record["location"], key.split(':').next().unwrap_or_default());
    let [name, words, stance] =
        [&record["name"], &record["evidence"]["excerpt"], &record["stance"]].map(|it| it.as_str().unwrap_or_default());
    let path = place["display_path"].as_str().unwrap_or(name);
    let was_a_transcript = Stale::of(record) == Some(Stale::Deleted) && path.starts_with("conversations/");
    if was_a_transcript || place["file_id"].as_str().is_some_and(|file| private.contains(file)) {
        let source =
            Source::Other { kind: "conversation".into(), title: format!("private {}", digest(words)), url: None };
        return Evidence::new(source, "", stance);
    }
    let source = match kind {
        _ if key.starts_with(UNFOUND_FILE) || key.starts_with(UNFOUND_WORDS) => Source::File(unquoted(name)),
        _ if place["file_id"].is_string() && !path.is_empty() => Source::File(path.into()),
        _ if kind == "wiki" || key.starts_with(UNFOUND_CARD) => Source::Card(unquoted(name)),
        _ => Source::Other { kind: kind.into(), title: unquoted(name), url: place["url"].as_str().map(Into::into) },
    };
    Evidence::new(source, words, stance)
}

/// A source's name, without the mark that one with no words is given.
fn unquoted(name: &str) -> String {
    name.strip_suffix(" [unverified]").unwrap_or(name).into()
}
