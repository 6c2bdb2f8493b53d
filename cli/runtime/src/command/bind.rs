//! Turns the values of an invocation into a call: reads JSON, checks, resolves names, sets inputs.

use std::path::Path;

use beakr_runtime::{Call, Check, Error, Formats, MediaTypes, Object, Operation, Part, Result};
use serde_json::{Value, json};

use super::media;
use crate::{App, Arg, Builtin, Context, Instead, Kind, Role, input, tree::literal};

const LACKING: &str = "This command needs more to go on.";

/// The call of the command's operation, if it has one. `cx` is left holding the final values.
pub async fn call(cx: &dyn App) -> Result<Option<Call>> {
    let command = cx.command;
    // Everything that can be refused with no request comes before the resolvers, which send some.
    for arg in &command.args {
        read(cx, arg)?;
    }
    require_one(cx)?;
    let mut main = command.operation;
    for arg in command.args.iter().filter(|arg| arg.if_listed && given(cx, arg).is_some()) {
        let (Some(operation), Some(input)) = (command.operation, input_of(cx, arg)) else { continue };
        let advise = |error: Error| error.with_fix(format!("leave out {}", arg.label()));
        cx.require_input(operation, input)
            .await
            .map_err(|error| if error.status() == Some(404) { advise(error) } else { error })?;
        main = cx.revise(operation).await.or(main);
    }
    let mut call = match main.map(|operation| (operation, admit(cx, operation))) {
        // The contract is a floor, and a newer server may take more.
        Some((operation, Err(refusal))) => Some(admit(cx, cx.revise(operation).await.ok_or(refusal)?)?),
        Some((_, Ok(call))) => Some(call),
        None => None,
    };
    let (first, others): (Vec<_>, Vec<_>) = command.args.iter().partition(|arg| arg.first);
    for arg in first.into_iter().chain(others) {
        // What an earlier argument or `--data` has supplied needs no fallback.
        match call.as_ref().zip(command.field(arg)).and_then(|(call, field)| call.value_of(field)) {
            Some(supplied) if arg.resolve.is_some() && cx.value(arg.key).is_null() => {
                cx.set_value(arg.key, supplied.clone())
            }
            _ => resolve(cx, arg).await?,
        }
        if let Some(call) = &mut call {
            put(cx, arg, call)?;
        }
    }
    match (&mut call, &cx.globals.idempotency_key) {
        (Some(call), Some(key)) => call.set_header("idempotency-key", key),
        (None, Some(_)) if command.builtin != Some(Builtin::Request) => {
            let line = format!("{} {}", cx.program.name(), command.path);
            return Err(Error::usage(format!("--idempotency-key names one request, and `{line}` is not one.")));
        }
        _ => {}
    }
    let Some(mut call) = call else { return Ok(None) };
    // One that only the other operation takes is not for the main one.
    let is_due =
        |name: &str| call.get(name).is_none() && (call.operation().input(name).is_some() || instead(cx).is_some());
    for (name, value) in command.set.iter().filter(|(name, _)| is_due(name)).collect::<Vec<_>>() {
        call.set(name, value);
    }
    if let Some(preferred) = command.prefer.and_then(|id| cx.program.route(id)) {
        let other = same_inputs(preferred, &call);
        if preferred.inputs.iter().all(|field| !field.required || other.value_of(field).is_some()) {
            call = other;
        }
    }
    if let Some(other) = instead(cx) {
        call = redirect(cx, other, &call)?;
    }
    if let Some(input) = command.previews.filter(|input| call.operation().input(input).is_some()) {
        if cx.globals.dry_run {
            call.set(input, true);
        }
        call.reads_if(input);
    }
    if let Some(read) = command.merges.and_then(|id| cx.program.route(id)) {
        merge(cx, read, &mut call).await?;
    }
    cx.prepare(&mut call);
    if cx.globals.unchecked {
        call.skip_checks();
    }
    if command.is_single_request() {
        check(&call).map_err(|error| advise(cx, error))?;
    }
    Ok(Some(call))
}

/// The other operation of the command, if the arguments choose it.
pub(crate) fn instead(cx: &Context) -> Option<&'static Instead> {
    let is_given = |flag: &&str| cx.command.args.iter().any(|arg| arg.flag == *flag && given(cx, arg).is_some());
    cx.command.instead.as_ref().filter(|other| other.when.iter().any(is_given))
}

/// The name of the input that `arg` sets, or sets a part of.
fn input_of(cx: &Context, arg: &Arg) -> Option<&'static str> {
    cx.command.field(arg).map(|field| field.name).or_else(|| arg.into?.split('.').next())
}

