//! What a declared command does by default: send its call and show the reply.

use beakr_runtime::{Call, Output, Reply, Result, text};
use serde_json::Value;

use super::{bind, list, raw};
use crate::{
    App, Running, View,
    globals::Mode,
    output::{quote, value::decode},
};

/// Sends `call` and shows the result as the command's declaration says.
pub fn send(cx: &dyn App, call: Call) -> Running<'_> {
    Box::pin(async move {
        let operation = bind::check(&call)?.operation();
        match operation.output {
            _ if operation.paging.is_some() => {
                let (rows, cursor) = list::fetch(cx, call).await?;
                rows.map_or(Ok(()), |rows| print(cx, &rows))?;
                cursor.filter(|_| !cx.out.is_closed()).inspect(|cursor| list::more(cx, cursor));
                Ok(())
            }
            Output::Bytes => raw::save(cx, &call).await,
            Output::Text | Output::Events | Output::Lines if cx.command.view.is_none() => raw::send(cx, call).await,
            _ => show(cx, &cx.client().await?.execute(&call).await?),
        }
    })
}

/// Shows a reply through the command's view, or as it is declared, then its `done` and `next`.
pub fn show(cx: &dyn App, reply: &Reply) -> Result<()> {
    // A reply that is not JSON is refused in its own words, which name the request.
    if !cx.out.wants_data() {
        reply.json::<serde::de::IgnoredAny>()?;
    }
    print(cx, reply.bytes().trim_ascii())
}

fn print(cx: &dyn App, json: &[u8]) -> Result<()> {
    let (command, data) = (cx.command, if json.is_empty() { br#"{"ok": true}"# } else { json });
    if cx.out.wants_data() && !command.always {
        return cx.out.raw_json(data);
    }
    let is_said = command.done.is_some() && cx.out.mode() == Mode::Human && command.columns.is_empty();
    let mut view = match command.view {
        Some(view) => cx.view(view, if json.is_empty() { b"null" } else { json })?,
        None if json.is_empty() || is_said => View::default(),
        None => View::default().record(decode(json)?, &[]),
    };
    if command.always {
        view.data.get_or_insert_with(|| Ok(data.into()));
    }
    let fill = |template, clean| cx.fill(template, &decode::<Value>(json).unwrap_or_default(), clean);
    view = view.each(command.done, |view, done| view.aside(fill(done, text::one_line)));
    cx.print(view.each(command.next, |view, next| view.next(fill(next, quote))))
}
