//! Source records, gathered into one entry for each document, and the Sources list.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::{items, lines, plural, said, strings};
use crate::{flows::projects::is_id, runtime::IndexMap, text};

/// The most characters that a Sources list takes.
pub const SOURCES_BUDGET: usize = 8000;
/// How the key of a citation starts that only quotes a document, as the project lacked the document or those words.
pub(crate) const UNFOUND_FILE: &str = "conversation:unfound-file-";
pub(crate) const UNFOUND_WORDS: &str = "conversation:unfound-words-";
/// How a [`stale_warning`] opens.
pub(crate) const STALE_LEAD: &str = "Stale evidence: ";
const EXCERPT_CHARS: usize = 300;
const PLACES_SHOWN: usize = 6;

/// How much a Sources list says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// No list.
    None,
    /// Name, places and reference, leaving out the pages that the text names.
    #[default]
    Brief,
    /// Also where to read each source, and an excerpt.
    Full,
}

/// What a source is, in the order that kinds are counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SourceKind {
    /// A file, uploaded or from a connected service.
    #[default]
    Document,
    /// A record in another system.
    Record,
    /// Something said in a conversation.
    Conversation,
    /// A note by an agent.
    AgentNote,
    /// A note by a person.
    Note,
    /// Another Knowledge page.
    Page,
}

impl SourceKind {
    fn of(record: &Value) -> Self {
        if citation_key(record).and_then(Stale::of_key).is_some() {
            return Self::Document;
        }
        let from_key = citation_key(record).and_then(|key| key.split(':').next());
        let named = [said(&record["source_kind"]), said(&record["type"]), from_key].into_iter().flatten();
        let mut kinds = named.filter_map(|name| match name {
            "external_record" => Some(Self::Record),
            "conversation" => Some(Self::Conversation),
            "agent_note" => Some(Self::AgentNote),
            "user_note" => Some(Self::Note),
            "wiki" => Some(Self::Page),
            _ => None,
        });
        kinds.next().unwrap_or_default()
    }

    /// What people call it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Document => "document",
            Self::Record => "record",
            Self::Conversation => "conversation",
            Self::AgentNote => "agent note",
            Self::Note => "note",
            Self::Page => "Knowledge page",
        }
    }
}

/// Why a citation may no longer hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stale {
    /// The words are still there, in a document that is now superseded or deprecated.
    Superseded,
    /// The cited words, or on a server that does not follow them their file, have changed.
    Changed,
    /// Its source is gone.
    Deleted,
}

impl Stale {
    /// What a source record says of itself.
    pub fn of(record: &Value) -> Option<Self> {
        let status = &record["status"];
        match said(&status["availability"]) {
            Some("deleted" | "removed" | "missing" | "gone") => Some(Self::Deleted),
            _ if status["changed_since_cited"] == true => Some(Self::Changed),
            _ if status["superseded"] == true => Some(Self::Superseded),
            _ => Self::of_key(record["citation_key"].as_str()?),
        }
    }

    /// What a key says of itself. A citation that came from a card's file, and could not be linked, has such a key.
    pub fn of_key(key: &str) -> Option<Self> {
        let starts = [(UNFOUND_FILE, Self::Deleted), (UNFOUND_WORDS, Self::Changed)];
        starts.into_iter().find(|(start, _)| key.starts_with(start)).map(|(_, stale)| stale)
    }

    /// In words, to follow the source's name.
    pub fn words(self) -> &'static str {
        match self {
            Self::Superseded => "superseded",
            Self::Changed => "changed since cited",
            Self::Deleted => "deleted since cited",
        }
    }
}

