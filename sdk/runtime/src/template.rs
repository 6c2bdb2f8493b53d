//! Fills the slots of what a declaration says.
//!
//! A slot is `{PATH:FORM|WORDS}`, of which only the path is needed. In the path `a.b` goes into a field, `a/b` takes
//! the first that has a value, and a list gives each of its items. The form is `day` or `minute` of a time, or the
//! most characters to keep. The words stand in for a missing value; without them the text has a gap.

use crate::{Value, text};

/// `template`, with each slot filled from the first of `sources` that has it, and whether that left no gap.
pub fn fill(template: &str, sources: &[&Value], clean: fn(&str) -> String) -> (String, bool) {
    let mut parts = template.split('{');
    let (mut filled, mut is_whole) = (parts.next().unwrap_or_default().to_owned(), true);
    for (slot, rest) in parts.map(|part| part.split_once('}').unwrap_or((part, ""))) {
        let (slot, fallback) = slot.split_once('|').map_or((slot, None), |(slot, words)| (slot, Some(words)));
        let (path, form) = slot.split_once(':').unwrap_or((slot, ""));
        let found = sources.iter().filter(|source| source.is_object()).find_map(|source| find(source, path));
        is_whole &= found.is_some() || fallback.is_some();
        filled += &match (found.as_deref().map(clean), form) {
            (None, _) => clean(fallback.unwrap_or_default()),
            (Some(time), "day") => time.chars().take(10).collect(),
            (Some(time), "minute") => time.chars().take(16).collect(),
            (Some(words), most) => text::clip(&words, most.parse().unwrap_or(usize::MAX)),
        };
        filled += rest;
    }
    (filled, is_whole)
}

/// Those of `templates` that `source` fills with no gap. Each value is put on one line.
pub fn whole<'a>(templates: &'a [&str], source: &'a Value) -> impl Iterator<Item = String> + 'a {
    let filled = templates.iter().map(move |template| fill(template, &[source], text::one_line));
    filled.filter_map(|(text, is_whole)| is_whole.then_some(text))
}

fn find(value: &Value, path: &str) -> Option<String> {
    let (names, rest) = path.split_once('.').unwrap_or((path, ""));
    let words = match value {
        Value::Null => return None,
        Value::String(text) => text.clone(),
        // An item of another shape is shown whole, so that the list does not look shorter than it is.
        Value::Array(items) => {
            items.iter().filter_map(|item| find(item, path).or_else(|| find(item, ""))).collect::<Vec<_>>().join(", ")
        }
        Value::Object(_) if !path.is_empty() => return names.split('/').find_map(|name| find(&value[name], rest)),
        other => other.to_string(),
    };
    Some(words).filter(|words| !words.trim().is_empty())
}
