//! What a program is.

use beakr_runtime::{
    Described, Error, Operation,
    catalog::{Load, Reader, Value, keys, load_structs},
    text,
};

use crate::{Command, Node, output::Style};

/// A command line program. The generator fills in what `app.toml` declares, and the application adds the rest.
#[derive(Debug, Clone, Copy)]
pub struct Program {
    /// Its name and purpose, with its commands below.
    pub root: &'static Node,
    /// The name that `--version` prints.
    pub package: &'static str,
    /// The version that `--version` prints.
    pub version: &'static str,
    /// The end of `--help`.
    pub start_here: &'static str,
    /// The start of `help --agent`.
    pub for_agents: &'static str,
    /// The group that holds a command for each operation; nothing if they are at the top.
    pub api: &'static str,
    /// Global switches of its own.
    pub switches: &'static [Switch],
    /// Global flags of its own that take a value.
    pub options: &'static [Switch],
    /// The spellings of the switches with which no command line fails.
    pub never_fails: &'static [&'static str],
    /// What it was read from.
    pub catalog: &'static Reader,
    /// The fields to prefer when a reply is summarised.
    pub style: &'static Style,
    /// The exit code of an error, where its kind does not settle that.
    pub exit_code: fn(&Error) -> Option<u8>,
    /// What the server lacks, for help to mark. It is given those of `switches` that were typed.
    pub gaps: fn(&[&str]) -> Option<Gaps>,
    /// Hides the credentials in a message.
    pub mask: fn(&str) -> String,
}

/// A global flag that one program adds. A suggested command repeats it.
#[derive(Debug, Clone, Copy)]
pub struct Switch {
    /// Its spelling, with the dashes.
    pub flag: &'static str,
    /// Its help.
    pub help: &'static str,
}

/// A server that has only part of the contract.
#[derive(Debug, Clone, Copy)]
pub struct Gaps {
    /// Whether it has an operation.
    pub serves: fn(&Operation) -> bool,
    /// What help adds to a command that it cannot run.
    pub mark: &'static str,
}

load_structs! { Switch { flag, help } }

impl Load for Program {
    fn load(value: &Value, catalog: &'static Reader) -> Option<Self> {
        Some(Self {
            root: catalog.part(&value["root"])?,
            package: "",
            version: "",
            start_here: catalog.part(&value["start_here"])?,
            for_agents: catalog.part(&value["for_agents"])?,
            api: catalog.part(&value["api"])?,
            switches: catalog.part(&value["switches"])?,
            options: catalog.part(&value["options"])?,
            never_fails: catalog.part(&value["never_fails"])?,
            catalog,
            style: &Style::PLAIN,
            exit_code: |_| None,
            gaps: |_| None,
            mask: |text| text.into(),
        })
    }
}

impl Program {
    /// The line that help gives `node`: marked, if the server has nothing that it or those below it call.
    pub(crate) fn about(&self, node: &Node, gaps: Option<Gaps>) -> String {
        let mark = gaps.filter(|gaps| self.lacks(node, gaps.serves)).map(|gaps| format!(" {}", gaps.mark));
        // Many documents say nothing of an area, so its commands speak for it.
        let names = || text::clip(&node.listed().map(|child| child.name).collect::<Vec<_>>().join(", "), 70);
        let about = if node.about.is_empty() { names() } else { node.about.into() };
        about + &mark.unwrap_or_default()
    }

    fn lacks(&self, node: &Node, serves: fn(&Operation) -> bool) -> bool {
        let cannot_run = |command: &Command| match command.operation {
            _ if command.needs.and_then(|id| self.route(id)).is_some_and(|needed| !serves(needed)) => true,
            Some(main) if command.flow.is_none() => !serves(main),
            main => {
                let all: Vec<_> = main.into_iter().chain(command.uses.iter().filter_map(|id| self.route(id))).collect();
                !all.is_empty() && !all.into_iter().any(serves)
            }
        };
        node.command().is_none_or(cannot_run) && node.listed().all(|child| self.lacks(child, serves))
    }

    /// The program that `catalog` holds, with no name or version for `--version` yet.
    pub fn read(catalog: &'static Reader) -> Self {
        *catalog.get(keys::PROGRAM)
    }

    /// Every route of its contract.
    pub(crate) fn routes(&self) -> &'static [Described] {
        self.catalog.get::<&[_]>(keys::ROUTES)
    }

    pub(crate) fn route(&self, id: &str) -> Option<&'static Operation> {
        self.catalog.find(id)
    }

    /// What a person types to run it.
    pub fn name(&self) -> &'static str {
        self.root.name
    }

    /// What its environment variables start with: its name, in capitals.
    pub fn prefix(&self) -> String {
        self.name().to_uppercase().replace('-', "_")
    }

    /// The value of the environment variable `PREFIX_name`, unless it is blank.
    pub fn variable(&self, name: &str) -> Option<String> {
        let value = std::env::var(format!("{}_{name}", self.prefix())).ok()?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}
