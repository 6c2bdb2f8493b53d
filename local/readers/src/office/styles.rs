//! What a Word paragraph or run inherits from its style.

use std::{collections::HashMap, iter};

use crate::xml::Node;

/// Ends a chain of styles that are based on each other in a circle.
const MAX_CHAIN: usize = 20;

pub struct Styles<'a>(HashMap<&'a str, &'a Node>);

impl<'a> Styles<'a> {
    pub fn new(part: &'a Node) -> Self {
        Self(part.all("style").filter_map(|style| Some((style.attribute("styleId")?, style))).collect())
    }

    /// The style `id`, and then those that it is based on.
    pub fn chain(&self, id: Option<&str>) -> impl Iterator<Item = &'a Node> {
        let style = |id: Option<&str>| self.0.get(id?).copied();
        iter::successors(style(id), move |own| style(own.value("basedOn"))).take(MAX_CHAIN)
    }

    /// The setting at `path` of a paragraph or run, which is its own or else its style's.
    pub fn setting<'n>(&self, node: &'n Node, path: &str) -> Option<&'n Node>
    where
        'a: 'n,
    {
        let id = node.value(if node.name() == "p" { "pPr/pStyle" } else { "rPr/rStyle" });
        node.at(path).or_else(|| self.chain(id).find_map(|style| style.at(path)))
    }

    /// How deep a heading the paragraph is. Ids follow the author's language, while names are always English.
    pub fn heading_level(&self, paragraph: &Node) -> Option<usize> {
        let named = |name: &str| match &*name.to_lowercase() {
            "title" => Some(1),
            name => name.strip_prefix("heading")?.trim().parse().ok(),
        };
        let outlined =
            |node: &Node| node.at("pPr/outlineLvl")?.number::<usize>("val").map(|level| level.saturating_add(1));
        let id = paragraph.value("pPr/pStyle");
        let inherited =
            || self.chain(id).find_map(|style| style.value("name").and_then(named).or_else(|| outlined(style)));
        // The tenth level is body text.
        outlined(paragraph).or_else(inherited).or_else(|| named(id?)).filter(|level| *level < 10)
    }
}

/// Whether a switch such as `<w:vanish/>` is there and on.
pub fn is_on(switch: Option<&Node>) -> bool {
    switch.is_some_and(|switch| !matches!(switch.attribute("val"), Some("0" | "false" | "off")))
}
