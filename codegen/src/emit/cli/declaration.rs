//! Reads the files that declare commands.

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned};
use toml::{Table, Value};

use super::{App, Group, command::Compiled, compile};
use crate::{Error, Result, emit::source::Source, model::Api};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    group: Vec<Group>,
    #[serde(default)]
    command: Vec<Table>,
}

pub(super) fn read(api: &Api, app: &App, source: &Source) -> Result<(Vec<Group>, Vec<Compiled>)> {
    let file: File = source.parse()?;
    let compile = |table: Table| {
        let place = format!("{}: `{}`", source.name, table.get("path").and_then(Value::as_str).unwrap_or_default());
        let mut compiled = command(table).map_err(|cause| Error::at(&place, cause.to_string().trim_end()))?;
        compile::declared(api, app, &mut compiled).map_err(|problem| Error::at(&place, problem))?;
        Ok(compiled)
    };
    Ok((file.group, file.command.into_iter().map(compile).collect::<Result<_>>()?))
}

fn command(mut table: Table) -> Result<Compiled, toml::de::Error> {
    let builtin = table.remove("builtin").map(Value::try_into).transpose()?;
    let mut list = |key| table.remove(key).map_or(Ok(Vec::new()), Value::try_into);
    let (one_of, remarks) = (list("one_of")?, list("remarks")?);
    let (roles, into, also_sets) =
        (take(&mut table, "role")?, take(&mut table, "into")?, take(&mut table, "also_sets")?);
    Ok(Compiled { command: table.try_into()?, builtin, roles, into, also_sets, one_of, remarks })
}

/// Removes `key` from each argument that has it, and gives the values by position.
fn take<T: DeserializeOwned>(command: &mut Table, key: &str) -> Result<BTreeMap<usize, T>, toml::de::Error> {
    let args = command.get_mut("args").and_then(Value::as_array_mut).into_iter().flatten();
    let values = args.enumerate().filter_map(|(index, arg)| Some((index, arg.as_table_mut()?.remove(key)?)));
    values.map(|(index, value)| Ok((index, value.try_into()?))).collect()
}
