//! Work that no running command asked for: what a killed one left, what an upgrade has outdated, old trash, and embedding.

use crate::{
    Result, indexer,
    model::queue,
    store::{Db, Store},
};

const OUTDATED_AT_ONCE: i64 = 20;

/// Whether [`step`] would find anything to do.
pub fn pending(store: &Store) -> Result<bool> {
    let outdated = |db: &Db| {
        let is_outdated = !indexer::outdated(db, 1)?.is_empty() || !outdated_others(db)?.is_empty();
        Ok(is_outdated || !db.expired_trash()?.is_empty() || queue::last_ticket(db)? > 0)
    };
    Ok(!indexer::abandoned_runs(store)?.is_empty() || store.read(outdated)? || store.is_untidy()?)
}

/// Does some of the most pressing chore. False once there is none left to go on with.
pub fn step(store: &Store) -> Result<bool> {
    if let Some(run) = indexer::abandoned_runs(store)?.first() {
        return indexer::drain(store, run, || false).map(|()| true);
    }
    if indexer::read_again(store)? {
        return Ok(true);
    }
    let ids = store.read(outdated_others)?;
    if !ids.is_empty() {
        return store.write_unflushed(|db| ids.iter().try_for_each(|id| renew(db, id))).map(|()| true);
    }
    if !store.read(Db::expired_trash)?.is_empty() {
        return store.free(|db| db.expired_trash()?.iter().try_for_each(|file| db.delete_file(file))).map(|()| true);
    }
    if !store.is_untidy()? && queue::work(store, 0)? > 0 {
        return Ok(true);
    }
    store.tidy_fully()?;
    Ok(queue::work(store, 0)? > 0)
}

fn outdated_others(db: &Db) -> Result<Vec<String>> {
    db.all("SELECT id FROM outdated LIMIT ?", [OUTDATED_AT_ONCE])
}

/// Indexes and packs a page or a conversation as it would be today.
fn renew(db: &Db, id: &str) -> Result<()> {
    match db.head(id)? {
        Some(head) => {
            db.rewrite_history(id, |_| {})?;
            db.index_page(&db.load(head)?)?;
        }
        None => db.conversation(id)?.map_or(Ok(()), |conversation| db.index_conversation(&conversation, 0))?,
    }
    db.run("DELETE FROM outdated WHERE id = ?", [id]).map(drop)
}
