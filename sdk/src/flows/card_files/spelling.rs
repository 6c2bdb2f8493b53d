//! Spells a card for the write door, so that the installation links each citation to its own copy of the source.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{
    card::{Card, Section},
    evidence::{Evidence, Source, digest},
    locate::Document,
    stored::{Stored, UNFOUND_CARD},
};
use crate::{
    Beakr, Error, Result,
    files::if_present,
    flows::{
        cards::{self, Table, section_id},
        citations::{self, Place},
    },
    models::WikiPageDetail,
    render::{UNFOUND_FILE, UNFOUND_WORDS},
    text,
};

/// What one project has to be cited.
pub(super) struct Sources<'a> {
    beakr: &'a Beakr,
    project: &'a str,
    documents: HashMap<String, Option<Document>>,
    /// The titles that the folder's own cards have, in lower case.
    pub titles: HashSet<String>,
}

/// What stands in the text for one citation, and the object that declares it.
struct Cite {
    text: String,
    declared: Value,
    /// Why it is only quoted.
    doubt: Option<String>,
}

#[derive(Default)]
pub(super) struct Spelled {
    /// All of the page's sections, unless they stay as they are.
    pub sections: Option<Vec<Value>>,
    /// What is said of each citation whose source is not to be found.
    pub doubts: Vec<String>,
}

impl<'a> Sources<'a> {
    pub fn new(beakr: &'a Beakr, project: &'a str) -> Self {
        Self { beakr, project, documents: HashMap::new(), titles: HashSet::new() }
    }

    /// The id of the card with this title. A title that a file has is not that of a document's page, nor an alias.
    pub async fn card(&self, title: &str) -> Result<Option<String>> {
        let (found, title) =
            (self.beakr.knowledge().page_by_title(title).project_id(self.project).await, title.to_lowercase());
        let is_its_own =
            |page: &WikiPageDetail| page.title.to_lowercase() == title && !page.extra.contains_key("file_path");
        Ok(if_present(found)?.filter(|page| is_its_own(page) || !self.titles.contains(&title)).map(|page| page.id))
    }

    /// The sections that make `wanted` of `stored`. What has not changed is sent as it is stored.
    pub async fn spell(&mut self, wanted: &Card, stored: Option<&Stored>) -> Result<Spelled> {
        let (all, written) =
            stored.map(|it| (it.page.content_sections(), it.page.written_sections())).unwrap_or_default();
        let is_written: HashSet<_> = written.iter().map(|section| &section.id).collect();
        let mut sections: Vec<_> = all.iter().filter(|it| !is_written.contains(&it.id)).map(as_it_is).collect();
        let mut ids: HashSet<_> = all.iter().map(|section| section.id.clone()).collect();
        let mut places: HashSet<_> = stored.iter().flat_map(|it| &it.records).flat_map(names).flatten().collect();
        let (mut cites, mut doubts) = (HashMap::<String, Cite>::new(), Vec::new());
        let mut has_changed = stored.is_none_or(|stored| stored.card.sections != wanted.sections);
        for section in &wanted.sections {
            let (text, mut gains_a_link) = (section.text(), false);
            for key in citations::keys(&text) {
                let Some(evidence) = Evidence::of_key(key).filter(|_| !cites.contains_key(key)) else { continue };
                let cite = match stored.and_then(|stored| stored.linked.get(key)) {
                    Some(record) => keyed(cards::citation(record)),
                    None => self.cite(&evidence, &mut places).await?,
                };
                doubts.extend(cite.doubt.clone());
                cites.insert(key.into(), cite);
            }
            // Whether a new row may have its evidence is settled, so the installation is asked to take it as it was.
            let old_rows = stored.and_then(|it| it.card.section(&section.id)).map(|it| &*it.rows).unwrap_or_default();
            let old: HashSet<_> = old_rows.iter().map(|row| (&row.value, &row.evidence)).collect();
            let new = section.rows.iter().filter(|row| !old.contains(&(&row.value, &row.evidence)));
            for key in
                new.filter(|_| section.table() != Some(Table::Findings)).flat_map(|row| citations::keys(&row.evidence))
            {
                if let Some((cite, stored)) =
                    cites.get_mut(key).zip(stored).filter(|(_, it)| it.linked.contains_key(key))
                {
                    cite.declared["meta"] = json!({"page_revision": stored.page.revision});
                }
            }
            let mut declared = Vec::new();
            let mut seen = HashSet::new();
            let body = citations::replace(&text, |key| {
                let cite = cites.get(key)?;
                gains_a_link |= cite.doubt.is_none() && stored.is_some_and(|stored| stored.unlinked.contains(key));
                declared.extend(seen.insert(&cite.text).then(|| cite.declared.clone()));
                Some(cite.text.clone())
            });
            has_changed |= gains_a_link;
            let own = stored.and_then(|stored| stored.sections.get(&section.id));
            let is_same = !gains_a_link && stored.is_some_and(|it| it.card.section(&section.id) == Some(section));
            if let Some(own) = own.filter(|_| is_same) {
                sections.push(as_it_is(own));
                continue;
            }
            let is_free = section.table().is_some() || !ids.contains(&section.id);
            let fresh = || section_id(&section.title, |id| ids.contains(id) || wanted.section(id).is_some());
            let id = own.map_or_else(|| if is_free { section.id.clone() } else { fresh() }, |own| own.id.clone());
            let had_dates = stored.and_then(|it| it.card.section(&section.id)).is_some_and(|it| !it.when.is_empty());
            sections.push(dated(draft(&id, &section.title, &body), section, had_dates));
            sections.last_mut().into_iter().for_each(|last| last["citations"] = std::mem::take(&mut declared).into());
            ids.insert(id);
        }
        if sections.is_empty() {
            sections.push(draft(&section_id("", |id| ids.contains(id)), "", ""));
        }
        Ok(Spelled { sections: has_changed.then_some(sections), doubts })
    }

