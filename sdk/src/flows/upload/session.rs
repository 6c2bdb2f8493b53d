//! Sends one file in parts, through a session that outlives the process.

use std::{collections::BTreeMap, ops::Range};

use beakr_runtime::IndexMap;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{item::Item, journal::Journal, report::Uploaded, transfer::Transfer};
use crate::{
    Error, ErrorKind, Result,
    api::uploads::COMPLETE,
    flows::signed,
    models::{UploadCompletePart, UploadPartUrl, UploadSessionOut},
};

/// The most links that one request may ask for.
const LINKS_PER_REQUEST: usize = 100;
/// Refusals of the destination. The bytes are stored, and can still be put somewhere else.
const MISPLACED: [&str; 3] = ["ambiguous_path", "file_not_writable", "invalid_artifact"];
const MAX_PARTS: u64 = 10_000;

impl Transfer<'_> {
    pub(super) async fn send_each(&self, items: Vec<&Item>) {
        let mut sessions = Vec::new();
        for item in items {
            sessions.push(async move { self.record(item, self.send_in_parts(item).await) });
        }
        stream::iter(sessions).buffer_unordered(self.upload.concurrency).collect::<()>().await;
    }

    async fn send_in_parts(&self, item: &Item) -> Result<Uploaded> {
        self.check_running()?;
        let journal = Journal::of(&self.upload, item);
        let session = self.open(item, &journal).await?;
        let mut ended = self.finish(item, &session).await;
        // Another process with the same file shares the session, and may have completed it.
        if ended.as_ref().is_err_and(|error| error.status() == Some(409))
            && let Ok(now) = self.beakr.uploads().get(&session.id).await
            && now.status == "completed"
        {
            ended = Ok(Self::completed_earlier(item, &now));
        }
        match ended {
            Err(error) if is_resumable(&error) => {
                let mut details = error.details().as_object().cloned().unwrap_or_default();
                details.insert("upload_id".into(), json!(session.id));
                let advice = match (&self.upload.cache, error.fix()) {
                    (_, Some(fix)) if error.kind() == ErrorKind::Auth && !MISPLACED.contains(&error.code()) => {
                        fix.into()
                    }
                    _ if MISPLACED.contains(&error.code()) => {
                        format!("resume upload {}, as a new file or as a version of one that you name", session.id)
                    }
                    (Some(_), _) => format!("upload {} again, which continues upload {}", item.path, session.id),
                    (None, _) => format!("resume upload {} to send the rest of {}", session.id, item.path),
                };
                Err(error.with_details(details.into()).with_fix(advice))
            }
            ended => {
                journal.clear();
                if ended.is_err() {
                    self.abort(&session.id).await;
                }
                ended
            }
        }
    }

    /// The session that was named, else the one that an earlier process left, else a new one.
    async fn open(&self, item: &Item, journal: &Journal) -> Result<UploadSessionOut> {
        let (upload, noted) = (&self.upload, journal.read());
        if let Some(id) = &upload.resume {
            let session = self.beakr.uploads().get(id).await?;
            let other_content = noted.is_some_and(|noted| noted.upload_id == *id && noted.sha256 != item.sha256);
            return if other_content || session.content_length != item.size as i64 {
                Err(item
                    .changed()
                    .with_message(format!("{} is not the content that upload {id} began with.", item.path)))
            } else {
                Ok(session)
            };
        }
        match noted {
            Some(noted) if noted.sha256 == item.sha256 => match self.beakr.uploads().get(&noted.upload_id).await {
                Ok(session) if session.status == "open" => return Ok(session),
                Err(error) if error.is_transient() => return Err(error),
                _ => {}
            },
            Some(stale) => self.abort(&stale.upload_id).await,
            None => {}
        }
        let mut request = self.beakr.uploads().create(&upload.project_id, &item.path, item.size as i64);
        request = request.content_type(item.content_type()).content_hash(&item.sha256).ingest_to_wiki(upload.knowledge);
        if let Some(folder_id) = &upload.folder_id {
            request = request.parent_folder_id(folder_id);
        }
        let session = request.await?;
        if session.part_count > 1 {
            journal.write(&session.id, item);
        }
        Ok(session)
    }

    /// Open sessions are capped, so one that cannot be finished is given back. It expires anyway.
    pub(super) async fn abort(&self, upload_id: &str) {
        _ = self.beakr.uploads().abort(upload_id).await;
    }

    async fn finish(&self, item: &Item, session: &UploadSessionOut) -> Result<Uploaded> {
        if session.status == "completed" {
            return Ok(Self::completed_earlier(item, session));
        }
        let ranges = ranges(item, session)?;
        let mut etags = BTreeMap::new();
        for part in session.uploaded_parts.iter().flatten() {
            if ranges.get(&part.part_number).is_some_and(|range| (range.end - range.start) as i64 == part.size) {
                self.meter.update(|progress| progress.bytes_done += part.size as u64);
                etags.insert(part.part_number, Some(part.etag.clone()));
            }
        }
        let missing: Vec<_> = ranges.keys().copied().filter(|number| !etags.contains_key(number)).collect();
        for numbers in missing.chunks(LINKS_PER_REQUEST) {
            let links = self.beakr.uploads().part_urls(&session.id, numbers.to_vec()).await?.parts;
            let mut parts = Vec::new();
            for number in numbers {
                parts.push(self.send_part(item, &session.id, *number, ranges[number].clone(), &links));
            }
            etags.extend(stream::iter(parts).buffer_unordered(self.upload.concurrency).try_collect::<Vec<_>>().await?);
        }
        item.check_untouched()?;
        self.complete(item, session, etags).await
    }

    async fn send_part(
        &self,
        item: &Item,
        upload_id: &str,
        number: i64,
        range: Range<u64>,
        links: &[UploadPartUrl],
    ) -> Result<(i64, Option<String>)> {
        let headers = IndexMap::new();
        let mut etag = self.put(item, range.clone(), link(links, number)?, &headers).await;
        // On a slow line, a link can expire before its turn comes.
        for _ in 0..self.beakr.transport().retries().max(1) {
            if etag.as_ref().is_err_and(signed::has_expired) {
                let fresh = self.beakr.uploads().part_urls(upload_id, [number]).await?.parts;
                etag = self.put(item, range.clone(), link(&fresh, number)?, &headers).await;
            }
        }
        Ok((number, etag?))
    }

    async fn complete(
        &self,
        item: &Item,
        session: &UploadSessionOut,
        etags: BTreeMap<i64, Option<String>>,
    ) -> Result<Uploaded> {
        let mut request =
            self.beakr.uploads().complete(&session.id).title(item.title()).artifact_type(item.artifact_type());
        // Where a proxy strips ETags, the server joins the parts that it finds.
        let parts = etags.into_iter().map(|(number, etag)| Some(UploadCompletePart::new(etag?, number)));
        if let Some(parts) = parts.collect::<Option<Vec<_>>>() {
            request = request.parts(parts);
        }
        if let Some(label) = &item.label {
            request = request.relative_path(label);
        }
        for (name, value) in self.newer_fields(&COMPLETE).into_iter().chain(self.precondition(item)) {
            request = request.with_field(name, value);
        }
        request = self.upload.stated.iter().fold(request, |request, (name, value)| request.with_field(name, value));
        let _turn = if item.folder().is_empty() { None } else { Some(self.making_folders.lock().await) };
        match request.await {
            Ok(mut reply) => {
                let file = &mut reply.artifact;
                file.result = file.result.take().or(reply.result.map(|result| result.as_str().into()));
                file.version_no = file.version_no.or(reply.version_no);
                Ok(Self::stored(item, file, &reply.job_id))
            }
            Err(error) if error.code() == "upload_completed" => {
                Ok(Self::completed_earlier(item, &self.beakr.uploads().get(&session.id).await?))
            }
            Err(error) => Err(error),
        }
    }

    fn completed_earlier(item: &Item, session: &UploadSessionOut) -> Uploaded {
        let (id, version_id) = (session.artifact_id.clone(), session.version_id.clone());
        let outcome = Self::outcome(item, id.as_deref(), None);
        Uploaded { id, version_id, job_id: session.job_id.clone(), outcome, ..Self::entry(item) }
    }
}

/// The bytes of each part, by its number.
fn ranges(item: &Item, session: &UploadSessionOut) -> Result<BTreeMap<i64, Range<u64>>> {
    let size = u64::try_from(session.part_size).ok().filter(|size| *size > 0 && item.size.div_ceil(*size) <= MAX_PARTS);
    let unusable = || Error::new(ErrorKind::Decode, format!("The server chose parts of {} bytes.", session.part_size));
    let size = size.ok_or_else(unusable)?;
    Ok((0..item.size.div_ceil(size)).map(|n| (n as i64 + 1, n * size..item.size.min((n + 1) * size))).collect())
}

fn link(links: &[UploadPartUrl], number: i64) -> Result<&str> {
    let link = links.iter().find(|link| link.part_number == number).map(|link| &*link.url);
    link.ok_or_else(|| Error::new(ErrorKind::Decode, format!("The server gave no link for part {number}.")))
}

/// Whether the parts that are stored are still good.
fn is_resumable(error: &Error) -> bool {
    error.is_transient()
        || MISPLACED.contains(&error.code())
        || matches!(error.kind(), ErrorKind::Io | ErrorKind::Auth)
        || matches!(error.code(), "upload_incomplete" | signed::REFUSED | super::transfer::NOT_SENT)
}
