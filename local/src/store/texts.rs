//! The text of each file, kept once and in blocks, so that a passage is read without the rest.

use std::ops::RangeInclusive;

use beakr_readers::outline::newlines;
use beakr_sdk::flows::citations::Place;

use super::{
    Db, Json,
    files::{CHUNK_BYTES, File},
    packing::{deflate, inflate},
};
use crate::{Fault, Result};

record! {
    /// What was extracted from a file.
    pub struct Text {
        /// For a PDF, the line that each page starts on.
        pages: Json<Vec<usize>>,
        text: String,
    }
}

record! {
    struct Block {
        start: usize,
        content: Option<String>,
        ordinal: Option<i64>,
        packed: Option<Vec<u8>>,
    }
}

impl Text {
    /// The lines that `place` covers, counted from 1, if it starts within the text.
    pub fn lines_at(&self, place: Place) -> Option<RangeInclusive<usize>> {
        let total = self.text.lines().count();
        match place {
            Place::Lines(first, last) => (first <= total).then(|| first..=last.min(total)),
            Place::Page(page) => Some(*self.pages.get(page - 1)?..=self.pages.get(page).map_or(total, |next| next - 1)),
        }
    }

    /// What those lines say.
    pub fn at(&self, place: Place) -> Option<String> {
        let (first, last) = self.lines_at(place)?.into_inner();
        Some(self.text.lines().take(last).skip(first.saturating_sub(1)).collect::<Vec<_>>().join("\n"))
    }
}

impl Db {
    /// The extracted text of a file, or why there is none.
    pub fn text(&self, file: &File) -> Result<Text> {
        self.text_of(&file.id)?.ok_or_else(|| {
            let reason = file.problem.as_deref().unwrap_or("It is still being indexed.");
            Fault::new(409, "not_indexed", format!("{} has no text to read. {reason}", file.path))
        })
    }

    pub fn text_of(&self, file: &str) -> Result<Option<Text>> {
        let Some(mut whole) = self.find::<Text>("SELECT * FROM texts WHERE file = ?", &[&file])? else {
            return Ok(None);
        };
        if whole.text.is_empty() {
            whole.text = self.text_between(file, 0, isize::MAX as usize)?;
        }
        Ok(Some(whole))
    }

    /// These bytes of a file's text.
    pub(super) fn text_between(&self, file: &str, start: usize, end: usize) -> Result<String> {
        let sql = "SELECT * FROM blocks WHERE file = ?1 AND start < ?3
            AND start >= (SELECT max(start) FROM blocks WHERE file = ?1 AND start <= ?2) ORDER BY start";
        let mut text = Vec::new();
        for block in self.all::<Block>(sql, &[&file, &start, &end])? {
            let sql = "SELECT bytes FROM chunks WHERE content = ? ORDER BY part, rowid LIMIT 1 OFFSET ?";
            let bytes = match &block.packed {
                Some(packed) => inflate(packed)?,
                None => self.one(sql, &[&block.content, &block.ordinal])?,
            };
            let [from, to] = [start, end].map(|at| at.saturating_sub(block.start).min(bytes.len()));
            if text.is_empty() && (from, to) == (0, bytes.len()) {
                text = bytes;
            } else {
                text.extend(&bytes[from..to]);
            }
        }
        String::from_utf8(text).map_err(Fault::internal)
    }

    /// Replaces a file's text. With `verbatim` it is the original byte for byte, and is not stored again.
    pub fn put_text(&self, file: &File, text: &str, pages: &[usize], verbatim: bool) -> Result<()> {
        self.run("DELETE FROM texts WHERE file = ?", &[&file.id])?;
        self.run("INSERT INTO texts (file, pages, text) VALUES (?, ?, '')", &[&file.id, &Json(pages)])?;
        let sql = "SELECT length(bytes) FROM chunks WHERE content = ? ORDER BY part, rowid";
        let sizes: Vec<usize> = self.all(sql, &[&file.content])?;
        // Format 1 had larger chunks, which would make each passage slow to read.
        if !verbatim || sizes.iter().any(|size| *size > CHUNK_BYTES) {
            return self.append_text(&file.id, text).map(drop);
        }
        let (mut start, _) = self.lengthen(&file.id, text)?;
        for (ordinal, size) in (0_i64..).zip(sizes) {
            self.run("INSERT INTO blocks VALUES (?, ?, ?, ?, NULL)", &[&file.id, &start, &file.content, &ordinal])?;
            start += size;
        }
        Ok(())
    }

    /// Takes a file out of every search.
    pub fn delete_text(&self, file: &str) -> Result<()> {
        self.run("DELETE FROM passages WHERE file = ?", &[&file])?;
        self.run("DELETE FROM texts WHERE file = ?", &[&file])
    }

    /// Adds to the end of a file's text. Returns the bytes and the line ends that came before.
    pub fn append_text(&self, file: &str, text: &str) -> Result<(usize, usize)> {
        let before = self.lengthen(file, text)?;
        for (start, block) in (before.0..).step_by(CHUNK_BYTES).zip(text.as_bytes().chunks(CHUNK_BYTES)) {
            self.run("INSERT INTO blocks VALUES (?, ?, NULL, NULL, ?)", &[&file, &start, &deflate(block)?])?;
        }
        Ok(before)
    }

    fn lengthen(&self, file: &str, text: &str) -> Result<(usize, usize)> {
        let before = self.one("SELECT size, newlines FROM texts WHERE file = ?", &[&file])?;
        let sql = "UPDATE texts SET size = size + ?, newlines = newlines + ? WHERE file = ?";
        self.run(sql, &[&text.len(), &newlines(text), &file]).map(|_| before)
    }
}
