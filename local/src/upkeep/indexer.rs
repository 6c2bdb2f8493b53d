//! Reads and indexes files. The queue is the database, so whatever a kill leaves is found again.
//!
//! Each run of the engine indexes the files that it queued itself, so a note never waits for another command's upload.

use beakr_readers::{Format, MAX_BYTES, Problem, VERSION, child};

use super::program;
use crate::{
    Result,
    cards::{self, Document},
    store::{Db, File, Store, Unindexed},
};

/// Small files share a transaction, up to this many or this much.
const BATCH_FILES: i64 = 200;
const BATCH_BYTES: i64 = 4 << 20;
const MAX_INTERRUPTIONS: i64 = 2;
/// Every process that is indexing has a share of this lock.
const AT_WORK: &str = "indexing.lock";

/// Indexes the files that `run` queued, until there are none or `stop` says so.
pub fn drain(store: &Store, run: &str, stop: impl Fn() -> bool) -> Result<()> {
    let mut share = None;
    while !stop() {
        let queued = store.read(|db| db.queued(Some(run), BATCH_FILES))?;
        if queued.is_empty() {
            break;
        }
        if share.is_none() {
            share = Some(store.share(AT_WORK)?);
        }
        index_some(store, queued)?;
    }
    Ok(())
}

/// The other runs that have files queued, unless some process is at work.
pub fn abandoned_runs(store: &Store) -> Result<Vec<String>> {
    let runs = store.read(Db::other_runs)?;
    Ok(if runs.is_empty() || store.take_turn(AT_WORK, false)?.is_some() { runs } else { Vec::new() })
}

/// Whether the queue holds no more than this many plain files and bytes.
pub fn queue_is_within(store: &Store, (files, bytes): (i64, i64)) -> Result<bool> {
    let queued = store.read(|db| db.queued(None, files + 1))?;
    let size: i64 = queued.iter().map(|file| file.size).sum();
    Ok(queued.len() as i64 <= files && size <= bytes && !queued.iter().any(is_risky))
}

/// Reads some outdated files again. Until then they are searched as they were. False if there are none.
pub fn read_again(store: &Store) -> Result<bool> {
    match store.read(|db| db.outdated_files(BATCH_FILES))? {
        files if files.is_empty() => Ok(false),
        files => index_some(store, files).map(|()| true),
    }
}

/// Whether reading it might be what stops the process.
fn is_risky(file: &File) -> bool {
    Format::of(&file.name).is_some_and(|format| format.needs_child() || file.size > BATCH_BYTES)
}

/// Indexes a batch of small plain files, or else one risky file.
fn index_some(store: &Store, mut files: Vec<File>) -> Result<()> {
    let counted = files.iter().all(is_risky);
    let count = |file: &File, more| store.write_unflushed(|db| db.count_attempts(&file.id, more));
    if counted {
        files.truncate(1);
        count(&files[0], 1)?;
    } else {
        let mut room = BATCH_BYTES;
        files.retain(|file| {
            !is_risky(file) && room > 0 && {
                room -= file.size;
                true
            }
        });
    }
    let documents = files.iter().map(|file| read(store, file)).collect::<Result<Vec<_>>>()?;
    let outcome = store.write_unflushed(|db| {
        let recorded = files.iter().zip(documents).map(|(file, document)| record(db, file, document));
        recorded.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|passages| passages.index(db))
    });
    // A full disk is not the file's fault.
    outcome.inspect_err(|_| _ = counted.then(|| count(&files[0], -1)))
}

fn read(store: &Store, file: &File) -> Result<Result<Document, Problem>> {
    let Some(format) = Format::of(&file.name) else { return Ok(Err(Problem::NotText)) };
    if file.size.unsigned_abs() > MAX_BYTES {
        return Ok(Err(if format == Format::Unnamed { Problem::NotText } else { Problem::oversized() }));
    }
    if file.attempts >= MAX_INTERRUPTIONS {
        return Ok(Err(Problem::Unreadable("Reading the file was interrupted twice.".into())));
    }
    let mut bytes = Vec::with_capacity(file.size as usize);
    store.read(|db| db.copy_bytes(&file.content, &mut bytes))?;
    Ok(child::extract(format, &bytes, program::copy).map(|extracted| Document::new(file, format, extracted, &bytes)))
}

/// Replaces all that came from the file's earlier reading, unless it changed or was indexed while it was being read.
fn record(db: &Db, read: &File, document: Result<Document, Problem>) -> Result<Unindexed> {
    let mut passages = Unindexed::default();
    let due = |file: &File| {
        (&file.version, &file.hash) == (&read.version, &read.hash) && (file.status == "queued" || file.reader < VERSION)
    };
    let Some(file) = db.file(&read.id)?.filter(due) else { return Ok(passages) };
    let (status, code, problem) = match document {
        Ok(mut document) => {
            passages = document.store(db, &file)?;
            let lost = document.extracted.lost;
            ("indexed", lost.as_ref().map(|_| "incomplete"), lost)
        }
        // What an older reader made of it is better than nothing.
        Err(problem) if file.status == "indexed" && !problem.is_no_text() => {
            ("indexed", file.problem_code.as_deref(), file.problem.clone())
        }
        Err(problem) => {
            cards::withdraw(db, &file, &format!("{} can no longer be read", file.path))?;
            match problem {
                Problem::NotText => {
                    ("skipped", None, Some("Files of this type are stored, but not searchable.".into()))
                }
                Problem::Unreadable(reason) => ("failed", Some("processing_failed"), Some(reason)),
                Problem::TimedOut(reason) => ("failed", Some("timed_out"), Some(reason)),
            }
        }
    };
    db.end_reading(&file.id, status, code, problem).map(|()| passages)
}
