//! What the batches and sessions of one upload share: its files, its limits and its tally.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use beakr_runtime::Operation;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::{
    indexing::Indexing,
    item::Item,
    report::{Outcome, Progress, Report, Uploaded},
    request::{OnExisting, Upload},
    scan::Found,
};
use crate::{
    Beakr, Error, ErrorKind, Result,
    api::uploads::{COMPLETE, COMPLETE_BULK, PREPARE_BULK},
    flows::{installation::Installation, signed},
    models::CreatedArtifactOut,
};

/// The code of a file whose turn never came.
pub(super) const NOT_SENT: &str = "not_sent";
/// A file up to the smallest part size has nothing to gain from a session.
const SMALL_FILE: u64 = 5 << 20;
pub(crate) const EXPECTED_SHA256: &str = "expected_sha256";
const ON_EXISTING: &str = "on_existing";
const WRITTEN_BY_AGENT: &str = "written_by_agent";
/// Refusals that say nothing about the other files.
const ABOUT_ONE_FILE: [&str; 11] = [
    "ambiguous_path",
    "changed_meanwhile",
    "content_rejected",
    "empty_file",
    "file_not_found",
    "file_not_writable",
    "invalid_path",
    "size_mismatch",
    "unsupported_file_type",
    "upload_failed",
    "upload_missing",
];

pub(super) struct Transfer<'a> {
    pub beakr: &'a Beakr,
    pub upload: Upload,
    pub meter: Meter,
    /// One for each request to storage that may be under way.
    pub slots: Semaphore,
    /// Completing makes missing folders, and two requests at once could make the same one twice.
    pub making_folders: tokio::sync::Mutex<()>,
    found: Found,
    installation: Installation,
    finished: Mutex<Vec<Uploaded>>,
    stopped: OnceLock<Error>,
}

#[derive(Clone)]
pub(super) struct Meter(Arc<Mutex<Progress>>, Arc<dyn Fn(Progress) + Send + Sync>);

impl Meter {
    pub fn update(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut progress);
        (self.1)(*progress);
    }
}

impl<'a> Transfer<'a> {
    pub fn new(beakr: &'a Beakr, upload: Upload, found: Found, installation: Installation) -> Self {
        Self {
            beakr,
            meter: Meter(Arc::default(), Arc::clone(&upload.on_progress)),
            slots: Semaphore::new(upload.concurrency),
            making_folders: tokio::sync::Mutex::default(),
            upload,
            found,
            installation,
            finished: Mutex::default(),
            stopped: OnceLock::new(),
        }
    }

    pub fn preview(self) -> Report {
        let versions =
            self.installation.lists(&COMPLETE, ON_EXISTING) || self.installation.lists(&COMPLETE_BULK, ON_EXISTING);
        let expected = self.found.items.iter().filter(|item| !item.is_unchanged()).map(|item| {
            let id = item.existing.as_ref().filter(|_| versions).map(|file| file.id.clone());
            Uploaded { outcome: Self::outcome(item, id.as_deref(), None), id, ..Self::entry(item) }
        });
        let expected = expected.collect();
        self.report(expected)
    }

    /// The files to send: those that may go in a batch, and the others. It starts the meter on them.
    pub fn share_out(&self) -> (Vec<&Item>, Vec<&Item>) {
        let mut paths = HashSet::new();
        let bulk = self.upload.resume.is_none()
            && self.upload.stated.is_empty()
            && self.installation.serves(&PREPARE_BULK)
            && self.newer_fields(&COMPLETE).iter().all(|field| self.newer_fields(&COMPLETE_BULK).contains(field));
        let changed = self.found.items.iter().filter(|item| !item.is_unchanged());
        let (files, bytes) = (changed.clone().count(), changed.clone().map(|item| item.size).sum());
        self.meter.update(|progress| *progress = Progress { files, bytes, ..Progress::default() });
        // A batch takes each path once.
        changed.partition(|item| bulk && item.size <= SMALL_FILE && paths.insert(&item.path))
    }

    pub fn conclude(mut self) -> Result<Report> {
        let sent = std::mem::take(self.finished.get_mut().unwrap_or_else(PoisonError::into_inner));
        match self.stopped.get() {
            Some(error) if sent.iter().all(|file| file.error.is_some()) => Err(error.clone()),
            _ => Ok(self.report(sent)),
        }
    }

