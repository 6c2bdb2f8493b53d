//! `beakr files` and `beakr folders`.

use beakr_sdk::Result;
use serde_json::Value;

use crate::{Context, View, output};

pub fn list(cx: &Context, mut files: Vec<Value>) -> Result<View> {
    let line = |file: &Value| {
        let added = [("knowledge", file["knowledge_status"].as_str()), ("path", path(file))];
        let added =
            added.into_iter().filter_map(|(name, value)| Some(format!("\t{name}={}", output::cell(&value?.into()))));
        cx.out.compact_line(file) + &added.collect::<String>()
    };
    let lines: Vec<_> = files.iter().map(line).collect();
    // Where every file has a path to be named by, its id would only crowd that out.
    let id = files.iter().any(|file| file["metadata"]["path"].is_null()).then_some("id");
    for file in files.iter_mut().filter(|file| file.is_object()) {
        file["path"] = path(file).or(file["title"].as_str()).into();
    }
    let columns = ["path"].into_iter().chain(id).chain(["knowledge_status", "size_bytes", "updated_at"]);
    Ok(View::default().record(files.into(), &columns.collect::<Vec<_>>()).piped(lines))
}

/// Where the file is, or else where its uploader had it. The contract gives a file no folder.
fn path(file: &Value) -> Option<&str> {
    ["path", "relative_path"].iter().find_map(|key| file["metadata"][key].as_str())
}

pub fn folders(_: &Context, folders: Vec<Value>) -> Result<View> {
    let by_path = folders.iter().all(|folder| folder["path"].is_string());
    Ok(View::default().record(folders.into(), &[if by_path { "path" } else { "name" }, "id"]))
}
