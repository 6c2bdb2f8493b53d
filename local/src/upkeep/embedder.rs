//! Gives a vector to each passage that waits for one.

use crate::{Result, store::Store};

/// This many passages share one reading of the model.
const BATCH: i64 = 32;

const TURN: &str = "model.lock";
/// This many take less time than a person notices, so a note is found by its meaning at once.
const TRIFLE: u64 = 4;

/// Whether the passages with a ticket above `after` can be embedded at once, and without waiting for another process.
pub fn is_trifle(store: &Store, after: i64) -> Result<bool> {
    Ok(store.read(|db| db.count_waiting(after))? <= TRIFLE && store.take_turn(TURN, false)?.is_some())
}

/// Embeds the newest few passages with a ticket above `after`, and returns how many were waiting before that.
///
/// The newest go first, so that a note never waits for another process's large upload.
pub fn work(store: &Store, after: i64) -> Result<u64> {
    let waiting = store.read(|db| db.count_waiting(after))?;
    if waiting == 0 {
        return Ok(0);
    }
    let Some(_turn) = store.take_turn(TURN, true)? else { return Ok(waiting) };
    let (batch, vectors) = store.read(|db| {
        let batch = db.waiting(after, BATCH)?;
        let texts: Vec<_> = batch.iter().map(|passage| passage.text.as_str()).collect();
        let vectors = db.encoder()?.map_or(Ok(Vec::new()), |encoder| encoder.passages(&texts))?;
        Ok((batch, vectors))
    })?;
    store.write_unflushed(|db| {
        batch.iter().zip(&vectors).try_for_each(|(it, vector)| db.put_vector(it.passage, Some(it.ticket), vector))
    })?;
    Ok(waiting)
}
