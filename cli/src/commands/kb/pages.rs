//! Listing, finding and reading pages, with their sources and history.

use std::collections::BTreeMap;

use beakr_sdk::{
    Call, Result,
    flows::pages::is_short_citation,
    models::WikiSearchHit,
    render::{self, Source},
    text,
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{Context, View, args, command, commands::research::hits::Layout, output::cells, prose};

/// The most characters of a snippet.
pub const SNIPPET_CHARS: usize = 300;
/// The most rows that the API gives in one request.
const FULL_PAGE: u32 = 200;

pub fn list(cx: &Context, pages: Vec<Box<RawValue>>) -> Result<View> {
    Ok(suggest_all(cx, pages.is_empty(), View::default().rows(pages)))
}

pub fn entities(cx: &Context, pages: Vec<Box<RawValue>>) -> Result<View> {
    #[derive(Deserialize)]
    struct Typed {
        page_type: String,
    }
    let mut counts = BTreeMap::<_, usize>::new();
    for page in &pages {
        let kind = serde_json::from_str(page.get()).map_or_else(|_| "other".into(), |it: Typed| it.page_type);
        *counts.entry(kind).or_default() += 1;
    }
    let counts = Vec::from_iter(counts.iter().map(|(kind, count)| format!("{kind}: {count}"))).join(", ");
    Ok(suggest_all(
        cx,
        pages.is_empty(),
        View::default().when(!pages.is_empty(), |view| view.aside(counts)).rows(pages),
    ))
}

pub fn hits(cx: &Context, hits: Vec<WikiSearchHit>) -> Result<View> {
    let (layout, is_empty) = (Layout::new(cx, cx.value("q").as_str().unwrap_or_default()), hits.is_empty());
    let kind = |hit: &WikiSearchHit| format!("type={}", hit.page_type.as_deref().unwrap_or_default());
    let lines = prose::stacked(hits.iter().map(|hit| cells([&hit.id, &hit.title, &kind(hit), &snippet(hit)])));
    let view = View::default().prose(lines, move |_| prose::joined(hits.iter().map(|hit| layout.page(hit)), "\n\n"));
    Ok(suggest_all(cx, is_empty, view.when(is_empty, |view| view.aside("Nothing matches."))))
}

/// With no project the server lists only the organization's own pages, which looks like an empty Knowledge base.
fn suggest_all(cx: &Context, is_empty: bool, view: View) -> View {
    let is_unscoped = is_empty && cx.value("project").is_null() && cx.value("all") != true;
    view.when(is_unscoped, |view| view.note("No project is chosen. Pass --project, or --all for every project."))
}

pub fn snippet(hit: &WikiSearchHit) -> String {
    let words = [&hit.content_snippet, &hit.summary].into_iter().flatten().find(|words| !words.is_empty());
    text::clip(&text::one_line(words.map_or("", String::as_str)), SNIPPET_CHARS)
}

pub async fn cat(cx: &Context, args: args::KbCat) -> Result<()> {
    if is_short_citation(&args.page) && !args.raw {
        return command::send(cx, args.call.with("page", args.page)).await;
    }
    let page = super::find(cx, &args.page).await?;
    if args.raw && !cx.out.wants_data() {
        return cx.print(View::default().bytes(page.content.unwrap_or_default()));
    }
    let whole = ["rev", "section_id", "lines", "outline", "detail", "source_offset", "ledger"]
        .iter()
        .all(|part| args.call.get(part).is_none());
    if !(whole && cx.out.wants_data()) {
        return command::send(cx, args.call.with("page", page.id)).await;
    }
    let mut record = json!(page);
    let sources = every_row(cx, cx.beakr().await?.knowledge().sources(page.id).into_call()).await?;
    record["sources"] = sources.iter().map(render::page_source).collect();
    cx.print(View::of(&record))
}

async fn every_row(cx: &Context, call: Call) -> Result<Vec<Value>> {
    cx.beakr().await?.transport().rows(call.with("limit", FULL_PAGE)).all().await
}

pub fn sources(_: &Context, rows: Vec<Value>) -> Result<View> {
    let records: Vec<_> = rows.iter().map(render::page_source).collect();
    let (sources, numbers) = (Source::gather(&records), || (1..).map(|number| format!("[{number}]")));
    let lines = prose::stacked(numbers().zip(&sources).map(|(number, source)| {
        let labelled = [
            ("citations", source.passages.to_string()),
            ("stance", source.stances.join(",")),
            ("sections", source.sections.join(",")),
            ("source_ref", source.source_ref.clone().unwrap_or_default()),
        ];
        let labelled = labelled.into_iter().filter(|(_, value)| !value.is_empty());
        cells([number, source.place()].into_iter().chain(labelled.map(|(key, value)| format!("{key}={value}"))))
    }));
    let view = View::of(&records).when(sources.is_empty(), |view| view.aside("The page cites no sources."));
    Ok(view.prose(lines, move |width| prose::sources(numbers().zip(&sources), width).trim_start().into()))
}

pub async fn log(cx: &Context, args: args::KbLog) -> Result<()> {
    let is_narrowed = args
        .call
        .operation()
        .inputs
        .iter()
        .any(|input| !["scope", "command"].contains(&input.name) && args.call.get(input.name).is_some());
    let page = match args.page {
        Some(page) if is_short_citation(&page) || is_narrowed => {
            return command::send(cx, args.call.with("page", page)).await;
        }
        Some(page) => page,
        None => return command::send(cx, args.call).await,
    };
    cx.print(View::declared(&every_row(cx, cx.beakr().await?.knowledge().revisions(page).into_call()).await?))
}
