//! Sends a request to any route of the API.

use beakr_runtime::{Call, Described, Error, Operation, Output, Result, Scheme, SchemeKind};

use crate::{App, Role, command::raw};

/// Headers that say who is calling, or where the request goes or ends.
const RESERVED: [&str; 6] =
    ["authorization", "proxy-authorization", "cookie", "host", "content-length", "transfer-encoding"];

/// A route of the contract keeps its traits, so a POST that reads still reads.
pub async fn send(cx: &dyn App) -> Result<()> {
    let (method, path): (String, String) = (cx.arg("method")?, cx.arg("path")?);
    let method = cx.command.args[0].choices.iter().find(|known| **known == method).copied().unwrap_or("GET");
    let segments = |path: &str| path.split('/').map(str::to_owned).collect::<Vec<_>>();
    let given = segments(path.split(['?', '#']).next().unwrap_or_default());
    let fits = |operation: &&Described| {
        let template = segments(operation.path);
        let same = |(wanted, given): (&String, &String)| {
            wanted == given || (wanted.starts_with('{') && !given.starts_with(['.', '%']))
        };
        operation.method == method && template.len() == given.len() && template.iter().zip(&given).all(same)
    };
    let known = cx.program.routes().iter().filter(fits).min_by_key(|operation| operation.path.matches('{').count());
    let unlisted = Operation {
        method,
        reads: matches!(method, "GET" | "HEAD"),
        destructive: method == "DELETE",
        output: Output::Empty,
        ..Operation::BLANK
    };
    let operation = known.map_or(unlisted, |known| Operation { inputs: &[], body: None, ..**known });
    let mut call = Call::to(&operation, &path);
    if let Some(data) = Some(cx.value_for(Role::Body)).filter(|data| !data.is_null()) {
        call.merge_body(data);
    }
    cx.globals.idempotency_key.iter().for_each(|key| call.set_header("idempotency-key", key));
    for header in cx.value_for(Role::Header).as_array().into_iter().flatten().filter_map(|header| header.as_str()) {
        let (name, value) = header.split_once(':').ok_or_else(|| Error::usage("A header is written `Name: value`."))?;
        let name = name.trim().to_lowercase();
        let carries_key =
            |scheme: &Scheme| matches!(scheme.kind, SchemeKind::Header(key) if key.eq_ignore_ascii_case(&name));
        if RESERVED.contains(&&*name) || cx.reserves(&name) || cx.client().await?.api().schemes.iter().any(carries_key)
        {
            let error = Error::usage(format!("The header {name} is this program's own to set."));
            return Err(error.with_fix("leave it out, and sign in as whoever is to send the request"));
        }
        call.set_header(name, value.trim());
    }
    cx.client().await?.guard(&call)?;
    if operation.destructive {
        cx.confirm(&format!("Send {method} {path}?"), cx.is_on(Role::Consent))?;
    }
    raw::send(cx, call).await
}
