//! Keeps citations on their words when a file moves, or a newer reader puts its text on other lines.

use std::{cell::LazyCell, collections::HashMap, time::Duration};

use similar::TextDiff;

use super::{Citation, Head, Page, citations::TOKEN, document::AUTHOR, proposals::Change};
use crate::{
    Result,
    store::{
        Db,
        files::File,
        reference::{Place, citation_key},
    },
};

const PATIENCE: Duration = Duration::from_secs(5);

/// Where the lines of a file's old text have gone.
struct Moves<'a> {
    file: &'a File,
    /// For each old line, the first and last new line that stand for it, from 1.
    lines: Vec<(usize, usize)>,
}

impl<'a> Moves<'a> {
    fn new(file: &'a File, old: &str, new: &str) -> Self {
        let total = new.lines().count().max(1);
        let mut lines = Vec::new();
        for step in TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).ops() {
            let (from, to) = (step.old_range(), step.new_range());
            lines.extend((0..from.len()).map(|at| {
                let (first, last) =
                    if from.len() == to.len() { (to.start + at, to.start + at + 1) } else { (to.start, to.end) };
                ((first + 1).min(total), last.max(first + 1).min(total))
            }));
        }
        Self { file, lines }
    }

    /// Moves the citations of the file's current version, and their tokens in `texts`.
    fn follow(&self, citations: &mut [Citation], texts: Vec<&mut String>) {
        let mut keys = HashMap::new();
        for citation in citations.iter_mut().filter(|cited| cited.version.as_ref() == Some(&self.file.version)) {
            let Some(old @ Place::Lines(first, last)) = citation.place.as_deref().and_then(Place::parse) else {
                continue;
            };
            let Some((start, end)) = self.lines.get(first - 1).zip(self.lines.get(last - 1).or(self.lines.last()))
            else {
                continue;
            };
            let new = Place::Lines(start.0, end.1.max(start.0));
            let [before, after] = [old, new].map(|place| citation_key(&self.file.id, Some(place)));
            let key = citation.key.replacen(&before, &after, 1);
            keys.insert(std::mem::replace(&mut citation.key, key.clone()), key);
            citation.place = Some(new.to_string());
        }
        for text in texts {
            let moved = |token: &regex::Captures<'_>| {
                keys.get(&token[1]).map_or(token[0].to_owned(), |key| token[0].replace(&token[1], key))
            };
            *text = TOKEN.replace_all(text, moved).into_owned();
        }
    }
}

impl Db {
    /// Moves what pages and pending proposals cite of `file` from the lines of `old` to those of `new`.
    pub(super) fn follow_rereading(&self, file: &File, old: &str, new: &str) -> Result<()> {
        let moves = LazyCell::new(|| Moves::new(file, old, new));
        let note = format!("Followed the new reading of {}", file.path);
        self.revise_citations(file, &note, |citations, texts| moves.follow(citations, texts))
    }

    /// Has them call `file` by the path that it has now.
    pub fn follow_move(&self, file: &File) -> Result<()> {
        self.revise_citations(file, &format!("Followed a file to {}", file.path), |citations, _| {
            citations.iter_mut().filter(|cited| cited.source == file.id).for_each(|it| it.title.clone_from(&file.path));
        })
    }

    /// `follow` gets citations, and the texts that hold their tokens.
    fn revise_citations(
        &self,
        file: &File,
        note: &str,
        follow: impl Fn(&mut [Citation], Vec<&mut String>),
    ) -> Result<()> {
        let sql = "SELECT pages.* FROM cited CROSS JOIN pages ON id = page WHERE source = ? AND written";
        let citing: Vec<Head> = self.all(sql, [&file.id])?;
        let pending: Vec<String> = self.all("SELECT id FROM proposals WHERE status = 'pending'", [])?;
        let follow_on = |page: &mut Page| {
            for section in page.sections.iter_mut().filter(|section| !section.from_file) {
                follow(&mut section.citations, vec![&mut section.body]);
            }
        };
        let mut revised = HashMap::new();
        for head in citing {
            let before = self.load(head)?;
            let mut page = before.clone();
            follow_on(&mut page);
            if page != before {
                self.save(&mut page, note, AUTHOR)?;
                revised.insert(before.head.id, before.head.revision);
            }
        }
        for id in pending {
            let mut changes = self.changes(&id)?;
            let before = serde_json::to_string(&changes)?;
            for change in &mut changes {
                match change {
                    Change::Put(page) => {
                        follow_on(page);
                        // The revision just made is no reason for a conflict.
                        page.head.revision += i64::from(revised.get(&page.head.id) == Some(&page.head.revision));
                    }
                    Change::Add { rows, citations, .. } => {
                        follow(citations, rows.iter_mut().map(|row| &mut row.evidence).collect());
                    }
                }
            }
            if serde_json::to_string(&changes)? != before {
                self.restate(&id, &self.payload(&id)?, &changes)?;
            }
        }
        Ok(())
    }
}
