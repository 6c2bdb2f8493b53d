//! Waits for background work: a job, or Knowledge being built.
//!
//! Each wait reads first and then pauses for longer and longer. `seen` is given every reading, the
//! last included. Running out of time is an error with the code `timeout`; work that ended badly
//! is not, so look at what is returned.

use std::time::Duration;

use tokio::time::Instant;

use crate::{
    Beakr, Error, ErrorKind, Result,
    models::{ArtifactOut, ArtifactOutKnowledgeStatus, BulkStatusResponse, JobStatus, ProjectKnowledgeStatusResponse},
};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// Waits until a job has succeeded, failed or been cancelled.
pub async fn job(beakr: &Beakr, id: &str, timeout: Duration, seen: impl FnMut(&JobStatus)) -> Result<JobStatus> {
    let ended = |job: &JobStatus| matches!(job.status.as_str(), "succeeded" | "failed" | "cancelled");
    poll(format!("Job {id}"), timeout, || beakr.jobs().get(id), seen, ended).await
}

/// The error that an ended job stands for, unless it succeeded.
pub fn job_failure(job: &JobStatus) -> Option<Error> {
    let cause = job.error.as_ref();
    let message = cause.and_then(|cause| cause.message.clone()).unwrap_or_else(|| match cause {
        Some(cause) => format!("Job {} {} ({}).", job.job_id, job.status, cause.code),
        None => format!("Job {} ended as {}.", job.job_id, job.status),
    });
    (job.status != "succeeded")
        .then(|| Error::failed(message).with_code(cause.map_or("job_failed", |it| it.code.as_str())))
}

/// Waits until no file of a project is queued for Knowledge or being compiled.
pub async fn project_knowledge(
    beakr: &Beakr,
    project_id: &str,
    timeout: Duration,
    seen: impl FnMut(&ProjectKnowledgeStatusResponse),
) -> Result<ProjectKnowledgeStatusResponse> {
    let ended = |status: &ProjectKnowledgeStatusResponse| idle(status.ready, status.queued, status.running);
    let read = || beakr.projects().knowledge_status(project_id);
    poll("The project's Knowledge".into(), timeout, read, seen, ended).await
}

/// Waits until every file of a bulk upload is indexed and through Knowledge.
pub async fn batch_knowledge(
    beakr: &Beakr,
    batch_id: &str,
    timeout: Duration,
    seen: impl FnMut(&BulkStatusResponse),
) -> Result<BulkStatusResponse> {
    let ended = |batch: &BulkStatusResponse| {
        batch.artifacts.iter().all(|file| !matches!(file.status.as_str(), "created" | "indexing"))
            && batch.knowledge.as_ref().is_none_or(|tally| idle(tally.ready, tally.queued, tally.running))
    };
    poll(format!("Batch {batch_id}"), timeout, || beakr.uploads().bulk_status(batch_id), seen, ended).await
}

/// Waits until one file is neither queued for Knowledge nor being compiled.
pub async fn file_knowledge(
    beakr: &Beakr,
    file_id: &str,
    timeout: Duration,
    seen: impl FnMut(&ArtifactOut),
) -> Result<ArtifactOut> {
    use ArtifactOutKnowledgeStatus::{Queued, Running};
    let ended = |file: &ArtifactOut| !matches!(file.knowledge_status, Some(Queued | Running));
    poll(format!("The Knowledge of file {file_id}"), timeout, || beakr.files().get(file_id), seen, ended).await
}

fn idle(ready: Option<bool>, queued: Option<i64>, running: Option<i64>) -> bool {
    ready.unwrap_or(queued.unwrap_or(0) == 0 && running.unwrap_or(0) == 0)
}

pub(crate) async fn poll<T, Request: IntoFuture<Output = Result<T>>>(
    what: String,
    timeout: Duration,
    read: impl Fn() -> Request,
    mut seen: impl FnMut(&T),
    ended: impl Fn(&T) -> bool,
) -> Result<T> {
    let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        let reading = read().await?;
        seen(&reading);
        if ended(&reading) {
            return Ok(reading);
        }
        let Some(left) = timeout.checked_sub(started.elapsed()) else {
            let error = Error::new(ErrorKind::Timeout, format!("{what} did not finish in time."));
            return Err(error.with_fix("the work goes on, so wait again or allow more time"));
        };
        tokio::time::sleep(pause.min(left)).await;
        pause = pause.mul_f32(1.5).min(LONGEST_PAUSE);
    }
}
