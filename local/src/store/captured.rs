//! Which passages were captured from someone's work, in a note or a transcript, and when things were said.

use beakr_sdk::flows::remember::is_note;

use super::{Db, Json, Passage, TRANSCRIPT};
use crate::Result;

impl Db {
    /// Those of these passages that are in a note or a transcript.
    pub fn captured_among(&self, passages: &[i64]) -> Result<Vec<i64>> {
        let sql = "SELECT passages.id, iif(kind = ?2, '', files.path) FROM json_each(?1) AS given
            CROSS JOIN passages ON passages.id = given.value CROSS JOIN files ON files.id = file";
        let found: Vec<(i64, String)> = self.all(sql, &[&Json(passages), &TRANSCRIPT])?;
        Ok(found.into_iter().filter(|(_, path)| path.is_empty() || is_note(path)).map(|(id, _)| id).collect())
    }

    /// When the text of its file or page was stored.
    pub fn time_stored(&self, passage: &Passage) -> Result<Option<String>> {
        let sql = "SELECT versions.created_at FROM files JOIN versions ON versions.id = version WHERE files.id = ?
            UNION ALL SELECT updated_at FROM pages WHERE id = ?";
        self.find(sql, &[&passage.file, &passage.page])
    }

    /// The time that a client gave the first turn with these words, in the conversation that a transcript was filed from.
    pub fn time_of_turn(&self, passage: &Passage, words: &str) -> Result<Option<String>> {
        let sql = "SELECT message ->> 'at' FROM files
            CROSS JOIN conversations ON files.name LIKE '%-' || substr(conversations.id, 25) || '.md'
            CROSS JOIN messages ON conversation = conversations.id
            WHERE files.id = ? AND instr(message ->> 'content', ?) AND message ->> 'at' IS NOT NULL ORDER BY position";
        self.find(sql, &[&passage.file, &words])
    }
}
