//! `--dry-run`: every request that an import would make, built by the code that would make it.

use beakr_sdk::{Call, Result};
use serde_json::Value;

use super::{Capture, Fate, Plan, Request};
use crate::transcript::Transcript;

impl Capture<'_> {
    /// The method, address and body of each request of a [`run`](Self::run), if the server accepts them all.
    pub async fn preview(&mut self, transcript: &Transcript, request: &Request) -> Result<Vec<Value>> {
        let Ok(plan) = self.plan(transcript, request).await? else { return Ok(Vec::new()) };
        if self.state.progress(&plan.key).is_rewritten(&plan.hashes) {
            self.state.update(&plan.key, |progress| progress.rewind(None))?;
        }
        // A preview also works with no server to ask.
        if matches!(self.reconcile(&plan).await, Ok(false)) {
            return Ok(Vec::new());
        }
        let mut requests = self.preview_queue(Some(&plan)).await?;
        let (progress, due) = (self.state.progress(&plan.key), self.is_due(&plan));
        let batches = plan.batches(if request.whole { 0 } else { progress.cursor }, progress.replace, due);
        requests.extend(batches.iter().filter_map(|batch| self.held(&batch.call())));
        if let Some(id) = progress.uncompounded().filter(|_| due && batches.is_empty()) {
            requests.extend(self.held(&self.beakr.conversations().compound(id).into_call()));
        }
        Ok(requests)
    }

    /// The same for a [`flush`](Self::flush).
    pub async fn preview_flush(&mut self) -> Result<Vec<Value>> {
        self.preview_queue(None).await
    }

    async fn preview_queue(&mut self, plan: Option<&Plan<'_>>) -> Result<Vec<Value>> {
        let replaced = plan.map(|plan| &plan.key).filter(|key| self.state.progress(key).replace);
        let mut requests = Vec::new();
        for entry in self.queue.entries().filter_map(|(_, entry)| entry) {
            if self.is_waiting(&entry, plan) && Some(&entry.key) != replaced {
                let is_deleted =
                    matches!(self.fate(&entry.body.client, &entry.body.session_id).await, Ok(Fate::Deleted));
                match self.retry_batch(&entry).await.filter(|_| !is_deleted) {
                    Some(batch) => requests.extend(self.held(&batch.call())),
                    None => self.state.update(&entry.key, |progress| progress.rewind(entry.position()))?,
                }
            }
        }
        Ok(requests)
    }

    fn held(&self, call: &Call) -> Option<Value> {
        self.beakr.transport().guard(call).err().map(|held| held.details().clone())
    }
}