    /// `places` are the names that the page has given to other citations.
    async fn cite(&mut self, evidence: &Evidence, places: &mut HashSet<String>) -> Result<Cite> {
        let Evidence { source, words, is_typed, stance } = evidence;
        let quoted = |start: &str, title: &str, doubt| {
            let (key, kind) = (format!("{start}{}", digest(&evidence.to_string())), start.split(':').next());
            Cite { doubt, ..keyed(json!({"key": key, "source_type": kind, "source_title": title})) }
        };
        let mut excerpt = words.clone();
        let mut cite = match source {
            Source::Other { kind, title, url } => {
                let mut cite = quoted(&format!("{kind}:"), title, None);
                url.iter().for_each(|url| cite.declared["url"] = url.as_str().into());
                cite
            }
            Source::Card(title) => match self.card(title).await? {
                Some(id) => keyed(json!({"key": format!("wiki:{id}")})),
                None => {
                    quoted(UNFOUND_CARD, title, Some(format!("It cites \"{title}\", which is no card of the project.")))
                }
            },
            Source::File(path) => {
                if !self.documents.contains_key(path) {
                    self.documents.insert(path.clone(), Document::read(self.beakr, self.project, path).await?);
                }
                let document = self.documents[path].as_ref();
                match (document, document.filter(|_| !words.is_empty()).and_then(|it| it.find(evidence))) {
                    (Some(Document { id: Some(id), .. }), _) if words.is_empty() => {
                        keyed(json!({"key": citations::file_key(id, None)}))
                    }
                    (Some(document), Some((place, found))) => {
                        excerpt = found;
                        referring(path, document.id.as_deref(), place, places)
                    }
                    (document, _) => {
                        let (start, doubt) = match document {
                            Some(_) => (UNFOUND_WORDS, format!("{path} does not say \"{}\".", text::clip(words, 60))),
                            None => (UNFOUND_FILE, format!("It cites {path}, which the project does not have.")),
                        };
                        if *is_typed {
                            return Err(Error::usage(doubt)
                                .with_code("citation_not_citeable")
                                .with_details(json!({"words": words})));
                        }
                        quoted(start, path, Some(doubt))
                    }
                }
            }
        };
        if !excerpt.is_empty() {
            cite.declared["meta"] = json!({"quote": excerpt, "excerpt": excerpt});
        }
        stance.iter().for_each(|stance| cite.declared["stance"] = (*stance).into());
        Ok(cite)
    }
}

fn keyed(declared: Value) -> Cite {
    Cite { text: citations::token(declared["key"].as_str().unwrap_or_default()), declared, doubt: None }
}

/// Cites a place. One that the page cites for other words gets a number, or it would be taken for that citation.
fn referring(path: &str, id: Option<&str>, place: Place, taken: &mut HashSet<String>) -> Cite {
    let file = id.filter(|_| path.contains(['(', ')', '|', '›', '{', '\n'])).unwrap_or(path);
    let numbers = [String::new()].into_iter().chain((2..).map(|number| format!(" #{number}")));
    let names = |number: &String| {
        let key = id.map(|id| citations::file_key(id, Some(place)) + &number.replace(" #", "."));
        key.into_iter().chain([citations::reference(path, format!("{place}{number}"))])
    };
    let number =
        numbers.into_iter().find(|number| names(number).all(|name| !taken.contains(&name))).unwrap_or_default();
    taken.extend(names(&number));
    let text = citations::reference(file, format!("{place}{number}"));
    Cite { declared: json!({"reference": text}), text, doubt: None }
}

/// The key of a stored citation, and its reference.
fn names(record: &Value) -> [Option<String>; 2] {
    let (key, place) = (record["citation_key"].as_str().unwrap_or_default(), &record["location"]);
    let number = key[citations::unnumbered(key).len()..].replacen('.', " #", 1);
    let named = place["display_path"].as_str().zip(place["unit_locator"].as_str());
    [Some(key.into()), named.map(|(path, unit)| citations::reference(path, format!("{unit}{number}")))]
}

fn as_it_is(section: &cards::Section) -> Value {
    draft(&section.id, &section.title, &section.body)
}

fn draft(id: &str, title: &str, body: &str) -> Value {
    // The door takes a heading at the top of a body for the section's own.
    let has_heading = cards::split_heading(body, &["# ", "## "]).0.is_some();
    json!({"id": id, "title": title, "body": if has_heading { cards::write_section(None, title, body) } else { body.into() }})
}

fn dated(mut draft: Value, section: &Section, had_dates: bool) -> Value {
    let (days, precision) = section.when.split_once(',').unwrap_or((&section.when, ""));
    let (start, end) = days.split_once(" to ").unwrap_or((days, ""));
    for (name, value) in [("event_start", start), ("event_end", end), ("date_precision", precision)] {
        if !value.trim().is_empty() {
            draft[name] = value.trim().into();
        }
    }
    if had_dates && section.when.is_empty() {
        draft["clear_event_date"] = true.into();
    }
    draft
}
