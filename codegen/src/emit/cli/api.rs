//! `beakr api AREA ACTION`: one command for each public operation, with a flag for each input.

use std::collections::BTreeSet;

use super::{
    Arg, ArgKind, Cli, Command, GLOBAL_FLAGS, Group,
    compile::{self, flag},
};
use crate::{
    Error, Result, ident,
    model::{Api, Kind, Location, Operation, Output},
};

const OWN_FLAGS: [&str; 4] = ["all", "data", "out", "yes"];

pub(super) fn commands(api: &Api) -> Result<Cli> {
    let (mut cli, mut areas) = (Cli::default(), BTreeSet::new());
    cli.groups.push(Group {
        path: "api".into(),
        about: "Call any documented operation, and get its JSON".into(),
        hidden: false,
    });
    for operation in &api.operations {
        let Some((area, action)) = &operation.command else { continue };
        if areas.insert(area) {
            let about = api.areas.get(&ident::snake(area)).map_or("", |about| about.trim_end_matches('.'));
            cli.groups.push(Group { path: format!("api {area}"), about: about.into(), hidden: false });
        }
        let command = command(api, operation, format!("api {area} {action}"));
        cli.commands.push(command.map_err(|problem| Error::at(operation.route(), problem))?);
    }
    Ok(cli)
}

fn command(api: &Api, operation: &Operation, path: String) -> Result<Command, String> {
    let mut args = inputs(operation);
    if operation.body.is_some() {
        let help = "The whole body: JSON, @FILE, or - for standard input. Flags override its top-level keys";
        args.push(Arg { short: Some('d'), ..flag("data", ArgKind::Json, help) });
    }
    if api.row(operation).is_some() {
        args.push(Arg {
            key: "every_page".into(),
            ..flag("all", ArgKind::Switch, "Follow the cursor and print every row")
        });
    }
    if operation.output == Output::Bytes {
        args.push(Arg {
            short: Some('o'),
            value_name: "FILE".into(),
            ..flag("out", ArgKind::Path, "Save the reply to this file")
        });
    }
    for arg in &mut args {
        compile::complete(api, Some(operation), arg)?;
    }
    let scope = operation.scope.as_ref().map(|scope| format!("\nScope: {scope}")).unwrap_or_default();
    let mut command = Command {
        path,
        details: format!("{}\n\nRoute: {}{scope}", operation.description, operation.route()).trim_start().into(),
        operation: Some(operation.id()),
        args,
        confirm: operation.traits.destructive.then(|| format!("{}?", operation.summary)),
        generated: true,
        ..Command::default()
    };
    compile::finish(api, Some(operation), &mut command)?;
    Ok(command)
}

fn inputs(operation: &Operation) -> Vec<Arg> {
    let mut taken: BTreeSet<String> = GLOBAL_FLAGS.into_iter().chain(OWN_FLAGS).map(Into::into).collect();
    let mut args = Vec::new();
    for (index, input) in operation.inputs.iter().enumerate() {
        let (field, in_body) = (&input.field, input.location.in_body());
        let name = if field.name == "dry_run" { "preview".into() } else { ident::kebab(&ident::snake(&field.name)) };
        let free =
            taken.insert(name.clone()) && !name.strip_prefix("no-").is_some_and(|negated| taken.contains(negated));
        args.push(Arg {
            field: Some(field.name.clone()),
            input: Some(index),
            flag: if free { name } else { format!("{}-{name}", if in_body { "body" } else { "param" }) },
            positional: Some(input.location == Location::Path),
            // A required field may come from `--data` or `-P`, so the whole call is checked instead.
            required: Some(
                field.required && !in_body && field.name != "project_id" || input.location == Location::Path,
            ),
            help: if field.required && in_body {
                format!("{} [required]", field.docs.trim_end_matches('.'))
            } else {
                String::new()
            },
            ..Arg::default()
        });
    }
    // The two Knowledge doors call their project `scope`; elsewhere that word is a permission or an enum.
    let is_door =
        operation.input("command").or(operation.input("action")).is_some() && operation.input("project_id").is_none();
    let names_project = |arg: &&Arg| {
        let text = arg.input.is_some_and(|index| operation.inputs[index].field.shape.kind == Kind::String);
        text && !arg.is_positional() && arg.field.as_deref() == Some(if is_door { "scope" } else { "project_id" })
    };
    let project = args.iter().find(names_project).filter(|_| !taken.contains("project")).map(|arg| Arg {
        flag: "project".into(),
        resolve: Some("named_project".into()),
        conflicts: vec![arg.flag.clone()],
        required: Some(false),
        help: String::new(),
        ..arg.clone()
    });
    args.extend(project);
    args
}
