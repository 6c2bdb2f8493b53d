//! What a declared command does by default: send its call and show the reply.

use beakr_runtime::{Call, Output, Reply, Result, template, text};
use serde_json::Value;

use super::{bind, list, raw};
use crate::{
    App, Role, Running, View,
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
                if let Some(rows) = rows.as_ref().filter(|_| cx.is_on(Role::Envelope) && cx.out.wants_data()) {
                    let end = format!(r#","has_more":{},"next_cursor":{}}}"#, cursor.is_some(), Value::from(cursor));
                    return cx.out.raw_json(&[br#"{"data":"#, &rows[..], end.as_bytes()].concat());
                }
                rows.map_or(Ok(()), |rows| print(cx, &rows))?;
                cursor.filter(|_| !cx.out.is_closed()).inspect(|cursor| list::more(cx, cursor));
                Ok(())
            }
            Output::Bytes => raw::save(cx, &call).await,
            Output::Text | Output::Events | Output::Lines if cx.command.view.is_none() => raw::send(cx, call).await,
            _ => {
                let is_preview = cx.command.previews.is_some_and(|input| call.get(input).is_some_and(|it| *it == true));
                let is_preview = is_preview && call.operation().method != "GET";
                match &cx.command.batches {
                    Some(batches) => print(cx, batches.send(cx.client().await?, call).await?.to_string().as_bytes())?,
                    None => show(cx, &cx.client().await?.execute(&call).await?)?,
                }
                if is_preview {
                    say_preview(cx);
                }
                Ok(())
            }
        }
    })
}

fn say_preview(cx: &dyn App) {
    let applies = cx.command.args.iter().find(|arg| arg.role == Some(Role::Apply) && !cx.globals.dry_run);
    let how = applies.map(|arg| format!(" {} makes the change.", arg.label())).unwrap_or_default();
    cx.out.note(&format!("This was a preview, and nothing has changed.{how}"));
}

/// Shows a reply through the command's view, or as it is declared, then its `done` and `next`.
pub fn show(cx: &dyn App, reply: &Reply) -> Result<()> {
    // A reply that is not JSON is refused in its own words, which name the request.
    if !cx.out.wants_data() {
        reply.json::<serde::de::IgnoredAny>()?;
    }
    let (json, method) = (reply.bytes().trim_ascii(), cx.command.operation.map_or("", |operation| operation.method));
    let headline = raw::headline(method, reply).filter(|_| json.is_empty() && cx.command.view.is_none());
    print(cx, headline.as_ref().map_or(json, |headline| headline.as_bytes()))
}

fn print(cx: &dyn App, json: &[u8]) -> Result<()> {
    let (command, data) = (cx.command, if json.is_empty() { br#"{"ok": true}"# } else { json });
    if cx.out.wants_data() && !command.always {
        return cx.out.raw_json(data);
    }
    let is_said = command.done.is_some() && cx.out.mode() == Mode::Human && command.columns.is_empty();
    let mut view = match bind::instead(cx).and_then(|other| other.view).or(command.view) {
        Some(view) => cx.view(view, if json.is_empty() { b"null" } else { json })?,
        None if json.is_empty() || is_said => View::default(),
        None if json.starts_with(b"[") => View::default().rows(decode(json)?),
        None => View::default().record(decode(json)?, &[]),
    };
    if command.always {
        view.data.get_or_insert_with(|| Ok(data.into()));
    }
    if !command.remarks.is_empty() && !json.starts_with(b"[") {
        view = view.each(template::whole(&command.remarks, &decode(json).unwrap_or_default()), View::note);
    }
    let fill = |template, clean| cx.fill(template, &decode::<Value>(json).unwrap_or_default(), clean);
    view = view.each(command.done, |view, done| view.aside(fill(done, text::one_line)));
    cx.print(view.each(command.next, |view, next| view.next(fill(next, quote))))
}
