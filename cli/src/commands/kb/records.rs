//! The rows of the Knowledge routes whose reply is not a list of them.

use beakr_sdk::{
    Result,
    flows::overview,
    models::{WikiGraph, WikiSectionProvenance},
    render::{self, Source},
};
use serde_json::{Value, json};

use crate::{Context, View};

/// The contract leaves the value of each section open, so one that holds no list of sources is shown as it is.
pub fn provenance(cx: &Context, page: WikiSectionProvenance) -> Result<View> {
    let rows = page.provenance.iter().flat_map(|(section, value)| {
        let cited = [value, &value["citations"], &value["sources"]].into_iter().find_map(Value::as_array);
        let sources = cited.map(|rows| Source::gather(&rows.iter().map(render::page_source).collect::<Vec<_>>()));
        let described: Vec<_> = match sources {
            Some(sources) => sources.iter().map(|source| (source.stances.join(","), source.heading())).collect(),
            None => vec![(String::new(), cx.out.compact_line(value))],
        };
        described
            .into_iter()
            .map(move |(stance, source)| json!({"section": section, "stance": stance, "source": source}))
    });
    Ok(View::default().record(rows.collect(), &[]))
}

/// Sources are nodes too, and are left out: nearly every page links to one.
pub fn graph(cx: &Context, graph: WikiGraph) -> Result<View> {
    if graph.nodes.len() as u64 >= cx.arg("max_nodes")? {
        cx.out.warn("The graph may be cut short. To see more of it, raise --max-nodes.");
    }
    let pages = overview::most_linked(graph).0.into_iter();
    let rows = pages.map(|(it, links)| json!({"id": it.id, "page": it.label, "type": it.page_type, "links": links}));
    Ok(View::default().record(rows.collect(), &[]))
}
