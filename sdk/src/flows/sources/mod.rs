//! A project's connected sources, and how far each is.

mod item;

use std::fmt;

pub use item::{Item, provider};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Beakr, Call, Error, ErrorKind, Result, runtime::template};

/// One source, as the server sent it. It displays as a line, and a few more once its progress is known.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// Its row in the project's list.
    pub source: Value,
    /// Its last sync.
    pub sync: Value,
    /// Its part of the compile queue.
    pub queue: Value,
    /// The import of its history.
    pub import: Value,
}

impl Source {
    /// Every source of a project, without its progress.
    pub async fn list(beakr: &Beakr, project_id: &str) -> Result<Vec<Self>> {
        let rows: Vec<Value> = beakr.transport().rows(beakr.sources().list(project_id).into_call()).all().await?;
        Ok(rows.into_iter().map(|source| Self { source, ..Self::default() }).collect())
    }

    /// The source with this id, and its progress.
    pub async fn get(beakr: &Beakr, project_id: &str, id: &str) -> Result<Self> {
        let found = Self::list(beakr, project_id).await?.into_iter().find(|it| it.source["id"] == id);
        let missing =
            || Error::new(ErrorKind::NotFound, format!("The project has no source {id}.")).with_fix("list its sources");
        found.ok_or_else(missing)?.with_progress(beakr, project_id).await
    }

    /// Adds its progress.
    pub async fn with_progress(self, beakr: &Beakr, project_id: &str) -> Result<Self> {
        let id = self.source["id"].as_str().unwrap_or_default();
        let read = |call: Call| async move {
            match beakr.execute(&call).await {
                Err(error) if error.code() == "not_provided" => Ok(Value::Null),
                reply => reply?.json(),
            }
        };
        let (sync, queue, import) = futures_util::future::try_join3(
            read(beakr.sources().sync_status(project_id, id).into_call()),
            read(beakr.knowledge().compiles(project_id).attachment_id(id).into_call()),
            read(beakr.sources().import_status(project_id, id).into_call()),
        )
        .await?;
        Ok(Self { sync, queue, import, ..self })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PARTS: [&str; 7] = [
            "{source.external_item_name|Unnamed} ({source.provider} {source.external_item_type}, knowledge: {source.ingest_wiki|false}, sync: {source.sync_status|never}, id: {source.id})",
            "\n  Failing since {source.failing_since:minute}: {source.sync_failure_reason|no reason is given}",
            "\n  Sync: {sync.status}, {sync.files_completed} of {sync.files_total} files done, {sync.files_failed} failed",
            "\n  {sync.error/empty_reason}",
            "\n  {sync.cancel.summary}",
            "\n  Compiles: {queue.queued} queued, {queue.running} running",
            "\n  Import of history: {import.status}. {import.outcome/last_outcome.summary|}",
        ];
        template::whole(&PARTS, &json!(self)).try_for_each(|part| f.write_str(part.trim_end()))
    }
}