/// `call`, for the other operation. To drop an argument unasked would change the answer.
fn redirect(cx: &Context, Instead { operation, when, renames, .. }: &Instead, call: &Call) -> Result<Call> {
    let operation = cx.program.route(operation).expect("the generator found this operation");
    let mut other = same_inputs(operation, call);
    cx.globals.idempotency_key.iter().for_each(|key| other.set_header("idempotency-key", key));
    for (arg, value) in cx.command.args.iter().filter_map(|arg| Some((arg, given(cx, arg)?))) {
        let name = match arg.role {
            Some(Role::RowLimit | Role::Resume | Role::AllPages | Role::Envelope) => Some(arg.key),
            _ => input_of(cx, arg),
        };
        match name.map(|name| (name, renames.get(name).copied().unwrap_or(name))) {
            None | Some((_, "")) => {}
            Some((old, new)) if operation.input(new).is_some() => _ = other.set(new, call.get(old).unwrap_or(&value)),
            Some(_) => {
                let chosen = cx.command.args.iter().find(|arg| when.contains(&arg.flag) && given(cx, arg).is_some());
                return Err(Error::usage(format!(
                    "{} cannot be used with {}.",
                    arg.label(),
                    chosen.map(Arg::label).unwrap_or_default()
                )));
            }
        }
    }
    Ok(other)
}

/// A call of `operation`, with those of its inputs that `call` has.
pub fn same_inputs(operation: &Operation, call: &Call) -> Call {
    let given = operation.inputs.iter().filter_map(|field| Some((field.name, call.get(field.name)?)));
    given.fold(Call::new(operation), |other, (name, value)| other.with(name, value))
}

/// Fills what the body leaves out with what `read` says is there now.
async fn merge(cx: &dyn App, read: &Operation, call: &mut Call) -> Result<()> {
    if call.body().is_none() {
        return Err(Error::usage(cx.command.lacking.unwrap_or(LACKING)));
    }
    let current: Object = cx.client().await?.execute(&same_inputs(read, call)).await?.json()?;
    for field in call.operation().inputs.iter().filter(|field| field.location.in_body()) {
        if let (None, Some(value)) = (call.value_of(field), current.get(field.name)) {
            call.put(field, value.clone());
        }
    }
    Ok(())
}

/// Refuses a call that breaks the contract. A flow uses it on what it has added.
pub fn check(call: &Call) -> Result<&Call> {
    call.check(Formats::Ignore).map(|()| call).map_err(|error| error.with_code("usage"))
}

fn require_one(cx: &Context) -> Result<()> {
    let is_given = |flag: &str| cx.command.args.iter().any(|arg| arg.flag == flag && given(cx, arg).is_some());
    let alternatives = &cx.command.one_of;
    if alternatives.is_empty() || alternatives.iter().any(|flags| flags.split('+').all(is_given)) {
        return Ok(());
    }
    let mut each: Vec<_> = alternatives.iter().map(|flags| format!("--{}", flags.replace('+', " with --"))).collect();
    let last = each.pop().unwrap_or_default();
    let fix = if each.is_empty() { format!("pass {last}") } else { format!("pass {} or {last}", each.join(", ")) };
    Err(Error::usage(cx.command.lacking.unwrap_or(LACKING)).with_fix(fix))
}

/// Makes `--data` the body, for flags to be laid over.
fn start_from_data(cx: &Context, call: &mut Call) -> Result<()> {
    let data = cx.value_for(Role::Body);
    if data.is_null() {
        return Ok(());
    }
    let is_bytes = cx.command.args.iter().any(|arg| media::other_than_json(cx, arg).is_some());
    if !data.is_object() && call.operation().inputs.iter().any(|field| field.location.in_body()) {
        let is_patch = call.operation().body.is_some_and(|body| body.patch_type(&data).is_some());
        if !is_bytes && !is_patch && !cx.globals.unchecked {
            return Err(Error::usage("--data must be a JSON object."));
        }
        let sets_field = |arg: &&Arg| {
            let field = cx.command.field(arg).or_else(|| call.operation().input(input_of(cx, arg)?));
            field.is_some_and(|field| field.location.in_body()) && given(cx, arg).is_some()
        };
        if let Some(arg) = cx.command.args.iter().find(sets_field) {
            return Err(Error::usage(format!("{} cannot be laid over --data, which is no JSON object.", arg.label())));
        }
    }
    if is_bytes {
        return Ok(());
    }
    call.merge_body(data);
    let overridden = |name| {
        let sets =
            |arg: &Arg| cx.command.field(arg).is_some_and(|field| field.name == name) && is_set(&cx.value(arg.key));
        cx.command.args.iter().any(sets) || is_amended(cx, name)
    };
    for field in call.operation().inputs.iter().filter(|field| !cx.globals.unchecked && !overridden(field.name)) {
        if let Some(value) = call.value_of(field) {
            field
                .shape
                .check(field.name, value, Formats::Enforce)
                .map_err(|problem| overrulable(cx, Error::usage(format!("In --data, {problem}"))))?;
        }
    }
    Ok(())
}

