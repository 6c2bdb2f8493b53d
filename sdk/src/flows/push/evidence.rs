//! Spells a card's citations so that another installation resolves them to its own copies.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    Beakr, Result,
    flows::{cards::source_rows, citations},
    models::WikiPageDetail,
    render::{self, Stale},
    text,
};

/// A page, with the record of each citation by its key.
pub(super) struct Cited {
    pub page: WikiPageDetail,
    records: HashMap<String, Value>,
}

/// Some text of a card, as the write door at the other end takes it.
#[derive(Clone, Default)]
pub(super) struct Spelled {
    pub text: String,
    pub citations: Vec<Value>,
    /// What it says at the other end, without its evidence.
    pub words: String,
    /// The text as it is here, and which of its sources have changed or gone.
    pub state: String,
    /// What it could not cite as it was cited.
    pub losses: Vec<String>,
}

/// What `text` says, without its evidence.
pub(super) fn words(text: &str) -> String {
    text::one_line(&citations::without_tokens(text))
}

impl Cited {
    /// What it cites of `transcripts` is neither named nor quoted.
    pub async fn read(beakr: &Beakr, page: WikiPageDetail, transcripts: &HashSet<String>) -> Result<Self> {
        let mut records = source_rows(beakr, &page.id).await?.iter().map(render::page_source).collect::<Vec<_>>();
        for record in &mut records {
            let place = &record["location"];
            let was_one = Stale::of(record).is_some()
                && place["display_path"].as_str().is_some_and(|it| it.starts_with("conversations/"));
            if was_one || place["file_id"].as_str().is_some_and(|file| transcripts.contains(file)) {
                *record = json!({"citation_key": record["citation_key"], "private": true});
            }
        }
        let keyed =
            records.into_iter().filter_map(|record| Some((record["citation_key"].as_str()?.to_owned(), record)));
        Ok(Self { page, records: keyed.collect() })
    }

    /// The ids of the pages that it cites.
    pub fn cited_pages(&self) -> impl Iterator<Item = &str> {
        self.records.keys().filter_map(|key| key.strip_prefix("wiki:"))
    }

    /// `text` for the other end, where `ids` gives the id of each file and page.
    pub fn spell(&self, text: &str, ids: &HashMap<String, String>) -> Spelled {
        let (mut state, mut linked) = (text.to_owned(), HashMap::new());
        let (mut declared, mut losses) = (Vec::new(), Vec::new());
        let body = citations::replace(text, |key| {
            let Some(record) = self.records.get(key) else { return citations::token(key) };
            let said = |value: &'_ Value| value.as_str().map(String::from);
            let (place, name) = (&record["location"], said(&record["name"]).unwrap_or_else(|| key.into()));
            let translated = |id: &str| ids.get(id).cloned();
            let mut citation = json!({});
            let spelling = if record["private"] == true {
                quote(
                    &mut citation,
                    "conversation",
                    "A private conversation",
                    Some("Said in a private conversation.".into()),
                );
                losses.push("the words of a private conversation are left out".into());
                Some(token(&mut citation, "conversation:private"))
            } else if let Some(file) = place["file_id"].as_str() {
                let path = said(&place["display_path"]).unwrap_or(name);
                let stale = Stale::of(record).filter(|stale| *stale != Stale::Superseded);
                state.extend(stale.map(Stale::words));
                match (translated(file).filter(|_| stale.is_none()), said(&place["unit_locator"])) {
                    (Some(id), Some(unit)) => {
                        let is_plain = !path.contains(['(', ')', '|', '›', '{']);
                        citation["reference"] = citations::reference(if is_plain { &path } else { &id }, unit).into();
                        said(&citation["reference"])
                    }
                    (Some(id), None) => Some(token(&mut citation, &citations::file_key(&id, None))),
                    // Cited afresh, old words would pass for what the file says now.
                    (None, unit) => {
                        let why = stale.map_or("not stored", Stale::words);
                        let title =
                            format!("{path}{} ({why})", unit.map(|unit| format!(" › {unit}")).unwrap_or_default());
                        let words = said(&record["evidence"]["excerpt"]).unwrap_or_else(|| title.clone());
                        let digest = text::hex(&Sha256::digest(format!("{title}{words}"))[..4]);
                        quote(&mut citation, "conversation", &title, Some(words));
                        losses.push(format!("{title} is quoted, and not linked"));
                        Some(token(&mut citation, &format!("conversation:earlier-{digest}")))
                    }
                }
            } else if let Some(page) = key.strip_prefix("wiki:") {
                let id = translated(page)
                    .ok_or_else(|| losses.push(format!("the page \"{name}\" is linked, and not cited")));
                let link = |()| linked.entry(key.to_owned()).or_insert(format!("[[{name}]]")).clone();
                Some(id.map_or_else(link, |id| token(&mut citation, &format!("wiki:{id}"))))
            } else {
                let kind = key.split(':').next().unwrap_or_default();
                quote(&mut citation, kind, &name, said(&record["evidence"]["excerpt"]));
                place["url"].as_str().into_iter().for_each(|url| citation["url"] = url.into());
                Some(token(&mut citation, key))
            };
            let stance = record["stance"].as_str().filter(|stance| *stance != "support");
            if citation.get("key").is_some() || (stance.is_some() && citation.get("reference").is_some()) {
                stance.into_iter().for_each(|stance| citation["stance"] = stance.into());
                declared.extend((!declared.contains(&citation)).then_some(citation));
            }
            spelling.unwrap_or_default()
        });
        let words = words(&citations::replace(text, |key| linked.get(key).cloned().unwrap_or_default()));
        Spelled { text: body, citations: declared, words, state, losses }
    }
}

fn token(citation: &mut Value, key: &str) -> String {
    citation["key"] = key.into();
    citations::token(key)
}

/// Makes it a citation that carries its own words.
fn quote(citation: &mut Value, kind: &str, title: &str, words: Option<String>) {
    (citation["source_type"], citation["source_title"]) = (kind.into(), title.into());
    words.into_iter().for_each(|words| citation["meta"] = json!({"quote": words, "excerpt": words}));
}
