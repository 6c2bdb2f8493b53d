//! The format for pipes: one tab-separated line for each object, as `id`, `label`, `key=value`...

use beakr_sdk::{runtime::Object, text};
use serde_json::Value;

use super::plain_text;

const IDS: &str = "id run_id job_id thread_id proposal_id user_id principal_id key_id token_id label_id project_id artifact_id page_id org_id client_id";
const LABELS: &str = "name title label display_name subject client_name email external_id path filename";
/// In order of preference, each with its short name after a colon.
const FIELDS: &str = "slug project_type:type provider page_type:type artifact_type:type kind type status state membership_state:state \
    active approved role email external_id revision:rev member_count:members job_id:job thread_id:thread latest_run_id:run \
    created accepted deleted revoked expires_at:expires";
const MAX_COLUMNS: usize = 7;

/// The rows of a list, or of an envelope around one.
pub(super) fn rows_of(value: &Value) -> Option<&Vec<Value>> {
    value.as_array().or_else(|| ["data", "items", "results"].iter().find_map(|key| value[key].as_array()))
}

/// The lines of any reply.
pub(super) fn lines(value: &Value) -> Vec<String> {
    let Some(rows) = rows_of(value) else { return vec![line(value)] };
    let others = value.as_object().into_iter().flatten().filter(|(key, value)| {
        !["next_cursor", "has_more"].contains(&key.as_str()) && !value.is_array() && present(value)
    });
    let last: Vec<_> = others.map(|(key, value)| format!("{}={}", text::one_line(key), cell(value))).collect();
    rows.iter().map(line).chain((!last.is_empty()).then(|| last.join("\t"))).collect()
}

/// The line of one object. One with neither id nor label may take several.
pub fn line(value: &Value) -> String {
    let Some(object) = value.as_object() else { return cell(value) };
    let (id, label) = (first_present(object, IDS), first_present(object, LABELS));
    if id.or(label).is_none() {
        return every_field(object);
    }
    let mut cells = vec![id.map_or("-".into(), |id| cell(&object[id]))];
    cells.extend(label.map(|label| cell(&object[label])));
    let room = MAX_COLUMNS - cells.len();
    cells.extend(fields(object).into_iter().take(room).map(|(key, short)| format!("{short}={}", cell(&object[key]))));
    let error = &value["error"];
    let error = [error, &error["message"], &error["code"]]
        .into_iter()
        .find_map(|error| error.as_str().filter(|text| !text.is_empty()));
    cells.extend(error.map(|error| format!("error={}", text::clip(&text::one_line(error), 300))));
    let uncut = object.iter().filter(|(key, value)| is_uncut(key) && value.is_string() && present(value));
    cells.extend(uncut.map(|(key, value)| pair(key, value)));
    cells.join("\t")
}

/// The keys that the line of `object` shows, for a table that declares no columns.
pub(super) fn keys(object: &Object) -> Vec<&'static str> {
    let named = [IDS, LABELS].into_iter().filter_map(|keys| first_present(object, keys));
    named.chain(fields(object).into_iter().map(|(key, _)| key)).take(MAX_COLUMNS).collect()
}

fn fields(object: &Object) -> Vec<(&'static str, &'static str)> {
    let (id, label) = (first_present(object, IDS), first_present(object, LABELS));
    let mut chosen: Vec<(&str, &str)> = Vec::new();
    for (key, short) in FIELDS.split(' ').map(|field| field.split_once(':').unwrap_or((field, field))) {
        let fresh = ![id, label].contains(&Some(key)) && chosen.iter().all(|(_, used)| *used != short);
        if fresh
            && object.get(key).is_some_and(|value| present(value) && label.is_none_or(|label| object[label] != *value))
        {
            chosen.push((key, short));
        }
    }
    chosen
}

fn every_field(object: &Object) -> String {
    let (mut cells, mut following) = (Vec::new(), Vec::new());
    for (key, value) in flatten(object) {
        match value {
            Value::Array(rows) if rows.iter().any(Value::is_object) => {
                following.extend(rows.iter().map(|row| format!("{key}\t{}", line(row))))
            }
            _ => cells.push(pair(&key, value)),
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

fn pair(key: &str, value: &Value) -> String {
    format!("{}={}", text::one_line(key), if is_uncut(key) { text::one_line(&plain_text(value)) } else { cell(value) })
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
    keys.split(' ').find(|&key| object.get(key).is_some_and(present))
}

fn present(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => (1..=5).contains(&items.len()),
        Value::Number(_) | Value::Bool(_) => true,
        Value::Null | Value::Object(_) => false,
    }
}

/// Secrets and links are useless when cut, and some are shown only once.
pub(super) fn is_uncut(key: &str) -> bool {
    let routine = ["status_url", "batch_status_url", "resource_url", "avatar_url", "logo_url", "icon_url"];
    ["key", "api_key", "secret", "token", "plaintext_key"].contains(&key)
        || (["_secret", "_token", "url"].iter().any(|end| key.ends_with(end)) && !routine.contains(&key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_is_id_label_then_fields() {
        let project = json!({"id": "p", "name": "A\tb", "slug": "a-b", "project_type": "standard", "type": "x", "member_count": 0});
        assert_eq!(line(&project), "p\tA b\tslug=a-b\ttype=standard\tmembers=0");
        let token = "t".repeat(90);
        let minted = json!({"subject": "s", "slug": "s", "token": token, "status_url": "u", "error": {"code": "late"}});
        assert_eq!(line(&minted), format!("-\ts\terror=late\ttoken={token}"));
    }

    #[test]
    fn other_shapes_show_every_field() {
        assert_eq!(line(&json!({"a": {"b": 1}, "c": null, "rows": [{"id": "x"}]})), "a.b=1\nrows\tx");
        assert_eq!(lines(&json!({"data": [{"id": "x"}], "has_more": true, "total": 1})), ["x", "total=1"]);
    }
}
