//! Connecting outside services, and calling their tools.

use beakr_sdk::{Error, Result, models::IntegrationToolCallOut};
use serde_json::{Value, json};

use crate::{Context, View, args, browser, output::cells};

/// Alone among the lists, this one is an object in JSON, and scripts rely on that.
pub fn list(cx: &Context, rows: Value) -> Result<View> {
    let whole = json!({"data": rows, "next_cursor": null, "has_more": false});
    Ok(View::of(if cx.out.streams() { &rows } else { &whole }).record(rows, &[]))
}

pub fn connect(cx: &Context, started: Value) -> Result<View> {
    if let Some(url) = started["connect_url"].as_str().filter(|_| cx.value("no_browser") != true && cx.is_interactive())
    {
        browser::open(url);
    }
    Ok(View::default().record(started, &[]))
}

pub async fn call(cx: &Context, args: args::IntegrationsCall) -> Result<View> {
    let mut arguments = args.args.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    for pair in &args.arg {
        let (key, value) =
            pair.split_once('=').ok_or_else(|| Error::usage(format!("--arg {pair} is not KEY=VALUE.")))?;
        arguments.insert(key.into(), serde_json::from_str(value).unwrap_or(value.into()));
    }
    let reply = cx.beakr().await?.execute(&args.call.with("arguments", arguments)).await?;
    let result: IntegrationToolCallOut = reply.json()?;
    let sources = result.sources.iter().map(|source| {
        let url = source.location.as_ref().and_then(|location| location.get("url")?.as_str());
        cells([Some("source"), Some(&source.name), url, source.source_ref.as_deref()].into_iter().flatten())
    });
    let failure = Error::failed(format!("{} reported an error.", result.tool)).with_code("tool_reported_error");
    let view = View::default().with_json(reply.bytes().clone()).text(&result.content).each(sources, View::text);
    Ok(view.when(result.is_error, |view| view.ending(Err(failure))))
}
