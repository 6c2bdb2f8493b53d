//! Gives a vector to each passage that waits for one. The queue is the table `unembedded`, which a trigger fills.

use rusqlite::params;

use super::vectors;
use crate::{
    Result,
    request::Projects,
    store::{Db, Store},
};

/// This many passages share one reading of the model.
const BATCH: i64 = 32;

const TURN: &str = "model.lock";
/// This many take less time than a person notices, so a note is found by its meaning at once.
const TRIFLE: u64 = 4;

record! {
    struct Waiting {
        /// Never used twice, so a vector cannot land on a passage or a model that replaced its own.
        ticket: i64,
        passage: i64,
        /// What its text is about.
        text: String,
    }
}

/// The ticket of the newest passage that waits. Any that is queued later has a higher one.
pub fn last_ticket(db: &Db) -> Result<i64> {
    db.one("SELECT coalesce(max(ticket), 0) FROM unembedded", [])
}

/// How many passages wait with a ticket above `after`.
pub fn waiting(db: &Db, after: i64) -> Result<u64> {
    Ok(db.one::<i64>("SELECT count(*) FROM unembedded WHERE ticket > ?", [after])?.unsigned_abs())
}

/// How many passages of these projects wait.
pub fn waiting_in(db: &Db, projects: &Projects) -> Result<i64> {
    let sql = "SELECT count(*) FROM unembedded CROSS JOIN passages ON passages.id = passage
        LEFT JOIN files ON files.id = passages.file LEFT JOIN pages ON pages.id = passages.page
        WHERE coalesce(files.project, pages.project) IN (SELECT value FROM json_each(?))";
    db.one(sql, [projects])
}

/// Whether the passages with a ticket above `after` can be embedded at once, and without waiting for another process.
pub fn is_trifle(store: &Store, after: i64) -> Result<bool> {
    Ok(store.read(|db| waiting(db, after))? <= TRIFLE && store.take_turn(TURN, false)?.is_some())
}

/// Embeds the newest few passages with a ticket above `after`, and returns how many were waiting before that.
///
/// The newest go first, so that a note never waits for another process's large upload.
pub fn work(store: &Store, after: i64) -> Result<u64> {
    let waiting = store.read(|db| waiting(db, after))?;
    if waiting == 0 {
        return Ok(0);
    }
    let Some(_turn) = store.take_turn(TURN, true)? else { return Ok(waiting) };
    let sql = "SELECT ticket, passage, coalesce(own.title, mirror.title, files.name) || '. ' || heading || ' ' AS text
        FROM unembedded JOIN passages ON passages.id = passage LEFT JOIN pages own ON own.id = passages.page
        LEFT JOIN files ON files.id = passages.file LEFT JOIN pages mirror ON mirror.file = files.id
        WHERE ticket > ? ORDER BY ticket DESC LIMIT ?";
    let passages = store.read(|db| {
        let mut passages: Vec<Waiting> = db.all(sql, [after, BATCH])?;
        for waiting in &mut passages {
            waiting.text += &db.passage(waiting.passage)?.text;
        }
        Ok(passages)
    })?;
    embed(store, &passages)?;
    Ok(waiting)
}

fn embed(store: &Store, batch: &[Waiting]) -> Result<()> {
    let texts: Vec<_> = batch.iter().map(|passage| passage.text.as_str()).collect();
    let made = store.read(|db| db.encoder()?.map_or(Ok(Vec::new()), |encoder| encoder.passages(&texts)))?;
    store.write_unflushed(|db| {
        let sql = "INSERT INTO vectors SELECT id, coalesce(file, page), ?
            FROM unembedded JOIN passages ON id = passage WHERE ticket = ?";
        for (passage, vector) in batch.iter().zip(&made) {
            db.run(sql, params![vectors::pack(vector), passage.ticket])?;
            db.run("DELETE FROM unembedded WHERE ticket = ?", [passage.ticket])?;
        }
        Ok(())
    })
}
