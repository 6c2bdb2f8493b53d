//! Reads an OpenAPI document in JSON or YAML, within stated limits.

use std::{fs::File, io::Read, path::Path};

use serde_json::Value;

use crate::{Error, Result};

/// The largest document that is read. Both parsers also stop at 128 levels of nesting.
pub const MAX_BYTES: u64 = 128 << 20;
/// Enough for a thread that reads a document at the limit of nesting, on every platform.
pub const STACK_BYTES: usize = 64 << 20;
const TOO_DEEP: &str = "nesting reaches the limit of 128";

/// A parsed document.
#[derive(Debug, Clone)]
pub struct Document {
    /// Its content.
    pub value: Value,
    /// The address that sent it, after any redirect. What it gives as relative is relative to this.
    pub address: Option<url::Url>,
    /// Its text, if that is JSON.
    json: Option<String>,
}

impl Document {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::at(path.display(), cause))?;
        Self::from_reader(&path.display().to_string(), file)
    }

    /// Reads a document that errors call `name`.
    pub fn from_reader(name: &str, source: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        source.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::at(name, cause))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::at(name, format!("is larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let text = str::from_utf8(&bytes)
            .map_err(|cause| Error::at(name, format!("{cause}. To fix: save the file as UTF-8")))?
            .trim_start_matches('\u{feff}');
        let is_json = match name.to_lowercase().rsplit('.').next() {
            Some("json") => true,
            Some("yaml" | "yml") => false,
            _ => text.trim_start().starts_with(['{', '[']),
        };
        let parsed = if is_json { serde_json::from_str(text).map_err(Into::into) } else { from_yaml(text) };
        let value =
            parsed.map_err(|cause| Error::at(name, cause.to_string().replace("recursion limit exceeded", TOO_DEEP)))?;
        Ok(Self { value, address: None, json: is_json.then(|| text.into()) })
    }

    /// The document as JSON. One that came as JSON keeps its layout.
    pub fn into_json(self) -> String {
        self.json.unwrap_or_else(|| format!("{:#}\n", self.value))
    }
}

fn from_yaml(text: &str) -> Result<Value, Box<dyn std::error::Error>> {
    // The YAML scanner takes quadratic time over open brackets before it applies its own limit. Those in
    // prose count here too, so this bound is far above it.
    const MAX_OPEN_BRACKETS: usize = 5000;
    let mut open = 0;
    for (number, line) in (1..).zip(text.lines()) {
        for byte in line.bytes() {
            open = (open + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
            if open > MAX_OPEN_BRACKETS {
                return Err(format!("{TOO_DEEP} at line {number}").into());
            }
        }
    }
    Ok(serde_norway::from_str::<super::yaml::Json>(text)?.0)
}
