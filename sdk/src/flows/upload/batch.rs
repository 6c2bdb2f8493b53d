//! Sends many small files with two API requests between them, and one request to storage each.

use std::collections::HashMap;

use beakr_runtime::IndexMap;
use futures_util::{StreamExt, stream};

use super::{item::Item, report::Uploaded, transfer::Transfer};
use crate::{
    Error, ErrorKind, Result,
    api::uploads::COMPLETE_BULK,
    flows::{projects, signed},
    models::{BulkCompleteFileIn, BulkCompleteResponse, BulkPrepareResponse, BulkUploadFileIn, BulkUploadOut},
};

/// A batch cannot be resumed, so these two bound what an interruption throws away.
const MAX_FILES: usize = 250;
const MAX_BYTES: u64 = 64 << 20;

/// Splits `items` into batches.
fn batches<'a>(items: &[&'a Item]) -> Vec<Vec<&'a Item>> {
    let (mut batches, mut bytes) = (Vec::<Vec<_>>::new(), 0);
    for item in items {
        bytes += item.size;
        match batches.last_mut() {
            Some(batch) if batch.len() < MAX_FILES && bytes <= MAX_BYTES => batch.push(*item),
            _ => {
                batches.push(vec![*item]);
                bytes = item.size;
            }
        }
    }
    batches
}

impl Transfer<'_> {
    /// Sends `items` in batches, in order. What the bulk routes will not take goes one by one.
    pub(super) async fn send_batches(&self, items: &[&Item]) {
        let mut pending = batches(items);
        pending.reverse();
        while let Some(mut batch) = pending.pop() {
            if batch.len() == 1 {
                self.send_each(batch).await;
                continue;
            }
            match self.prepare(&batch).await {
                Ok(prepared) => {
                    let (count, left) = (batch.len(), self.send_batch(batch, &prepared).await);
                    // While batches get somewhere, the rest is signed again as one.
                    if (1..count).contains(&left.len()) { pending.push(left) } else { self.send_each(left).await }
                }
                Err(error) if error.code() == "not_provided" => self.send_each(batch).await,
                // One bad file gets the whole list refused, so halve it until that file stands alone.
                Err(error) if Self::concerns_one_file(&error) || matches!(error.status(), Some(400 | 422)) => {
                    pending.extend([batch.split_off(batch.len() / 2), batch]);
                }
                Err(error) => batch.iter().for_each(|item| self.record(item, Err(error.clone()))),
            }
        }
    }

    async fn prepare(&self, batch: &[&Item]) -> Result<BulkPrepareResponse> {
        self.check_running()?;
        let mut files = Vec::new();
        for item in batch {
            files.push(
                BulkUploadFileIn::new(&item.path).content_type(item.content_type()).content_length(item.size as i64),
            );
        }
        let mut request = self.beakr.uploads().prepare_bulk(&self.upload.project_id, files);
        if let Some(folder_id) = &self.upload.folder_id {
            request = request.parent_folder_id(folder_id);
        }
        // Preparing only signs links, and a batch that is never completed expires: a repeat stores nothing twice.
        let (call, mut attempt) = (request.into_call(), 0);
        loop {
            match self.beakr.execute(&call).await {
                Err(error) if is_unretried_fault(&error) && attempt < self.beakr.transport().retries() => {}
                reply => return reply?.json(),
            }
            tokio::time::sleep(beakr_runtime::backoff(attempt)).await;
            attempt += 1;
        }
    }

    /// Gives back the files that have no link, or whose link expired before their turn came.
    async fn send_batch<'a>(&self, batch: Vec<&'a Item>, prepared: &BulkPrepareResponse) -> Vec<&'a Item> {
        let links: HashMap<_, _> = prepared.uploads.iter().map(|link| (&link.path, link)).collect();
        let (mut puts, mut unlisted) = (Vec::new(), Vec::new());
        for item in batch {
            match links.get(&item.path) {
                Some(link) => puts.push(async move { (item, self.send_whole(item, link).await) }),
                None => unlisted.push(item),
            }
        }
        let mut sent = Vec::new();
        for (item, result) in stream::iter(puts).buffer_unordered(self.upload.concurrency).collect::<Vec<_>>().await {
            match result {
                Ok(file) => sent.push((item, file)),
                Err(error) if signed::has_expired(&error) => unlisted.push(item),
                Err(error) => self.record(item, Err(error)),
            }
        }
        sent.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
        let (items, files): (Vec<_>, Vec<_>) = sent.into_iter().unzip();
        if !items.is_empty() {
            match self.complete_batch(&prepared.batch_id, files).await {
                Ok(reply) => items.iter().for_each(|item| self.record_from(item, &reply)),
                Err(error) => items.iter().for_each(|item| self.record(item, Err(error.clone()))),
            }
        }
        unlisted
    }

    async fn send_whole(&self, item: &Item, link: &BulkUploadOut) -> Result<BulkCompleteFileIn> {
        let usual = IndexMap::from([("content-type".into(), item.content_type().into())]);
        let headers = if link.headers.is_empty() { &usual } else { &link.headers };
        let sent = self.put(item, 0..item.size, &link.url, headers).await.and_then(|_| item.check_untouched());
        // Where a file of a batch is an upload of its own, its bytes can be given back.
        if sent.as_ref().is_err_and(|error| error.code() == "file_changed") && projects::is_id(&link.key) {
            self.abort(&link.key).await;
        }
        sent?;
        let file = BulkCompleteFileIn::builder().key(&link.key).path(&item.path).title(item.title()).build();
        let mut file = file.artifact_type(item.artifact_type()).content_hash(&item.sha256);
        file.extra.extend(self.precondition(item).map(|(name, value)| (name.into(), value)));
        Ok(item.label.iter().fold(file, |file, label| file.relative_path(label)))
    }

    async fn complete_batch(&self, batch_id: &str, files: Vec<BulkCompleteFileIn>) -> Result<BulkCompleteResponse> {
        // Unlike a single upload, a batch stays out of Knowledge unless it is told otherwise.
        let mut request = self.beakr.uploads().complete_bulk(batch_id, files).ingest_to_wiki(self.upload.knowledge);
        for (name, value) in self.newer_fields(&COMPLETE_BULK) {
            request = request.with_field(name, value);
        }
        let _turn = self.making_folders.lock().await;
        request.await
    }

    fn record_from(&self, item: &Item, reply: &BulkCompleteResponse) {
        let stored = reply.artifacts.iter().find(|file| file.path == item.path);
        let refusal = || {
            let failure = reply.failed.iter().find(|failure| failure.path == item.path);
            let cause = failure.map_or("the server did not list it", |failure| failure.error.trim_end_matches('.'));
            let code = failure.and_then(|it| it.error_code.as_deref().or_else(|| it.extra.get("code")?.as_str()));
            let code = code.unwrap_or("upload_failed");
            Error::failed(format!("{} was not stored: {cause}.", item.path)).with_code(code)
        };
        let stored = stored.map(|file| Self::stored(item, file, &reply.job_id));
        let batch_id = Some(reply.batch_id.clone());
        self.record(item, stored.map(|file| Uploaded { batch_id, ..file }).ok_or_else(refusal));
    }
}

/// A fault that may pass, and that the transport does not retry for a write.
fn is_unretried_fault(error: &Error) -> bool {
    error.is_transient()
        && error.status() != Some(429)
        && error.code() != "connection_failed"
        && error.kind() != ErrorKind::Timeout
}