/// Whether the flag of a nested field sets a part of this input, which can then only be judged as a whole, later.
fn is_amended(cx: &Context, input: &str) -> bool {
    let amends = |arg: &Arg| arg.into.is_some() && input_of(cx, arg) == Some(input) && given(cx, arg).is_some();
    cx.command.generated && cx.command.args.iter().any(amends)
}

/// Says how to get past a refusal by the contract.
fn overrulable(cx: &Context, error: Error) -> Error {
    match cx.program.api {
        "" => error.with_fix("correct it, or if the API's document is wrong, pass --unchecked"),
        _ => error,
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|each| !each.is_empty())
}

/// Reads an argument that is JSON, or that names a file of text.
fn read(cx: &Context, arg: &Arg) -> Result<()> {
    if let (Some(Role::Contents), Some(path)) = (arg.role, cx.value(arg.key).as_str()) {
        cx.set_value(arg.key, input::text(Path::new(path))?.into());
    }
    let shape = cx.command.shape(arg);
    if arg.kind == Kind::Json && media::other_than_json(cx, arg).is_none() {
        let takes_text = shape.is_some_and(|shape| shape.takes_text() || cx.globals.unchecked);
        let parse = |given: &Value| match given.as_str() {
            Some(text) if takes_text && !text.starts_with(['{', '[', '"', '@']) => {
                // A number that would not come out as it was typed, such as 007 or a long decimal, stays text.
                let exact = serde_json::from_str(text).ok().filter(|value: &Value| {
                    value.to_string().as_str() == text
                        && shape
                            .is_some_and(|shape| !shape.takes_text() || shape.check("", value, Formats::Ignore).is_ok())
                });
                Ok(exact.unwrap_or(text.into()))
            }
            Some(text) => input::json(&arg.label(), text).map_err(|error| {
                let typing = cx.command.args.iter().find(|other| other.role == Some(Role::MediaType));
                match typing.filter(|_| arg.role == Some(Role::Body) && error.fix().is_none()) {
                    Some(typing) => error.with_fix(format!("if it is of another type, pass {}", typing.label())),
                    None => error,
                }
            }),
            None => Ok(Value::Null),
        };
        let parsed = match cx.value(arg.key) {
            Value::Array(each) => each.iter().map(parse).collect::<Result<_>>()?,
            one => parse(&one)?,
        };
        cx.set_value(arg.key, parsed);
    }
    Ok(())
}

/// A call of `operation` that holds `--data`, if that and every argument fit it.
fn admit(cx: &Context, operation: &Operation) -> Result<Call> {
    // A generated command mirrors the contract exactly; the everyday ones leave formats to the server.
    let formats = if cx.command.generated { Formats::Enforce } else { Formats::Ignore };
    for arg in cx.command.args.iter().filter(|arg| arg.is_sent_as_given() && !cx.globals.unchecked) {
        let Some(value) = given(cx, arg) else { continue };
        let shape = match arg.input.map(|index| &operation.inputs[index]) {
            Some(field) => Some(&field.shape).filter(|_| !is_amended(cx, field.name)),
            None => cx.command.shape(arg).filter(|_| !value.is_object()),
        };
        if let Some(shape) = shape {
            let checked = shape.check(&arg.label(), &value, formats);
            checked.map_err(|problem| overrulable(cx, Error::usage(problem).with_code("usage")))?;
        }
    }
    let mut call = Call::new(operation);
    start_from_data(cx, &mut call)?;
    Ok(call)
}

