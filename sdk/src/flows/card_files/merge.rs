//! Merges two versions of a card by field, section and row.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{
    card::{Card, Section},
    evidence::digest,
};
use crate::flows::{
    cards::{Row, Table},
    copying::{Changed, changed},
};

/// The digest of each part of a card, by a key that holds none of its text.
pub(super) type Parts = BTreeMap<String, String>;

pub(super) const TITLE: &str = "title";
pub(super) const TYPE: &str = "type";
pub(super) const PARENT: &str = "parent";
pub(super) const FILE: &str = "file";
const FIELDS: [&str; 5] = [TITLE, TYPE, "summary", PARENT, FILE];
const ORDER: &str = "order";

pub(super) struct Merged {
    pub card: Card,
    /// What both sides changed, each in words.
    pub collisions: Vec<String>,
}

/// Whether `key` is that of a section's text or of a row.
pub(super) fn is_content(key: &str) -> bool {
    key.starts_with("text ") || key.starts_with("row ")
}

pub(super) fn is_alias(key: &str) -> bool {
    key.starts_with("alias ")
}

fn alias_key(alias: &str) -> String {
    format!("alias {}", digest(alias))
}

fn text_key(id: &str) -> String {
    format!("text {}", digest(id))
}

/// Rows that share this are versions of one another.
fn family(id: &str, row: &Row) -> String {
    let when = if id == Table::Findings.section_id() { &*row.when } else { "" };
    format!("row {} ", digest(&format!("{id}\n{}\n{when}", row.name.to_lowercase())))
}

/// The words of a text in lower case, each between spaces.
pub(super) fn plain(text: &str) -> String {
    let text = text.to_lowercase();
    format!(" {} ", Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty())).join(" "))
}

/// The digests of a row's evidence and of its value, with a space between them.
pub(super) fn row_part(row: &Row) -> String {
    format!("{} {}", digest(&row.evidence), digest(&plain(row.subject())))
}

pub(super) fn keyed_rows(section: Option<&Section>) -> Vec<(String, &Row)> {
    let mut times = HashMap::<String, usize>::new();
    let rows = section.into_iter().flat_map(|section| section.rows.iter().map(move |row| (&section.id, row)));
    let keyed = rows.map(|(id, row)| {
        let key = family(id, row) + &digest(&[&*row.name, &row.value, &row.when, &row.evidence].join("\n"));
        let times = times.entry(key.clone()).and_modify(|times| *times += 1).or_default();
        (key + &"'".repeat(*times), row)
    });
    keyed.collect()
}

impl Card {
    fn fields(&self) -> [&String; 5] {
        [&self.title, &self.kind, &self.summary, &self.parent, &self.file]
    }

    pub(super) fn parts(&self) -> Parts {
        let fields = FIELDS.into_iter().zip(self.fields()).filter(|(_, value)| !value.is_empty());
        let mut parts: Parts = fields.map(|(key, value)| (key.into(), digest(value))).collect();
        parts.extend(self.aliases.iter().map(|alias| (alias_key(alias), String::new())));
        parts.insert(ORDER.into(), digest(&String::from_iter(self.sections.iter().map(|it| text_key(&it.id)))));
        for section @ Section { id, title, when, body, after, .. } in &self.sections {
            let frame = || (text_key(id), digest(&[&**title, when, body, after].join("\0")));
            parts.extend(section.has_frame().then(frame));
            let rows = keyed_rows(Some(section));
            if section.table() == Some(Table::Findings) {
                parts.insert(format!("{ORDER} {id}"), digest(&String::from_iter(rows.iter().map(|(key, _)| &**key))));
            }
            parts.extend(rows.into_iter().map(|(key, row)| (key, row_part(row))));
        }
        parts
    }

