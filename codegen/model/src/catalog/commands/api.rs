//! `AREA ACTION`: one command for each public operation, with a flag for each input.

use std::collections::{BTreeSet, VecDeque};

use super::{
    App, Arg, ArgKind, Command, Group, Role,
    compile::{self, flag},
};
use crate::{
    Error, Result, ident,
    model::{Api, Audience, Definition, Field, Kind, Location, Operation, Output},
};

const OWN_FLAGS: [&str; 4] = ["all", "data", "out", "yes"];
/// How many names a nested field's flag may have, and how many such flags a command may. JSON reaches the rest.
const MAX_NESTING: usize = 4;
const MAX_NESTED: usize = 100;

/// The generated commands, and the groups that they need besides `groups`.
///
/// At the top of the tree they share it with `declared`. An area may join a declared group, and a word that a
/// declared command has taken gets the suffix `-api`.
pub fn generated(api: &Api, app: &App, groups: &[Group], declared: &[Command]) -> Result<(Vec<Group>, Vec<Command>)> {
    let (mut areas, mut commands) = (Vec::new(), Vec::new());
    let (mut known, mut taken) = (BTreeSet::new(), BTreeSet::new());
    if app.api.is_empty() {
        known.extend(groups.iter().map(|group| group.path.clone()));
        taken.extend(declared.iter().flat_map(|command| command.paths()).cloned());
    } else {
        let about = "Call any documented operation, and get its JSON".into();
        areas.push(Group { path: app.api.clone(), about, hidden: false });
    }
    let free = |path: String| if taken.contains(&path) { format!("{path}-api") } else { path };
    let words: Vec<_> =
        api.operations.iter().filter_map(|operation| Some((operation, words(app, operation)?))).collect();
    let mut paths: BTreeSet<_> = words.iter().filter_map(|(operation, _)| operation.command.clone()).collect();
    paths.extend(words.iter().filter_map(|(operation, (area, _))| Some((area.clone(), operation.short.clone()?))));
    for (operation, (area, action)) in &words {
        let group = free(format!("{} {area}", app.api).trim_start().into());
        if known.insert(group.clone()) {
            let about = api.areas.get(&ident::snake(area)).map_or("", |about| about.trim_end_matches('.'));
            areas.push(Group { path: group.clone(), about: about.into(), hidden: false });
        }
        // A deprecated operation gives way to one that is not.
        let mut names = [action.clone()].into_iter().chain((1..).map(|number| format!("{action}-old-{number}")));
        let is_free = |name: &String| operation.command.is_some() || paths.insert((area.clone(), name.clone()));
        let action = names.find(is_free).unwrap_or_default();
        let made = command(api, app, operation, free(format!("{group} {action}")));
        let mut command = made.map_err(|problem| Error::at(operation.route(), problem))?;
        let brief = operation.short.as_ref().map(|short| format!("{group} {short}"));
        if let Some(brief) = brief.filter(|brief| !taken.contains(brief) && !known.contains(brief)) {
            command.aliases.push(std::mem::replace(&mut command.path, brief));
        }
        command.hidden = operation.command.is_none();
        commands.push(command);
    }
    Ok((areas, commands))
}

/// Where these are a program's only commands, a deprecated operation has one too, which help leaves out.
fn words(app: &App, operation: &Operation) -> Option<(String, String)> {
    let derived = || (ident::kebab(&operation.area), ident::kebab(&operation.name));
    operation.command.clone().or_else(|| (app.api.is_empty() && operation.audience == Audience::Public).then(derived))
}

