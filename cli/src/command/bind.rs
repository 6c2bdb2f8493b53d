//! Turns the values of an invocation into a call: reads JSON, checks, resolves names, sets inputs.

use beakr_sdk::{
    Call, Error, ErrorKind, Result,
    runtime::{self, Formats},
};
use serde_json::Value;

use super::{Arg, Kind};
use crate::{Context, input};

/// The call of the command's operation, if it has one. `cx` is left holding the final values.
pub(super) async fn call(cx: &Context) -> Result<Option<Call>> {
    let command = cx.command;
    // Everything that can be refused with no request comes before the resolvers, which send some.
    for arg in command.args {
        read(cx, arg)?;
    }
    let mut call = command.operation.map(Call::new);
    if let Some(call) = call.as_mut().filter(|_| command.generated) {
        crate::api::start_from_data(cx, call)?;
    }
    // Projects go first, since other resolvers look within one.
    let (projects, others): (Vec<_>, Vec<_>) = command.args.iter().partition(|arg| arg.value_name == "PROJECT");
    for arg in projects.into_iter().chain(others) {
        // What an earlier argument or `--data` has supplied needs no fallback.
        match call.as_ref().zip(command.field(arg)).and_then(|(call, field)| call.value_of(field)) {
            Some(supplied) if arg.resolve.is_some() && cx.value(arg.key).is_null() => {
                cx.set_value(arg.key, supplied.clone())
            }
            _ => resolve(cx, arg).await?,
        }
        if let Some(call) = &mut call {
            put(cx, arg, call);
        }
    }
    match (&mut call, &cx.globals.idempotency_key) {
        (Some(call), Some(key)) => {
            call.set_header("idempotency-key", key);
            if call.operation().input("idempotency_key").is_some() && call.get("idempotency_key").is_none() {
                call.set("idempotency_key", key);
            }
        }
        (None, Some(_)) if command.path != "api request" => {
            return Err(Error::usage(format!(
                "--idempotency-key names one request, and `beakr {}` is not one.",
                command.path
            )));
        }
        _ => {}
    }
    let Some(mut call) = call else { return Ok(None) };
    for (name, json) in command.set.iter().filter(|(name, _)| call.get(name).is_none()).collect::<Vec<_>>() {
        call.set(name, literal(json));
    }
    if command.flow.is_none() {
        check(&call).map_err(|error| advise(cx, error))?;
    }
    Ok(Some(call))
}

/// Refuses a call that breaks the contract. A flow uses it on what it has added.
pub fn check(call: &Call) -> Result<&Call> {
    call.check(Formats::Ignore).map(|()| call).map_err(|error| error.with_code("usage"))
}

/// Reads a JSON argument, and checks any argument against its field.
fn read(cx: &Context, arg: &Arg) -> Result<()> {
    let shape = cx.command.field(arg).map(|field| &field.shape);
    if arg.kind == Kind::Json {
        let takes_text = shape.is_some_and(|shape| shape.check("", &"text".into(), Formats::Ignore).is_ok());
        let parse = |given: &Value| match given.as_str() {
            Some(text) if takes_text && !text.starts_with(['{', '[', '"', '@']) => {
                Ok(serde_json::from_str(text).unwrap_or(text.into()))
            }
            Some(text) => input::json(&arg.label(), text),
            None => Ok(Value::Null),
        };
        let parsed = match cx.value(arg.key) {
            Value::Array(each) => each.iter().map(parse).collect::<Result<_>>()?,
            one => parse(&one)?,
        };
        cx.set_value(arg.key, parsed);
    }
    // An `api` command mirrors the contract exactly; the everyday ones leave formats to the server.
    let formats = if cx.command.generated { Formats::Enforce } else { Formats::Ignore };
    match (shape, given(cx, arg)) {
        (Some(shape), Some(value)) if arg.resolve.is_none() && arg.value.is_none() => {
            shape.check(&arg.label(), &value, formats).map_err(|problem| Error::usage(problem).with_code("usage"))
        }
        _ => Ok(()),
    }
}

async fn resolve(cx: &Context, arg: &Arg) -> Result<()> {
    let Some(resolver) = arg.resolve else { return Ok(()) };
    let one = async |given: &Value| {
        // A wrong flag is a usage error, where a wrong positional is a thing not found.
        let blame = |error: Error| {
            if error.code() == "scope_not_found" && !arg.positional { error.with_kind(ErrorKind::Usage) } else { error }
        };
        resolver(cx, given.as_str().map(Into::into)).await.map(Value::from).map_err(blame)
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
        let binding =
            if arg.flag == "project" && !arg.many { ", or bind this folder to one with `beakr init`" } else { "" };
        return Err(Error::usage(format!("This command needs a {}.", arg.flag))
            .with_fix(format!("pass {}{binding}", arg.label())));
    }
    Ok(())
}

fn put(cx: &Context, arg: &Arg, call: &mut Call) {
    let (Some(field), Some(given)) = (cx.command.field(arg), given(cx, arg)) else { return };
    let value = match arg.value.map(literal) {
        Some(item) if matches!(field.shape.resolved(), runtime::Kind::List(_)) => {
            call.value_of(field).and_then(Value::as_array).into_iter().flatten().cloned().chain([item]).collect()
        }
        fixed => fixed.unwrap_or(given),
    };
    call.put(field, value);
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
        cx.command.field(arg).is_some_and(|field| error.message() == format!("{} is required.", field.name))
    };
    match cx.command.args.iter().find(missing) {
        Some(arg) => error.with_fix(format!("pass {}", arg.label())),
        None => error,
    }
}

fn literal(json: &str) -> Value {
    serde_json::from_str(json).expect("the generator wrote this JSON")
}
