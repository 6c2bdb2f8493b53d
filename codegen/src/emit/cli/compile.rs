//! Completes a command from the contract, and refuses one that does not fit it.

use std::collections::BTreeSet;

use super::{Arg, ArgKind, Command, GLOBAL_FLAGS};
use crate::{
    ident,
    model::{Api, Definition, Kind, Location, Operation, Shape},
};

type Fault = String;

/// Completes a declared command, adding the flags that its kind of operation always gets.
pub(super) fn declared(api: &Api, command: &mut Command) -> Result<(), Fault> {
    let find = |name: &String| api.operation(name).ok_or_else(|| format!("the contract has no operation {name}"));
    command.uses.iter().try_for_each(|name| find(name).map(drop))?;
    let operation = command.operation.as_ref().map(find).transpose()?;
    if operation.is_none() && command.flow.is_none() {
        return Err("it needs an `operation` or a `flow`".into());
    }
    if command.examples.is_empty() && !command.hidden {
        return Err("it needs `examples`".into());
    }
    for arg in &mut command.args {
        complete(api, operation, arg)?;
    }
    let is_free =
        |args: &[Arg], spelling: &str| args.iter().all(|arg| !arg.spellings().iter().any(|taken| taken == spelling));
    for index in 0..command.args.len() {
        if command.args[index].flag == "project" && !command.args[index].is_positional() {
            // `scope` is the word that the Knowledge tools use, wherever it does not mean a permission.
            let offered = [("scope", "--scope", true), ("s", "-s", command.path.starts_with("kb "))];
            let free: Vec<_> =
                offered.iter().filter(|(_, spelling, wanted)| *wanted && is_free(&command.args, spelling)).collect();
            command.args[index].aliases.extend(free.iter().map(|(alias, ..)| (*alias).into()));
        }
    }
    if operation.is_some_and(|operation| api.row(operation).is_some()) && command.flow.is_none() {
        let short = is_free(&command.args, "-n").then_some('n');
        let paging = [
            Arg { short, min: Some(1), ..flag("limit", ArgKind::Integer, "Stop after this many rows") },
            Arg {
                field: Some("cursor".into()),
                help: "Continue from where an earlier list stopped".into(),
                ..Arg::default()
            },
            Arg { key: "every_page".into(), ..flag("all", ArgKind::Switch, "List every row") },
        ];
        for mut arg in paging {
            complete(api, operation, &mut arg)?;
            if is_free(&command.args, &format!("--{}", arg.flag)) {
                command.args.push(arg);
            }
        }
    }
    finish(api, operation, command)
}

/// A flag that is bound to no input.
pub(super) fn flag(name: &str, kind: ArgKind, help: &str) -> Arg {
    Arg { flag: name.into(), kind: Some(kind), help: help.into(), ..Arg::default() }
}

/// Fills in what an argument leaves to the contract or to convention.
pub(super) fn complete(api: &Api, operation: Option<&Operation>, arg: &mut Arg) -> Result<(), Fault> {
    let inputs = operation.map_or(&[][..], |operation| &operation.inputs);
    if let (Some(field), None) = (&arg.field, arg.input) {
        let index = inputs.iter().position(|input| input.field.name == *field);
        arg.input = Some(index.ok_or_else(|| format!("its operation has no input `{field}`"))?);
    }
    let input = arg.input.map(|index| &inputs[index]);
    let name = Some(arg.flag.clone())
        .filter(|flag| !flag.is_empty())
        .or(arg.field.clone())
        .ok_or("an argument needs a `field` or a `flag`")?;
    let or = |text: &mut String, fallback: &str| {
        *text = if text.is_empty() { fallback.into() } else { std::mem::take(text) }
    };
    or(&mut arg.key, &ident::snake(&name));
    let in_path = input.is_some_and(|input| input.location == Location::Path);
    let is_flag = arg.resolve.as_ref().is_some_and(|name| name.ends_with("project") || name == "org");
    let positional = *arg.positional.get_or_insert(arg.trailing || (in_path && !is_flag && arg.flag.is_empty()));
    match arg.resolve.as_deref() {
        Some(resolver) if resolver.ends_with("project") => {
            or(&mut arg.flag, "project");
            or(&mut arg.value_name, "PROJECT");
            let fallback = if ["project", "pinned_project"].contains(&resolver) {
                "; by default the one that this folder is bound to"
            } else {
                ""
            };
            or(&mut arg.help, &format!("The project, by name, slug or id{fallback}"));
            arg.short = arg.short.or(Some('P'));
        }
        Some("org") => {
            or(&mut arg.flag, "org");
            or(&mut arg.value_name, "ID");
            or(&mut arg.help, "The organization; by default your own");
        }
        _ => {}
    }
    or(&mut arg.flag, &ident::kebab(&ident::snake(&name)));
    let conventions = [("yes", 'y', "Do not ask first"), ("mine", 'm', "Use your personal project")];
    if let Some((_, short, help)) =
        conventions.iter().find(|(flag, ..)| *flag == arg.flag && arg.field.is_none() && arg.help.is_empty())
    {
        (arg.kind, arg.short, arg.help) = (Some(ArgKind::Switch), Some(*short), (*help).into());
    }
    if arg.value.is_some() {
        (arg.kind, arg.many, arg.required) = (Some(ArgKind::Switch), Some(false), Some(false));
    }
    if let Some(input) = input {
        let (kind, many, item) = kind_of(api, &input.field.shape);
        arg.many.get_or_insert(many && arg.kind != Some(ArgKind::Json));
        if let (ArgKind::Text, true, Some(Definition::Enum(variants))) =
            (*arg.kind.get_or_insert(kind), arg.choices.is_empty(), api.definition(item))
        {
            arg.choices = variants.iter().map(|variant| variant.value.clone()).collect();
        }
        arg.required.get_or_insert(input.field.required && arg.default.is_none());
        or(&mut arg.help, input.field.docs.trim_end_matches('.'));
        if arg.value.is_none() {
            arg.help = format!("{}{}", arg.help, limits(&input.field.shape, arg.default.is_none())).trim_start().into();
        }
    }
    let kind = *arg.kind.get_or_insert_default();
    arg.many.get_or_insert(arg.trailing);
    arg.required.get_or_insert(positional && !arg.trailing && arg.default.is_none());
    let generic = match kind {
        ArgKind::Integer | ArgKind::Number if !positional => "N".into(),
        ArgKind::Json => "JSON".into(),
        _ => arg.flag.to_uppercase().replace('-', "_"),
    };
    or(&mut arg.value_name, &generic);
    Ok(())
}

