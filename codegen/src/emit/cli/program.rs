//! A whole program: its commands, declared and generated, as one tree.

use std::{collections::BTreeSet, path::Path};

use serde::Deserialize;

use beakr_model::catalog::{Writer, commands};

use super::{App, Command, Group, tokens};
use crate::{
    Error, Result,
    emit::{
        Files,
        source::{APP, Source},
    },
    model::Api,
    snapshot::read_toml,
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    group: Vec<Group>,
    /// Each is read by itself, so that a fault can name its command.
    command: Vec<toml::Table>,
}

/// A command line program, ready to be emitted.
#[derive(Debug, Clone)]
pub struct Cli {
    app: App,
    /// The words that only lead to other commands, sorted by path.
    pub groups: Vec<Group>,
    /// The commands, sorted by path.
    pub commands: Vec<Command>,
}

impl Cli {
    /// The program that the TOML files of `dir` declare.
    pub fn load(api: &Api, dir: &Path) -> Result<Self> {
        let app = if dir.join(APP).exists() { read_toml(&dir.join(APP))? } else { App::default() };
        Self::new(api, app, &Source::in_folder(dir)?)
    }

    /// A command for each public operation, plus those that `sources` declare.
    pub fn new(api: &Api, app: App, sources: &[Source]) -> Result<Self> {
        let (mut groups, mut commands, mut declared) = (Vec::new(), Vec::new(), Vec::new());
        for source in sources {
            let file: File = source.parse()?;
            declared.extend(file.group.iter().map(|group| (source, group.path.clone())));
            groups.extend(file.group);
            for table in file.command {
                let path = table.get("path").and_then(toml::Value::as_str).unwrap_or_default();
                let place = format!("{}: `{path}`", source.name);
                let mut command: Command =
                    table.try_into().map_err(|cause| Error::at(&place, cause.to_string().trim_end()))?;
                commands::declared(api, &app, &mut command).map_err(|problem| Error::at(&place, problem))?;
                declared.extend(command.paths().map(|words| (source, words.clone())));
                commands.push(command);
            }
        }
        let (areas, generated) = commands::generated(api, &app, &groups, &commands)?;
        let mut known: BTreeSet<_> = areas.iter().map(|group| group.path.clone()).collect();
        known.extend(generated.iter().map(|command| command.path.clone()));
        let fault = |(source, words): &(&Source, String), problem| {
            Err(Error::at(format!("{}: `{words}`", source.name), problem))
        };
        if let Some(twice) = declared.iter().find(|(_, words)| !known.insert(words.clone())) {
            return fault(twice, "another command or group has this path");
        }
        let is_orphan = |words: &str| words.rsplit_once(' ').is_some_and(|(parent, _)| !known.contains(parent));
        if let Some(orphan) = declared.iter().find(|(_, words)| is_orphan(words)) {
            return fault(orphan, "its group is not declared");
        }
        groups.extend(areas);
        groups.sort_by(|a, b| a.path.cmp(&b.path));
        commands.extend(generated);
        commands.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { app, groups, commands })
    }

    /// What a person types to run it.
    pub fn name(&self) -> &str {
        &self.app.name
    }

    /// `commands.catalog`; `commands.rs`, which embeds that; and `args.rs`, the typed arguments of each flow.
    ///
    /// The crate that includes them provides a `Context` that is the runtime's `App`, a module `args` for the
    /// last file, and under `commands` the functions that the declarations name.
    pub fn emit(&self, api: &Api) -> Result<Files> {
        let mut files = Files::default();
        files.add_rust("commands.rs", tokens::program(&self.app, &self.commands)?)?;
        files.0.insert(tokens::CATALOG.into(), self.catalog(api).text());
        files.add_rust("args.rs", tokens::flow_arguments(&self.commands))?;
        Ok(files)
    }

    pub(crate) fn catalog(&self, api: &Api) -> Writer {
        commands::program(api, &self.app, &self.groups, &self.commands)
    }
}