/// Everything that a reply's records say about one source. Each text is one line.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Source {
    /// What it is.
    pub kind: SourceKind,
    /// The position of each of its records in the reply, from 1.
    pub numbers: Vec<usize>,
    /// Its file name or title.
    pub name: String,
    /// Its path among the files.
    pub path: Option<String>,
    /// The service that it came from.
    pub provider: Option<String>,
    /// Where it is on the web.
    pub url: Option<String>,
    /// Its id among the files.
    pub file_id: Option<String>,
    /// The handle that a write can cite it by.
    pub source_ref: Option<String>,
    /// The pages, slides or lines cited.
    pub places: Vec<String>,
    /// How many passages are cited.
    pub passages: usize,
    /// The stances that it is cited with.
    pub stances: Vec<String>,
    /// The sections that cite it.
    pub sections: Vec<String>,
    /// The first passage cited, in quotes, with any doubt about its wording.
    pub excerpt: Option<String>,
    /// Whether what these citations stand on has changed or gone.
    pub stale: Option<Stale>,
    retrieval: Option<String>,
}

impl Source {
    /// One entry for each source that `records` cite, in the order first cited. Its stale passages have their own.
    pub fn gather(records: &[Value]) -> Vec<Self> {
        let mut sources = IndexMap::<String, Self>::new();
        for (index, record) in records.iter().enumerate().filter(|(_, record)| record.is_object()) {
            let kind = SourceKind::of(record);
            let mut identity = identity(record, kind).map_or_else(|| index.to_string(), Into::into);
            // Words that were said are in no file to look them up in, so each quotation is listed.
            if matches!(kind, SourceKind::Conversation | SourceKind::AgentNote | SourceKind::Note) {
                identity.extend(excerpt(record));
            }
            identity.extend(Stale::of(record).map(Stale::words));
            let source = sources.entry(identity);
            source.or_insert_with(|| Self { kind, name: name(record), ..Self::default() }).add(record, index + 1);
        }
        sources.into_values().collect()
    }

    fn add(&mut self, record: &Value, number: usize) {
        let location = &record["location"];
        for (field, value) in [
            (&mut self.path, &location["display_path"]),
            (&mut self.provider, &record["provider"]),
            (&mut self.url, &location["url"]),
            (&mut self.file_id, &location["file_id"]),
            (&mut self.source_ref, &record["source_ref"]),
        ] {
            *field = field.take().or_else(|| said(value).map(text::one_line));
        }
        let locators = items(&record["excerpts"]).iter().map(|excerpt| &excerpt["unit_locator"]);
        let places = items(&record["cited_places"]).iter().chain([&location["unit_locator"]]).chain(locators);
        add_new(&mut self.places, places.filter_map(said));
        add_new(&mut self.stances, said(&record["stance"]));
        add_new(&mut self.sections, said(&record["section"]["title"]).or(said(&record["section"]["id"])));
        self.numbers.push(number);
        self.stale = self.stale.max(Stale::of(record));
        let cited = record["cited_passages"].as_u64().and_then(|count| count.try_into().ok());
        self.passages = self.passages.saturating_add(cited.unwrap_or(1));
        self.excerpt = self.excerpt.take().or_else(|| excerpt(record));
        if let (None, Some(tool)) = (&self.retrieval, said(&record["retrieval"]["tool"])) {
            let call = json!({"command": "call", "tool": tool, "arguments": record["retrieval"]["arguments"]});
            self.retrieval = Some(format!("integrations {call}"));
        }
    }

    /// Its kind where that is not plain, its path or name, and the places cited: `deals/order.pdf › p. 2`.
    pub fn heading(&self) -> String {
        let mut heading = self.path.clone().unwrap_or_else(|| self.name.clone());
        if !matches!(self.kind, SourceKind::Document | SourceKind::Page) {
            heading = format!("{}: {heading}", self.kind.noun());
        }
        let mut places: Vec<_> = self.places.iter().take(PLACES_SHOWN).cloned().collect();
        if self.places.len() > PLACES_SHOWN {
            places.push(format!("+{} more", self.places.len() - PLACES_SHOWN));
        }
        if !places.is_empty() {
            heading = format!("{heading} › {}", places.join(", "));
        }
        self.stale.map_or(heading.clone(), |stale| format!("{heading} [{}]", stale.words()))
    }

