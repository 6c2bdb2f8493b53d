//! The sections of a card, laid out so that each row and each stretch of prose stands beside its evidence.

use beakr_sdk::{
    flows::{
        cards::{self, Backing, Citation, Row, Section, Table, is_superseded, read_page},
        citations,
    },
    models::WikiPageDetail,
    render::Stale,
};

use crate::{
    address::{Address, Addresses},
    evidence::{Evidence, UNVERIFIED},
    markdown::{Markdown, anchor},
    page::Html,
};

#[derive(Default)]
pub struct Part {
    pub anchor: String,
    pub title: String,
    /// What is wrong with the evidence of all of it.
    pub marks: Vec<String>,
    /// For a section that mirrors a document, its place there.
    pub origin: Option<(String, Address)>,
    pub columns: [&'static str; 3],
    pub rows: Vec<Fact>,
    pub prose: Html,
    /// What the prose, or the section as a whole, cites.
    pub notes: Vec<Evidence>,
}

pub struct Fact {
    pub name: String,
    pub value: Html,
    pub when: String,
    pub marks: Vec<String>,
    /// What its evidence says beside citing.
    pub remark: String,
    pub evidence: Vec<Evidence>,
}

pub fn of(page: &WikiPageDetail) -> Vec<Section> {
    read_page(page.content.as_deref().unwrap_or_default(), &page.title)
}

pub fn mirrors_a_file(page: &WikiPageDetail, section: &Section) -> bool {
    page.sections.get(&section.id).is_some_and(|about| about["from_file"] == true)
}

/// Lays out one section after another, and numbers their notes.
pub struct Typesetter<'a> {
    pub page: &'a WikiPageDetail,
    pub cited: &'a [Citation],
    pub to: &'a Addresses,
    /// The path of the document that the page mirrors.
    pub path: Option<&'a str>,
    pub notes_so_far: usize,
}

impl Typesetter<'_> {
    pub fn part(&mut self, section: &Section) -> Part {
        let part = Part { anchor: anchor(&section.title), title: section.title.clone(), ..Part::default() };
        if mirrors_a_file(self.page, section) { self.mirror(section, part) } else { self.written(section, part) }
    }

    /// Such a section ends in the token of its place. Any other braces are the document's own.
    fn mirror(&self, section: &Section, part: Part) -> Part {
        let last = citations::tokens(&section.body).last().filter(|token| token.span.end == section.body.len());
        let origin = last.and_then(|token| Some((citations::split_file_key(token.key?)?, token.span.start)));
        let words = &section.body[..origin.map_or(section.body.len(), |(_, start)| start)];
        Part {
            prose: Markdown { path: self.path, ..Markdown::new(self.to) }.blocks(words),
            origin: origin.and_then(|((file, place), _)| Some((place?.to_string(), self.to.document(file, place)))),
            ..part
        }
    }

    fn written(&mut self, section: &Section, mut part: Part) -> Part {
        let backing = Backing::of(section, self.cited);
        // A table with columns of its own is shown whole, as prose is.
        let table =
            Table::of_section(&section.id).filter(|_| section.rows().iter().all(|row| row.cells().count() <= 4));
        let all_rows = Vec::from_iter(table.iter().flat_map(|table| table.rows(&section.body)));
        let mut prose = String::new();
        for line in section.body.lines() {
            match table.and_then(|table| table.parse(line)) {
                Some(row) => {
                    let is_replaced = table == Some(Table::Findings) && is_superseded(&row, &all_rows);
                    part.rows.push(self.fact(row, line, &backing, is_replaced));
                }
                None if table.is_some() && line.trim_start().starts_with('|') => {}
                None if backing.backs_the_whole(line) => {}
                None => prose.extend([line, "\n"]),
            }
        }
        part.columns = table.map(Table::columns).unwrap_or_default();

        for citation in backing.cited_in(&prose) {
            if part.notes.iter().all(|note| note.key != citation.key) {
                self.notes_so_far += 1;
                part.notes.push(Evidence { number: self.notes_so_far, ..Evidence::of(citation, self.to) });
            }
        }
        part.prose = Markdown { path: self.path, notes: &part.notes, ..Markdown::new(self.to) }.blocks(&prose);
        for whole in backing.whole().map(|citation| Evidence::of(citation, self.to)) {
            add_new(&mut part.marks, whole.marks.iter().map(String::as_str));
            if part.notes.iter().all(|note| note.key != whole.key) {
                part.notes.push(whole);
            }
        }
        let disputes = [&self.page.disputed_rows, &self.page.contradicting_citations];
        let is_disputed = disputes.iter().any(|all| all.get(&section.id).is_some_and(|ids| !ids.is_empty()));
        add_new(&mut part.marks, is_disputed.then_some("disputed"));
        part
    }

    fn fact(&self, row: Row, line: &str, backing: &Backing<'_>, is_replaced: bool) -> Fact {
        let bare = |text: &str| citations::without_tokens(text).replace(cards::UNVERIFIED, "").trim().to_owned();
        let shown = |key| backing.get(key).map_or_else(|| Evidence::named(key), |it| Evidence::of(it, self.to));
        let mut marks = Vec::new();
        add_new(&mut marks, is_replaced.then_some(Stale::Superseded.words()));
        add_new(&mut marks, backing.stale(line).map(Stale::words));
        add_new(&mut marks, backing.is_unverified(line).then_some(UNVERIFIED));
        let mut evidence = Vec::from_iter(citations::keys(line).map(shown));
        // A mark on a source says which of several it is about.
        if let [only] = &mut evidence[..] {
            only.marks.retain(|mark| !marks.contains(mark));
        }
        Fact {
            value: Markdown::new(self.to).value(&bare(&row.value)),
            remark: bare(&row.evidence),
            evidence,
            name: row.name,
            when: row.when,
            marks,
        }
    }
}

fn add_new<'a>(marks: &mut Vec<String>, more: impl IntoIterator<Item = &'a str>) {
    for mark in more {
        if marks.iter().all(|known| known != mark) {
            marks.push(mark.into());
        }
    }
}