/// How a value of this shape is typed, whether the flag repeats, and the shape of one value.
fn kind_of<'a>(api: &Api, shape: &'a Shape) -> (ArgKind, bool, &'a Shape) {
    let scalar = |shape: &Shape| match shape.kind {
        Kind::String => Some(ArgKind::Text),
        Kind::Integer => Some(ArgKind::Integer),
        Kind::Number => Some(ArgKind::Number),
        _ => matches!(api.definition(shape), Some(Definition::Enum(_))).then_some(ArgKind::Text),
    };
    match &shape.kind {
        Kind::Boolean => (ArgKind::Toggle, false, shape),
        Kind::List(item) => scalar(item).map_or((ArgKind::Json, false, shape), |kind| (kind, true, item)),
        _ => (scalar(shape).unwrap_or(ArgKind::Json), false, shape),
    }
}

/// The contract's limits and default, as a suffix for help.
fn limits(shape: &Shape, with_default: bool) -> String {
    let unit = match shape.kind {
        Kind::String => " characters",
        Kind::List(_) => " values",
        Kind::Integer | Kind::Number => "",
        _ => " keys",
    };
    let range = match (shape.limits.min.filter(|&min| unit.is_empty() || min > 1.0), shape.limits.max) {
        (Some(min), Some(max)) => format!(" [{min} to {max}{unit}]"),
        (Some(min), None) => format!(" [at least {min}{unit}]"),
        (None, Some(max)) => format!(" [at most {max}{unit}]"),
        (None, None) => String::new(),
    };
    let default = shape
        .default
        .as_ref()
        .filter(|_| with_default)
        .map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
    match default.filter(|text| !["", "[]", "{}", "false"].contains(&text.as_str())) {
        Some(default) => format!("{range} [default: {default}]"),
        None => range,
    }
}

/// Adds `--yes`, then checks the command as a whole.
pub(super) fn finish(api: &Api, operation: Option<&Operation>, command: &mut Command) -> Result<(), Fault> {
    if command.confirm.is_some() {
        let mut yes = Arg { flag: "yes".into(), ..Arg::default() };
        complete(api, operation, &mut yes)?;
        command.args.push(yes);
    }
    if command.about.is_empty() {
        command.about = operation.map(|operation| operation.summary.clone()).ok_or("it needs `about`")?;
    }
    let mut spellings: BTreeSet<_> =
        GLOBAL_FLAGS.iter().map(|flag| format!("--{flag}")).chain(["-j".into(), "-h".into()]).collect();
    if let Some(twice) =
        command.args.iter().flat_map(Arg::spellings).find(|spelling| !spellings.insert(spelling.clone()))
    {
        return Err(format!("{twice} collides with another flag"));
    }
    let mut keys = BTreeSet::from(["call"]);
    if let Some(twice) = command.args.iter().find(|arg| !keys.insert(&arg.key)) {
        return Err(format!("two arguments are called `{}`", twice.key));
    }
    let mut named = command.args.iter().flat_map(|arg| arg.conflicts.iter().chain(&arg.requires));
    if let Some(unknown) = named.find(|&name| command.args.iter().all(|arg| arg.flag != *name)) {
        return Err(format!("it has no flag `{unknown}` to conflict with or require"));
    }
    if let Some(unknown) =
        command.set.keys().find(|name| operation.is_none_or(|operation| operation.input(name).is_none()))
    {
        return Err(format!("its operation has no input `{unknown}`"));
    }
    let inputs = operation.filter(|_| command.flow.is_none()).into_iter().flat_map(|operation| &operation.inputs);
    let supplied = |name: &String| {
        command.set.contains_key(name) || command.args.iter().any(|arg| arg.field.as_ref() == Some(name))
    };
    match inputs.map(|input| &input.field).find(|field| field.required && !supplied(&field.name)) {
        Some(omitted) => Err(format!("it omits the required input `{}`", omitted.name)),
        None => Ok(()),
    }
}