async fn resolve(cx: &dyn App, arg: &Arg) -> Result<()> {
    let Some(resolver) = arg.resolve else { return Ok(()) };
    let one = async |given: &Value| {
        let id = cx.resolve(resolver, given.as_str().map(Into::into)).await;
        id.map(Value::from).map_err(|error| cx.unresolved(arg, error))
    };
    let resolved = match cx.value(arg.key) {
        Value::Array(each) => {
            let mut ids = Vec::new();
            for given in &each {
                ids.push(one(given).await?);
            }
            ids.into()
        }
        given => one(&given).await?,
    };
    cx.set_value(arg.key, resolved);
    if arg.required && given(cx, arg).is_none() {
        let otherwise = arg.otherwise.map(|advice| format!(", or {advice}")).unwrap_or_default();
        return Err(Error::usage(format!("This command needs a {}.", arg.flag))
            .with_fix(format!("pass {}{otherwise}", arg.label())));
    }
    Ok(())
}

fn put(cx: &Context, arg: &Arg, call: &mut Call) -> Result<()> {
    let Some(given) = given(cx, arg) else { return Ok(()) };
    arg.also_sets.iter().for_each(|(name, value)| _ = call.set(name, value));
    let given = match given.as_str().and_then(|choice| arg.maps.get(choice)) {
        Some(meant) => meant.clone(),
        // An empty word is how a shell says "none".
        None if arg.many && !cx.command.generated && given == json!([""]) => json!([]),
        None => given,
    };
    if let Some(path) = arg.into {
        let keys: Vec<_> = path.split('.').map(|key| cx.fill(key, &Value::Null, str::to_owned)).collect();
        call.set_inside(keys.iter().map(String::as_str), arg.value.map_or_else(|| given.clone(), literal));
    }
    if let Some(given) = given.as_str() {
        media::put(cx, arg, given, call)?;
    }
    let Some(field) = cx.command.field(arg) else { return Ok(()) };
    if arg.role == Some(Role::Attachment) {
        let paths = given.as_array().map_or(std::slice::from_ref(&given), Vec::as_slice);
        for path in paths.iter().filter_map(Value::as_str).map(Path::new) {
            let name =
                path.file_name().filter(|name| *name != "-").map_or(field.name.into(), |name| name.to_string_lossy());
            call.add_parts(field.name, [Part::new(name, input::bytes(path)?)]);
        }
        return Ok(());
    }
    let value = match arg.value.map(literal) {
        Some(item) if matches!(field.shape.resolved(), beakr_runtime::Kind::List(_)) => {
            call.value_of(field).and_then(Value::as_array).into_iter().flatten().cloned().chain([item]).collect()
        }
        None if !arg.entry.is_empty() => entries(arg, &given, call.value_of(field))?,
        fixed => fixed.unwrap_or(given),
    };
    call.put(field, value);
    Ok(())
}

/// `list`, with an object for each of the words that were `given`.
fn entries(arg: &Arg, given: &Value, list: Option<&Value>) -> Result<Value> {
    let mut list: Vec<Object> = list.and_then(|list| serde_json::from_value(list.clone()).ok()).unwrap_or_default();
    for word in given.as_array().into_iter().flatten().filter_map(Value::as_str) {
        let parts: Vec<_> = word.splitn(arg.entry.len(), '=').map(str::trim).filter(|part| !part.is_empty()).collect();
        if parts.len() != arg.entry.len() {
            return Err(Error::usage(format!("{} takes {}, and not \"{word}\".", arg.label(), arg.value_name)));
        }
        let fields = arg.entry.iter().zip(&parts).map(|(key, part)| ((*key).to_owned(), Value::from(*part)));
        let fields = fields.chain(arg.entry_sets.clone());
        match list.iter_mut().find(|entry| entry.get(arg.entry[0]).is_some_and(|first| first == parts[0])) {
            Some(same) => same.extend(fields),
            None => list.push(fields.collect()),
        }
    }
    Ok(list.into())
}

/// The value of `arg`, unless it was left unset.
fn given(cx: &Context, arg: &Arg) -> Option<Value> {
    match cx.value(arg.key) {
        Value::Null => None,
        Value::Bool(false) if arg.kind == Kind::Switch => None,
        Value::Array(each) if arg.many && each.is_empty() => None,
        value => Some(value),
    }
}

/// Names the flag that supplies a missing input.
fn advise(cx: &Context, error: Error) -> Error {
    let missing = |arg: &&Arg| {
        let name = cx.command.field(arg).map(|field| field.name).or(arg.into.filter(|_| cx.command.generated));
        name.is_some_and(|name| error.message() == format!("{name} is required."))
    };
    match cx.command.args.iter().find(missing) {
        Some(arg) => error.with_fix(format!("pass {}", arg.label())),
        None => overrulable(cx, error),
    }
}
