//! Completes a command from the contract, and refuses one that does not fit it.

use std::collections::BTreeSet;

use super::{App, Arg, ArgKind, Command, Role};
use crate::{
    catalog::schema::holds_files,
    ident,
    model::{Api, Definition, Field, Input, Kind, Location, Operation, Shape},
};

type Fault = String;

/// Completes a declared command, adding the flags that its kind of operation always gets.
pub fn declared(api: &Api, app: &App, command: &mut Command) -> Result<(), Fault> {
    let find = |name: &String| api.operation(name).ok_or_else(|| format!("the contract has no operation {name}"));
    let others = command.instead.iter().map(|it| &it.operation).chain(command.protects.iter().map(|it| &it.read));
    command.uses.extend(command.prefer.iter().chain(&command.merges).chain(others).cloned());
    for arg in std::mem::take(&mut command.args) {
        match arg.field.as_deref().and_then(|field| field.strip_prefix('@')) {
            Some(name) => {
                command.args.extend(app.shared.get(name).ok_or(format!("app.toml shares no `{name}`"))?.clone())
            }
            None => command.args.push(arg),
        }
    }
    command.uses.iter().chain(&command.needs).try_for_each(|name| find(name).map(drop))?;
    let operation = command.operation.as_ref().map(find).transpose()?;
    if operation.is_none() && command.flow.is_none() && command.builtin.is_none() {
        return Err("it needs an `operation` or a `flow`".into());
    }
    if command.examples.is_empty() && !command.hidden {
        return Err("it needs `examples`".into());
    }
    for arg in &mut command.args {
        if arg.flag == "yes" && arg.field.is_none() && arg.help.is_empty() {
            *arg = consent();
        } else if let Some(input) = command.previews.as_ref().filter(|_| arg.flag == "apply") {
            *arg = flag("apply", Role::Apply, ArgKind::Switch, "Make the change, which is otherwise only previewed");
            arg.also_sets.insert(input.clone(), false.into());
            command.set.insert(input.clone(), true.into());
        }
        complete(api, app, operation, arg)?;
    }
    for index in 0..command.args.len() {
        let arg = &command.args[index];
        let Some(convention) = app.flag.get(&arg.flag).filter(|_| !arg.is_positional()) else { continue };
        let group = command.path.split_once(' ').and_then(|(group, _)| convention.aliases_under.get(group));
        let offered = convention.aliases.iter().chain(group.into_iter().flatten());
        let free: Vec<_> = offered.filter(|alias| is_free(&command.args, alias)).cloned().collect();
        command.args[index].aliases.extend(free);
    }
    if let Some(operation) = operation.filter(|operation| operation.row().is_some()) {
        list_flags(api, app, operation, command)?;
    }
    finish(api, app, operation, command)
}

/// Gives a paged list `--limit`, `--cursor` and `--all`, unless its own code reads it whole or it has declared them.
fn list_flags(api: &Api, app: &App, operation: &Operation, command: &mut Command) -> Result<(), Fault> {
    if let Some(limit) = command.args.iter_mut().find(|arg| arg.key == "limit") {
        limit.role.get_or_insert(Role::RowLimit);
    }
    let short = is_free(&command.args, "n").then_some('n');
    let resume = "Continue from where an earlier list stopped";
    let cursor = operation.input("cursor").filter(|input| input.field.shape.kind == Kind::String);
    let flags = [
        Arg { short, min: Some(1), ..flag("limit", Role::RowLimit, ArgKind::Integer, "Stop after this many rows") },
        Arg { field: cursor.map(|it| it.field.name.clone()), ..flag("cursor", Role::Resume, ArgKind::Text, resume) },
        all_pages("List every row"),
    ];
    for mut arg in flags {
        complete(api, app, Some(operation), &mut arg)?;
        if command.flow.is_none() && !command.always && is_free(&command.args, &arg.flag) {
            command.args.push(arg);
        }
    }
    Ok(())
}

