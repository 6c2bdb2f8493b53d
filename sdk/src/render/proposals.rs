//! A proposal, as the person or agent who reviews it reads it.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::Duration,
};

use serde_json::Value;
use similar::TextDiff;

use super::{lines, paragraphs, said};
use crate::{
    flows::{
        cards::{Row, Table},
        citations,
    },
    models::ProposalAccepted,
    text,
};

/// Payload keys that the heading or the diff shows, or that only repeat the proposal's own.
const SHOWN_ELSEWHERE: [&str; 11] = [
    "type",
    "summary",
    "rationale",
    "page_id",
    "page_title",
    "project_id",
    "group_id",
    "current_title",
    "content",
    "current_content",
    "proposed_content",
];

/// A whole proposal: its fields, the diff of its text and, last, the hash that accepts exactly this.
pub fn proposal(proposal: &Value) -> String {
    let heading = format!("Proposal {}", proposal["id"].as_str().unwrap_or_default());
    let fields = proposal_fields(proposal).into_iter().map(|(label, value)| format!("{label}: {value}"));
    let hash = said(&proposal["content_hash"]).map(|hash| format!("content_hash: {hash}"));
    let parts = [lines([heading].into_iter().chain(fields)), proposal_diff(proposal), hash.unwrap_or_default()];
    text::printable(&paragraphs(parts)).into()
}

/// Everything in a proposal but its id, text and hash, as one-line values with labels.
///
/// Keys of the payload that this version has never seen are included: the hash vouches for them too.
pub fn proposal_fields(proposal: &Value) -> Vec<(String, String)> {
    fields(proposal, ProposalChanges::of(proposal).in_words())
}

/// [`proposal_fields`], less what [`ProposalChanges`] holds, for a reader that lays those out itself.
pub fn proposal_remarks(proposal: &Value) -> Vec<(String, String)> {
    fields(proposal, Vec::new())
}

fn fields(proposal: &Value, changes: Vec<(String, String)>) -> Vec<(String, String)> {
    let payload = &proposal["payload"];
    let either = |own: &str, inner: &str| said(&proposal[own]).or(said(&payload[inner]));
    let note = |key: &str, note| (proposal[key] == true).then_some(note);
    let known = [
        ("Filed", said(&proposal["filed_by"]["text"]).map(|by| by.strip_prefix("filed ").unwrap_or(by))),
        ("Type", either("proposal_type", "type")),
        ("Status", said(&proposal["status"])),
        ("Page", either("page_title", "title")),
        ("Summary", either("summary", "summary")),
        ("Rationale", either("rationale", "rationale")),
        ("Warning", said(&proposal["evidence_warning"])),
        ("Note", note("changes_card_tables", "It changes card table rows, so accepting it needs its content hash.")),
        (
            "Note",
            note("needs_person_to_accept", "A person must accept it, signed in or in the web app; an API key cannot."),
        ),
    ];
    let known = known.into_iter().filter_map(|(label, value)| Some((label.to_owned(), text::one_line(value?))));
    let payload = without_citations(payload);
    let rest = payload.as_object().into_iter().flatten().filter(|(key, value)| {
        let repeated = *key == "title" && value.as_str() == either("page_title", "title");
        !repeated && !SHOWN_ELSEWHERE.contains(&key.as_str())
    });
    let rest = rest.flat_map(|(key, value)| {
        let mut label = text::one_line(&key.replace('_', " "));
        label.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        let each = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        each.iter().filter_map(in_words).map(move |words| (label.clone(), words))
    });
    known.chain(changes).chain(rest).collect()
}

/// The citations in one `list` of each section: the key, what a person calls it, and the words.
fn quoting<'a>(payload: &'a Value, list: &'a str) -> impl Iterator<Item = (&'a str, String, &'a str)> {
    let sections = payload["sections"].as_array().into_iter().flatten();
    sections.flat_map(move |section| section[list].as_array().into_iter().flatten()).filter_map(quotes)
}