    /// Where to find it from a shell, in one line.
    pub fn place(&self) -> String {
        let address = self.url.clone().or(self.path.clone()).filter(|address| *address != self.name);
        let file = self.file_id.as_ref().filter(|id| self.url.is_none() && is_id(id));
        let file = file.filter(|_| self.stale != Some(Stale::Deleted));
        let download = file.map(|id| format!("file {id} (beakr files download {id})"));
        let stale = self.stale.map(|stale| stale.words().into());
        dotted([Some(self.name.clone()), self.provider.clone(), address, download, stale])
    }

    fn entry(&self, detail: Detail) -> String {
        let reference = self.source_ref.as_ref().map(|reference| format!("source_ref {reference}"));
        if detail == Detail::Brief {
            return format!("- {}", dotted([Some(self.heading()), reference]));
        }
        let line = dotted([
            Some(self.heading()),
            self.provider.clone().filter(|provider| provider != "upload"),
            self.url.clone(),
            self.file_id.as_ref().filter(|_| self.stale != Some(Stale::Deleted)).map(|id| format!("read_file {id}")),
            self.retrieval.clone(),
            (self.passages > 1).then(|| format!("{} passages cited", self.passages)),
            reference,
        ]);
        self.excerpt.as_ref().map_or_else(|| format!("- {line}"), |excerpt| format!("- {line}\n  {excerpt}"))
    }
}

/// One sentence that names the cited sources that have changed or gone, if there are any.
pub fn stale_warning(records: &[Value]) -> Option<String> {
    let stale: Vec<_> = records.iter().filter(|record| Stale::of(record).is_some()).cloned().collect();
    let sources = Source::gather(&stale);
    let mut named: Vec<_> = sources.iter().take(PLACES_SHOWN).map(Source::heading).collect();
    if sources.len() > named.len() {
        named.push(format!("+{} more", sources.len() - named.len()));
    }
    (!named.is_empty()).then(|| format!("{STALE_LEAD}{}. What cites it may be out of date.", named.join("; ")))
}

/// The Sources list that follows `text`, in at most about `budget` characters. Empty if there is nothing to list.
pub fn sources(records: &[Value], detail: Detail, text: &str, budget: usize) -> String {
    list(Source::gather(records), detail, text, budget, false)
}

pub(super) fn list(mut sources: Vec<Source>, detail: Detail, text: &str, budget: usize, numbered: bool) -> String {
    // A number in the text must have its entry, and entries must follow the numbers.
    if !numbered {
        let named = |page: &Source| text.contains(page.name.split(" › ").next().unwrap_or_default());
        sources.retain(|source| detail != Detail::Brief || source.kind != SourceKind::Page || !named(source));
        sources.sort_by_key(|source| source.kind == SourceKind::Page);
    }
    if detail == Detail::None || sources.is_empty() {
        return String::new();
    }
    let mut files = HashSet::new();
    let is_new = |it: &&Source| it.kind != SourceKind::Document || it.file_id.clone().is_none_or(|id| files.insert(id));
    let mut kinds: Vec<_> = sources.iter().filter(is_new).map(|source| source.kind).collect();
    kinds.sort();
    let counts: Vec<_> = kinds.chunk_by(|a, b| a == b).map(|run| plural(run.len(), run[0].noun())).collect();
    let entries = sources.iter().map(|source| match source.entry(detail) {
        entry if numbered => entry.replacen('-', &marker(source), 1),
        entry => entry,
    });
    format!("Sources ({}):\n{}", counts.join(", "), fit(entries, budget))
}

/// The numbers that a text cites this source by: `[1]` or `[1][3]`.
pub(super) fn marker(source: &Source) -> String {
    source.numbers.iter().map(|number| format!("[{number}]")).collect()
}

