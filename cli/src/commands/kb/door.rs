//! Views of the prose that the read door answers in, and the command that continues a partial reply.

use beakr_sdk::{
    Result,
    render::{self, Detail, Rendered, Source, SourceKind},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};

use crate::{Context, View, command, output::plain_text, prose};

/// The text and what it cites. A pipe gets what an agent gets over MCP.
pub fn with_sources(cx: &Context, reply: Value) -> Result<View> {
    let rendered = render::door(&reply, Detail::Full);
    let content = rendered.content.clone();
    let view = View::default().prose(rendered.to_string(), move |width| {
        let sources = Source::gather(reply["sources"].as_array().map_or(&[], Vec::as_slice));
        let outside = sources.iter().filter(|source| source.kind != SourceKind::Page).map(|it| ("-".into(), it));
        prose::stacked([prose::markdown(&content, width), prose::sources(outside, width)])
    });
    Ok(say_if_partial(cx, view.each(&rendered.stale, View::warn_aside), &rendered))
}

/// The text alone.
pub fn text(cx: &Context, reply: Value) -> Result<View> {
    Ok(show(cx, &reply, markdown))
}

pub fn diff(cx: &Context, reply: Value) -> Result<View> {
    Ok(show(cx, &reply, |rendered| {
        let diff = rendered.content.clone();
        View::default().prose(&rendered.content, move |_| prose::diff(&diff))
    }))
}

pub fn markdown(rendered: &Rendered) -> View {
    let content = rendered.content.clone();
    View::default().prose(&rendered.content, move |width| prose::markdown(&content, width))
}

fn show(cx: &Context, reply: &Value, view: fn(&Rendered) -> View) -> View {
    let mut rendered = render::door(reply, Detail::None);
    if let Some(cursor) = reply["query"]["next_cursor"].as_str() {
        rendered.coverage.insert("next_cursor".into(), cursor.into());
    }
    say_if_partial(cx, view(&rendered).each(&rendered.stale, View::warn), &rendered)
}

/// The `view` of a door's reply. As data, it also has under `records` what `read` finds in its prose.
pub fn with_records<T: DeserializeOwned, R: Serialize>(
    cx: &Context,
    reply: &RawValue,
    view: fn(&Context, Value) -> Result<View>,
    read: fn(T) -> R,
) -> Result<View> {
    let view = view(cx, command::decode(reply.get().as_bytes())?)?;
    let Ok(typed) = serde_json::from_str(reply.get()) else { return Ok(view) };
    // As text, so that every digit and key of the reply stays as it came.
    let open = reply.get().strip_suffix('}').unwrap_or_default();
    Ok(view.with_json(format!("{open},\"records\":{}}}", json!(read(typed)))))
}

/// Adds this same command line, filters and all, from where the reply stopped; failing that, a warning.
pub fn say_if_partial(cx: &Context, view: View, rendered: &Rendered) -> View {
    if !rendered.is_partial() {
        return view;
    }
    let coverage = &rendered.coverage;
    let from_keys = [("next_cursor", "cursor"), ("next_offset", "offset"), ("resume_after_document", "after_document")];
    let mut steps: Vec<_> = coverage
        .get("continue_with")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
        .collect();
    if steps.is_empty() {
        steps.extend(
            from_keys
                .into_iter()
                .find_map(|(key, input)| Some((input, coverage.get(key).filter(|value| !value.is_null())?))),
        );
    }
    let as_flag = |(input, value): (&str, &Value)| {
        let arg = cx.command.args.iter().find(|arg| arg.key == input)?;
        Some((arg.label(), plain_text(value)))
    };
    match steps.into_iter().map(as_flag).collect::<Option<Vec<_>>>().filter(|changes| !changes.is_empty()) {
        Some(changes) => view.next_verbatim(command::same_line(&changes)),
        None => view.warn("This is only part of the result. Narrow the request, or raise its limit."),
    }
}