fn quotes(citation: &Value) -> Option<(&str, String, &str)> {
    let title = said(&citation["title"])?;
    let name =
        said(&citation["place"]).map_or_else(|| format!("({title})"), |place| citations::reference(title, place));
    let stance = said(&citation["stance"]).map(|stance| format!(" [{stance}]")).unwrap_or_default();
    Some((said(&citation["key"])?, name + &stance, said(&citation["excerpt"]).unwrap_or_default()))
}

/// `payload`, less what [`ProposalChanges`] and the diff show of its sections.
fn without_citations(payload: &Value) -> Value {
    let mut payload = payload.clone();
    if let Some(sections) = payload.get_mut("sections").and_then(Value::as_array_mut) {
        for cited in sections.iter_mut().filter_map(|section| section.get_mut("citations")?.as_array_mut()) {
            cited.retain(|citation| quotes(citation).is_none() || !citation["url"].is_null());
        }
        let says_more = |(key, value): (&String, &Value)| {
            !["id", "title", "dropped_citations"].contains(&&**key) && in_words(value).is_some()
        };
        sections.retain(|section| section.as_object().is_none_or(|fields| fields.iter().any(says_more)));
    }
    payload
}

/// Each row that a proposal adds, removes or gives another value, and the words that its new lines cite.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ProposalChanges {
    /// In the order of the new text, and then those that go.
    pub rows: Vec<RowChange>,
    /// In the order of the sections.
    pub quotes: Vec<Quote>,
}

/// A row before and after a proposal.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RowChange {
    /// The attribute, the relation, or the kind of finding.
    pub name: String,
    /// None if it is added.
    pub old: Option<Row>,
    /// None if it is removed.
    pub new: Option<Row>,
}

/// Words that a proposal cites.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Quote {
    /// The key of the citation.
    pub key: String,
    /// Its readable reference, with any stance but support.
    pub name: String,
    /// Empty if it quotes none.
    pub words: String,
}

impl ProposalChanges {
    /// Compares the two texts of a proposal.
    pub fn of(proposal: &Value) -> Self {
        let payload = &proposal["payload"];
        let texts = [&payload["current_content"], payload.get("proposed_content").unwrap_or(&payload["content"])];
        let [old, new] = texts.map(|text| text.as_str().unwrap_or_default());
        let kept: HashSet<_> = old.lines().collect();
        let fresh: HashSet<_> = new.lines().filter(|line| !kept.contains(line)).flat_map(citations::keys).collect();
        let known: HashSet<_> = citations::keys(old).collect();
        let quotes = quoting(payload, "citations").filter(|(key, ..)| fresh.contains(key) || !known.contains(key));
        Self {
            rows: changed_rows(old, new),
            quotes: quotes.map(|(key, name, words)| Quote { key: key.into(), name, words: words.into() }).collect(),
        }
    }

    fn in_words(self) -> Vec<(String, String)> {
        let rows = self.rows.into_iter().filter_map(|RowChange { name, old, new }| match (old, new) {
            (Some(old), Some(new)) => Some(("Changes", format!("{name}: {} → {}", old.value, new.value))),
            (None, new) => Some(("Adds", format!("{name}: {}", new?.value))),
            (Some(old), None) => Some(("Removes", format!("{name}: {}", old.value))),
        });
        let quotes = self.quotes.into_iter().map(|Quote { name, words, .. }| {
            ("Cites", if words.is_empty() { name } else { format!("{name} \"{words}\"") })
        });
        rows.chain(quotes).map(|(label, words)| (label.into(), text::one_line(&words))).collect()
    }
}

