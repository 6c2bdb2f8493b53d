//! What a card says, line by line, for a prompt.

use std::collections::HashSet;

use serde::Serialize;

use super::{
    cards::{Backing, Citation, Section, Table, UNVERIFIED},
    citations,
};
use crate::{Beakr, Result, models::WikiSearchHit, render::Stale, text};

const LINE_CHARS: usize = 500;

/// A Knowledge page, as lines that each stand alone.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Card {
    /// The page.
    pub id: String,
    /// Its title.
    pub title: String,
    /// What it says.
    pub lines: Vec<Line>,
}

/// A row or a line of a [`Card`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// Its words: `attribute: value (when)` for a fact.
    pub text: String,
    /// Whether it is a fact or a connection.
    pub is_fact: bool,
    /// What has happened to its evidence.
    pub stale: Option<Stale>,
}

/// The words of `text`, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Whether `question` has the page's title, or an alias of it, word for word.
pub fn is_named(page: &WikiSearchHit, question: &str) -> bool {
    let spaced = |text: &str| format!(" {} ", words(text).collect::<Vec<_>>().join(" "));
    let aliases = page.extra.get("aliases").and_then(|aliases| aliases.as_array()).into_iter().flatten();
    let question = spaced(question);
    aliases.filter_map(|alias| alias.as_str()).chain([&*page.title]).map(spaced).any(|name| {
        // Scripts without spaces have no edges to their words.
        question.contains(if name.chars().any(|c| c.len_utf8() > 2) { name.trim() } else { &name })
    })
}

impl Card {
    /// Reads a page, and checks the evidence of each line.
    pub async fn read(beakr: &Beakr, id: &str) -> Result<Self> {
        Self::of_sections(beakr, id, |_| true).await
    }

    /// As [`read`](Self::read), but only its facts and connections.
    pub async fn facts(beakr: &Beakr, id: &str) -> Result<Self> {
        let mut card = Self::of_sections(beakr, id, |section| table_of(section).is_some()).await?;
        card.lines.retain(|line| line.is_fact);
        Ok(card)
    }

    async fn of_sections(beakr: &Beakr, id: &str, wanted: fn(&Section) -> bool) -> Result<Self> {
        let page = beakr.knowledge().page(id).await?;
        let sections: Vec<_> = page.content_sections().into_iter().filter(wanted).collect();
        // The page of a long document has thousands of sources, and seldom a fact.
        let cited = if sections.is_empty() { Vec::new() } else { Citation::of_page(beakr, id).await? };
        let mut lines = Vec::new();
        for section in sections {
            let (backing, table) = (Backing::of(&section, &cited), table_of(&section));
            for line in section.body.lines() {
                let row = table.and_then(|table| table.parse(line));
                let text = match &row {
                    Some(row) if row.when.is_empty() => format!("{}: {}", row.name, row.value),
                    Some(row) => format!("{}: {} ({})", row.name, row.value, row.when),
                    None if table.is_some() && line.starts_with('|') => continue,
                    None => line.trim_start_matches("- ").into(),
                };
                let mut text = text::one_line(&citations::without_tokens(&text));
                if !text.is_empty() {
                    if backing.is_unverified(line) && !text.contains(UNVERIFIED) {
                        text = format!("{text} {UNVERIFIED}");
                    }
                    lines.push(Line { text, is_fact: row.is_some(), stale: backing.stale(line) });
                }
            }
        }
        Ok(Self { id: page.id, title: page.title, lines })
    }

    /// Puts first the lines with most words of `question`, and keeps those with which [`block`](Self::block) fits.
    pub fn fit(&mut self, question: &str, max_chars: usize) {
        let asked: HashSet<_> = words(question).filter(|word| word.len() > 3).collect();
        let mut lines = std::mem::take(&mut self.lines);
        lines.sort_by_cached_key(|line| std::cmp::Reverse(words(&line.text).filter(|it| asked.contains(it)).count()));
        let mut room = max_chars.saturating_sub(self.block().chars().count());
        lines.retain(|line| room.checked_sub(line.shown().chars().count()).map(|left| room = left).is_some());
        self.lines = lines;
    }

    /// Its lines under its title, ready to paste.
    pub fn block(&self) -> String {
        heading(&self.title, &self.id) + &self.lines.iter().map(Line::shown).collect::<String>()
    }
}

impl Line {
    fn shown(&self) -> String {
        let mark = self.stale.map(|stale| format!(" [{}]", stale.words())).unwrap_or_default();
        format!("- {}{mark}\n", short(&self.text, LINE_CHARS))
    }
}

/// The line above what is quoted from a page.
pub fn heading(title: &str, id: &str) -> String {
    format!("## {} [Knowledge page {}]\n", short(title, 120), short(id, 40))
}

fn table_of(section: &Section) -> Option<Table> {
    Table::of_section(&section.id).filter(|table| *table != Table::Findings)
}

fn short(text: &str, chars: usize) -> String {
    text::clip(&text::printable(&text::one_line(text)), chars)
}
