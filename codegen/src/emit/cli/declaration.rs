//! Reads `commands/*.toml`, and checks that the paths in them form one tree.

use std::{collections::BTreeSet, fs, path::Path};

use serde::{Deserialize, Deserializer, de::Error as _};

use super::{Arg, Cli, Command, Group, compile};
use crate::{Error, Result, model::Api, snapshot::read_toml};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    group: Vec<Group>,
    #[serde(default)]
    command: Vec<Command>,
}

pub(super) fn load(api: &Api, dir: &Path, cli: &mut Cli) -> Result<()> {
    let entries =
        fs::read_dir(dir).map_err(|cause| Error::at(dir.display(), cause))?.flatten().map(|entry| entry.path());
    let files: BTreeSet<_> =
        entries.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect();
    let mut known: BTreeSet<_> = cli.groups.iter().map(|group| group.path.clone()).collect();
    known.extend(cli.commands.iter().map(|command| command.path.clone()));
    let mut declared = Vec::new();
    for path in &files {
        let file: File = read_toml(path)?;
        declared.extend(file.group.iter().map(|group| (path, group.path.clone())));
        cli.groups.extend(file.group);
        for mut command in file.command {
            compile::declared(api, &mut command)
                .map_err(|problem| Error::at(format!("{}: `{}`", path.display(), command.path), problem))?;
            declared.extend(
                [&command.path]
                    .into_iter()
                    .chain(&command.also)
                    .chain(&command.aliases)
                    .map(|words| (path, words.clone())),
            );
            cli.commands.push(command);
        }
    }
    let fault = |(file, words): &(&std::path::PathBuf, String), problem| {
        Err(Error::at(format!("{}: `{words}`", file.display()), problem))
    };
    if let Some(twice) = declared.iter().find(|(_, words)| !known.insert(words.clone())) {
        return fault(twice, "another command or group has this path");
    }
    match declared.iter().find(|(_, words)| words.rsplit_once(' ').is_some_and(|(parent, _)| !known.contains(parent))) {
        Some(orphan) => fault(orphan, "its group is not declared"),
        None => Ok(()),
    }
}

/// Each entry is a table, or just the name of a field.
pub(super) fn arguments<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Arg>, D::Error> {
    let read = |entry| match entry {
        toml::Value::String(field) => Ok(Arg { field: Some(field), ..Arg::default() }),
        table => table.try_into().map_err(D::Error::custom),
    };
    Vec::<toml::Value>::deserialize(deserializer)?.into_iter().map(read).collect()
}
