//! Uploads files, folders and bytes.
//!
//! ```no_run
//! # async fn example(beakr: beakr_sdk::Beakr, project_id: String) -> beakr_sdk::Result<()> {
//! use beakr_sdk::flows::upload::Upload;
//!
//! let report = Upload::to(project_id).path("docs").exclude("*.tmp").send(&beakr).await?;
//! for file in &report.files {
//!     println!("{} {}", file.outcome, file.path);
//! }
//! report.check()?;
//! # Ok(()) }
//! ```
//!
//! An upload has three steps. `scan` finds and hashes the local files, `existing` compares them
//! with what the project holds, and `transfer` sends the rest: small files in `batch`es, and
//! each other one as a `session` of parts that can be resumed.

mod batch;
pub(crate) mod existing;
mod git;
pub(crate) mod hashes;
mod indexing;
pub(crate) mod item;
mod journal;
mod patterns;
mod report;
mod request;
pub(crate) mod rules;
pub(crate) mod scan;
mod secrets;
mod session;
mod settle;
mod storage;
pub(crate) mod transfer;

use std::sync::Arc;

use self::{hashes::Hashes, scan::Found, transfer::Transfer};
pub use self::{
    report::{Outcome, Progress, Report, SkipReason, Skipped, Uploaded},
    request::{OnExisting, Upload},
    secrets::is_secret_file,
};
use super::installation::Installation;
use crate::{Beakr, Error, Result, api::uploads::COMPLETE};

impl Upload {
    /// Reports what [`send`](Self::send) would do. It only reads.
    pub async fn preview(self, beakr: &Beakr) -> Result<Report> {
        Ok(self.prepare(beakr).await?.preview())
    }

    /// Sends the files.
    ///
    /// It carries on past a file that is unreadable or refused, so a [`Report`] may hold failures:
    /// call [`Report::check`]. An `Err` means that nothing was stored.
    pub async fn send(self, beakr: &Beakr) -> Result<Report> {
        run(self.prepare(beakr).await?).await
    }

    async fn prepare(self, beakr: &Beakr) -> Result<Transfer<'_>> {
        let mut found = self.scan_for(beakr, Arc::default()).await?;
        if self.resume.is_some() && found.items.len() + found.refused.len() != 1 {
            return Err(Error::usage("An upload id resumes exactly one file.").with_fix("name only that file"));
        }
        if self.stated.contains_key("artifact_id") && found.items.len() + found.refused.len() != 1 {
            return Err(
                Error::usage("Exactly one file can become a version of another.").with_fix("name only that file")
            );
        }
        let mut installation = Installation::default();
        if !found.items.is_empty() {
            let compared = existing::compare(beakr, &self, &mut found.items);
            let both = futures_util::future::join(compared, Installation::load(beakr, self.cache.as_deref())).await;
            both.0?;
            installation = both.1;
            self.stated.keys().try_for_each(|input| installation.require_input(&COMPLETE, input))?;
        }
        Ok(Transfer::new(beakr, self, found, installation))
    }

    /// [`scan`](Self::scan), with the installation's own limits if a file is past the contract's.
    pub(crate) async fn scan_for(&self, beakr: &Beakr, mut known: Arc<Hashes>) -> Result<Found> {
        let found = self.scan(Arc::clone(&known)).await?;
        if !found
            .refused
            .iter()
            .flat_map(|file| &file.error)
            .any(|error| matches!(error.code(), "file_too_large" | "invalid_path"))
        {
            return Ok(found);
        }
        let installation = Installation::load(beakr, self.cache.as_deref()).await;
        let Some(limits) = installation.revise(self.limits) else { return Ok(found) };
        Arc::make_mut(&mut known).extend(found.items.iter().map(item::Item::as_seen));
        Self { limits, ..self.clone() }.scan(known).await
    }

    /// Finds and hashes the local files, away from the runtime's threads.
    async fn scan(&self, known: Arc<Hashes>) -> Result<Found> {
        let upload = self.clone();
        let scanned = tokio::task::spawn_blocking(move || scan::scan(&upload, &known)).await;
        scanned.map_err(|cause| Error::failed(format!("Reading the files stopped: {cause}.")))?
    }

    /// Sends files that were found, and paired with what the project holds, already.
    pub(crate) async fn send_found(self, beakr: &Beakr, found: Found, installation: &Installation) -> Result<Report> {
        run(Transfer::new(beakr, self, found, installation.clone())).await
    }
}

async fn run(transfer: Transfer<'_>) -> Result<Report> {
    let (small, large) = transfer.share_out();
    futures_util::future::join(transfer.send_batches(&small), transfer.send_each(large)).await;
    transfer.conclude()
}

// Servers spawn these futures, and a closure over a reference can quietly take `Send` away.
const _: fn(&Beakr, Upload, Report) = |beakr, upload, mut report| {
    fn is_send(_: impl Send) {}
    is_send(upload.send(beakr));
    is_send(report.wait_indexed(beakr, std::time::Duration::ZERO, |_| {}));
    is_send(report.wait_knowledge(beakr, std::time::Duration::ZERO, |_| {}));
};
