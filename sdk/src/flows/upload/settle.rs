//! Follows uploaded files through indexing and into Knowledge.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use super::{Report, Uploaded};
use crate::{
    Beakr, Error, Result,
    flows::wait,
    models::{ArtifactOut, ArtifactOutIndexStatus, ArtifactOutKnowledgeStatus, ProjectKnowledgeStatusResponse},
};

const POLLS_AT_ONCE: usize = 8;

impl Report {
    /// Waits up to `timeout` in all for the files to be indexed, giving `seen` each as it ends.
    ///
    /// It fills in each file's `job_status`, and the `error` of one that failed.
    pub async fn wait_indexed(
        &mut self,
        beakr: &Beakr,
        timeout: Duration,
        mut seen: impl FnMut(&Uploaded),
    ) -> Result<()> {
        let (started, mut waits) = (Instant::now(), Vec::new());
        for file in self.files.iter_mut().filter(|file| file.id.is_some()) {
            waits.push(async move {
                let left = timeout.saturating_sub(started.elapsed());
                match file.job_id.clone() {
                    Some(job_id) => follow_job(beakr, file, &job_id, left).await?,
                    None => follow_file(beakr, file, left).await?,
                }
                Ok::<&Uploaded, Error>(file)
            });
        }
        let mut ended = stream::iter(waits).buffer_unordered(POLLS_AT_ONCE);
        while let Some(file) = ended.try_next().await? {
            seen(file);
        }
        Ok(())
    }

    /// After [`wait_indexed`](Self::wait_indexed), waits until the project's Knowledge is idle,
    /// giving `seen` each reading.
    ///
    /// It fills in each file's `knowledge_status`, and the `error` of one that failed or is
    /// incomplete. Failures of the project's other files are not reported.
    pub async fn wait_knowledge(
        &mut self,
        beakr: &Beakr,
        timeout: Duration,
        seen: impl FnMut(&ProjectKnowledgeStatusResponse),
    ) -> Result<()> {
        let started = Instant::now();
        let summary = &wait::project_knowledge(beakr, &self.project_id, timeout, seen).await?;
        let mut waits = Vec::new();
        for file in self.files.iter_mut().filter(|file| file.error.is_none()) {
            let Some(id) = file.duplicate_of.clone().or(file.id.clone()) else { continue };
            waits.push(async move {
                let stored =
                    wait::file_knowledge(beakr, &id, timeout.saturating_sub(started.elapsed()), |_| {}).await?;
                let listed = summary.failed_files.iter().find(|failure| failure.artifact_id == id);
                let failure = match (&stored.knowledge_status, listed) {
                    (Some(ArtifactOutKnowledgeStatus::Failed), Some(it)) => Some((it.error_code.as_str(), &*it.reason)),
                    (Some(ArtifactOutKnowledgeStatus::Failed), None) => {
                        Some(("compile_failed", "It did not reach Knowledge."))
                    }
                    (Some(ArtifactOutKnowledgeStatus::Incomplete), _) => {
                        Some(("incomplete", "Only part of it reached Knowledge."))
                    }
                    _ => None,
                };
                file.error = failure.map(|(code, reason)| Error::failed(reason).with_code(code));
                file.knowledge_status = stored.knowledge_status.map(|status| status.to_string());
                Ok(())
            });
        }
        stream::iter(waits).buffer_unordered(POLLS_AT_ONCE).try_collect().await
    }
}

async fn follow_job(beakr: &Beakr, file: &mut Uploaded, job_id: &str, timeout: Duration) -> Result<()> {
    let job = wait::job(beakr, job_id, timeout, |_| {}).await?;
    // Content that is indexed already is no failure: the original answers for it.
    let duplicate = job.error.as_ref().filter(|error| error.code == "duplicate");
    let original = duplicate.and_then(|error| error.extra.get("duplicate_of")?["artifact_id"].as_str());
    file.duplicate_of = original.map(Into::into);
    file.error = wait::job_failure(&job).filter(|_| original.is_none());
    file.job_status = Some(if original.is_some() { "succeeded".into() } else { job.status });
    Ok(())
}

/// An unchanged file has no job, though the one from its earlier upload may be running or have failed.
async fn follow_file(beakr: &Beakr, file: &mut Uploaded, timeout: Duration) -> Result<()> {
    use ArtifactOutIndexStatus::{Failed, Indexing, Pending};
    let id = file.id.clone().unwrap_or_default();
    let ended = |stored: &ArtifactOut| !matches!(stored.index_status, Some(Pending | Indexing));
    let stored =
        wait::poll(format!("Indexing {}", file.path), timeout, || beakr.files().get(&id), |_| {}, ended).await?;
    file.duplicate_of = stored.duplicate_of.map(|original| original.artifact_id);
    if stored.index_status == Some(Failed) && file.duplicate_of.is_none() {
        let error = Error::failed(stored.index_error.unwrap_or_else(|| "It could not be indexed.".into()));
        file.error = Some(error.with_code(stored.index_error_code.unwrap_or_else(|| "index_failed".into())));
    }
    file.job_status = Some(if file.error.is_some() { "failed" } else { "succeeded" }.into());
    Ok(())
}
