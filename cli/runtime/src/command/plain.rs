//! What a declared command does by default: send its call and show the reply.

use beakr_runtime::{Call, Output, Reply, Result};
use serde_json::Value;

use super::{bind, list, raw, template::fill};
use crate::{
    App,
    output::{Mode, value::decode},
};

/// Sends `call` and shows the result as the command's declaration says.
pub async fn send(cx: &dyn App, call: Call) -> Result<()> {
    match bind::check(&call)?.operation() {
        operation if operation.paging.is_some() => list::show(cx, call).await,
        operation if operation.output == Output::Bytes => raw::save(cx, &call).await,
        operation
            if matches!(operation.output, Output::Text | Output::Events | Output::Lines)
                && cx.command.view.is_none() =>
        {
            raw::send(cx, call).await
        }
        _ => show(cx, &cx.client().await?.execute(&call).await?),
    }
}

/// Shows a reply through the command's view, or in the generic form, then its `done` and `next`.
pub fn show(cx: &dyn App, reply: &Reply) -> Result<()> {
    let json = reply.bytes().trim_ascii();
    if cx.out.wants_data() {
        return cx.out.raw_json(if json.is_empty() { br#"{"ok": true}"# } else { json });
    }
    let value: Value = reply.json()?;
    let done = cx.command.done.filter(|_| cx.out.mode() == Mode::Human);
    match cx.command.view {
        Some(view) => cx.view(view, if json.is_empty() { b"null" } else { json })?,
        None if json.is_empty() || (done.is_some() && cx.command.columns.is_empty()) => {}
        None => cx.out.record(&decode(json)?, cx.command.columns),
    }
    if let Some(done) = done {
        cx.out.note(&fill(cx, done, &value, false));
    }
    if let Some(next) = cx.command.next {
        cx.next(&fill(cx, next, &value, true));
    }
    Ok(())
}