fn changed_rows(old: &str, new: &str) -> Vec<RowChange> {
    let [before, after] = [old, new].map(|text| {
        let sections = citations::sections(text).1.into_iter();
        Vec::from_iter(sections.filter_map(|(id, body)| Some(Table::of_section(id)?.rows(body))).flatten())
    });
    let only_in = |rows: &[Row], others: &[Row]| {
        let others: HashSet<_> = others.iter().map(|row| (&row.name, &row.value)).collect();
        Vec::from_iter(rows.iter().filter(|row| !others.contains(&(&row.name, &row.value))).cloned())
    };
    let (gone, mut places) = (only_in(&before, &after), HashMap::<_, VecDeque<_>>::new());
    gone.iter().enumerate().for_each(|(at, row)| places.entry(row.name.clone()).or_default().push_back(at));
    let (mut gone, mut changes) = (Vec::from_iter(gone.into_iter().map(Some)), Vec::new());
    for row in only_in(&after, &before) {
        let old = places.get_mut(&row.name).and_then(|places| gone[places.pop_front()?].take());
        changes.push(RowChange { name: row.name.clone(), old, new: Some(row) });
    }
    changes.extend(gone.into_iter().flatten().map(|row| RowChange {
        name: row.name.clone(),
        old: Some(row),
        new: None,
    }));
    changes
}

/// Any value on one line that can wrap, without what is null or holds nothing. An empty string stays, as it may be
/// the new value.
fn in_words(value: &Value) -> Option<String> {
    let nested =
        |value: &Value| in_words(value).map(|words| if value.is_object() { format!("({words})") } else { words });
    let parts: Vec<_> = match value {
        Value::Null => Vec::new(),
        Value::String(words) if words.trim().is_empty() => vec![value.to_string()],
        Value::String(words) => vec![text::one_line(words)],
        Value::Array(items) => items.iter().filter_map(nested).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter_map(|(key, value)| Some(format!("{}: {}", text::one_line(key), nested(value)?)))
            .collect(),
        other => vec![other.to_string()],
    };
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The change to the page's text as a unified diff; a new page is all additions. Empty if the text stays.
pub fn proposal_diff(proposal: &Value) -> String {
    let payload = &proposal["payload"];
    let Some(proposed) = payload["proposed_content"].as_str().or(payload["content"].as_str()) else {
        return String::new();
    };
    let current: Vec<_> = payload["current_content"].as_str().unwrap_or_default().lines().collect();
    let proposed: Vec<_> = proposed.lines().collect();
    // Past the limit the diff is still correct, only longer than it need be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&current, &proposed);
    let hunks = diff.unified_diff().missing_newline_hint(false).to_string();
    // They are spelt out after the comparison, so that a change of citation alone still shows.
    let names: HashMap<_, _> = ["dropped_citations", "citations"]
        .into_iter()
        .flat_map(|list| quoting(payload, list))
        .map(|(key, name, _)| (key, name))
        .collect();
    let spelt = citations::replace(&hunks, |key| names.get(key).cloned());
    let is_marker =
        |line: &str| line.get(1..).is_some_and(|rest| matches!(citations::sections(rest), ("", it) if it.len() == 1));
    let has_words = spelt.lines().any(|line| line.starts_with(['+', '-']) && !is_marker(line));
    Vec::from_iter(spelt.lines().filter(|line| !has_words || !is_marker(line))).join("\n")
}

/// What accepting proposal `id` did.
pub fn accepted(id: &str, result: &ProposalAccepted) -> String {
    let counts = [(result.pages_created, "created"), (result.pages_updated, "updated")];
    let mut done: Vec<_> = counts
        .into_iter()
        .filter_map(|(count, verb)| count.filter(|count| *count > 0).map(|count| format!("{count} page(s) {verb}")))
        .collect();
    if done.is_empty() && !result.page_ids.is_empty() {
        done.push(format!("{} page(s) updated", result.page_ids.len()));
    }
    let done = if done.is_empty() { String::new() } else { format!(" ({})", done.join(", ")) };
    format!("Accepted proposal {id}{done}.")
}

/// That proposal `id` was dismissed.
pub fn dismissed(id: &str) -> String {
    format!("Dismissed proposal {id}.")
}
