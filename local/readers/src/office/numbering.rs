//! Works out the numbers that Word shows before clauses and list items. The file holds only the rules for them.

use std::collections::{HashMap, HashSet};

use super::styles::{Styles, is_on};
use crate::{
    numerals::{self, Counter, LEVELS},
    xml::Node,
};

pub struct Numbering<'a> {
    lists: HashMap<&'a str, &'a Node>,
    /// The definitions that lists share. Lists with the same one count on from each other.
    definitions: HashMap<&'a str, &'a Node>,
    counters: HashMap<&'a str, Counter>,
    /// The levels of lists that have had an item, and so have made any restart of their own.
    begun: HashSet<(&'a str, usize)>,
}

impl<'a> Numbering<'a> {
    pub fn new(part: &'a Node) -> Self {
        let by = |name, key| part.all(name).filter_map(|node| Some((node.attribute(key)?, node))).collect();
        let (lists, definitions) = (by("num", "numId"), by("abstractNum", "abstractNumId"));
        Self { lists, definitions, counters: HashMap::new(), begun: HashSet::new() }
    }

    /// Counts `paragraph`, and gives its number, or `-` for a bullet.
    pub fn label(&mut self, paragraph: &Node, styles: &Styles<'_>) -> Option<String> {
        let setting = |name: &str| styles.setting(paragraph, &format!("pPr/numPr/{name}"))?.attribute("val");
        let (&id, &list) = self.lists.get_key_value(setting("numId")?)?;
        let definition_of = |list: &Node| self.definitions.get_key_value(list.value("abstractNumId")?);
        let own = definition_of(list)?;
        let linked = styles.chain(own.1.value("numStyleLink")).find_map(|style| style.value("pPr/numPr/numId"));
        let (&shared, &definition) = linked.and_then(|id| definition_of(self.lists.get(id)?)).unwrap_or(own);

        let style = paragraph.value("pPr/pStyle");
        let of_style =
            || definition.all("lvl").find(|level| style.is_some() && level.value("pStyle") == style)?.number("ilvl");
        let depth = setting("ilvl").and_then(|depth| depth.parse().ok()).or_else(of_style).unwrap_or(0).min(LEVELS - 1);
        let at = |parent: &'a Node, name, depth| parent.all(name).find(|node| node.number("ilvl") == Some(depth));
        let level = |depth: usize| {
            at(list, "lvlOverride", depth).and_then(|own| own.at("lvl")).or(at(definition, "lvl", depth))
        };
        let restart = |depth| at(list, "lvlOverride", depth)?.at("startOverride")?.number::<i64>("val");
        let start = |depth| restart(depth).or_else(|| level(depth)?.at("start")?.number("val")).unwrap_or(1);

        let counter = self.counters.entry(shared).or_default();
        if self.begun.insert((id, depth)) && restart(depth).is_some() {
            counter.0[depth] = None;
        }
        let before = counter.clone();
        counter.next(depth, start(depth));
        for other in 0..LEVELS {
            if other < depth {
                counter.0[other].get_or_insert_with(|| start(other));
            } else if other > depth && level(other).and_then(|level| level.value("lvlRestart")) == Some("0") {
                counter.0[other] = before.0[other];
            }
        }
        let own = level(depth)?;
        if own.value("numFmt") == Some("bullet") {
            return Some("-".into());
        }
        let mut label = own.value("lvlText")?.to_owned();
        for (depth, number) in counter.0[..=depth].iter().flatten().enumerate() {
            let style = level(depth).and_then(|level| level.value("numFmt")).filter(|_| !is_on(own.at("isLgl")));
            label = label.replace(&format!("%{}", depth + 1), &written(*number, style.unwrap_or_default()));
        }
        Some(label)
    }
}

fn written(number: i64, style: &str) -> String {
    match style {
        "none" => String::new(),
        "decimalZero" => format!("{number:02}"),
        "lowerLetter" => numerals::written(number, 'a'),
        "upperLetter" => numerals::written(number, 'A'),
        "lowerRoman" => numerals::written(number, 'i'),
        "upperRoman" => numerals::written(number, 'I'),
        _ => number.to_string(),
    }
}
