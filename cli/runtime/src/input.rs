//! Reads what a person passes as a file or on standard input.

use std::{fs::File, io::Read, path::Path};

use beakr_runtime::{Error, Result};
use serde_json::Value;

/// The most that an argument may hold.
const MAX_BYTES: u64 = 64 << 20;
/// The most that a file in a request may hold. It is kept in memory, so that the request can be sent again.
const MAX_UPLOAD_BYTES: u64 = 2 << 30;

/// The bytes of a file, or of standard input for `-`.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    read(path, MAX_UPLOAD_BYTES)
}

/// The text of a file, or of standard input for `-`, with LF line ends and no byte order mark.
pub fn text(path: &Path) -> Result<String> {
    match encoding_rs::UTF_8.decode(&read(path, MAX_BYTES)?) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(Error::usage(format!("{} is not UTF-8 text.", name(path))).with_fix("save it as UTF-8")),
    }
}

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().take(limit + 1).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)),
    };
    if read.map_err(|cause| Error::io("read", path, cause))? as u64 > limit {
        return Err(Error::usage(format!("{} is larger than {} MiB.", name(path), limit >> 20)));
    }
    Ok(bytes)
}

/// The value of a JSON option called `label`: the JSON itself, `@file`, or `-` for standard input.
pub fn json(label: &str, given: &str) -> Result<Value> {
    let (source, content) = match source(given) {
        Some(path) => (name(path), text(path)?),
        None => (label.into(), given.into()),
    };
    beakr_runtime::number::from_json(&content)
        .map_err(|cause| Error::usage(format!("{source} is not valid JSON: {cause}.")))
}

/// The file that `@file` or `-` stands for.
pub(crate) fn source(given: &str) -> Option<&Path> {
    given.strip_prefix('@').or(Some(given).filter(|given| *given == "-")).map(Path::new)
}

/// What a message calls `path`.
pub fn name(path: &Path) -> String {
    if path == Path::new("-") { "Standard input".into() } else { path.display().to_string() }
}

/// Asks a person a yes-or-no question. Anything but yes is no.
pub fn ask(question: &str) -> bool {
    prompt(&format!("{question} [y/N] ")).is_some_and(|answer| ["y", "yes"].contains(&&*answer.to_lowercase()))
}

/// Asks a person for a line, and trims it. There is none once their input has ended.
pub fn prompt(question: &str) -> Option<String> {
    _ = std::io::Write::write_all(&mut std::io::stderr(), beakr_runtime::text::printable(question).as_bytes());
    Some(std::io::stdin().lines().next()?.ok()?.trim().into())
}
