//! Agent tools: TOML declarations, checked against the contract and written as Rust and Markdown.
//!
//! The crate that includes the Rust provides `Tool`, `Parameter`, `Project`, `api`, `rt` and one
//! function for each tool in `handlers`.

mod declaration;
mod reference;
mod rust;
mod tool;

use std::{fs, path::Path};

pub use declaration::{Hint, Project, Tier};
pub use reference::reference;
pub use tool::{Parameter, Tool};

use super::Files;
use crate::{
    Error, Result,
    model::{Api, Audience, Operation},
    snapshot::read_toml,
};

/// The tools declared in the `.toml` files of `dir`: the eager tier first, each in declared order.
///
/// A tool that says `derived = true` has no parameters until it is given them by [`Tool::derive`].
pub fn read<'a>(api: &'a Api, dir: &Path) -> Result<Vec<Tool<'a>>> {
    let entries = fs::read_dir(dir).map_err(|cause| Error::at(dir.display(), cause))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let mut tools = Vec::<Tool<'a>>::new();
    for path in paths {
        let file: declaration::File = read_toml(&path)?;
        for declared in file.tool {
            let place = format!("{}: tool {}", path.display(), declared.name);
            if tools.iter().any(|tool| tool.name == declared.name) {
                return Err(Error::at(place, "is declared twice"));
            }
            tools.push(Tool::resolve(api, file.tier, declared).map_err(|problem| Error::at(place, problem))?);
        }
    }
    tools.sort_by_key(|tool| tool.tier);
    Ok(tools)
}

/// The operations that agents may call by name: the public ones, less any that mints a credential.
pub fn offered(api: &Api) -> impl Iterator<Item = &Operation> {
    api.operations
        .iter()
        .filter(|operation| operation.audience == Audience::Public && operation.selector.is_none())
        .filter(|operation| !operation.traits.mints)
}

/// `catalog.rs`, the tools and operations as static data, and `mcp-tools.md`, their reference.
pub fn emit(api: &Api, tools: &[Tool<'_>]) -> Result<Files> {
    let mut files = Files::default();
    files.add_rust("catalog.rs", rust::catalog(api, tools))?;
    files.0.insert("mcp-tools.md".into(), reference(api, tools));
    Ok(files)
}