/// Whether no argument answers to this long or one-letter name.
fn is_free(args: &[Arg], name: &str) -> bool {
    let spelling = if name.len() == 1 { format!("-{name}") } else { format!("--{name}") };
    args.iter().all(|arg| !arg.spellings().contains(&spelling))
}

pub(super) fn all_pages(help: &str) -> Arg {
    // With its dashes the key is apart from any that a declaration or a contract can give.
    Arg { key: "--all".into(), ..flag("all", Role::AllPages, ArgKind::Switch, help) }
}

fn consent() -> Arg {
    Arg { short: Some('y'), ..flag("yes", Role::Consent, ArgKind::Switch, "Do not ask first") }
}

/// A flag that the runtime reads.
pub(super) fn flag(name: &str, role: Role, kind: ArgKind, help: &str) -> Arg {
    Arg { flag: name.into(), role: Some(role), kind: Some(kind), help: help.into(), ..Arg::default() }
}

/// Fills in what an argument leaves to the contract or to convention.
pub(super) fn complete(api: &Api, app: &App, operation: Option<&Operation>, arg: &mut Arg) -> Result<(), Fault> {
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
    let resolver = app.resolver(arg.resolve.as_ref());
    let positional =
        *arg.positional.get_or_insert(arg.trailing || (in_path && resolver.is_none() && arg.flag.is_empty()));
    if let Some(resolver) = resolver {
        or(&mut arg.flag, &resolver.flag);
        or(&mut arg.value_name, &resolver.value_name);
        or(&mut arg.help, &resolver.help);
        arg.short = arg.short.or(resolver.short);
    }
    or(&mut arg.flag, &ident::kebab(&ident::snake(&name)));
    let is_bare = arg.field.is_none() && arg.help.is_empty();
    if let Some(switch) = app.flag.get(&arg.flag).filter(|convention| is_bare && !convention.help.is_empty()) {
        (arg.kind, arg.short, arg.help) = (Some(ArgKind::Switch), switch.short, switch.help.clone());
    }
    arg.value
        .iter_mut()
        .chain(arg.maps.values_mut())
        .filter(|value| **value == "null")
        .for_each(|null| _ = null.take());
    if arg.choices.is_empty() {
        arg.choices.extend(arg.maps.keys().cloned());
    }
    if !arg.maps.is_empty() || !arg.entry.is_empty() {
        (arg.kind, arg.many) = (Some(ArgKind::Text), Some(!arg.entry.is_empty()));
    }
    if arg.value.is_some() {
        (arg.kind, arg.many, arg.required) = (Some(ArgKind::Switch), Some(false), Some(false));
    }
    if let Some(input) = input {
        if is_attachment(operation, input) {
            (arg.kind, arg.role) = (Some(ArgKind::Path), Some(Role::Attachment));
            or(&mut arg.value_name, "FILE");
        }
        arg.required.get_or_insert(input.is_needed() && arg.default.is_none());
        describe(api, app, &input.field, arg);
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

/// Gives `arg` the type, choices and help of the field that it sets.
pub(super) fn describe(api: &Api, app: &App, field: &Field, arg: &mut Arg) {
    let (kind, many, item) = kind_of(api, &field.shape);
    arg.many.get_or_insert(many && arg.kind != Some(ArgKind::Json));
    if let (ArgKind::Text, true, Some(Definition::Enum(variants))) =
        (*arg.kind.get_or_insert(kind), arg.choices.is_empty(), api.definition(item))
    {
        arg.choices = variants.iter().map(|variant| variant.value.clone()).collect();
    }
    if arg.help.is_empty() {
        arg.help = field.docs.trim_end_matches('.').into();
    }
    if arg.value.is_none() {
        let is_off = arg.kind == Some(ArgKind::Toggle) && field.shape.default == Some(false.into());
        let off = if is_off && app.api.is_empty() && arg.default.is_none() { " [default: false]" } else { "" };
        arg.help = format!("{}{}{off}", arg.help, limits(&field.shape, arg.default.is_none())).trim_start().into();
    }
}

fn is_attachment(operation: Option<&Operation>, input: &Input) -> bool {
    let body = operation.and_then(|operation| operation.body.as_ref());
    body.is_some_and(|body| body.accepted.iter().any(|kind| kind.starts_with("multipart/")))
        && input.location.in_body()
        && holds_files(&input.field.shape)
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
pub(super) fn finish<'a>(
    api: &'a Api,
    app: &App,
    operation: Option<&'a Operation>,
    command: &mut Command,
) -> Result<(), Fault> {
    if command.confirm.is_some() || command.protects.is_some() {
        let mut yes = consent();
        complete(api, app, operation, &mut yes)?;
        command.args.push(yes);
    }
    if command.about.is_empty() {
        command.about = operation.map(Operation::title).ok_or("it needs `about`")?;
    }
    let mut spellings: BTreeSet<_> =
        app.global_flags().map(|flag| format!("--{flag}")).chain(["-j".into(), "-h".into()]).collect();
    if let Some(twice) =
        command.args.iter().flat_map(Arg::spellings).find(|spelling| !spellings.insert(spelling.clone()))
    {
        return Err(format!("{twice} collides with another flag"));
    }
    let mut keys = BTreeSet::from_iter(command.flow.as_ref().map(|_| "call"));
    if let Some(twice) = command.args.iter().find(|arg| !keys.insert(&arg.key)) {
        return Err(format!("two arguments are called `{}`", twice.key));
    }
    let named = command.args.iter().flat_map(|arg| arg.conflicts.iter().chain(&arg.requires));
    let alternatives = command.one_of.iter().flat_map(|flags| flags.split('+'));
    let alternatives = alternatives.chain(command.instead.iter().flat_map(|it| &it.when).map(String::as_str));
    if let Some(unknown) =
        named.map(String::as_str).chain(alternatives).find(|name| command.args.iter().all(|arg| arg.flag != *name))
    {
        return Err(format!("it has no flag `{unknown}` to conflict with or require"));
    }
    let is_known = |path: &str| {
        let Some((input, rest)) = path.split_once('.') else { return operation.is_some() };
        let outer = operation.and_then(|operation| operation.input(input)).map(|input| &input.field);
        let inside = |outer: &'a Field, name: &str| match outer.shape.kind {
            Kind::Map(_) => Some(outer),
            _ => api.fields(&outer.shape).iter().find(|field| field.name == name),
        };
        outer
            .and_then(|outer| rest.split('.').take_while(|key| !key.starts_with('{')).try_fold(outer, inside))
            .is_some()
    };
    let nested = || command.args.iter().filter_map(|arg| arg.into.as_ref());
    if let Some(unknown) = nested()
        .chain(command.protects.iter().flat_map(|it| &it.rules).map(|it| &it.field))
        .find(|path| !is_known(path))
    {
        return Err(format!("its operation has no input `{unknown}`"));
    }
    let mut fixed =
        command.set.keys().chain(command.args.iter().flat_map(|arg| arg.also_sets.keys())).chain(&command.previews);
    let sent: Vec<_> =
        operation.into_iter().chain(command.instead.iter().filter_map(|it| api.operation(&it.operation))).collect();
    if let Some(unknown) = fixed.find(|name| sent.iter().all(|operation| operation.input(name).is_none())) {
        return Err(format!("its operation has no input `{unknown}`"));
    }
    let inputs = operation.filter(|_| command.flow.is_none()).into_iter().flat_map(|operation| &operation.inputs);
    let supplied = |name: &String| {
        command.set.contains_key(name)
            || nested().any(|path| path.split('.').next() == Some(name.as_str()))
            || command.args.iter().any(|arg| arg.field.as_ref() == Some(name))
    };
    match inputs.filter(|input| input.is_needed()).map(|input| &input.field).find(|field| !supplied(&field.name)) {
        Some(omitted) => Err(format!("it omits the required input `{}`", omitted.name)),
        None => Ok(()),
    }
}