    fn report(self, mut files: Vec<Uploaded>) -> Report {
        for item in self.found.items.iter().filter(|item| item.is_unchanged()) {
            let id = item.existing.as_ref().map(|file| file.id.clone());
            let version_id = item.existing.as_ref().and_then(|file| file.current_version_id.clone());
            let indexing = item.existing.as_deref().and_then(Indexing::ended);
            files.push(Uploaded { id, version_id, indexing, outcome: Outcome::Unchanged, ..Self::entry(item) });
        }
        files.extend(self.found.refused);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let mut warnings = Vec::new();
        let replaces = files.iter().any(|file| matches!(file.outcome, Outcome::SecondFile | Outcome::Versioned));
        if !self.installation.is_known() && (replaces || self.upload.on_existing == OnExisting::New) {
            warnings.push(
                "The installation's OpenAPI document could not be read, so --on-existing is not sent. The server decides \
                 whether a file whose name is taken becomes a version or a second file."
                    .into(),
            );
        } else if files.iter().any(|file| file.outcome == Outcome::SecondFile) {
            warnings.push("This installation keeps no versions of uploads, so each changed file is a second file beside the old one.".into());
        }
        if self.upload.written_by_agent
            && !self.found.items.is_empty()
            && !self.installation.lists(&COMPLETE, WRITTEN_BY_AGENT)
        {
            warnings.push("This installation does not record that an agent wrote a file.".into());
        }
        let (project_id, skipped) = (self.upload.project_id, self.found.skipped);
        Report { project_id, files, skipped, warnings, stopped: self.stopped.into_inner() }
    }

    /// The fields beyond the contract that this upload wants and the installation lists for `operation`.
    pub fn newer_fields(&self, operation: &Operation) -> Vec<(&'static str, Value)> {
        let on_existing = match self.upload.on_existing {
            OnExisting::Version => "version",
            OnExisting::New => "new",
        };
        let mut fields = vec![(ON_EXISTING, on_existing.into())];
        fields.extend(self.upload.written_by_agent.then_some((WRITTEN_BY_AGENT, true.into())));
        fields.retain(|(name, _)| self.installation.lists(operation, name));
        fields
    }

    /// The field by which the server refuses `item` if somebody has changed its destination, where it takes one.
    pub fn precondition(&self, item: &Item) -> Option<(&'static str, Value)> {
        let expected = item.expected.as_deref().filter(|_| self.installation.lists(&COMPLETE, EXPECTED_SHA256))?;
        Some((EXPECTED_SHA256, expected.into()))
    }

    pub fn check_running(&self) -> Result<()> {
        match self.stopped.get() {
            Some(_) => Err(Error::failed("The upload stopped before this file was sent.").with_code(NOT_SENT)),
            None => Ok(()),
        }
    }

    pub fn concerns_one_file(error: &Error) -> bool {
        ABOUT_ONE_FILE.contains(&error.code())
            || matches!(error.kind(), ErrorKind::Io | ErrorKind::Failed) && error.code() != NOT_SENT
            || matches!(error.status(), Some(413 | 415))
            || error.code() == signed::REFUSED && !signed::may_pass(error)
    }

    /// Notes how `item` ended. A failure that the other files would share stops them from starting.
    pub fn record(&self, item: &Item, result: Result<Uploaded>) {
        let file = result.unwrap_or_else(|error| {
            if !Self::concerns_one_file(&error) {
                _ = self.stopped.set(error.clone());
            }
            Uploaded { bytes: item.size, ..Uploaded::failed(&item.path, error) }
        });
        self.finished.lock().unwrap_or_else(PoisonError::into_inner).push(file);
        self.meter.update(|progress| progress.files_done += 1);
    }

    pub fn entry(item: &Item) -> Uploaded {
        Uploaded { path: item.path.clone(), bytes: item.size, ..Uploaded::default() }
    }

    /// The entry for a file that the server stored.
    pub fn stored(item: &Item, file: &CreatedArtifactOut, job_id: &str) -> Uploaded {
        Uploaded {
            id: Some(file.id.clone()),
            outcome: Self::outcome(item, Some(&file.id), file.result.as_ref().map(|result| result.as_str())),
            job_id: Some(file.job_id.clone().unwrap_or_else(|| job_id.into())),
            version_id: Some(file.version_id.clone()),
            version_no: file.version_no.map(i64::unsigned_abs),
            ..Self::entry(item)
        }
    }

    /// What the server `said` it did, or else what follows from the `id` that the file now has.
    pub fn outcome(item: &Item, id: Option<&str>, said: Option<&str>) -> Outcome {
        match (said, &item.existing) {
            (Some("versioned"), _) => Outcome::Versioned,
            (Some("restored"), _) => Outcome::Restored,
            (Some("unchanged"), _) => Outcome::Unchanged,
            (_, Some(existing)) if id == Some(&existing.id) => Outcome::Versioned,
            (_, Some(_)) => Outcome::SecondFile,
            (_, None) => Outcome::Created,
        }
    }
}
