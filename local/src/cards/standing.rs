//! Whether the words that a citation stands on are still in its file, and where.

use std::{cell::RefCell, rc::Rc};

use beakr_sdk::flows::citations::Place;

use super::words::{Mark, Words};
use crate::{
    Result,
    store::{Db, File},
};

/// A file's text, ready to be searched.
pub struct Reading {
    pub text: String,
    words: Words,
    /// For a PDF, the line that each page starts on.
    pages: Vec<usize>,
}

impl Reading {
    pub fn new(text: String, pages: Vec<usize>) -> Self {
        Self { words: Words::of(&text), text, pages }
    }

    /// That of `file`, unless it has none yet. The last is kept, since a card often cites one file many times.
    pub fn of(db: &Db, file: &File) -> Result<Option<Rc<Self>>> {
        thread_local!(static LAST: RefCell<Option<(String, Rc<Reading>)>> = const { RefCell::new(None) });
        let name = format!("{} {} {:?} {}", file.id, file.version, file.hash, file.reader);
        if file.status == "queued" {
            return Ok(None);
        } else if let Some((_, known)) = LAST.with_borrow(|last| last.clone().filter(|(known, _)| *known == name)) {
            return Ok(Some(known));
        }
        let read = db.text_of(&file.id)?.map(|whole| Rc::new(Self::new(whole.text, whole.pages.0)));
        LAST.set(read.clone().map(|read| (name, read)));
        Ok(read)
    }

    /// The first and last line of `place`. No place is the whole text.
    pub fn lines(&self, place: Option<Place>) -> [usize; 2] {
        let start = |page: usize| self.pages.get(page.wrapping_sub(1)).copied();
        match place {
            Some(Place::Lines(first, last)) => [first, last],
            Some(Place::Page(page)) => [start(page).unwrap_or(1), start(page + 1).map_or(usize::MAX, |next| next - 1)],
            None => [1, usize::MAX],
        }
    }

    /// What stands from the first of these lines to the last.
    pub fn between(&self, [first, last]: [usize; 2]) -> String {
        Vec::from_iter(self.text.lines().take(last).skip(first - 1)).join("\n")
    }

    /// The place of these lines, of the same kind as `like`.
    pub fn place(&self, [first, last]: [usize; 2], like: Place) -> Place {
        match like {
            Place::Page(_) if !self.pages.is_empty() => {
                Place::Page(self.pages.partition_point(|at| *at <= first).max(1))
            }
            _ => Place::Lines(first, last),
        }
    }

    pub fn mark(&self, place: Option<Place>) -> Option<Mark> {
        self.words.mark(self.lines(place))
    }

    /// The lines that have the words of `mark`, which were at `place`.
    pub fn find(&self, mark: &Mark, place: Option<Place>) -> Option<[usize; 2]> {
        self.words.find(mark, self.lines(place)[0])
    }
}