    /// This card, with each part whose key `takes` names as `other` has it, or lacks it.
    pub(super) fn taking(&self, other: &Self, takes: &dyn Fn(&str) -> bool) -> Self {
        let side = |key: &str| if takes(key) { other } else { self };
        let [title, kind, summary, parent, file] = [0, 1, 2, 3, 4].map(|at| side(FIELDS[at]).fields()[at].clone());
        let aliases = self.aliases.union(&other.aliases).filter(|it| side(&alias_key(it)).aliases.contains(*it));
        let mut card =
            Self { title, kind, summary, parent, file, aliases: aliases.cloned().collect(), sections: Vec::new() };
        let ids = [self, other].map(|card| Vec::from_iter(card.sections.iter().map(|it| (it.id.clone(), ()))));
        for (id, ()) in woven(ids, takes(ORDER)) {
            let lists = [self, other].map(|card| keyed_rows(card.section(&id)));
            let has = lists.each_ref().map(|rows| HashSet::<_>::from_iter(rows.iter().map(|(key, _)| key.clone())));
            let mut rows = woven(lists, takes(&format!("{ORDER} {id}")));
            rows.retain(|(key, _)| has[usize::from(takes(key))].contains(key));
            let bare = Section { title: Table::of_section(&id).map_or("", Table::title).into(), ..Section::default() };
            let frame = side(&text_key(&id)).section(&id).cloned().unwrap_or(bare);
            let whole = Section { id, rows: rows.into_iter().map(|(_, row)| row.clone()).collect(), ..frame };
            card.push(Section::prose(&whole.title, &whole.when, &whole.text()).named(&whole.id));
        }
        card
    }
}

/// The items of one list in its order, and each that only the other has after the one that it follows there.
fn woven<T>([first, second]: [Vec<(String, T)>; 2], second_leads: bool) -> Vec<(String, T)> {
    let (lead, other) = if second_leads { (second, first) } else { (first, second) };
    let known: HashSet<_> = lead.iter().map(|(key, _)| key.clone()).collect();
    let (mut following, mut last) = (HashMap::<_, Vec<_>>::new(), None);
    for (key, item) in other {
        match known.contains(&key) {
            true => last = Some(key),
            false => following.entry(last.clone()).or_default().push((key, item)),
        }
    }
    let mut all = following.remove(&None).unwrap_or_default();
    for (key, item) in lead {
        let next = following.remove(&Some(key.clone()));
        all.extend([(key, item)].into_iter().chain(next.into_iter().flatten()));
    }
    all
}

/// What `file` and `stored` make together, given what both were at the last sync. Where both changed one part, the
/// card has both versions, and a change outweighs a removal.
pub(super) fn merge(base: &Parts, file: &Card, stored: &Card) -> Merged {
    let (ours, theirs) = (file.parts(), stored.parts());
    let verdict = |key: &str| match (ours.get(key), theirs.get(key)) {
        (here, there) if here == there => Changed::Neither,
        (here, there) => changed(base.get(key).map(|was| (was, was)), here, there),
    };
    let mut card = stored.taking(file, &|key| match verdict(key) {
        Changed::Both => !theirs.contains_key(key) || key.starts_with(ORDER) || [TYPE, FILE].contains(&key),
        verdict => verdict == Changed::Here,
    });
    let mut collisions = Vec::new();
    let mut keep = |key: &str, name: String, copy: Section| {
        if verdict(key) == Changed::Both {
            collisions.push(name);
            if ours.contains_key(key) && theirs.contains_key(key) {
                card.push(Section { title: format!("{} (from the file)", copy.title).trim().into(), ..copy });
            }
        }
    };
    for (key, value) in FIELDS.into_iter().zip(file.fields()).filter(|(key, _)| ![TYPE, FILE].contains(key)) {
        keep(key, format!("the {key}"), Section::prose(&(key[..1].to_uppercase() + &key[1..]), "", value));
    }
    for section in file.sections.iter().chain(stored.sections.iter().filter(|it| file.section(&it.id).is_none())) {
        let Section { id, title, when, .. } = section;
        let name = if title.is_empty() { "the opening".into() } else { format!("the section \"{title}\"") };
        let text = Section { rows: Vec::new(), ..section.clone() }.text();
        keep(&text_key(id), name, Section::prose(title, when, &text));
    }
    collisions.extend(colliding_rows(base, [(file, &ours), (stored, &theirs)]));
    Merged { card, collisions }
}

/// The name of each row that both sides took out, and did not replace alike.
fn colliding_rows(base: &Parts, sides: [(&Card, &Parts); 2]) -> BTreeSet<String> {
    let gone =
        base.keys().filter(|key| key.starts_with("row ") && sides.iter().all(|(_, has)| !has.contains_key(*key)));
    let gone: HashSet<_> = gone.filter_map(|key| Some(&key[..=key.rfind(' ')?])).collect();
    let mut names = BTreeSet::new();
    for section in sides.iter().flat_map(|(card, _)| &card.sections) {
        for (key, row) in keyed_rows(Some(section)) {
            let is_one_sided = !base.contains_key(&key) && sides.iter().any(|(_, has)| !has.contains_key(&key));
            if is_one_sided && gone.contains(&*family(&section.id, row)) {
                names.insert(format!("the row \"{}\"", row.name));
            }
        }
    }
    names
}
