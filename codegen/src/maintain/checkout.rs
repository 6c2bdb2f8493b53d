//! A checkout of this project: its snapshot, and what is declared and written on top of it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    diff::{Contract, Declared},
    edits::{Edits, files_under},
    package::declared,
    project::REFERENCE,
};
use crate::{
    Error, Result,
    emit::{
        cli::{App, Cli},
        mcp::{self, Tool},
        reference,
    },
    model::{Api, Operation},
    snapshot::{ALLOWLIST, Snapshot, operation_pointer},
};

const COMMANDS: &str = "cli/commands";
const TOOLS: &str = "mcp/tools";
/// The client's hand-written code. The local engine serves operations, which is not using them.
const CODE: [&str; 5] = ["agents/src", "cli/src", "mcp/src", "sdk/src", "web/src"];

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
        Ok(Contract {
            declared: Some(self.declared(&api)),
            api,
            documents: vec![snapshot.document()?, snapshot.undocumented],
        })
    }

    fn commands(&self, api: &Api) -> Result<Cli> {
        if self.is_whole() { Cli::load(api, &self.root.join(COMMANDS)) } else { Cli::new(api, App::default(), &[]) }
    }

    fn tools<'a>(&self, api: &'a Api) -> Result<Vec<Tool<'a>>> {
        if self.is_whole() { Ok(mcp::Server::load(api, &self.root.join(TOOLS))?.tools) } else { Ok(Vec::new()) }
    }

    fn declared(&self, api: &Api) -> Declared {
        let mut declared = Declared::default();
        for outcome in
            [self.commands(api).map(|cli| declared::commands(&cli)), self.tools(api).map(|all| declared::tools(&all))]
        {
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

    /// The edits that make `docs/reference/` hold exactly the pages of `api`.
    pub(super) fn reference(&self, api: &Api) -> Result<Edits> {
        let (dir, mut edits) = (self.root.join(REFERENCE), Edits::default());
        if self.is_whole() {
            files_under(&dir).into_iter().for_each(|path| edits.remove(path));
            let cli = self.commands(api)?;
            let everyday = "Every command also takes the [global flags](../cli.md#global-flags). [`beakr api`](api.md) has its own page.";
            let generated =
                "One command for each documented operation. [The CLI guide](../cli.md#beakr-api) explains their flags.";
            let tools = "Generated from `mcp/tools/` and the contract; do not edit. [The MCP server](../mcp.md) covers their use.";
            edits.write(
                dir.join("commands.md"),
                reference::commands(api, &cli, |it| !it.generated, "Commands", everyday),
            );
            edits
                .write(dir.join("api.md"), reference::commands(api, &cli, |it| it.generated, "`beakr api`", generated));
            edits.write(dir.join("sdk.md"), reference::methods(api, "beakr-sdk", "beakr"));
            edits.write(dir.join("mcp-tools.md"), mcp::reference(api, &self.tools(api)?, tools));
        }
        Ok(edits)
    }

    pub(super) fn require_whole(&self) -> Result<()> {
        let missing = || Error::at(self.root.join(COMMANDS).display(), "is missing. To fix: run this in a checkout");
        if self.is_whole() { Ok(()) } else { Err(missing()) }
    }

    pub(super) fn run_gates(&self) -> Result<Vec<String>> {
        let snapshot = Snapshot::load(&self.snapshot)?;
        let api = snapshot.api()?;
        if self.is_whole() {
            self.commands(&api)?;
            self.tools(&api)?;
            self.check_allowlist(&snapshot.allowlist, &api)?;
        }
        Ok(notes(&snapshot, &api))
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
