//! The read door's `rows`: the facts, connections or findings of every card as one table.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use beakr_readers::terms::slug;
use beakr_sdk::{
    flows::cards::{Row, Table, is_superseded, table_header, table_line},
    models::WikiCommandResult,
};
use jiff::{Timestamp, tz::TimeZone};

use super::{count, door::Answer, offset, plural, without};
use crate::{
    Fault, Request, Result,
    cards::{
        Citation, Page, Section, UNVERIFIED,
        dates::{Window, checked, period},
        edits::pattern,
    },
    routes::rows::{Handlers, Rows},
    search::has_words,
    store::Head,
};

pub fn table_named(name: &str) -> Table {
    Table::ALL.into_iter().find(|table| table.title().eq_ignore_ascii_case(name)).unwrap_or(Table::Facts)
}

/// A row, and where it is.
struct Found<'a> {
    head: &'a Head,
    section: &'a Section,
    row: Row,
}

impl Found<'_> {
    /// The card and the attribute, which together should have one value at a time.
    fn field(&self) -> (String, String) {
        (self.head.id.clone(), slug(&self.row.name))
    }

    fn cell(&self, table: Table, column: &str) -> Result<&str> {
        let [name, value, when] = table.columns();
        Ok(match column {
            "entity" => &self.head.title,
            "entity_type" => &self.head.page_type,
            _ if column == name || column == "field" => &self.row.name,
            _ if column == value || column == "value" => self.row.subject(),
            _ if column == when || column == "when" => &self.row.when,
            _ => {
                let fault = Fault::invalid(format!("There is no column \"{column}\"."));
                return Err(fault.fix(format!("use entity, entity_type, {name}, {value} or {when}")));
            }
        })
    }

    fn citations(&self) -> impl Iterator<Item = &Citation> {
        self.section.cited_in(&self.row.evidence)
    }
}

impl Handlers for Request<'_> {
    fn rows(&self, input: Rows) -> Result<WikiCommandResult> {
        without([("rows by field_id", input.field_id.is_some())])?;
        let (scope, table) =
            (input.scope.as_deref(), table_named(input.table.as_ref().map_or("", |table| table.as_str())));
        let pages = self.cards(&input)?;
        let mut found = select(&input, table, &pages)?;
        let view = input
            .view
            .as_ref()
            .map_or(if input.group_by.is_some() { "groups" } else { "values" }, |view| view.as_str());
        if view == "conflicts" {
            keep_conflicts(&mut found);
        }
        if let Some(column) = &input.order_by {
            found.first().map(|first| first.cell(table, column)).transpose()?;
            let key = |row: &Found<'_>| {
                let cell = row.cell(table, column).unwrap_or_default().to_lowercase();
                (cell.parse().unwrap_or(f64::INFINITY), cell)
            };
            let mut keyed = Vec::from_iter(found.into_iter().map(|row| (key(&row), row)));
            keyed.sort_by(|((x, a), _), ((y, b), _)| x.total_cmp(y).then(a.cmp(b)));
            found = keyed.into_iter().map(|(_, row)| row).collect();
        }
        if input.descending == Some(true) {
            found.reverse();
        }

        let (skip, limit, [name, value, when]) = (offset(input.offset), count(input.limit, 100, 500), table.columns());
        let (mut lines, mut cited) = (Vec::new(), Vec::new());
        let (columns, total) = if matches!(view, "values" | "conflicts") {
            for entry in found.iter().skip(skip).take(limit) {
                let (Found { head, section, row }, card) = (entry, Citation::of_page(entry.head));
                let mut evidence = section.spell_out(&row.evidence, false);
                if input.include_evidence == Some(true) {
                    evidence.extend(
                        entry.citations().filter_map(|c| c.excerpt.as_ref()).map(|quote| format!(" \"{quote}\"")),
                    );
                }
                let stale = entry.citations().map(|citation| citation.stale(self.db)).collect::<Result<Vec<_>>>()?;
                evidence.extend(stale.into_iter().max().flatten().map(|stale| format!(" [{}]", stale.words())));
                evidence.extend(entry.citations().any(Citation::is_unverified).then(|| format!(" [{UNVERIFIED}]")));
                lines.push(table_line([
                    &*head.title,
                    &head.page_type,
                    &row.name,
                    &row.value,
                    &row.when,
                    &evidence,
                    &card.token(),
                ]));
                cited.extend([card].into_iter().chain(entry.citations().cloned()));
            }
            (vec!["entity", "entity_type", name, value, when, "sources", "cite"], found.len())
        } else {
            let usual = if view == "groups" { value } else { name };
            let column = input.group_by.as_deref().unwrap_or(usual);
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            for entry in &found {
                groups.entry(entry.cell(table, column)?).or_default().push(&entry.head.id);
            }
            lines.extend(groups.iter().skip(skip).take(limit).map(|(group, cards)| {
                table_line([*group, &cards.len().to_string(), &BTreeSet::from_iter(cards).len().to_string()])
            }));
            (vec![column, "rows", "cards"], groups.len())
        };
        if !lines.is_empty() {
            let cards = found.iter().map(|entry| &entry.head.id).collect::<BTreeSet<_>>().len();
            let summary = format!("{} from {}\n", plural(found.len(), "row"), plural(cards, "card"));
            lines.splice(..0, [summary].into_iter().chain(table_header(&columns)));
        }
        Answer::lines("rows", &lines, "No row matches.").window(skip, limit, total).citing(cited).finish(self, scope)
    }
}