fn command(api: &Api, app: &App, operation: &Operation, path: String) -> Result<Command, String> {
    let scope = operation.scope.as_ref().map(|scope| format!("\nScope: {scope}")).unwrap_or_default();
    let mut command = Command {
        path,
        details: format!("{}\n\nRoute: {}{scope}", operation.description, operation.route()).trim_start().into(),
        operation: Some(operation.id()),
        args: inputs(app, operation),
        confirm: operation.traits.destructive.then(|| format!("{}?", operation.title())),
        generated: true,
        ..Command::default()
    };
    if app.api.is_empty() {
        let nested = nested(api, app, operation, &command.args);
        command.args.extend(nested);
    }
    let has_fields = operation.inputs.iter().any(|input| input.location.in_body());
    if let Some(body) = &operation.body {
        let (role, kind, help) = if body.opaque {
            (
                Role::RawBody,
                ArgKind::Text,
                format!("The body, as {}: text, @FILE, or - for standard input", body.media_type),
            )
        } else {
            let help = "The whole body: JSON, @FILE, or - for standard input. Flags override its top-level keys";
            (Role::Body, ArgKind::Json, help.into())
        };
        // An empty object stands in for a body that could be one.
        let could_be_empty = matches!(body.shape.kind, Kind::Any | Kind::Map(_))
            || matches!(api.definition(&body.shape), Some(Definition::Struct { .. }));
        let required = Some(body.required && !has_fields && (body.opaque || !could_be_empty));
        command.args.push(Arg { short: Some('d'), required, ..flag("data", role, kind, &help) });
        let is_parameter = |arg: &&mut Arg| {
            let input = arg.input.map(|index| &operation.inputs[index]);
            input
                .is_some_and(|it| it.location == Location::Header && it.field.name.eq_ignore_ascii_case("content-type"))
        };
        if let Some(parameter) = command.args.iter_mut().find(is_parameter) {
            parameter.role = Some(Role::MediaType);
        } else if body.others().next().is_some() || body.media_type.contains('*') {
            let help =
                format!("The media type of --data, if its file's name does not tell: {}", body.accepted.join(", "));
            let own = own_flag(&command.args, "content-type", Role::MediaType, ArgKind::Text, &help);
            command.args.push(Arg { value_name: "TYPE".into(), ..own });
        }
    }
    // The runtime takes an input of this name as the request for a stream.
    if operation.stream().is_some() && operation.input("stream").is_none_or(|it| it.field.shape.kind != Kind::Boolean) {
        let own = own_flag(&command.args, "stream", Role::Stream, ArgKind::Switch, "Print each event as it comes");
        command.args.push(own);
    }
    if operation.row().is_some() {
        let help =
            if app.api.is_empty() { "Print every row of every page" } else { "Follow the cursor and print every row" };
        command.args.push(compile::all_pages(help));
    }
    if operation.output == Output::Bytes {
        let out = flag("out", Role::OutputFile, ArgKind::Path, "Save the reply to this file");
        command.args.push(Arg { short: Some('o'), value_name: "FILE".into(), ..out });
    }
    for arg in &mut command.args {
        compile::complete(api, app, Some(operation), arg)?;
    }
    compile::finish(api, app, Some(operation), &mut command)?;
    Ok(command)
}

/// A flag that the runtime reads. It gives way to an input of the same name.
fn own_flag(args: &[Arg], name: &str, role: Role, kind: ArgKind, help: &str) -> Arg {
    let name = if args.iter().any(|arg| arg.flag == name) { format!("http-{name}") } else { name.into() };
    Arg { key: format!("--{name}"), ..flag(&name, role, kind, help) }
}

