//! The commands and tools that a program promises, in the words that the diff reports.

use std::path::Path;

use super::program;
use crate::{
    emit::{
        cli::{Arg, Cli},
        mcp::Tool,
    },
    maintain::diff::Declared,
    model::Api,
};

/// Those of the emitted crate in `dir`, whose program has this name, if it has one.
pub fn of(api: &Api, name: Option<&str>, dir: &Path) -> Declared {
    let (mut declared, mut api) = (Declared::default(), api.clone());
    api.ask_before_deleting();
    match name.map(|name| program::declare(&api, name, "sdk", dir)) {
        Some(Ok((cli, server))) => declared.items.extend(commands(&cli).into_iter().chain(tools(&server.tools))),
        Some(Err(fault)) => {
            _ = declared.faults.insert(fault.to_string().replace(&dir.join("").display().to_string(), ""))
        }
        None => {}
    }
    declared
}

/// Every way to spell a command or one of its flags.
pub fn commands(cli: &Cli) -> Vec<String> {
    let mut items = Vec::new();
    for command in &cli.commands {
        let flags: Vec<_> = command.args.iter().flat_map(Arg::spellings).collect();
        for path in command.paths() {
            items.extend(Declared::items(format!("command `{} {path}`", cli.name()), "flag", &flags));
        }
    }
    items
}

/// Every tool, and every name for one of its parameters.
pub fn tools(tools: &[Tool<'_>]) -> Vec<String> {
    let items = |tool: &Tool<'_>| {
        let names = tool.parameters.iter().flat_map(|parameter| parameter.aliases.iter().chain([&parameter.name]));
        Declared::items(format!("tool `{}`", tool.name), "parameter", &names.cloned().collect::<Vec<_>>())
    };
    tools.iter().flat_map(items).collect()
}
