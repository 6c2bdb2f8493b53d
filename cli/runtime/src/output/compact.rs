//! The format for pipes: one tab-separated line for each object, as `id`, `label`, `key=value`...

use beakr_runtime::{Object, text};
use serde_json::Value;

use super::{
    Style, plain_text,
    style::{lists, pairs},
};

const MAX_COLUMNS: usize = 7;

/// The rows of a list, or of an envelope around one.
pub(crate) fn rows_of(value: &Value) -> Option<&Vec<Value>> {
    value.as_array().or_else(|| ["data", "items", "results"].iter().find_map(|key| value[key].as_array()))
}

/// The lines of any reply.
pub(super) fn lines(style: &Style, value: &Value) -> Vec<String> {
    let Some(rows) = rows_of(value) else { return vec![line(style, value)] };
    let others = value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| !lists(style.paging, key) && !value.is_array() && present(value));
    let last: Vec<_> = others.map(|(key, value)| format!("{}={}", text::one_line(key), cell(value))).collect();
    rows.iter().map(|row| line(style, row)).chain((!last.is_empty()).then(|| last.join("\t"))).collect()
}

/// The line of one object. One with neither id nor label may take several.
pub(crate) fn line(style: &Style, value: &Value) -> String {
    let Some(object) = value.as_object() else { return cell(value) };
    let (id, label) = (first_present(object, style.ids), first_present(object, style.labels));
    if id.or(label).is_none() {
        return every_field(style, object);
    }
    let mut cells = vec![id.map_or("-".into(), |id| cell(&object[id]))];
    cells.extend(label.map(|label| cell(&object[label])));
    let room = MAX_COLUMNS - cells.len();
    cells.extend(
        fields(style, object, id, label)
            .into_iter()
            .take(room)
            .map(|(key, short)| format!("{short}={}", cell(&object[key]))),
    );
    let error = &value["error"];
    let error = [error, &error["message"], &error["code"]]
        .into_iter()
        .find_map(|error| error.as_str().filter(|text| !text.is_empty()));
    cells.extend(error.map(|error| format!("error={}", text::clip(&text::one_line(error), 300))));
    let uncut = object.iter().filter(|(key, value)| value.is_string() && present(value) && style.is_uncut(key));
    cells.extend(uncut.map(|(key, value)| pair(style, key, value)));
    cells.join("\t")
}

/// The keys that the line of `object` shows, for a table that declares no columns.
pub(super) fn keys(style: &Style, object: &Object) -> Vec<&'static str> {
    let (id, label) = (first_present(object, style.ids), first_present(object, style.labels));
    let others = fields(style, object, id, label).into_iter().map(|(key, _)| key);
    id.into_iter().chain(label).chain(others).take(MAX_COLUMNS).collect()
}

fn fields(style: &Style, object: &Object, id: Option<&str>, label: Option<&str>) -> Vec<(&'static str, &'static str)> {
    let mut chosen: Vec<(&str, &str)> = Vec::new();
    for (key, short) in pairs(style.fields) {
        let fresh = ![id, label].contains(&Some(key)) && chosen.iter().all(|(_, used)| *used != short);
        if fresh
            && object.get(key).is_some_and(|value| present(value) && label.is_none_or(|label| object[label] != *value))
        {
            chosen.push((key, short));
        }
    }
    chosen
}

fn every_field(style: &Style, object: &Object) -> String {
    let (mut cells, mut following) = (Vec::new(), Vec::new());
    for (key, value) in flatten(object) {
        match value {
            Value::Array(rows) if rows.iter().any(Value::is_object) => {
                following.extend(rows.iter().map(|row| format!("{key}\t{}", line(style, row))))
            }
            _ => cells.push(pair(style, &key, value)),
        }
    }
    (!cells.is_empty()).then(|| cells.join("\t")).into_iter().chain(following).collect::<Vec<_>>().join("\n")
}

/// Every field that is not empty, with nested keys joined by dots.
pub(super) fn flatten<'a>(object: &'a Object) -> Vec<(String, &'a Value)> {
    let entries = object.iter().map(|(key, value)| (text::one_line(key), value));
    let expand = |(key, value): (String, &'a Value)| match value {
        Value::Object(nested) => {
            flatten(nested).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)).collect()
        }
        value if present(value) || value.as_array().is_some_and(|list| !list.is_empty()) => vec![(key, value)],
        _ => Vec::new(),
    };
    entries.flat_map(expand).collect()
}

fn pair(style: &Style, key: &str, value: &Value) -> String {
    format!(
        "{}={}",
        text::one_line(key),
        if style.is_uncut(key) { text::one_line(&plain_text(value)) } else { cell(value) }
    )
}

/// A value in at most 80 characters.
pub fn cell(value: &Value) -> String {
    let whole = match value {
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            format!("[{}]", items.len())
        }
        Value::Array(items) => items.iter().map(plain_text).collect::<Vec<_>>().join(","),
        other => plain_text(other),
    };
    text::clip(&text::one_line(&whole), 80)
}

fn first_present(object: &Object, keys: &'static str) -> Option<&'static str> {
    keys.split_ascii_whitespace().find(|&key| object.get(key).is_some_and(present))
}

fn present(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => (1..=5).contains(&items.len()),
        Value::Number(_) | Value::Bool(_) => true,
        Value::Null | Value::Object(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const STYLE: &Style = &Style {
        fields: "slug shelf_type:type type item_count:items",
        paging: "more",
        routine_links: "status_url",
        ..Style::PLAIN
    };

    #[test]
    fn a_line_is_id_label_then_fields() {
        let shelf =
            json!({"id": "p", "name": "A\tb", "slug": "a-b", "shelf_type": "wide", "type": "x", "item_count": 0});
        assert_eq!(line(STYLE, &shelf), "p\tA b\tslug=a-b\ttype=wide\titems=0");
        let token = "t".repeat(90);
        let minted = json!({"title": "s", "slug": "s", "token": token, "status_url": "u", "error": {"code": "late"}});
        assert_eq!(line(STYLE, &minted), format!("-\ts\terror=late\ttoken={token}"));
    }

    #[test]
    fn other_shapes_show_every_field() {
        assert_eq!(line(STYLE, &json!({"a": {"b": 1}, "c": null, "rows": [{"id": "x"}]})), "a.b=1\nrows\tx");
        assert_eq!(lines(STYLE, &json!({"data": [{"id": "x"}], "more": true, "total": 1})), ["x", "total=1"]);
    }
}
