//! Values as text, and text as values.

use beakr_runtime::{Error, ErrorKind, Result, text};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The value at a dotted path, or `null`.
pub fn lookup<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, key| &value[key])
}

/// A value as text: a string as it is, `null` as nothing, anything else as JSON.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// One tab-separated line, with the whitespace in each cell collapsed.
pub fn cells(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().map(|cell| text::one_line(cell.as_ref())).collect::<Vec<_>>().join("\t")
}

/// One word of a shell command, on one line.
pub fn quote(word: &str) -> String {
    let word = word.replace(['\n', '\r', '\0'], " ");
    shlex::try_quote(&word).map(Into::into).unwrap_or_default()
}

/// Decodes a reply for a view or a flow.
pub fn decode<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|cause| {
        Error::new(ErrorKind::Decode, format!("Cannot read the reply: {cause}."))
            .with_fix("use --json to see it as it came")
    })
}
