//! How far indexing has got: for a job, a batch and a project, with the files that failed.

use beakr_sdk::{api, models};
use rusqlite::params;
use serde_json::{Value, json};

use super::uploads::link;
use crate::{
    Fault, Request, Result,
    cards::edits::shared,
    routes::progress::{Batch, FailedFiles, Handlers, Job, Retry, Summary},
    store::{
        files::File,
        listing::{Order, paged},
    },
};

/// A summary names this many of the files that were skipped, and of those read in part.
const NOTED_FILES: i64 = 20;

record! {
    /// A project's files, by status.
    pub struct Tally {
        queued: i64,
        indexed: i64,
        skipped: i64,
        failed: i64,
    }
}

/// The files of one job.
pub struct Work {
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
            result?: (queued == 0).then(|| shared(&result)).transpose()?,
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
            summary: shared(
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
        let Tally { queued, indexed, skipped, failed } = self.tally(&project_id)?;
        let total: i64 =
            self.db.one("SELECT count(*) FROM files WHERE project = ? AND status != 'removed'", [&project_id])?;
        let sql = "SELECT * FROM current_files WHERE status = ? AND project = ? AND problem IS NOT NULL ORDER BY +path LIMIT ?";
        let noted = |status: &str| {
            let files: Vec<File> = self.db.all(sql, params![status, project_id, NOTED_FILES])?;
            let note = |file: File| json!({"artifact_id": file.id, "path": file.path, "reason": file.problem});
            Result::<Value>::Ok(files.into_iter().map(note).collect())
        };
        let notes = [("skipped_files".into(), noted("skipped")?), ("incomplete_files".into(), noted("indexed")?)];
        let sql = "SELECT count(*) FROM files WHERE status = 'indexed' AND project = ? AND problem IS NOT NULL";
        let incomplete: i64 = self.db.one(sql, [&project_id])?;
        let failures = self.failed_files(FailedFiles { project_id, cursor: None, limit: input.failed_limit })?;
        let mut summary = model!(ProjectKnowledgeStatusResponse {
            total: total,
            eligible: queued + indexed + skipped + failed,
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
        let project = self.project(&input.project_id)?;
        let sql = "SELECT * FROM current_files WHERE status = 'failed' AND project = ?";
        let files =
            self.db.listing(sql, params![project.id], Order::Down("updated_at"), (input.cursor, input.limit))?;
        Ok(paged!(KnowledgeFailedFilePage, files, |file| Ok(failure(&file))))
    }

    fn retry(&self, input: Retry) -> Result<models::KnowledgeRetryResponse> {
        let project = self.project(&input.project_id)?;
        let all_failed = || self.db.all("SELECT id FROM files WHERE status = 'failed' AND project = ?", [&project.id]);
        let mut files = Vec::new();
        for id in input.artifact_ids.map_or_else(all_failed, Ok)? {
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
    pub(super) fn tally(&self, project: &str) -> Result<Tally> {
        let count =
            |status| format!("(SELECT count(*) FROM files WHERE status = '{status}' AND project = ?1) AS {status}");
        self.db.one(&format!("SELECT {}", ["queued", "indexed", "skipped", "failed"].map(count).join(", ")), [project])
    }

    /// A batch that somebody may be waiting for, or why that would be in vain.
    fn awaited(&self, id: &str) -> Result<Work> {
        let work = self.batch_of(id)?;
        if work.count("queued") > 0 {
            self.engine.pace.check()?;
        }
        Ok(work)
    }

    pub(super) fn batch_of(&self, id: &str) -> Result<Work> {
        let first: Option<(String, String)> =
            self.db.find("SELECT project, created_at FROM uploads WHERE batch = lower(?)", [id])?;
        let (project, created_at) =
            first.filter(|(project, _)| self.may_see(project)).ok_or_else(|| Fault::missing("job", id))?;
        let sql =
            "SELECT * FROM current_files WHERE id IN (SELECT file FROM uploads WHERE batch = lower(?)) ORDER BY path";
        Ok(Work { project, created_at, files: self.db.all(sql, [id])? })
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
