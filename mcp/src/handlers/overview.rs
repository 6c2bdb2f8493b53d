//! Knowledge at a glance: its most linked pages.

use beakr_mcp_runtime::{Request, paging::lines};
use beakr_sdk::{Result, api, flows::overview, models::WikiStatsOut, render::Rendered, text};

use crate::{answer::capped, service::Caller};

const MAX_PAGES: usize = 30;

pub async fn wiki_graph(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let (graph, stats) = tokio::join!(request.fetch(&api::knowledge::GRAPH), request.fetch(&api::knowledge::STATS));
    let (mut nodes, links) = overview::most_linked(graph?.json()?);
    // The total only adds a hint, so the graph is shown without it.
    let total = stats
        .ok()
        .and_then(|stats| usize::try_from(stats.json::<WikiStatsOut>().ok()?.pages?).ok())
        .unwrap_or(0)
        .max(nodes.len());
    nodes.truncate(MAX_PAGES);
    let rows = nodes.iter().map(|(node, links)| {
        let (label, kind) = (node.label.as_ref().unwrap_or(&node.id), node.page_type.as_deref().unwrap_or("page"));
        format!("{} ({kind}) - {links} links", text::one_line(label))
    });
    let content = format!("{} pages, {links} links\n\n{}", nodes.len(), lines(rows, "No pages."));
    Ok(capped(content, nodes.len(), total, "For the rest, use knowledge_base with ls or links."))
}
