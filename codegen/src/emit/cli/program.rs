//! A whole program: its commands, declared and generated, as one tree.

use std::{collections::BTreeSet, path::Path};

use super::{App, Cli, Group, api, command::Compiled, declaration, tokens};
use crate::{
    Error, Result,
    emit::{
        Files,
        source::{APP, Source},
    },
    model::Api,
    snapshot::read_toml,
};

/// A command line program, ready to be emitted.
#[derive(Debug, Clone)]
pub struct Program {
    app: App,
    groups: Vec<Group>,
    commands: Vec<Compiled>,
}

impl Program {
    /// The program that the TOML files of `dir` declare.
    pub fn load(api: &Api, dir: &Path) -> Result<Self> {
        let app = if dir.join(APP).exists() { read_toml(&dir.join(APP))? } else { App::default() };
        Self::new(&api.clone().into(), app, &Source::in_folder(dir)?)
    }

    /// A command for each public operation, plus those that `sources` declare.
    pub fn new(api: &Api, app: App, sources: &[Source]) -> Result<Self> {
        let (mut groups, mut commands, mut declared) = (Vec::new(), Vec::new(), Vec::new());
        for source in sources {
            let (its_groups, its_commands) = declaration::read(api, &app, source)?;
            let paths = its_commands.iter().flat_map(|compiled| compiled.command.paths());
            let paths = its_groups.iter().map(|group| &group.path).chain(paths);
            declared.extend(paths.map(|words| (source, words.clone())));
            groups.extend(its_groups);
            commands.extend(its_commands);
        }
        let (areas, generated) = api::commands(api, &app, &groups, &commands)?;
        let mut known: BTreeSet<_> = areas.iter().map(|group| group.path.clone()).collect();
        known.extend(generated.iter().map(|compiled| compiled.command.path.clone()));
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
        commands.sort_by(|a, b| a.command.path.cmp(&b.command.path));
        Ok(Self { app, groups, commands })
    }

    /// Its groups and commands.
    pub fn cli(&self) -> Cli {
        let commands = self.commands.iter().map(|compiled| compiled.command.clone()).collect();
        Cli { groups: self.groups.clone(), commands }
    }

    /// `commands.rs`, the tree, and `args.rs`, the typed arguments of each flow.
    ///
    /// The crate that includes them provides a `Context` that is the runtime's `App`, a module `args` for the
    /// second file, and under `commands` the functions that the declarations name.
    pub fn emit(&self, api: &Api) -> Result<Files> {
        let mut files = Files::default();
        files.add_rust("commands.rs", tokens::program(api, &self.app, &self.groups, &self.commands)?)?;
        files.add_rust("args.rs", tokens::flow_arguments(&self.commands))?;
        Ok(files)
    }
}

impl From<Cli> for Program {
    fn from(Cli { groups, commands }: Cli) -> Self {
        Self { app: App::default(), groups, commands: commands.into_iter().map(Compiled::new).collect() }
    }
}
