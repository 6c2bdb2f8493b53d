//! How the indexing of one file ended, from either of the two records that tell.

use crate::models::{ArtifactOut, ArtifactStatusOut};

/// What a server says of the indexing of one file.
#[derive(Debug, Clone)]
pub(crate) struct Indexing {
    pub status: String,
    pub problem: Option<String>,
    pub code: Option<String>,
    pub duplicate_of: Option<String>,
}

impl Indexing {
    /// What a file's record says, if it speaks of indexing that has ended.
    pub fn ended(file: &ArtifactOut) -> Option<Self> {
        let status = file.index_status.as_ref()?.to_string();
        (!is_under_way(&status)).then(|| Self {
            status,
            problem: file.index_error.clone(),
            code: file.index_error_code.clone(),
            duplicate_of: file.duplicate_of.as_ref().map(|original| original.artifact_id.clone()),
        })
    }

    /// The same, from the status of its batch.
    pub fn in_batch(file: &ArtifactStatusOut) -> Option<Self> {
        (!is_under_way(file.status.as_str())).then(|| Self {
            status: if file.skip_reason.is_some() && file.error.is_none() { "skipped" } else { file.status.as_str() }
                .into(),
            problem: file.error.clone().or(file.skip_reason.clone()),
            code: file.error_code.clone(),
            duplicate_of: file.duplicate_of.as_ref().map(|original| original.artifact_id.clone()),
        })
    }
}

fn is_under_way(status: &str) -> bool {
    matches!(status, "created" | "pending" | "indexing")
}
