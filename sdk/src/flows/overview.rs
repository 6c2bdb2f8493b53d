//! Knowledge at a glance: its most linked pages.

use std::{cmp::Reverse, collections::HashMap};

use crate::models::{WikiGraph, WikiGraphNode};

/// The pages of `graph` with the number of their links, the most linked first, and the number of links in all.
/// A source is no page, and citing one is no link.
pub fn most_linked(graph: WikiGraph) -> (Vec<(WikiGraphNode, usize)>, usize) {
    let is_source = |kind: &Option<String>| kind.as_deref() == Some("source");
    let edges: Vec<_> = graph.edges.iter().filter(|edge| !is_source(&edge.type_)).collect();
    let mut links = HashMap::<&str, usize>::new();
    for id in edges.iter().flat_map(|edge| [&edge.from, &edge.to]).flatten() {
        *links.entry(id).or_default() += 1;
    }
    let counted = |node: WikiGraphNode| {
        let count = links.get(&*node.id).copied().unwrap_or(0);
        (node, count)
    };
    let mut pages: Vec<_> = graph.nodes.into_iter().filter(|node| !is_source(&node.type_)).map(counted).collect();
    pages.sort_by_key(|(_, count)| Reverse(*count));
    (pages, edges.len())
}
