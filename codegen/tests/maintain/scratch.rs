//! A scratch copy of this checkout, and the real binary run inside it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use beakr_codegen::snapshot::{Manifest, PUBLIC, read_json};
use serde_json::{Value, json};

/// What the commands read, relative to the root.
const COPIED: [&str; 9] = [
    "Cargo.toml",
    "Cargo.lock",
    "snapshots",
    "cli/commands",
    "cli/plugin",
    "cli/src",
    "mcp/tools",
    "mcp/src",
    "sdk/src",
];

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The snapshot alone, as it would be before any release.
    pub fn snapshot() -> Self {
        Self::copy(&["snapshots"])
    }

    pub fn checkout() -> Self {
        Self::copy(&COPIED)
    }

    fn copy(parts: &[&str]) -> Self {
        let (scratch, root) = (Self::empty(), beakr_contract::dir().parent().unwrap());
        for file in parts.iter().flat_map(|part| files(&root.join(part))) {
            let name = file.strip_prefix(root).unwrap();
            if !name.starts_with("snapshots/release-base") {
                scratch.write(name, fs::read(&file).unwrap());
            }
        }
        let dir = scratch.path("snapshots");
        Manifest::of(&dir, Manifest::read(&dir).unwrap().origin).unwrap().write(&dir).unwrap();
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        read_json(&self.path(name)).unwrap()
    }

    pub fn replace(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, text.replacen(from, to, 1));
    }

    pub fn contents(&self, dir: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        files(&self.path(dir)).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    /// Runs `beakr-codegen`, expects exit code 0, and returns all that it printed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.run(arguments, 0)
    }

    /// The same, for exit code 1.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> String {
        self.run(arguments, 1)
    }

    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_beakr-codegen"));
        let output = command.args(arguments.split(' ')).current_dir(&self.0).env("no_proxy", "*").output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{text}");
        text
    }
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.exists().then(|| path.into())),
    }
}

/// The committed public document.
pub fn public() -> Value {
    read_json(&beakr_contract::dir().join(PUBLIC)).unwrap()
}

/// The committed public document, plus `POST /v1/widgets`.
pub fn with_widgets() -> Value {
    let mut document = public();
    let body = json!({"required": ["name"], "properties": {"name": {"type": "string"}, "size": {"type": "integer"}}});
    document["paths"]["/v1/widgets"] = json!({"post": {
        "operationId": "create_widget_v1_widgets_post",
        "summary": "Create a widget",
        "tags": ["public", "widgets"],
        "requestBody": {"required": true, "content": {"application/json": {"schema": body}}},
        "responses": {"204": {"description": "Created."}},
    }});
    document
}

/// A document whose one operation is `POST /things`.
pub fn document(operation: Value, schemas: Value) -> Value {
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Things", "version": "1"},
        "paths": {"/things": {"post": operation}},
        "components": {"schemas": schemas},
    })
}

pub fn content(schema: Value) -> Value {
    json!({"description": "", "content": {"application/json": {"schema": schema}}})
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