/// `--address.city`: a flag for each field inside an input, the shallowest first.
fn nested(api: &Api, app: &App, operation: &Operation, outer: &[Arg]) -> Vec<Arg> {
    // A path is parted by dots, and may hold slots.
    let is_plain = |field: &Field| !field.read_only && !field.name.is_empty() && !field.name.contains(['.', '{']);
    let mut pending = VecDeque::new();
    for (arg, input) in outer.iter().zip(&operation.inputs).filter(|(_, input)| is_plain(&input.field)) {
        let is_first = operation.input(&input.field.name).is_some_and(|first| std::ptr::eq(first, input));
        let is_lifted = |field: &Field| match input.location {
            Location::Query => operation.input(&field.name).is_some(),
            _ => operation.input(&format!("{}[{}]", input.field.name, field.name)).is_some(),
        };
        if is_first && input.location != Location::Path && !api.fields(&input.field.shape).iter().all(is_lifted) {
            pending.push_back((arg.flag.clone(), input.field.name.clone(), &input.field, input.field.required));
        }
    }
    let (mut args, mut taken) = (Vec::new(), BTreeSet::new());
    while let Some((above, path, owner, is_needed)) = pending.pop_front() {
        for field in api.fields(&owner.shape).iter().filter(|field| is_plain(field)) {
            let flag = format!("{above}.{}", ident::kebab(&ident::snake(&field.name)));
            if args.len() == MAX_NESTED || taken.contains(&format!("no-{flag}")) || !taken.insert(flag.clone()) {
                continue;
            }
            taken.insert(format!("no-{flag}"));
            let (into, is_needed) = (format!("{path}.{}", field.name), is_needed && field.required);
            let mut arg = Arg {
                key: format!("--{flag}"),
                flag: flag.clone(),
                into: Some(into.clone()),
                help: if is_needed {
                    format!("{} [required]", field.docs.trim_end_matches('.'))
                } else {
                    String::new()
                },
                ..Arg::default()
            };
            compile::describe(api, app, field, &mut arg);
            if arg.kind == Some(ArgKind::Text) {
                arg.value_name = ident::snake(&field.name).to_uppercase();
            }
            args.push(arg);
            if into.split('.').count() < MAX_NESTING {
                pending.push_back((flag, into, field, is_needed));
            }
        }
    }
    args
}

fn inputs(app: &App, operation: &Operation) -> Vec<Arg> {
    let has = |name: &String| operation.input(name).is_some();
    let by_name = app.by_name.iter().find(|by| has(&by.field) && (by.beside.is_empty() || by.beside.iter().any(has)));
    let is_named = |field: &str| by_name.is_some_and(|by| by.field == field);
    let mut taken: BTreeSet<String> = app.global_flags().chain(OWN_FLAGS).map(Into::into).collect();
    let mut args = Vec::new();
    for (index, input) in operation.inputs.iter().enumerate() {
        let (field, in_body) = (&input.field, input.location.in_body());
        let name = app.rename.get(&field.name).cloned().unwrap_or_else(|| ident::kebab(&ident::snake(&field.name)));
        let marked = format!("{}-{name}", if in_body { "body" } else { "param" });
        let numbered = (2..).map(|number| format!("{marked}-{number}"));
        // A boolean also takes the name `no-…`.
        let negated = |name: &String| (field.shape.kind == Kind::Boolean).then(|| format!("no-{name}"));
        let is_free = |name: &String| !taken.contains(name) && negated(name).is_none_or(|no| !taken.contains(&no));
        let flag = [name, marked.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        taken.extend(negated(&flag).into_iter().chain([flag.clone()]));
        args.push(Arg {
            field: Some(field.name.clone()),
            input: Some(index),
            flag,
            positional: Some(input.location == Location::Path),
            // A word of the path is one value, whatever its type.
            kind: (input.location == Location::Path && matches!(field.shape.kind, Kind::Boolean | Kind::List(_)))
                .then_some(ArgKind::Json),
            // A required field may come from `--data` or from a name, so the whole call is checked instead.
            required: Some(input.is_needed() && !in_body && !is_named(&field.name) || input.location == Location::Path),
            help: if field.required && in_body {
                format!("{} [required]", field.docs.trim_end_matches('.'))
            } else {
                String::new()
            },
            ..Arg::default()
        });
    }
    let takes_id = |arg: &&Arg| {
        let text = arg.input.is_some_and(|index| operation.inputs[index].field.shape.kind == Kind::String);
        text && !arg.is_positional() && arg.field.as_deref().is_some_and(is_named)
    };
    let resolve = by_name.map(|by| &by.resolve);
    let resolver = app.resolver(resolve).filter(|resolver| !taken.contains(&resolver.flag));
    let named = args.iter().find(takes_id).zip(resolver).map(|(arg, resolver)| Arg {
        flag: resolver.flag.clone(),
        resolve: resolve.cloned(),
        conflicts: vec![arg.flag.clone()],
        required: Some(false),
        help: String::new(),
        ..arg.clone()
    });
    args.extend(named);
    args
}
