//! The media type of `--data`, where an operation takes more than one.

use beakr_runtime::{Body, Call, MediaTypes, Result};
use serde_json::Value;

use crate::{Arg, Context, Role, input};

/// The type in which `arg` is sent as it is, if it is a body that could be JSON and is not.
pub(super) fn other_than_json(cx: &Context, arg: &Arg) -> Option<String> {
    let body = cx.command.operation?.body.filter(|_| arg.role == Some(Role::Body))?;
    let given = cx.typed(arg.key).as_str()?;
    let (file, stated) = (input::source(given), cx.value_for(Role::MediaType));
    let is_json = match file {
        Some(file) => file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")),
        None => serde_json::from_str::<Value>(given).is_ok(),
    };
    let kind = match (stated.as_str(), file) {
        // JSON is also a line of JSON, YAML or text. It is no table, whatever the flag says.
        (Some(stated), _) => Some(stated)
            .filter(|kind| !is_json || ["json", "yaml", "plain", "octet"].iter().any(|it| kind.contains(it))),
        _ if is_json => None,
        (None, Some(file)) => body.type_of(file),
        // What starts as JSON and is broken must stay an error.
        (None, None) if given.trim_start().starts_with(['{', '[', '"']) => None,
        (None, None) => match body.others.iter().filter(|kind| !Body::is_structured(kind)).collect::<Vec<_>>()[..] {
            [only] if !only.contains('*') => Some(*only),
            _ => None,
        },
    };
    kind.filter(|kind| !Body::is_structured(kind)).map(Into::into)
}

/// Sets what `arg` gives of the body as bytes, or of its type.
pub(super) fn put(cx: &Context, arg: &Arg, given: &str, call: &mut Call) -> Result<()> {
    let (file, other) = (input::source(given), other_than_json(cx, arg));
    if arg.role == Some(Role::MediaType) {
        call.set_media_type(given);
    } else if other.is_some() || arg.role == Some(Role::RawBody) {
        call.set_bytes(file.map_or_else(|| Ok(given.into()), input::bytes)?);
        let named = call.operation().body.zip(file).and_then(|(body, file)| body.type_of(file));
        if let Some(kind) = other.as_deref().or(named).filter(|_| cx.value_for(Role::MediaType).is_null()) {
            call.set_media_type(kind);
        }
    }
    Ok(())
}
