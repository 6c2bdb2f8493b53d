//! Follows uploaded files through indexing and into Knowledge.

use std::{collections::BTreeMap, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use super::{
    indexing::Indexing,
    report::{Report, Uploaded},
};
use crate::{
    Beakr, Error, ErrorKind, Result,
    flows::wait,
    models::{ArtifactOut, ArtifactOutKnowledgeStatus, ProjectKnowledgeStatusResponse},
};

const POLLS_AT_ONCE: usize = 8;

impl Uploaded {
    fn conclude(&mut self, Indexing { status, problem, code, duplicate_of }: Indexing) {
        // Content that is indexed already is no failure: the original answers for it.
        self.duplicate_of = duplicate_of;
        let (status, error) = match &*status {
            _ if self.duplicate_of.is_some() => ("succeeded", None),
            "failed" | "index_failed" => {
                let error = Error::failed(problem.unwrap_or_else(|| "It could not be indexed.".into()));
                ("failed", Some(error.with_code(code.unwrap_or_else(|| "index_failed".into()))))
            }
            "skipped" => {
                self.not_searchable = problem.or_else(|| Some("It has no text that can be read.".into()));
                ("skipped", None)
            }
            _ => {
                self.partly_read = problem;
                ("succeeded", None)
            }
        };
        (self.job_status, self.error) = (Some(status.into()), error);
    }
}

impl Report {
    /// Waits up to `timeout` in all for the files to be indexed, giving `seen` each as it ends.
    ///
    /// It fills in each file's own `job_status`, the `error` of one that failed, and why one is `not_searchable`.
    pub async fn wait_indexed(
        &mut self,
        beakr: &Beakr,
        timeout: Duration,
        mut seen: impl FnMut(&Uploaded),
    ) -> Result<()> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for file in self.files.iter_mut().filter(|file| file.id.is_some()) {
            // One job may cover a whole batch.
            groups.entry(file.job_id.clone().or(file.id.clone())).or_default().push(file);
        }
        let (started, mut waits) = (Instant::now(), Vec::new());
        for mut files in groups.into_values() {
            waits.push(async move {
                let left = timeout.saturating_sub(started.elapsed());
                match files[0].job_id.clone() {
                    Some(job_id) => follow_job(beakr, &mut files, &job_id, left).await?,
                    None => follow_file(beakr, files[0], left).await?,
                }
                Ok::<_, Error>(files)
            });
        }
        let mut ended = stream::iter(waits).buffer_unordered(POLLS_AT_ONCE);
        while let Some(files) = ended.try_next().await? {
            files.into_iter().for_each(|file| seen(file));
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

/// A job that succeeded may have failed or skipped some of its files, so each file's own record has the last word.
async fn follow_job(beakr: &Beakr, files: &mut [&mut Uploaded], job_id: &str, timeout: Duration) -> Result<()> {
    let job = wait::job(beakr, job_id, timeout, |_| {}).await?;
    let duplicate = job.error.as_ref().filter(|error| error.code == "duplicate");
    let original = duplicate.and_then(|error| error.extra.get("duplicate_of")?["artifact_id"].as_str());
    let batch = match files[0].batch_id.clone().filter(|_| files.len() > 1) {
        Some(id) => if_allowed(beakr.uploads().bulk_status(id).await)?.map(|batch| batch.artifacts),
        None => None,
    };
    let alone = files.len() == 1;
    for file in files {
        let id = file.id.clone().unwrap_or_default();
        let own = match batch.iter().flatten().find(|listed| listed.id == id) {
            Some(listed) => Indexing::in_batch(listed),
            None if alone && job.status != "succeeded" => None,
            None => if_allowed(beakr.files().get(id).await)?.as_ref().and_then(Indexing::ended),
        };
        match own {
            Some(own) => file.conclude(own),
            None => {
                file.duplicate_of = original.map(Into::into);
                file.error = wait::job_failure(&job).filter(|_| original.is_none());
                file.job_status = Some(if original.is_some() { "succeeded" } else { job.status.as_str() }.into());
            }
        }
    }
    Ok(())
}

/// A credential may be allowed to upload, and not to read.
fn if_allowed<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.status() == Some(403) || error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// An unchanged file has no job, though the one from its earlier upload may be running or have failed.
async fn follow_file(beakr: &Beakr, file: &mut Uploaded, timeout: Duration) -> Result<()> {
    if file.indexing.is_none() {
        let (id, what) = (file.id.clone().unwrap_or_default(), format!("Indexing {}", file.path));
        let ended = |stored: &ArtifactOut| stored.index_status.is_none() || Indexing::ended(stored).is_some();
        file.indexing = Indexing::ended(&wait::poll(what, timeout, || beakr.files().get(&id), |_| {}, ended).await?);
    }
    match file.indexing.take() {
        Some(indexing) => file.conclude(indexing),
        None => file.job_status = Some("succeeded".into()),
    }
    Ok(())
}
