//! A whole server: its tools, declared and generated.

use std::{collections::BTreeSet, path::Path};

use super::{App, Tool, declaration, offered, records};
use crate::{
    Error, Result,
    emit::{
        Files,
        source::{APP, Source},
    },
    model::Api,
    snapshot::read_toml,
};

/// Hosts send the listing with every prompt, so it stays below this many bytes.
const MAX_LISTING: usize = 19_500;
/// The longest name that every host takes.
const MAX_NAME: usize = 64;

/// An MCP server, ready to be emitted.
#[derive(Debug)]
pub struct Server<'a> {
    /// What its `app.toml` says.
    pub app: App,
    /// Its tools: the eager tier first, each in declared order.
    pub tools: Vec<Tool<'a>>,
}

impl<'a> Server<'a> {
    /// The server that the TOML files of `dir` declare.
    pub fn load(api: &'a Api, dir: &Path) -> Result<Self> {
        let unnamed = || App { handlers: true, ..App::default() };
        let app = if dir.join(APP).exists() { read_toml(&dir.join(APP))? } else { unnamed() };
        Self::new(api, app, &Source::in_folder(dir)?)
    }

    /// The tools that `sources` declare.
    pub fn new(api: &'a Api, app: App, sources: &[Source]) -> Result<Self> {
        let mut server = Self { app, tools: Vec::new() };
        sources.iter().try_for_each(|source| server.declare(api, source))?;
        Ok(server)
    }

    /// Adds the tools that `source` declares.
    pub fn declare(&mut self, api: &'a Api, source: &Source) -> Result<()> {
        let file: declaration::File<'a> = source.parse()?;
        for mut tool in file.tool {
            let place = format!("{}: tool {}", source.name, tool.name);
            if self.tools.iter().any(|other| other.name == tool.name) {
                return Err(Error::at(place, "is declared twice"));
            }
            tool.complete(api, &self.app).map_err(|problem| Error::at(place, problem))?;
            self.tools.push(Tool { tier: file.tier, ..tool });
        }
        self.tools.sort_by_key(|tool| tool.tier);
        Ok(())
    }

    /// Adds a tool for each operation, if the listing then stays small, and says whether it did.
    pub fn list_operations(&mut self, api: &'a Api) -> bool {
        let replaced = |id: String| self.tools.iter().any(|tool| tool.replaced() == Some(id.clone()));
        let operations = offered(api).filter(|operation| !replaced(operation.id()));
        let mut size = 0;
        let mut has_room = |tool: &Tool<'_>| {
            size += tool.listing(&self.app, false).to_string().len() + 1;
            size < MAX_LISTING
        };
        let declared_fit = self.tools.iter().all(&mut has_room);
        let added = operations.map(|operation| Some(Tool::of_operation(api, operation)).filter(&mut has_room));
        let Some(added) = added.collect::<Option<Vec<_>>>().filter(|_| declared_fit) else { return false };
        let mut names = BTreeSet::new();
        let fits = (self.tools.iter().chain(&added))
            .all(|tool| tool.name.len() <= MAX_NAME && tool.name.is_ascii() && names.insert(&tool.name));
        if fits {
            self.tools.extend(added);
        }
        fits
    }

    /// `tools.catalog`; `catalog.rs`, which embeds that; and `handlers.rs`, which runs the function that a tool names.
    ///
    /// The module that includes `catalog.rs` provides the SDK's `api`, and its runtime as `rt`. The one that includes
    /// `handlers.rs` provides the functions, the `Caller` that they take, and `answer`, which boxes what they give.
    pub fn emit(&self, api: &Api) -> Result<Files> {
        let mut files = Files::default();
        files.add_rust("catalog.rs", records::embedded())?;
        files.0.insert(records::CATALOG.into(), self.catalog(api).text());
        files.add_rust("handlers.rs", records::handlers(&self.app, &self.tools))?;
        Ok(files)
    }

    pub(crate) fn catalog(&self, api: &Api) -> beakr_model::catalog::Writer {
        records::catalog(api, &self.app, &self.tools)
    }
}
