//! A proposal, as the person or agent who reviews it reads it.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::Duration,
};

use serde_json::Value;
use similar::TextDiff;

use super::{lines, paragraphs, said};
use crate::{
    flows::{cards::Table, citations},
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
    let (changes, payload) = (changes(payload), without_citations(payload));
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

/// `payload`, less what [`changes`] and the diff show of its sections.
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

/// Each row that comes, goes or gets another value, and the words that the new lines cite.
fn changes(payload: &Value) -> Vec<(String, String)> {
    let texts = [&payload["current_content"], payload.get("proposed_content").unwrap_or(&payload["content"])];
    let [old, new] = texts.map(|text| text.as_str().unwrap_or_default());
    let rows = |text: &str| {
        let sections = citations::sections(text).1.into_iter();
        let tables = sections.filter_map(|(id, body)| Some(Table::of_section(id)?.rows(body)));
        Vec::from_iter(tables.flatten().map(|row| (row.name, row.value)))
    };
    let (before, after) = (rows(old), rows(new));
    let [had, has] = [&before, &after].map(HashSet::<_>::from_iter);
    let (mut gone, mut shown) = (Vec::from_iter(before.iter().filter(|row| !has.contains(row)).map(Some)), Vec::new());
    let mut places = HashMap::<_, VecDeque<_>>::new();
    gone.iter()
        .copied()
        .flatten()
        .enumerate()
        .for_each(|(at, (name, _))| places.entry(name).or_default().push_back(at));
    for (name, value) in after.iter().filter(|row| !had.contains(row)) {
        shown.push(match places.get_mut(name).and_then(|places| gone[places.pop_front()?].take()) {
            Some((_, old)) => ("Changes", format!("{name}: {old} → {value}")),
            None => ("Adds", format!("{name}: {value}")),
        });
    }
    shown.extend(gone.into_iter().flatten().map(|(name, value)| ("Removes", format!("{name}: {value}"))));
    let kept: HashSet<_> = old.lines().collect();
    let fresh: HashSet<_> = new.lines().filter(|line| !kept.contains(line)).flat_map(citations::keys).collect();
    let known: HashSet<_> = citations::keys(old).collect();
    for (_, name, words) in
        quoting(payload, "citations").filter(|(key, ..)| fresh.contains(key) || !known.contains(key))
    {
        shown.push(("Cites", if words.is_empty() { name } else { format!("{name} \"{words}\"") }));
    }
    shown.into_iter().map(|(label, words)| (label.into(), text::one_line(&words))).collect()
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
