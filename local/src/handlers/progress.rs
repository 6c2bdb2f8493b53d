//! How far indexing has got: for a job, a batch and a project, with the files that failed.

use beakr_sdk::{api, models};
use serde_json::{Value, json};

use super::{convert, uploads::link};
use crate::{
    Request, Result,
    routes::progress::{Batch, FailedFiles, Handlers, Job, Retry, Summary},
    store::{File, FileFilter, Json, Upload},
};

/// A summary names this many of the files that were skipped, and of those read in part.
const NOTED_FILES: usize = 20;

/// The files of one job.
struct Work {
    project: String,
    created_at: String,
    files: Vec<File>,
}

impl Work {
    fn count(&self, status: &str) -> i64 {
        self.files.iter().filter(|file| file.status == status).count() as i64
    }
}

impl Handlers for Request<'_> {
    /// A job fails only if none of its files could be read; otherwise its result names those that failed.
    fn job(&self, input: Job) -> Result<models::JobStatus> {
        let work = self.awaited(&input.job_id)?;
        let (total, queued) = (work.files.len() as i64, work.count("queued"));
        let failures: Vec<_> = work.files.iter().filter(|file| file.status == "failed").map(failure).collect();
        let error = failures.first().filter(|_| failures.len() == work.files.len()).map(|failure| {
            model!(JobError {
                code: failure.error_code.as_str(),
                message: format!("{}: {}", failure.path, failure.reason)
            })
        });
        let result = json!({"indexed": work.count("indexed"), "skipped": work.count("skipped"), "failed": failures});
        Ok(model!(JobStatus {
            job_id: &input.job_id,
            kind: "file_indexing",
            status: if queued > 0 { "running" } else if error.is_some() { "failed" } else { "succeeded" },
            progress: model!(JobProgress { done: total - queued, total: total }),
            result?: (queued == 0).then(|| convert(&result)).transpose()?,
            error?: error,
            project_id: work.project,
            created_at: work.created_at,
            status_url: link(&api::jobs::GET, &input.job_id),
            resource_url: link(&api::uploads::BULK_STATUS, &input.job_id),
        }))
    }

    fn batch(&self, input: Batch) -> Result<models::BulkStatusResponse> {
        let work = self.awaited(&input.batch_id)?;
        let knowledge = |status| work.files.iter().filter(|file| file.knowledge_status() == status).count() as i64;
        let artifacts = work.files.iter().map(|file| {
            let skipped = file.status == "skipped";
            model!(ArtifactStatusOut {
                id: &file.id,
                path: &file.path,
                title: &file.title,
                status: match &*file.status {
                    "queued" => "created",
                    "failed" => "index_failed",
                    other => other,
                },
                knowledge_status?: file.knowledge_status(),
                error?: file.problem.as_ref().filter(|_| !skipped),
                error_code?: &file.problem_code,
                skip_reason?: file.problem.as_ref().filter(|_| skipped),
            })
        });
        let [queued, indexed, skipped, failed] =
            ["queued", "indexed", "skipped", "failed"].map(|status| work.count(status));
        let total = work.files.len();
        Ok(model!(BulkStatusResponse {
            batch_id: input.batch_id,
            status: if queued > 0 { "indexing" } else { "completed" },
            summary: convert(
                &json!({"total": total, "indexed": indexed, "skipped": skipped, "failed": failed, "pending": queued})
            )?,
            artifacts: artifacts,
            knowledge: model!(BatchKnowledgeSummary {
                created: knowledge(Some("created")),
                failed: knowledge(Some("failed")),
                queued: knowledge(Some("queued")),
                skipped: knowledge(Some("skipped")),
                not_requested: knowledge(None),
                running: 0,
                other: knowledge(Some("incomplete")),
                ready: queued == 0,
            }),
        }))
    }

    fn summary(&self, input: Summary) -> Result<models::ProjectKnowledgeStatusResponse> {
        let project_id = self.project(&input.project_id)?.id;
        let projects = Json(vec![project_id.clone()]);
        let count = |status| self.db.count_files(&projects, status);
        let [queued, indexed, skipped, failed] =
            [count("queued")?, count("indexed")?, count("skipped")?, count("failed")?];
        let noted = |files: &[File]| {
            let note = |file: &File| json!({"artifact_id": file.id, "path": file.path, "reason": file.problem});
            Value::from_iter(files.iter().take(NOTED_FILES).map(note))
        };
        let [unread, in_part] = ["skipped", "indexed"].map(|status| self.db.files_with_problems(&project_id, status));
        let (in_part, total) = (in_part?, queued + indexed + skipped + failed);
        let notes = [("skipped_files".into(), noted(&unread?)), ("incomplete_files".into(), noted(&in_part))];
        let incomplete = in_part.len() as i64;
        let failures = self.failed_files(FailedFiles { project_id, cursor: None, limit: input.failed_limit })?;
        let mut summary = model!(ProjectKnowledgeStatusResponse {
            total: total,
            eligible: total,
            synced: indexed + skipped - incomplete,
            knowledge_skipped: skipped,
            queued: queued,
            syncing: queued,
            running: 0,
            failed: failed,
            incomplete: incomplete,
            ready: queued == 0,
            failed_files: failures.data,
            failed_files_next_cursor?: failures.next_cursor,
        });
        summary.extra.extend(notes);
        Ok(summary)
    }

    fn failed_files(&self, input: FailedFiles) -> Result<models::KnowledgeFailedFilePage> {
        let (projects, only) =
            (Json(vec![self.project(&input.project_id)?.id]), FileFilter { failed: true, ..FileFilter::default() });
        let files = self.db.list_files(&projects, only, ("updated_at", false), (input.cursor, input.limit))?;
        Ok(paged!(KnowledgeFailedFilePage, files, |file| Ok(failure(&file))))
    }

    fn retry(&self, input: Retry) -> Result<models::KnowledgeRetryResponse> {
        let project = self.project(&input.project_id)?;
        let failed = || {
            self.db.files_with_problems(&project.id, "failed").map(|all| all.into_iter().map(|file| file.id).collect())
        };
        let mut files = Vec::new();
        for id in input.artifact_ids.map_or_else(failed, Ok)? {
            let outcome = match self.db.file(&id)?.filter(|file| file.project == project.id) {
                Some(file) if file.status == "failed" => self.db.queue(&file.id, false).map(|()| "queued")?,
                Some(file) if file.status == "queued" => "already_queued",
                Some(_) => "not_failed",
                None => "not_found",
            };
            files.push(model!(KnowledgeRetryFileResult { artifact_id: id, outcome: outcome }));
        }
        let count = |outcome| files.iter().filter(|file| file.outcome.as_str() == outcome).count() as i64;
        Ok(model!(KnowledgeRetryResponse {
            queued: count("queued"),
            already_queued: count("already_queued"),
            not_failed: count("not_failed"),
            not_found: count("not_found"),
            skipped: 0,
            has_more: false,
            files: files,
        }))
    }
}

impl Request<'_> {
    /// A batch that somebody may be waiting for, or why that would be in vain.
    fn awaited(&self, id: &str) -> Result<Work> {
        let Upload { batch, project, created_at, .. } = self.first_of_batch(id)?;
        let work = Work { project, created_at, files: self.db.files_of_batch(&batch)? };
        if work.count("queued") > 0 {
            self.engine.pace.check()?;
        }
        Ok(work)
    }
}

fn failure(file: &File) -> models::KnowledgeFailedFile {
    model!(KnowledgeFailedFile {
        artifact_id: &file.id,
        filename: &file.name,
        path: &file.path,
        error_code: file.problem_code.as_deref().unwrap_or("processing_failed"),
        reason?: &file.problem,
        failed_at: &file.updated_at,
        retryable: true,
    })
}
