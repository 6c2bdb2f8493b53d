//! Finds every mistake in a proposal's sections at once, before anything is sent.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{is_key, sections, tokens};
use crate::{runtime::IndexMap, text};

const PRECISIONS: [&str; 5] = ["day", "month", "quarter", "year", "approx"];
const STANCES: [&str; 3] = ["support", "qualifies", "contradicts"];
/// Sources that exist only in the citation, which must therefore carry their words.
const INLINE_TYPES: [&str; 3] = ["conversation", "agent_note", "user_note"];

/// Rewrites each `date_precision` in lower case, as the server spells it.
pub fn normalize_precisions(sections: &mut [Value]) {
    for precision in sections.iter_mut().filter_map(|section| section.get_mut("date_precision")) {
        if let Value::String(word) = precision {
            *word = word.trim().to_lowercase();
        }
    }
}

/// Rewrites the stances `supports`, `qualify` and `contradict`, in any letter case, as the server spells them.
pub fn normalize_stances(sections: &mut [Value]) {
    let citations = sections.iter_mut().filter_map(|section| section.get_mut("citations")?.as_array_mut()).flatten();
    for stance in citations.filter_map(|citation| citation.get_mut("stance")) {
        *stance = match stance.as_str().map(|stance| stance.trim().to_lowercase()).as_deref() {
            Some("support" | "supports") => "support".into(),
            Some("qualifies" | "qualify") => "qualifies".into(),
            Some("contradicts" | "contradict") => "contradicts".into(),
            _ => continue,
        };
    }
}

/// What is wrong with `declared`, and with how it matches the markers and tokens of `content` if that is given.
pub fn preflight(declared: &[Value], content: Option<&str>) -> Vec<String> {
    let mut problems = Vec::new();
    let mut keys = IndexMap::new();
    for (index, section) in declared.iter().enumerate() {
        let id = given(&section["id"]);
        let name = id.map_or_else(|| format!("section {}", index + 1), |id| format!("section \"{id}\""));
        let mut report = |problem: String| problems.push(format!("{name}: {problem}"));
        if !section.is_object() {
            report("must be an object".into());
            continue;
        }
        check_dates(section, &mut report);
        let cited = check_citations(&section["citations"], &mut report);
        match id {
            None => report("needs an id".into()),
            Some(id) if keys.contains_key(id) => report("the id is used twice".into()),
            Some(id) => _ = keys.insert(id, cited),
        }
    }
    if let Some(content) = content {
        check_content(content, &keys, declared.is_empty(), &mut problems);
    }
    problems
}

/// What is wrong with the dates of sections that carry their own text. The server checks their citations.
pub fn preflight_dates(sections: &[Value]) -> Vec<String> {
    let mut problems = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        check_dates(section, &mut |problem| problems.push(format!("section {}: {problem}", index + 1)));
    }
    problems
}

fn check_dates(section: &Value, report: &mut impl FnMut(String)) {
    let precision = &section["date_precision"];
    if !precision.is_null() && !PRECISIONS.iter().any(|known| precision == known) {
        report(format!("date_precision is {precision}; use one of {}", PRECISIONS.join(", ")));
    }
    let [start, end] = ["event_start", "event_end"].map(|field| {
        let day = section[field].as_str().and_then(iso_day);
        if day.is_none() && !section[field].is_null() {
            report(format!("{field} is {}; use a full date such as 2026-04-01", section[field]));
        }
        day
    });
    if start.zip(end).is_some_and(|(start, end)| end < start) {
        report("event_end is before event_start".into());
    }
}

/// The year, month and day of `YYYY-MM-DD`, which a time may follow.
fn iso_day(date: &str) -> Option<[u32; 3]> {
    let mut parts = date.split(['T', ' ']).next()?.split('-');
    let mut number = |digits| {
        parts.next().filter(|part| part.len() == digits && part.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok()
    };
    let (year, month, day): (u32, u32, u32) = (number(4)?, number(2)?, number(2)?);
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (parts.next().is_none() && (1..=days).contains(&day)).then_some([year, month, day])
}

/// Returns the keys that the citations declare.
fn check_citations(citations: &Value, report: &mut impl FnMut(String)) -> BTreeSet<String> {
    if !citations.is_null() && !citations.is_array() {
        report("citations must be an array".into());
    }
    let mut keys = BTreeSet::new();
    for (index, citation) in citations.as_array().into_iter().flatten().enumerate() {
        let mut report = |problem: String| report(format!("citation {} {problem}", index + 1));
        if !citation.is_object() {
            report("must be an object".into());
            continue;
        }
        let (meta, stance) = (&citation["meta"], &citation["stance"]);
        if !meta.is_null() && !meta.is_object() {
            report("has a meta that is not an object".into());
        }
        if !stance.is_null() && !STANCES.iter().any(|known| stance == known) {
            report(format!("has the stance {stance}; use one of {}", STANCES.join(", ")));
        }
        let source_type = given(&citation["source_type"]);
        match declared_key(citation) {
            Some(key) if is_key(&key) => _ = keys.insert(key),
            Some(key) => report(format!("has the key \"{key}\"; a key is type:id, such as artifact:1f3a")),
            None => report("needs a key, or a source_type and a source_id".into()),
        }
        if let Some(kind) = source_type.filter(|kind| INLINE_TYPES.contains(kind)) {
            if given(&citation["source_title"]).is_none() {
                report(format!("is of type {kind}, so it needs a source_title"));
            }
            if ["excerpt", "content", "text"].iter().all(|field| given(&meta[field]).is_none()) {
                report(format!("is of type {kind}, so it needs meta.excerpt, meta.content or meta.text"));
            }
        }
    }
    keys
}

/// The key that a citation object gives itself.
pub(crate) fn declared_key(citation: &Value) -> Option<String> {
    let joined = given(&citation["source_type"]).zip(given(&citation["source_id"]));
    let key = given(&citation["key"]).or(given(&citation["meta"]["citation_key"]));
    key.map(String::from).or(joined.map(|(kind, id)| format!("{kind}:{id}")))
}

fn check_content(content: &str, declared: &IndexMap<&str, BTreeSet<String>>, none: bool, problems: &mut Vec<String>) {
    for token in tokens(content).filter(|token| token.key.is_none()) {
        let shown = text::clip(&text::one_line(&content[token.span]), 60);
        problems.push(format!("{shown} is not a citation token; write {{{{type:id}}}} with no spaces"));
    }
    let mut inline = IndexMap::<_, BTreeSet<String>>::new();
    for (id, body) in sections(content).1 {
        inline.entry(id).or_default().extend(super::keys(body).map(String::from));
    }
    if tokens(content).any(|token| token.key.is_some()) {
        if inline.is_empty() {
            problems.push("the content has citation tokens but no <!-- sec:ID --> marker".into());
        }
        if none {
            problems.push("the content has citation tokens, but no section declares them".into());
            return;
        }
    }
    for (id, keys) in declared {
        let Some(used) = inline.get(id) else {
            problems.push(format!("section \"{id}\": the content has no marker <!-- sec:{id} -->"));
            continue;
        };
        let unused = keys.difference(used);
        problems.extend(unused.map(|key| format!("section \"{id}\": {key} is declared but not in its text")));
    }
    for (id, used) in &inline {
        let undeclared = used.iter().filter(|key| declared.get(id).is_none_or(|keys| !keys.contains(*key)));
        problems.extend(undeclared.map(|key| format!("section \"{id}\": {key} is in its text but not declared")));
    }
}

fn given(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}
