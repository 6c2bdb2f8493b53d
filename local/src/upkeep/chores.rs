//! Work that no running command asked for: what a killed one left, what an upgrade has outdated, old trash, and embedding.

use super::{embedder, indexer};
use crate::{
    Result,
    cards::{self, Page, Section},
    conversations,
    store::{Db, Store},
};

/// Whether [`step`] would find anything to do.
pub fn pending(store: &Store) -> Result<bool> {
    let outdated = |db: &Db| {
        let is_outdated = !db.outdated_files(1)?.is_empty() || !db.outdated_others()?.is_empty();
        Ok(is_outdated || !db.expired_trash()?.is_empty() || db.last_ticket()? > 0)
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
    let ids = store.read(Db::outdated_others)?;
    if !ids.is_empty() {
        return store.write_unflushed(|db| ids.iter().try_for_each(|id| renew(db, id))).map(|()| true);
    }
    if !store.read(Db::expired_trash)?.is_empty() {
        return store
            .free(|db| db.expired_trash()?.iter().try_for_each(|file| cards::delete_file(db, file)))
            .map(|()| true);
    }
    if !store.is_untidy()? && embedder::work(store, 0)? > 0 {
        return Ok(true);
    }
    store.tidy_fully()?;
    Ok(embedder::work(store, 0)? > 0)
}

/// Indexes and packs a page or a conversation as it would be today.
fn renew(db: &Db, id: &str) -> Result<()> {
    if let Some(head) = db.get(id)? {
        db.rewrite_history::<Section>(id, |_| {})?;
        let page = Page::load(db, head)?;
        page.index(db)?;
        page.relate(db)?;
    } else if let Some(conversation) = db.get(id)? {
        conversations::index(db, &conversation, 0)?;
    }
    db.mark_renewed(id).map(drop)
}
