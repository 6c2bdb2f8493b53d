//! Sends a call and prints the reply as it came.

use std::io::IsTerminal;

use beakr_runtime::{Call, Error, Events, Output, Reply, Result};
use serde_json::{Value, value::RawValue};

use super::{list, sink::Sink};
use crate::{App, Role, output::value::decode};

/// Runs one of the generated commands.
pub async fn send(cx: &dyn App, call: Call) -> Result<()> {
    if cx.is_on(Role::AllPages) {
        return list::fetch(cx, call).await?.0.map_or(Ok(()), |rows| show(cx, &rows));
    }
    let transport = cx.client().await?;
    let (method, streams) = (call.operation().method, cx.is_on(Role::Stream) || call.asks_for_stream());
    match if streams { Output::Lines } else { call.operation().output } {
        Output::Bytes => save(cx, &call).await,
        Output::Events => {
            let mut events = Events::from(transport.open(&call).await?);
            while let Some(event) = events.try_next().await?.filter(|_| !cx.out.is_closed()) {
                let json = match serde_json::from_str(&event.data) {
                    _ if event.data.is_empty() => continue,
                    Ok(Value::Object(mut fields)) => {
                        fields.extend(event.id.map(|id| ("event_id".into(), id.into())));
                        Value::Object(fields)
                    }
                    other => other.unwrap_or(event.data.into()),
                };
                cx.out.json_lines([json.to_string().as_bytes()])?;
            }
            Ok(())
        }
        Output::Lines => {
            let mut items = transport.items::<Value>(call);
            while let Some(item) = items.try_next().await?.filter(|_| !cx.out.is_closed()) {
                cx.out.json_lines([item.to_string().as_bytes()])?;
            }
            Ok(())
        }
        // Nothing in such a reply need show that it is one page of several.
        _ if call.operation().paging.is_some() && cx.program.api.is_empty() => {
            let (reply, page) = transport.page(&call).await?;
            print(cx, method, &reply, true)?;
            if page.next.is_some() {
                cx.out.note("More rows may follow. To get every row, pass --all.");
            }
            Ok(())
        }
        _ => print(cx, method, &transport.execute(&call).await?, call.operation().output == Output::Json),
    }
}

fn print(cx: &dyn App, method: &str, reply: &Reply, json_expected: bool) -> Result<()> {
    let media_type = reply.header("content-type").unwrap_or_default();
    if reply.bytes().trim_ascii().is_empty() {
        return cx.out.raw_json(headline(method, reply).as_deref().unwrap_or(r#"{"ok": true}"#).as_bytes());
    }
    // A contract may promise JSON for a route that gives text.
    let is_json =
        media_type.split(';').next().is_some_and(|kind| kind.trim().ends_with("json") && !kind.contains("ndjson"))
            || (json_expected && (media_type.is_empty() || serde_json::from_slice::<&RawValue>(reply.bytes()).is_ok()));
    if cx.value_for(Role::OutputFile).is_string() || !(is_json || cx.out.picks()) {
        let mut sink = Sink::open(cx)?;
        sink.write(reply.bytes())?;
        return sink.close();
    }
    show(cx, reply.bytes())?;
    cx.remark(reply)
}

/// What an empty reply says in its headers, as JSON.
pub(super) fn headline(method: &str, reply: &Reply) -> Option<String> {
    let said = reply.beside_body(method);
    (!said.is_empty()).then(|| Value::from_iter([("ok".into(), true.into())].into_iter().chain(said)).to_string())
}

/// JSON, unless another format was asked for.
fn show(cx: &dyn App, json: &[u8]) -> Result<()> {
    if cx.out.wants_data() { cx.out.raw_json(json) } else { decode(json).map(|value| cx.out.record(&value, &[])) }
}

/// Streams a reply of bytes to `--out`, or to a pipe.
pub async fn save(cx: &dyn App, call: &Call) -> Result<()> {
    if cx.value_for(Role::OutputFile).is_null() && std::io::stdout().is_terminal() {
        return Err(Error::usage("The reply is not text.").with_fix("pass --out FILE, or pipe it"));
    }
    let mut sink = Sink::open(cx)?;
    let mut response = cx.client().await?.open(call).await?;
    while let Some(chunk) = response.chunk().await?.filter(|_| !cx.out.is_closed()) {
        sink.write(&chunk)?;
    }
    sink.close()
}
