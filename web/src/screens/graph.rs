//! The cards within two links of one card, as a picture and as a list.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use beakr_sdk::{
    Result,
    flows::{cards, facts::Card},
    models::{WikiGraph, WikiPageDetail},
    render::Stale,
    text,
};
use futures_util::future::try_join_all;
use serde::de::IgnoredAny;

use super::cards::{Among, list};
use crate::{
    address::{Address, Addresses},
    evidence::UNVERIFIED,
    layout::{BOX_HEIGHT, BOX_WIDTH, Layout, Spot},
    page::Page,
    visit::Visit,
};

const MOST_CARDS: usize = 24;
const LABEL_CHARS: usize = 22;
const CAPTION_CHARS: usize = 27;
/// The relation of a plain link, which states no fact.
const MENTIONS: &str = "mentions";

#[derive(Template)]
#[template(path = "graph.html")]
struct Graph<'a> {
    to: &'a Addresses,
    focus: &'a WikiPageDetail,
    layout: Layout,
    nodes: Vec<Node>,
    curves: Vec<String>,
    links: Vec<Link>,
    /// Cards that are as near may have been left out.
    is_cut: bool,
}

#[derive(Template)]
#[template(path = "no_graph.html")]
struct NoGraph;

struct Node {
    spot: Spot,
    address: Address,
    title: String,
    label: String,
    /// Its relations with the focus, or else its type.
    caption: String,
    is_in_doubt: bool,
}

/// An edge from or to the focus.
struct Link {
    ends: (usize, usize),
    /// The title and the address of its start, and of its end.
    named: [(String, Address); 2],
    relation: String,
    marks: Vec<String>,
}

/// The graph of the card that changed last, or with no cards of the page that did.
pub async fn of_latest(visit: Visit, _: IgnoredAny) -> Result<Page> {
    for among in [Among::Cards, Among::Pages] {
        if let Some(latest) = list(&visit, among, "updated_at", 1, None).await?.data.first() {
            return Ok(Page::Elsewhere(visit.to.around(&latest.id)));
        }
    }
    Ok(Page::new("Graph", &NoGraph))
}

pub async fn show(visit: Visit, _: IgnoredAny) -> Result<Page> {
    let (focus, to) = (visit.card().await?, &visit.to);
    if let Some(home) = visit.elsewhere(focus.project_id.as_deref()) {
        return Ok(Page::Elsewhere(home.around(&focus.id)));
    }
    let request = visit.beakr().knowledge().graph().project_id(&visit.project_id).focus_page_id(&focus.id);
    let WikiGraph { nodes, edges, .. } = request.max_nodes(MOST_CARDS as i64).await?;

    // The id, title and type of each card, the focus first.
    let others = nodes.iter().filter(|node| node.id != focus.id);
    let others = others.map(|node| (&*node.id, node.label.as_deref().unwrap_or(&node.id), &node.page_type));
    let cards = Vec::from_iter([(&*focus.id, &*focus.title, &focus.page_type)].into_iter().chain(others));
    let index = |id: &Option<String>| cards.iter().position(|card| Some(card.0) == id.as_deref());
    let edges =
        BTreeSet::from_iter(edges.iter().filter_map(|edge| {
            Some(((index(&edge.from)?, index(&edge.to)?), edge.type_.as_deref().unwrap_or(MENTIONS)))
        }));
    let pairs = Vec::from_iter(BTreeSet::from_iter(edges.iter().map(|(ends, _)| *ends)));
    let layout = Layout::new(cards.len(), 0, &pairs);

    let own = edges.iter().filter(|((from, to), _)| (*from == 0) != (*to == 0));
    let mut links = Vec::from_iter(own.map(|(ends, relation)| Link {
        ends: *ends,
        named: [ends.0, ends.1].map(|at| (cards[at].1.into(), to.card(cards[at].0))),
        relation: (*relation).into(),
        marks: Vec::new(),
    }));
    check_evidence(&visit, &Vec::from_iter(cards.iter().map(|card| card.0)), &mut links).await?;

    let node = |(at, (id, title, page_type)): (usize, &(&str, &str, &Option<String>))| {
        let own = Vec::from_iter(links.iter().filter(|link| at > 0 && [link.ends.0, link.ends.1].contains(&at)));
        let stated = BTreeSet::from_iter(own.iter().map(|link| &*link.relation).filter(|it| *it != MENTIONS));
        let caption = if stated.is_empty() { Vec::from_iter(page_type.as_deref()) } else { Vec::from_iter(stated) };
        Some(Node {
            spot: layout.spots[at]?,
            address: if at == 0 { to.card(id) } else { to.around(id) },
            title: (*title).into(),
            label: text::clip(title, LABEL_CHARS),
            caption: text::clip(&caption.join(", "), CAPTION_CHARS),
            is_in_doubt: own.iter().any(|link| !link.marks.is_empty()),
        })
    };
    let graph = Graph {
        to,
        focus: &focus,
        nodes: cards.iter().enumerate().filter_map(node).collect(),
        curves: pairs.iter().filter_map(|ends| layout.curve(*ends)).collect(),
        is_cut: nodes.len() >= MOST_CARDS && layout.spots.iter().all(Option::is_some),
        layout,
        links,
    };
    Ok(Page::new(&format!("Around {}", focus.title), &graph))
}

/// A connection is a fact of the card that it starts at, and its evidence can fail like any other's.
async fn check_evidence(visit: &Visit, ids: &[&str], links: &mut [Link]) -> Result<()> {
    let stating = BTreeSet::from_iter(links.iter().filter(|link| link.relation != MENTIONS).map(|link| link.ends.0));
    let reads = Vec::from_iter(stating.iter().map(|at| Card::facts(visit.beakr(), ids[*at])));
    let stating = BTreeMap::from_iter(stating.iter().copied().zip(try_join_all(reads).await?));
    for link in links {
        let (lead, target) = (format!("{}: [[", link.relation), format!("[[{}]]", link.named[1].0).to_lowercase());
        let lines = stating.get(&link.ends.0).into_iter().flat_map(|card| &card.lines);
        let (exact, others): (Vec<_>, Vec<_>) =
            lines.filter(|line| line.text.starts_with(&lead)).partition(|it| it.text.to_lowercase().contains(&target));
        // A row may name the card by an alias or an earlier title, and then any with this relation may be the one.
        let rows = if exact.is_empty() { others } else { exact };
        let stale = rows.iter().filter_map(|row| row.stale).max().map(Stale::words);
        let unverified = rows.iter().any(|row| row.text.contains(cards::UNVERIFIED)).then_some(UNVERIFIED);
        link.marks.extend(stale.into_iter().chain(unverified).map(String::from));
    }
    Ok(())
}
