//! The YAML at the top of a card's file.

use serde_norway::{Mapping, Value};

use super::card::{Card, USUAL_TYPE};
use crate::text;

const KEYS: [&str; 6] = ["title", "type", "summary", "parent", "file", "aliases"];

/// The front matter of `text`, and the rest.
pub(super) fn split(text: &str) -> (&str, &str) {
    let (mut lines, mut end) = (text.split_inclusive('\n'), 0);
    let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else { return ("", text) };
    for line in lines {
        let at = first.len() + end;
        if line.trim_end() == "---" {
            return (&text[first.len()..at], &text[at + line.len()..]);
        }
        end += line.len();
    }
    ("", text)
}

/// A card with these fields and no sections. An error has a line of the front matter, from 1.
pub(super) fn read(yaml: &str) -> Result<Card, (usize, String)> {
    let fields: Option<Mapping> = serde_norway::from_str(yaml).map_err(|cause| {
        let problem = cause.to_string();
        let problem = problem.split(" at line ").next().unwrap_or_default();
        (cause.location().map_or(1, |at| at.line()), format!("the front matter is not YAML: {problem}"))
    })?;
    let [title, kind, summary, parent, file, aliases] = KEYS.map(|key| {
        let named =
            fields.iter().flatten().find(|(name, _)| name.as_str().is_some_and(|it| it.eq_ignore_ascii_case(key)));
        named.map(|(_, value)| scalars(value)).unwrap_or_default()
    });
    let line = |parts: Vec<String>| text::one_line(&parts.join(", "));
    let parent = line(parent);
    Ok(Card {
        title: line(title),
        kind: Some(line(kind)).filter(|kind| !kind.is_empty()).unwrap_or(USUAL_TYPE.into()),
        summary: line(summary),
        parent: parent.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).unwrap_or(&parent).into(),
        file: file.concat(),
        aliases: aliases.iter().map(|alias| text::one_line(alias)).filter(|alias| !alias.is_empty()).collect(),
        sections: Vec::new(),
    })
}

/// A link with no quotes around it is a list in a list.
fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Sequence(items) => items.iter().flat_map(scalars).collect(),
        other => serde_norway::to_string(other).into_iter().collect(),
    }
}

/// The front matter of `card`. Of `earlier`, the comments and the keys that are not a card's stay as they were typed.
pub(super) fn write(card: &Card, earlier: &str) -> String {
    let parent = if card.parent.is_empty() { String::new() } else { format!("[[{}]]", card.parent) };
    let fields = KEYS[1..].iter().zip([&card.kind, &card.summary, &parent, &card.file]);
    let mut fields: Mapping =
        fields.filter(|(_, it)| !it.is_empty()).map(|(key, it)| ((*key).into(), (&**it).into())).collect();
    if !card.aliases.is_empty() {
        fields.insert("aliases".into(), card.aliases.iter().map(String::as_str).collect());
    }
    let mut is_ours = false;
    let others = earlier.split_inclusive('\n').filter(|line| {
        if !line.starts_with([' ', '\t', '-', '\n', '#']) {
            let key = line.split(':').next().unwrap_or_default().trim_matches(['"', '\'', ' ']);
            is_ours = line.starts_with('{') || KEYS.contains(&&*key.to_lowercase());
        }
        !is_ours || line.starts_with('#')
    });
    format!("---\n{}{}---\n", serde_norway::to_string(&fields).unwrap_or_default(), String::from_iter(others))
}
