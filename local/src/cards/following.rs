//! Keeps citations on their words when a file moves, or an edit or a newer reader puts them on other lines.

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
    time::Duration,
};

use beakr_sdk::flows::citations::{Place, file_key, rekey};
use similar::TextDiff;

use super::{Citation, Page, proposals::Change, standing::Reading};
use crate::{
    Result,
    store::{Db, File, INDEXER},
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
            let [before, after] = [old, new].map(|place| file_key(&self.file.id, Some(place)));
            let key = citation.key.replacen(&before, &after, 1);
            keys.insert(std::mem::replace(&mut citation.key, key.clone()), key);
            citation.place = Some(new.to_string());
        }
        texts.into_iter().for_each(|text| *text = rekey(text, |key| keys.get(key).cloned()));
    }
}

/// Moves what pages and pending proposals cite of `file` from the lines of `old` to those of `new`.
pub(super) fn follow_rereading(db: &Db, file: &File, old: &str, new: &str) -> Result<()> {
    let moves = LazyCell::new(|| Moves::new(file, old, new));
    let note = format!("Followed the new reading of {}", file.path);
    revise_citations(db, file, &note, |citations, texts| moves.follow(citations, texts))
}

/// Moves what they cite of earlier versions of `file` to where `text` has those words.
pub(super) fn follow_edit(db: &Db, file: &File, text: &str, pages: &[usize]) -> Result<()> {
    let reading = LazyCell::new(|| Reading::new(text.into(), pages.into()));
    let moved = |citation: &Citation| {
        let is_earlier = citation.source == file.id && citation.version.as_ref() != Some(&file.version);
        let (old, lines) = (citation.parsed_place().filter(|_| is_earlier)?, citation.lines_in(&reading)?);
        let [first, last] = reading.lines(Some(old));
        (lines[0] < first || lines[1] > last).then(|| reading.place(lines, old)).filter(|new| *new != old)
    };
    revise_citations(db, file, &format!("Followed the cited words in {}", file.path), |citations, texts| {
        let places = Vec::from_iter(citations.iter().map(moved));
        let staying = citations.iter().zip(&places).filter(|(_, place)| place.is_none());
        let (mut taken, mut keys) = (HashSet::<_>::from_iter(staying.map(|(it, _)| it.key.clone())), HashMap::new());
        for (citation, place) in citations.iter_mut().zip(places).filter_map(|(it, place)| Some((it, place?))) {
            // A stale citation may still name the lines that these words have moved to.
            let plain = file_key(&file.id, Some(place));
            let mut names = [plain.clone()].into_iter().chain((2..).map(|number| format!("{plain}.{number}")));
            let key = names.find(|key| taken.insert(key.clone())).unwrap_or_default();
            keys.insert(std::mem::replace(&mut citation.key, key.clone()), key);
            (citation.place, citation.version) = (Some(place.to_string()), Some(file.version.clone()));
        }
        texts.into_iter().for_each(|text| *text = rekey(text, |key| keys.get(key).cloned()));
    })
}

/// Has them call `file` by the path that it has now.
pub fn follow_move(db: &Db, file: &File) -> Result<()> {
    revise_citations(db, file, &format!("Followed a file to {}", file.path), |citations, _| {
        citations.iter_mut().filter(|cited| cited.source == file.id).for_each(|it| it.title.clone_from(&file.path));
    })
}

/// `follow` gets citations, and the texts that hold their tokens.
fn revise_citations(
    db: &Db,
    file: &File,
    note: &str,
    follow: impl Fn(&mut [Citation], Vec<&mut String>),
) -> Result<()> {
    let follow_on = |page: &mut Page| {
        for section in page.sections.iter_mut().filter(|section| !section.from_file) {
            follow(&mut section.citations, vec![&mut section.body]);
        }
    };
    let mut revised = HashMap::new();
    for head in db.heads_citing(&file.id)? {
        let before = Page::load(db, head)?;
        let mut page = before.clone();
        follow_on(&mut page);
        if page != before {
            page.save(db, note, INDEXER)?;
            revised.insert(before.head.id, before.head.revision);
        }
    }
    for id in db.proposals_concerning(&Vec::from_iter(revised.keys().chain([&file.id])))? {
        let mut changes = db.changes::<Change>(&id)?;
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
            db.restate(&id, &db.payload(&id)?, &changes)?;
        }
    }
    Ok(())
}