impl Request<'_> {
    /// The cards that the inputs about whole cards let through.
    fn cards(&self, input: &Rows) -> Result<Vec<Page>> {
        let projects = self.projects(input.scope.as_deref())?;
        let mut heads = self.db.heads(&projects, input.page_type.as_deref(), input.after_card.as_deref(), true)?;
        if let Some(entities) = &input.entity {
            let wanted: Vec<_> = entities.split('|').map(slug).collect();
            heads.retain(|head| {
                [&head.title, &head.id].into_iter().chain(head.aliases.iter()).any(|name| wanted.contains(&slug(name)))
            });
        }
        let mut pages = heads.into_iter().map(|head| Page::load(self.db, head)).collect::<Result<Vec<_>>>()?;
        if let Some(other) = input.connected_to.as_deref().map(slug) {
            pages.retain(|page| page.rows(Table::Connections).iter().any(|row| slug(row.subject()) == other));
        }
        Ok(pages)
    }
}

fn select<'a>(input: &Rows, table: Table, pages: &'a [Page]) -> Result<Vec<Found<'a>>> {
    let window = Window::new(input.start_date.as_deref(), input.end_date.as_deref())?;
    let query = input.query.as_deref().map(|query| pattern(query, input.regex == Some(true), true)).transpose()?;
    let exact = input.match_.as_ref().is_some_and(|how| how.as_str() == "exact");
    // Rows are not embedded, so "meaning" and "similar" both come down to having the same words in any form.
    let attribute = input.attribute.as_deref().map(|wanted| (slug(wanted), wanted));
    let named = |name: &str| {
        attribute.as_ref().is_none_or(|(wanted, words)| *wanted == slug(name) || (!exact && has_words(name, words)))
    };
    let mut found = Vec::new();
    for (page, section) in pages.iter().filter_map(|page| Some((page, page.table(table)?))) {
        found.extend(page.rows(table).into_iter().map(|row| Found { head: &page.head, section, row }));
    }
    let as_of = input.as_of.as_deref().map(checked).transpose()?.map(|(_, last)| last);
    if as_of.is_some() || input.current_only == Some(true) {
        let (day, start) =
            (as_of.unwrap_or_else(|| Timestamp::now().to_zoned_datetime(TimeZone::system()).date()), |row: &Row| {
                period(&row.when).map(|days| days.0)
            });
        found.retain(|entry| start(&entry.row).is_none_or(|start| start <= day));
        // A fact gives way to a later one, and a finding to one that says so. Connections add up.
        if table == Table::Findings {
            let mut of_card = HashMap::<_, Vec<_>>::new();
            found.iter().for_each(|entry| of_card.entry(&entry.head.id).or_default().push(entry.row.clone()));
            found.retain(|entry| !is_superseded(&entry.row, &of_card[&entry.head.id]));
        }
        let mut latest = HashMap::new();
        for entry in found.iter().filter(|_| table == Table::Facts) {
            let best = latest.entry(entry.field()).or_default();
            *best = start(&entry.row).max(*best);
        }
        found.retain(|e| latest.get(&e.field()).is_none_or(|best| *best == start(&e.row)));
    }
    found.retain(|Found { row, .. }| {
        named(&row.name)
            && window.holds(&row.when, &row.when)
            && input.to.as_deref().is_none_or(|to| slug(to) == slug(row.subject()))
            && query.as_ref().is_none_or(|query| query.is_match(&row.name) || query.is_match(&row.value))
    });
    Ok(found)
}

/// Keeps the rows that give one card's attribute different values for the same time.
fn keep_conflicts(found: &mut Vec<Found<'_>>) {
    let key = |entry: &Found<'_>| (entry.field(), entry.row.when.clone());
    let mut values = HashMap::<_, BTreeSet<_>>::new();
    for entry in found.iter() {
        values.entry(key(entry)).or_default().insert(entry.row.value.to_lowercase());
    }
    found.retain(|entry| values[&key(entry)].len() > 1);
}
