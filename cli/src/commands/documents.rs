//! `beakr documents`: the original files, by meaning, by pattern and by line.

use beakr_sdk::{
    Result,
    flows::{ctx, projects::is_id},
    models::{DocumentsResult, DocumentsSearchResult},
    render,
};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    Context, View, args, command,
    commands::{kb::door, research::hits::Layout},
    prose,
};

/// Lines of files are shown as they are, at a terminal too.
pub fn lines(cx: &Context, reply: Value) -> Result<View> {
    let rendered = render::documents(&reply);
    let outdated = Vec::<String>::deserialize(&reply["outdated"]).unwrap_or_default();
    let view = outdated.into_iter().fold(View::default().text(&rendered.content), View::warn);
    Ok(door::say_if_partial(cx, view, &rendered))
}

pub fn grep(cx: &Context, reply: Box<RawValue>) -> Result<View> {
    door::with_records(cx, &reply, lines, |found: DocumentsResult| found.matches())
}

pub fn list(cx: &Context, reply: Box<RawValue>) -> Result<View> {
    door::with_records(cx, &reply, lines, |found: DocumentsResult| found.entries())
}

pub fn search(cx: &Context, reply: Value) -> Result<View> {
    let results = Vec::<DocumentsSearchResult>::deserialize(&reply["results"]).unwrap_or_default();
    if results.is_empty() {
        return lines(cx, reply);
    }
    let (layout, rendered) =
        (Layout::new(cx, cx.value("query").as_str().unwrap_or_default()), render::documents(&reply));
    let files = move |_| prose::joined(results.iter().map(|found| layout.file(found, usize::MAX)), "\n\n");
    Ok(door::say_if_partial(cx, View::default().prose(&rendered.content, files), &rendered))
}

pub async fn read(cx: &Context, args: args::DocumentsRead) -> Result<()> {
    let mut call = args.call;
    let (document, lines) = ctx::split_reference(&args.document);
    // An id may come from a search of every project, so only a project that was asked for narrows it.
    if let Some(project) = args.project.filter(|_| !is_id(document) || !cx.typed("project").is_null()) {
        call.set("project_id", project);
    }
    if let Some((first, last)) = lines {
        call.set("document", document);
        call.set("start_line", args.start_line.unwrap_or(first));
        // A new start without a new end reads on, as the hint after a partial read does.
        if let Some(last) =
            args.end_line.or(Some(last).filter(|last| args.start_line.is_none_or(|start| start <= *last)))
        {
            call.set("end_line", last);
        }
    }
    command::send(cx, call).await
}
