//! Keeps the secrets that an agent has seen out of what it stores.

use beakr_sdk::{api, redact::redact, runtime::Object};
use serde_json::Value;

/// Writes that redact for themselves, or whose arguments only name what is stored.
static PASSED_OVER: [&str; 5] =
    ["remember", "import_conversation", api::conversations::IMPORT.id, "forget", "upload_files"];
/// Arguments that find what is there already, which is how a secret is taken out of a page.
const FINDING: [&str; 4] = ["find", "old_rows", "key", "source_ref"];

/// Redacts the arguments of the tool or operation `name`, and says how many secrets they held.
pub fn screen(name: &str, arguments: &mut Object) -> usize {
    if PASSED_OVER.contains(&name) { 0 } else { in_fields(arguments) }
}

fn in_fields(fields: &mut Object) -> usize {
    fields.iter_mut().filter(|(name, _)| !FINDING.contains(&name.as_str())).map(|(_, value)| in_value(value)).sum()
}

fn in_value(value: &mut Value) -> usize {
    match value {
        Value::String(text) => {
            let (clean, count) = redact(text);
            if count > 0 {
                *text = clean.into();
            }
            count
        }
        Value::Array(items) => items.iter_mut().map(in_value).sum(),
        Value::Object(fields) => in_fields(fields),
        _ => 0,
    }
}
