//! Listing, finding and reading pages, with their sources and history.

use beakr_sdk::{
    Call, Result,
    flows::pages::is_short_citation,
    models::{WikiRevision, WikiSearchHit},
    render::{self, Source},
    text,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Context, args, command, commands::research::hits::Layout, output::Mode, prose};

/// The most characters of a snippet.
pub const SNIPPET_CHARS: usize = 300;
/// The most rows that the API gives in one request.
const FULL_PAGE: u32 = 200;

pub fn list(cx: &Context, pages: Vec<Value>) -> Result<()> {
    cx.out.rows(&pages, cx.command.columns);
    suggest_all(cx, pages.is_empty());
    Ok(())
}

pub fn hits(cx: &Context, hits: Vec<WikiSearchHit>) -> Result<()> {
    match cx.out.mode() {
        Mode::Human if hits.is_empty() => cx.out.note("Nothing matches."),
        Mode::Human => {
            let layout = Layout::new(cx, cx.value("q").as_str().unwrap_or_default());
            cx.out.styled(&hits.iter().map(|hit| layout.page(hit)).collect::<Vec<_>>().join("\n\n"))
        }
        _ => hits.iter().for_each(|hit| {
            cx.out.cells([
                &hit.id,
                &hit.title,
                &format!("type={}", hit.page_type.as_deref().unwrap_or_default()),
                &snippet(hit),
            ]);
        }),
    }
    suggest_all(cx, hits.is_empty());
    Ok(())
}

/// With no project the server lists only the organization's own pages, which looks like an empty Knowledge base.
fn suggest_all(cx: &Context, empty: bool) {
    if empty && cx.value("project").is_null() && cx.value("all") != true {
        cx.out.note("No project is chosen. Pass --project, or --all for every project.");
    }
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
        cx.out.verbatim(page.content.unwrap_or_default().as_bytes());
        return Ok(());
    }
    let whole = ["rev", "section_id", "lines", "outline", "detail", "source_offset"]
        .iter()
        .all(|part| args.call.get(part).is_none());
    if !(whole && cx.out.wants_data()) {
        return command::send(cx, args.call.with("page", page.id)).await;
    }
    let mut record = json!(page);
    record["sources"] = source_records(cx, cx.beakr().await?.knowledge().sources(page.id).into_call()).await?.into();
    cx.out.data(&record)
}

async fn every_row(cx: &Context, call: Call) -> Result<Vec<Value>> {
    cx.beakr().await?.transport().rows(call.with("limit", FULL_PAGE)).all().await
}

async fn source_records(cx: &Context, call: Call) -> Result<Vec<Value>> {
    Ok(every_row(cx, call).await?.iter().map(render::page_source).collect())
}

pub async fn sources(cx: &Context, args: args::KbSources) -> Result<()> {
    let records = source_records(cx, args.call).await?;
    let sources = Source::gather(&records);
    let numbered = sources.iter().enumerate().map(|(index, source)| (format!("[{}]", index + 1), source));
    cx.out.show(&records, || match cx.out.mode() {
        Mode::Human if sources.is_empty() => cx.out.note("The page cites no sources."),
        Mode::Human => cx.out.styled(prose::sources(numbered, cx.out.width()).trim_start()),
        _ => numbered.for_each(|(number, source)| {
            let labelled = [
                ("citations", source.passages.to_string()),
                ("stance", source.stances.join(",")),
                ("sections", source.sections.join(",")),
                ("source_ref", source.source_ref.clone().unwrap_or_default()),
            ];
            let labelled = labelled.into_iter().filter(|(_, value)| !value.is_empty());
            cx.out.cells(
                [number, source.place()].into_iter().chain(labelled.map(|(key, value)| format!("{key}={value}"))),
            );
        }),
    })
}

pub async fn log(cx: &Context, args: args::KbLog) -> Result<()> {
    let page = match args.page {
        Some(page) if is_short_citation(&page) => return command::send(cx, args.call.with("page", page)).await,
        Some(page) => page,
        None => return command::send(cx, args.call).await,
    };
    let rows = every_row(cx, cx.beakr().await?.knowledge().revisions(page).into_call()).await?;
    let revisions = rows.iter().filter_map(|row| WikiRevision::deserialize(row).ok()).map(|revision| {
        let date = revision.created_at.unwrap_or_default().as_str().chars().take(16).collect();
        let by = revision.editor_name.or(revision.compiled_by).unwrap_or_default();
        [revision.revision.to_string(), date, by, text::clip(&revision.summary.unwrap_or_default(), 200)]
    });
    cx.out.show(&rows, || match cx.out.mode() {
        Mode::Human => cx.out.table(&["rev", "time (utc)", "by", "summary"], revisions.map(Into::into).collect()),
        _ => revisions.for_each(|[rev, date, by, summary]| {
            cx.out.cells([format!("rev={rev}"), date, format!("by={by}"), summary])
        }),
    })
}
