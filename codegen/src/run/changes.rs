//! What a new contract changes for someone who types the program's commands.

use std::collections::BTreeMap;

use beakr_model::catalog::schema;

use crate::{
    emit::cli::{Cli, Command},
    model::Api,
};

/// One sentence for each change.
pub(super) fn between((old, old_cli): (Api, Cli), (new, new_cli): (Api, Cli)) -> Vec<String> {
    let (before, after) = (commands(&old, &old_cli), commands(&new, &new_cli));
    let values = |api: &Api, command: &Command| {
        let operation = api.operation(command.operation.as_ref()?)?;
        Some((schema::inputs(api, operation), api.reply_fields(operation)))
    };

    let address = |api: &Api| api.servers.first().cloned().unwrap_or("not given".into());
    let (was, is) = (address(&old), address(&new));
    let mut lines = Vec::from_iter((was != is).then(|| format!("The API's address was {was}, and is now {is}.")));
    if old.schemes != new.schemes {
        lines.push("The ways to sign in have changed; `auth status` lists them.".into());
    }
    lines.extend(before.keys().filter(|path| !after.contains_key(*path)).map(|path| format!("`{path}` is gone.")));
    for (path, (route, command)) in &after {
        let Some((old_route, old_command)) = before.get(path) else {
            lines.push(format!("`{path}` is new: {route}."));
            continue;
        };
        let (had, has) = (arguments(old_command), arguments(command));
        let lacking = |from: &[String], other: &[String]| {
            Vec::from_iter(from.iter().filter(|it| !other.contains(it)).cloned()).join(", ")
        };
        let parts = [
            ("now calls", if route == old_route { String::new() } else { format!("{route}, in place of {old_route}") }),
            ("no longer takes", lacking(&had, &has)),
            ("now takes", lacking(&has, &had)),
        ];
        let parts: Vec<_> =
            parts.iter().filter(|it| !it.1.is_empty()).map(|(verb, it)| format!("{verb} {it}")).collect();
        if !parts.is_empty() {
            lines.push(format!("`{path}` {}.", parts.join("; ")));
        } else if values(&old, old_command) != values(&new, command) {
            lines.push(format!("`{path}` has changed in the values that it takes or gives."));
        }
    }
    lines
}

/// Each command that sends an operation, with where that goes.
fn commands<'a>(api: &Api, cli: &'a Cli) -> BTreeMap<&'a str, (String, &'a Command)> {
    let route =
        |it: &crate::model::Operation| format!("{} {}{}", it.method, it.server.as_deref().unwrap_or(""), it.path);
    let routes: BTreeMap<_, _> = api.operations.iter().map(|operation| (operation.id(), route(operation))).collect();
    let entry = |it: &'a Command| Some((&*it.path, (routes.get(it.operation.as_ref()?)?.clone(), it)));
    cli.commands.iter().filter_map(entry).collect()
}

fn arguments(command: &Command) -> Vec<String> {
    let (placed, flags): (Vec<_>, Vec<_>) = command.args.iter().partition(|arg| arg.is_positional());
    let placed = placed.iter().zip(1..).map(|(arg, place)| format!("{} as argument {place}", arg.value_name));
    placed.chain(flags.iter().map(|arg| format!("--{}", arg.flag))).collect()
}
