//! Views of the Knowledge routes that answer with records and not prose.

use beakr_sdk::{
    Result,
    flows::overview::{self, Work},
    models::{
        ChangeItem, ConflictSource, KnowledgeConflict, WikiBlame, WikiGraph, WikiSectionProvenance, WikiTimelineEvent,
    },
    render::{self, Source},
};
use serde_json::Value;

use crate::{Context, output::Mode};

/// A table for a person; else tab-separated cells. The first `hidden` columns are ids that only scripts need.
fn show<const N: usize>(
    cx: &Context,
    headers: [&str; N],
    hidden: usize,
    rows: impl IntoIterator<Item = [Option<String>; N]>,
) -> Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(Option::unwrap_or_default)).collect();
    match cx.out.mode() {
        Mode::Human if rows.is_empty() => cx.out.note("Nothing to list."),
        Mode::Human => cx.out.table(&headers[hidden..], rows.iter().map(|row| row[hidden..].to_vec()).collect()),
        _ => rows.iter().for_each(|row| cx.out.cells(row)),
    }
    Ok(())
}

pub fn events(cx: &Context, events: Vec<WikiTimelineEvent>) -> Result<()> {
    let row =
        |event: WikiTimelineEvent| [event.page_id, event.event_start, event.event_end, event.page_title, event.title];
    show(cx, ["page_id", "start", "end", "page", "event"], 1, events.into_iter().map(row))
}

pub fn blame(cx: &Context, page: WikiBlame) -> Result<()> {
    let rows = page
        .blame
        .into_iter()
        .map(|line| [line.revision.map(|rev| rev.to_string()), line.source_title.or(line.source_type), line.text]);
    show(cx, ["rev", "source", "text"], 0, rows)
}

/// The contract leaves the value of each section open, so one that holds no list of sources is shown as it is.
pub fn provenance(cx: &Context, page: WikiSectionProvenance) -> Result<()> {
    let rows = page.provenance.iter().flat_map(|(section, value)| {
        let cited = [value, &value["citations"], &value["sources"]].into_iter().find_map(Value::as_array);
        let sources = cited.map(|rows| Source::gather(&rows.iter().map(render::page_source).collect::<Vec<_>>()));
        let described: Vec<_> = match sources {
            Some(sources) => sources.iter().map(|source| (source.stances.join(","), source.heading())).collect(),
            None => vec![(String::new(), cx.out.compact_line(value))],
        };
        described.into_iter().map(|(stance, source)| [section.clone(), stance, source].map(Some))
    });
    show(cx, ["section", "stance", "source"], 0, rows)
}

/// Sources are nodes too, and are left out: nearly every page links to one.
pub fn graph(cx: &Context, graph: WikiGraph) -> Result<()> {
    if graph.nodes.len() as u64 >= cx.arg("max_nodes")? {
        cx.out.warn("The graph may be cut short. To see more of it, raise --max-nodes.");
    }
    let pages = overview::most_linked(graph).0.into_iter();
    let rows = pages.map(|(node, count)| [Some(node.id), node.label, node.page_type, Some(count.to_string())]);
    show(cx, ["id", "page", "type", "links"], 1, rows)
}

pub fn conflicts(cx: &Context, conflicts: Vec<KnowledgeConflict>) -> Result<()> {
    let names = |sources: Vec<ConflictSource>| {
        Some(
            sources.into_iter().map(|source| source.name.unwrap_or(source.citation_key)).collect::<Vec<_>>().join(", "),
        )
    };
    let row = |conflict: KnowledgeConflict| {
        let KnowledgeConflict { page_id, page_title, section_id, supporting, contradicting, .. } = conflict;
        [Some(page_id), page_title, Some(section_id), names(supporting), names(contradicting)]
    };
    show(cx, ["page_id", "page", "section", "for", "against"], 1, conflicts.into_iter().map(row))
}

pub fn changes(cx: &Context, changes: Vec<ChangeItem>) -> Result<()> {
    let row = |change: ChangeItem| {
        let minute = change.created_at.as_str().chars().take(16).collect();
        [Some(change.id), Some(minute), Some(change.kind), change.agent, change.summary]
    };
    show(cx, ["id", "time (utc)", "kind", "agent", "summary"], 1, changes.into_iter().map(row))
}

pub fn workboard(cx: &Context, board: Value) -> Result<()> {
    let row = |work: Work| [work.agent, work.project, work.state, work.plan, work.changing].map(Some);
    show(cx, ["agent", "project", "state", "plan", "changing"], 0, overview::work(&board).into_iter().map(row))
}
