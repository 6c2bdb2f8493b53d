//! What an upload tells its caller, while it runs and afterwards.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;

use super::{indexing::Indexing, item::Item};
use crate::{Error, Result, models::ArtifactOut};

/// How far an upload has got. Files that are skipped or unchanged are not counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The files to send.
    pub files: usize,
    /// Those that are stored or have failed.
    pub files_done: usize,
    /// The bytes to send.
    pub bytes: u64,
    /// Those that are sent. It goes back when a part has to be sent again.
    pub bytes_done: u64,
}

/// What became of each file.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
#[must_use = "some files may have failed; call `check`"]
pub struct Report {
    /// The project that the files went to.
    pub project_id: String,
    /// The files, failed ones included, in the order of their paths.
    pub files: Vec<Uploaded>,
    /// What was left out on purpose. A folder stands for all that it holds.
    pub skipped: Vec<Skipped>,
    /// What was asked for that this installation cannot do.
    pub warnings: Vec<String>,
    /// The failure that ended the upload early, such as a lost connection.
    #[serde(serialize_with = "error", skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Error>,
}

impl Report {
    /// Fails if any file did. The failure of the only file is returned as it is.
    pub fn check(&self) -> Result<()> {
        let failed: Vec<_> = self.files.iter().filter_map(|file| Some((&file.path, file.error.as_ref()?))).collect();
        match (&self.stopped, &failed[..]) {
            (Some(error), _) => Err(error.clone()),
            (None, []) => Ok(()),
            (None, [(_, error)]) if self.files.len() == 1 => Err((*error).clone()),
            (None, [(path, error), ..]) => {
                let (failed, all) = (failed.len(), self.files.len());
                let message = format!("{failed} of {all} files failed. {path}: {}", error.message());
                Err(Error::failed(message).with_code("upload_failed"))
            }
        }
    }

    /// The file of an upload that had only one, or why it was not stored.
    pub fn into_file(self) -> Result<Uploaded> {
        self.check()?;
        let count = self.files.len();
        let only = <[_; 1]>::try_from(self.files).map(|[file]| file);
        only.map_err(|_| Error::usage(format!("The upload had {count} files, not one.")))
    }
}

/// One file of an upload.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Uploaded {
    /// The id of the stored file.
    pub id: Option<String>,
    /// Where it is, below the project or the chosen folder.
    pub path: String,
    /// Its size.
    pub bytes: u64,
    /// What the upload did with it.
    #[serde(rename = "result")]
    pub outcome: Outcome,
    /// The job that indexes it.
    pub job_id: Option<String>,
    /// The id of the stored version.
    pub version_id: Option<String>,
    /// The number of that version, where the server gives it.
    pub version_no: Option<u64>,
    /// How its indexing ended, after [`Report::wait_indexed`]: `succeeded`, `skipped`, `failed` or `cancelled`.
    #[serde(rename = "status", skip_serializing_if = "Option::is_none")]
    pub job_status: Option<String>,
    /// Why indexing skipped it. It is stored, and no search finds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_searchable: Option<String>,
    /// What indexing left out of a file that is otherwise searchable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partly_read: Option<String>,
    /// The file that indexing found to have the same content.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    /// Its place in Knowledge, after [`Report::wait_knowledge`]. `created` means that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub knowledge_status: Option<String>,
    /// Why it was not stored, not indexed, or not taken into Knowledge.
    #[serde(serialize_with = "error", skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip)]
    pub(crate) batch_id: Option<String>,
    /// How an earlier indexing of the same content ended.
    #[serde(skip)]
    pub(crate) indexing: Option<Indexing>,
}

impl Uploaded {
    pub(crate) fn failed(path: impl Into<String>, error: Error) -> Self {
        Self { path: path.into(), outcome: Outcome::Failed, error: Some(error), ..Self::default() }
    }

    /// A file that has come to the place of `item` from another, with nothing sent.
    pub(crate) fn moved(item: &Item, file: &ArtifactOut) -> Self {
        let (id, version_id) = (Some(file.id.clone()), file.current_version_id.clone());
        Self { id, version_id, path: item.path.clone(), bytes: item.size, outcome: Outcome::Moved, ..Self::default() }
    }
}

/// What an upload did with one file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It is a new file.
    #[default]
    Created,
    /// It is a new version of the file of that name.
    Versioned,
    /// It brought back a deleted file.
    Restored,
    /// It was at another path. Only a sync or a push moves files.
    Moved,
    /// The same content is there already.
    Unchanged,
    /// It stands beside the file of that name, because the server keeps no versions of uploads.
    SecondFile,
    /// It was not stored.
    Failed,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A file or folder that was left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Its path. A folder's ends in `/`.
    pub path: String,
    /// Why.
    pub reason: SkipReason,
}

/// Why something was left out. `Display` gives it in words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// Its name starts with a dot, or it is an operating system's own file.
    Hidden,
    /// Git ignores it, or a `.beakrignore` names it.
    Ignored,
    /// It matches an `exclude` pattern, or none of the `include` patterns.
    Excluded,
    /// It is a link that leads out of the folder, or nowhere.
    LinkOutside,
    /// It is a link to another part of the folder, which is uploaded under its own name.
    LinkedFolder,
    /// It is a pipe, socket or device.
    NotAFile,
    /// It has no content.
    Empty,
    /// It looks like a key or a store of credentials.
    Credential,
    /// An editor keeps it beside the real file. Only a sync leaves these out.
    Leftover,
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hidden => "hidden",
            Self::Ignored => "in .gitignore or .beakrignore",
            Self::Excluded => "excluded by a pattern",
            Self::LinkOutside => "link out of the folder",
            Self::LinkedFolder => "link to a folder",
            Self::NotAFile => "not a regular file",
            Self::Empty => "empty",
            Self::Credential => "may hold credentials",
            Self::Leftover => "an editor's backup or lock",
        })
    }
}

fn error<S: Serializer>(error: &Option<Error>, to: S) -> Result<S::Ok, S::Error> {
    error
        .as_ref()
        .map(|error| json!({"code": error.code(), "message": error.message(), "fix": error.fix()}))
        .serialize(to)
}
