//! Finds and replaces the rows of a card, each with its own citations.

use std::collections::{HashMap, HashSet};

use beakr_readers::terms::fold;
use beakr_sdk::{
    flows::{
        cards::{Row, Table},
        citations::{rekey, unnumbered},
    },
    text,
};

use super::{Citation, Page, Section};
use crate::{Fault, Result};

/// Whether `given` is `actual`, or with `prefix` its first words or a start that ends in `...`.
pub fn stands_for(given: &str, actual: &str, prefix: bool) -> bool {
    let [given, actual] = [given, actual].map(|it| fold(&text::one_line(it)));
    match given.strip_suffix("...") {
        _ if given == actual => true,
        Some(start) => prefix && actual.starts_with(start),
        None => prefix && actual.strip_prefix(&given).is_some_and(|rest| rest.starts_with([' ', ',', '.', ';', ':'])),
    }
}

impl Page {
    pub fn table(&self, table: Table) -> Option<&Section> {
        self.sections.iter().find(|section| section.id == table.section_id())
    }

    pub fn rows(&self, table: Table) -> Vec<Row> {
        self.table(table).into_iter().flat_map(|section| table.rows(&section.body)).collect()
    }

    /// The one row that `matches` picks out, trying whole values before their beginnings.
    pub fn row(&self, table: Table, described: &str, matches: impl Fn(&Row, bool) -> bool) -> Result<Row> {
        let place = format!("the {} of \"{}\"", table.title(), self.head.title);
        for prefix in [false, true] {
            let mut found = self.rows(table);
            found.retain(|row| matches(row, prefix));
            found.dedup();
            match found.pop() {
                Some(row) if found.is_empty() => return Ok(row),
                Some(_) => {
                    return Err(
                        Fault::invalid(format!("{described} fits several rows in {place}.")).fix("add its date")
                    );
                }
                None => {}
            }
        }
        Err(Fault::invalid(format!("{described} fits no row in {place}.")).fix("read the card and copy the row"))
    }

    /// Puts `new` where the first of `old` was, or after the last row. A row that is already there is not repeated.
    pub fn replace_rows(&mut self, table: Table, old: &[Row], new: &[Row], citations: Vec<Citation>) {
        let at = self.sections.iter().position(|section| section.id == table.section_id()).unwrap_or_else(|| {
            self.sections.push(Section {
                id: table.section_id().into(),
                title: table.title().into(),
                ..Section::default()
            });
            self.sections.len() - 1
        });
        let section = &mut self.sections[at];
        let old_body = std::mem::take(&mut section.body);
        let mut lines: Vec<_> = old_body.lines().map(String::from).collect();
        let leaves = |line: &String| table.parse(line).is_some_and(|row| old.contains(&row));
        let in_table =
            |line: &String| table.parse(line).is_some() || (table != Table::Findings && line.starts_with('|'));
        let place = lines.iter().position(leaves).or_else(|| lines.iter().rposition(in_table).map(|last| last + 1));
        lines.retain(|line| !leaves(line));
        let place = place.unwrap_or_else(|| {
            lines.extend((!lines.is_empty()).then(String::new));
            lines.extend(table.header());
            lines.len()
        });
        section.body = lines.join("\n");
        section.recite(&old_body, Vec::new());
        let (new, citations) = self.set_apart(new, citations);
        let mut there: HashSet<_> = lines.iter().cloned().collect();
        lines.splice(place..place, new.iter().map(|row| table.line(row)).filter(|line| there.insert(line.clone())));
        self.sections[at].body = lines.join("\n");
        self.sections[at].recite("", citations);
    }

    /// Gives a new citation a key of its own where the page has that key, or its reference, for other words or another
    /// version. Else an older row would come to quote what a newer one does.
    fn set_apart(&self, rows: &[Row], mut citations: Vec<Citation>) -> (Vec<Row>, Vec<Citation>) {
        let names =
            |citation: &Citation| [Some(citation.key.clone()), citation.place.as_ref().map(|_| citation.reference())];
        let taken: HashMap<_, _> =
            self.citations().flat_map(|old| names(old).into_iter().flatten().map(move |name| (name, old))).collect();
        let mut renamed = HashMap::new();
        for citation in &mut citations {
            let given = citation.key.clone();
            for number in 2.. {
                if names(citation)
                    .iter()
                    .flatten()
                    .filter_map(|name| taken.get(name))
                    .all(|old| old.says_the_same(citation))
                {
                    break;
                }
                citation.key = format!("{}.{number}", unnumbered(&given));
            }
            renamed.insert(given, citation.key.clone());
        }
        let rekeyed =
            |row: &Row| Row { evidence: rekey(&row.evidence, |key| renamed.get(key).cloned()), ..row.clone() };
        (rows.iter().map(rekeyed).collect(), citations)
    }
}