/// As many whole entries as fit, and a count of the rest.
pub(super) fn fit(entries: impl ExactSizeIterator<Item = String>, budget: usize) -> String {
    let (total, mut used) = (entries.len(), 0);
    let fits = |entry: &String| {
        used += entry.chars().count() + 1;
        used <= budget
    };
    let mut kept: Vec<_> = entries.take_while(fits).collect();
    if kept.len() < total {
        kept.push(format!("+{}", plural(total - kept.len(), "more source")));
    }
    lines(kept)
}

/// A row of a page's own list of sources, as the record that the doors send. Internal ids are left behind.
pub fn page_source(row: &Value) -> Value {
    let get = |names: &[&str]| {
        let mut found = names.iter().flat_map(|name| [&row[name], &row["meta"][name]]);
        found.find(|value| !value.is_null() && **value != "").cloned().unwrap_or_default()
    };
    let mut record = json!({
        "source_ref": get(&["source_ref"]),
        "citation_key": get(&["citation_key", "key"]),
        "name": get(&["source_title", "title"]),
        "filename": get(&["filename"]),
        "provider": get(&["source_provider", "provider"]),
        "source_kind": get(&["source_kind", "source_type"]),
        "stance": get(&["stance"]),
        "location": {
            "url": get(&["web_view_url", "url"]),
            "display_path": get(&["display_path", "path"]),
            "unit_locator": get(&["unit_locator", "chunk_ref"]),
            "file_id": get(&["file_id", "artifact_id"]),
        },
        "evidence": {"excerpt": get(&["excerpt", "quote"]), "locator": get(&["locator"])},
        "status": {
            "availability": get(&["source_availability"]),
            "changed_since_cited": get(&["source_moved"]),
            "superseded": get(&["source_superseded"]),
        },
        "now": get(&["source_now"]),
        "section": {"id": get(&["section_id"]), "title": get(&["section_title"])},
    });
    drop_empty(&mut record);
    record
}

fn drop_empty(value: &mut Value) {
    if let Some(object) = value.as_object_mut() {
        object.values_mut().for_each(drop_empty);
        object.retain(|_, value| !value.is_null() && value.as_object().is_none_or(|inner| !inner.is_empty()));
    }
}

fn citation_key(record: &Value) -> Option<&str> {
    said(&record["citation_key"]).or(said(&record["key"]))
}

fn name(record: &Value) -> String {
    let names = strings(&json!([record["filename"], record["name"], record["title"], record["location"]["url"]]));
    text::one_line(names.first().map(String::as_str).or(citation_key(record)).unwrap_or("untitled"))
}

/// What two records of the same source have in common.
fn identity(record: &Value, kind: SourceKind) -> Option<&str> {
    let location = &record["location"];
    let key = citation_key(record);
    // A passage's key is its document's `type:uuid` and then a suffix.
    let document = key.filter(|_| kind != SourceKind::Page).and_then(|key| {
        let start = key.find(':')? + 1;
        key.get(start..start + 36).filter(|id| is_id(id)).map(|_| &key[..start + 36])
    });
    let rest = [&location["url"], &location["display_path"], &record["filename"], &record["name"], &record["title"]];
    said(&location["file_id"]).or(document).or(rest.into_iter().find_map(said)).or(key)
}

fn excerpt(record: &Value) -> Option<String> {
    let evidence = &record["evidence"];
    let words = said(&record["excerpts"][0]["text"]).or(said(&evidence["excerpt"]))?;
    let says = |word| ["fidelity", "evidence_kind", "anchor_status"].iter().any(|key| evidence[key] == word);
    let doubt = ["paraphrase", "unverified"].into_iter().find(|word| says(*word));
    let doubt = doubt.map(|word| format!(" ({word})")).unwrap_or_default();
    Some(format!("\"{}\"{doubt}", text::clip(&text::one_line(words), EXCERPT_CHARS)))
}

fn add_new<'a>(list: &mut Vec<String>, more: impl IntoIterator<Item = &'a str>) {
    for item in more.into_iter().map(text::one_line) {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn dotted(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
