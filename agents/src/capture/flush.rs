//! Sends the batches that earlier runs had to queue, if their directories still consent.

use std::collections::BTreeSet;

use beakr_sdk::{
    Result, files,
    flows::import::{Batch, expected_position},
    sessions::is_refusal,
};

use super::{Capture, Fate, Plan, is_outage, queue::Entry};
use crate::{log, transcript::Classification};

impl Capture<'_> {
    /// Sends the queue in order, and returns how many batches went. An error means that it stalled, and the rest is kept.
    pub async fn flush(&mut self) -> Result<usize> {
        self.flush_before(None).await
    }

    pub(super) async fn flush_before(&mut self, plan: Option<&Plan<'_>>) -> Result<usize> {
        let (mut sent, mut sessions) = (0, BTreeSet::new());
        for (path, entry) in self.queue.entries() {
            let Some(entry) = entry else {
                files::remove(path)?;
                continue;
            };
            if !self.is_waiting(&entry, plan) {
                continue;
            }
            let Some(batch) = self.retry_batch(&entry).await else {
                self.abandon(&entry.key, "its directory no longer consents")?;
                continue;
            };
            if self.fate(&entry.body.client, &entry.body.session_id).await? == Fate::Deleted {
                self.abandon(&entry.key, "its conversation was deleted")?;
                continue;
            }
            match self.retry(&entry, &batch).await {
                Ok(()) => {
                    files::remove(path)?;
                    sessions.insert(entry.key);
                    sent += 1;
                }
                Err(error) if is_outage(&error) => return Err(error),
                // It was queued outside this session, and waits for a run that is outside it too.
                Err(error) if is_refusal(&error) && plan.is_some_and(|plan| plan.key != entry.key) => {}
                Err(error) if is_refusal(&error) => return Err(error),
                Err(error) => {
                    if let Some(expected @ 1..) = expected_position(&error) {
                        self.state.update(&entry.key, |progress| progress.rewind(Some(expected)))?;
                    }
                    self.abandon(&entry.key, error.message())?;
                }
            }
        }
        for key in sessions.into_iter().filter(|key| plan.is_none_or(|plan| plan.key != *key)) {
            if self.state.progress(&key).compound_owed
                && let Err(error) = self.compound(&key).await
            {
                log::write(self.settings.home(), &format!("cannot compound {key}: {error}"));
            }
        }
        Ok(sent)
    }

    /// Whether this run should send `entry`. A typed command sends only the session that it names.
    pub(super) fn is_waiting(&self, entry: &Entry, plan: Option<&Plan<'_>>) -> bool {
        entry.identity == self.identity && plan.is_none_or(|plan| plan.request.automatic || entry.key == plan.key)
    }

    /// What may be sent of `entry` today, if anything. The Python client queues text unredacted.
    pub(super) async fn retry_batch(&self, entry: &Entry) -> Option<Batch> {
        let binding = self.binding(&entry.cwd).await.filter(|binding| entry.is_allowed_by(binding))?;
        let learning = binding.learn_from_sessions && entry.classification == Classification::Human;
        Some(Batch::new(entry.body.clone().interactive(learning && entry.body.interactive == Some(true))))
    }

    async fn retry(&mut self, entry: &Entry, batch: &Batch) -> Result<()> {
        let stored = match self.import(batch).await {
            Ok(stored) => stored,
            // The server may have stored the start of this batch, and the reply was lost.
            Err(error) => {
                let mut body = batch.body().clone();
                let messages = body.messages.get_or_insert_default();
                let (expected, start) = expected_position(&error).zip(entry.position()).ok_or_else(|| error.clone())?;
                let known = expected.checked_sub(start).filter(|known| (1..=messages.len()).contains(known));
                messages.drain(..known.ok_or(error)?);
                self.import(&Batch::new(body.base_index(expected as i64))).await?
            }
        };
        self.state.update(&entry.key, |progress| progress.imported(&stored.conversation_id, stored.message_count))
    }

    /// Drops all of a session's batches, as the later ones would leave a gap without this one.
    fn abandon(&mut self, key: &str, why: &str) -> Result<()> {
        let count = self.queue.discard(&mut self.state, |entry| entry.key == key)?;
        log::write(self.settings.home(), &format!("dropped {count} queued batches of {key}: {why}"));
        Ok(())
    }
}
