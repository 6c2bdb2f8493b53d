//! A checkout of this project: its snapshot, and what is declared and written on top of it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    diff::{Contract, Declared},
    edits::files_under,
};
use crate::{
    Error, Result,
    emit::{
        Files,
        cli::{Arg, Cli},
    },
    model::{Api, Operation},
    snapshot::{ALLOWLIST, Snapshot, operation_pointer},
};

const COMMANDS: &str = "cli/commands";
const TOOLS: &str = "mcp/tools";
/// The client's hand-written code. The local engine serves operations, which is not using them.
const CODE: [&str; 3] = ["cli/src", "mcp/src", "sdk/src"];
pub(super) const REFERENCE: &str = "docs/reference";

/// The folders of a checkout.
#[derive(Debug, Clone)]
pub struct Checkout {
    /// The folder that holds the workspace's `Cargo.toml`.
    pub root: PathBuf,
    /// The snapshot folder.
    pub snapshot: PathBuf,
}

impl Checkout {
    /// The checkout around this snapshot folder.
    pub fn around(snapshot: &Path) -> Self {
        Self { root: snapshot.parent().unwrap_or(snapshot).into(), snapshot: snapshot.into() }
    }

    /// The checkout that holds `dir`, if one does.
    pub fn above(dir: &Path) -> Option<Self> {
        let mut candidates = dir.ancestors().map(|dir| dir.join("snapshots"));
        candidates.find(|snapshot| snapshot.join(ALLOWLIST).is_file()).map(|snapshot| Self::around(&snapshot))
    }

    /// Whether the declarations are here, as they are not beside a bare copy of the snapshot.
    fn is_whole(&self) -> bool {
        self.root.join(COMMANDS).is_dir()
    }

    /// `snapshot` as one side of a comparison, less any allowlisted operation that it lacks.
    pub fn contract(&self, snapshot: &Snapshot) -> Result<Contract> {
        let mut snapshot = snapshot.clone();
        let Snapshot { allowlist, public, undocumented, .. } = &mut snapshot;
        allowlist.retain(|route| serves(public, route) || serves(undocumented, route));
        let api = snapshot.api()?;
        let source = Value::from_iter([("public", snapshot.public), ("undocumented", snapshot.undocumented)]);
        Ok(Contract { declared: Some(self.declared(&api)), api, source })
    }

    fn declared(&self, api: &Api) -> Declared {
        let mut declared = Declared::default();
        let commands = if self.is_whole() { Cli::load(api, &self.root.join(COMMANDS)) } else { Cli::generated(api) };
        for outcome in [commands.map(|cli| promised_by(&cli))] {
            match outcome {
                Ok(items) => declared.items.extend(items),
                Err(fault) => {
                    let root = self.root.join("").display().to_string();
                    declared.faults.insert(fault.to_string().trim_start_matches(&root).into());
                }
            }
        }
        declared
    }

    /// The pages of `docs/reference/`.
    pub(super) fn reference(&self, _api: &Api) -> Result<Files> {
        Ok(Files::default())
    }

    /// Runs the gates on the snapshot, and returns what is worth knowing but is no fault.
    pub fn verify(&self) -> Result<Vec<String>> {
        let snapshot = Snapshot::load(&self.snapshot)?;
        let api = snapshot.api()?;
        if self.is_whole() {
            self.check_declarations(&api)?;
            self.check_allowlist(&snapshot.allowlist, &api)?;
        }
        Ok(notes(&snapshot, &api))
    }

    pub(super) fn check_declarations(&self, api: &Api) -> Result<()> {
        self.declared(api)
            .faults
            .pop_first()
            .map_or(Ok(()), |fault| Err(Error::at("a declaration does not fit", fault)))
    }

    fn check_allowlist(&self, allowlist: &BTreeSet<String>, api: &Api) -> Result<()> {
        let files = [COMMANDS, TOOLS].into_iter().chain(CODE).flat_map(|dir| files_under(&self.root.join(dir)));
        // With no white space, a call reads the same however it is wrapped.
        let text: String = files.filter_map(|path| fs::read_to_string(path).ok()).collect();
        let text: String = text.split_whitespace().collect();
        let used = |operation @ Operation { method, path, area, name, .. }: &Operation| {
            let quoted =
                [format!("\"{method}{path}\""), format!("\"{}\"", operation.id()), format!(".{area}().{name}(")];
            let descriptor = format!("{area}::{}", name.to_uppercase());
            let longer = |c: char| c.is_ascii_uppercase() || c == '_';
            quoted.iter().any(|mention| text.contains(mention))
                || text.split(&descriptor).skip(1).any(|rest| !rest.starts_with(longer))
        };
        let unused: Vec<_> =
            allowlist.iter().filter(|route| !api.operation(route).is_some_and(used)).cloned().collect();
        if unused.is_empty() {
            return Ok(());
        }
        let advice = "To fix: use each in a command or tool, or remove its line and run `beakr-codegen pin`";
        Err(Error::at(ALLOWLIST, format!("nothing uses {}. {advice}", unused.join(", "))))
    }
}

/// Every way to spell a command or one of its flags.
fn promised_by(cli: &Cli) -> Vec<String> {
    let mut items = Vec::new();
    for command in &cli.commands {
        let flags: Vec<_> = command.args.iter().flat_map(Arg::spellings).collect();
        for path in [&command.path].into_iter().chain(&command.also).chain(&command.aliases) {
            items.extend(Declared::items(format!("command `beakr {path}`"), "flag", &flags));
        }
    }
    items
}

/// The model's warnings, and each allowlisted operation that has become documented.
pub(super) fn notes(snapshot: &Snapshot, api: &Api) -> Vec<String> {
    let documented = snapshot.allowlist.iter().filter(|route| serves(&snapshot.public, route));
    let documented = documented.map(|route| format!("{route} is now documented, so it can leave {ALLOWLIST}"));
    documented.chain(api.warnings.iter().cloned()).collect()
}

/// Whether `document` has the operation `METHOD /path`.
pub(super) fn serves(document: &Value, route: &str) -> bool {
    document.pointer(&operation_pointer(route)).is_some()
}

/// Whether `document` is the engine's internal contract or part of it, which must never pass for the public one.
pub(super) fn is_internal(document: &Value, snapshot: &Snapshot) -> bool {
    let undocumented: Vec<_> = snapshot.allowlist.iter().filter(|route| !serves(&snapshot.public, route)).collect();
    let served = undocumented.iter().filter(|route| serves(document, route)).count();
    served > 1 && served * 2 > undocumented.len()
}

/// Whether `document` is a version of the snapshot's API: most of its paths have pinned names.
pub(super) fn is_ours(document: &Value, snapshot: &Snapshot) -> bool {
    let pinned: BTreeSet<_> = snapshot.names.operations.keys().filter_map(|route| route.split(' ').nth(1)).collect();
    let paths: Vec<_> = document["paths"].as_object().into_iter().flat_map(|paths| paths.keys()).collect();
    let known = paths.iter().filter(|path| pinned.contains(path.as_str())).count();
    known * 2 > pinned.len() || known * 2 > paths.len() && document["info"]["title"] == snapshot.public["info"]["title"]
}
