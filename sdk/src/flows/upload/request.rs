//! The options of an upload.

use std::{fmt, path::PathBuf, sync::Arc};

use bytes::Bytes;

use super::report::Progress;
use crate::{
    api::uploads::CREATE,
    runtime::{Object, Operation},
};

/// What to do when the destination already holds a file of the same name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnExisting {
    /// Leave it alone if the content is the same, else add a version where the server can.
    #[default]
    Version,
    /// Always add another file.
    New,
}

#[derive(Clone)]
pub(crate) enum Input {
    Path(PathBuf),
    Bytes(String, Bytes),
}

/// What to upload, where to, and how.
#[derive(Clone)]
#[must_use = "nothing is uploaded until `send` is awaited"]
pub struct Upload {
    pub(crate) project_id: String,
    pub(crate) folder_id: Option<String>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) mirror: bool,
    pub(crate) knowledge: bool,
    pub(crate) on_existing: OnExisting,
    pub(crate) written_by_agent: bool,
    /// Inputs of the completion that a server must list, since one that ignored them would store something else.
    pub(crate) stated: Object,
    pub(crate) resume: Option<String>,
    pub(crate) concurrency: usize,
    pub(crate) ignore_files: bool,
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) confined_to: Option<PathBuf>,
    pub(crate) skip_credentials: bool,
    pub(crate) skip_leftovers: bool,
    pub(crate) max_files: usize,
    /// The operation whose limits a file must keep to.
    pub(crate) limits: &'static Operation,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Upload {
    /// An upload to the project with this id.
    pub fn to(project_id: impl Into<String>) -> Self {
        Self {
            project_id: project_id.into(),
            folder_id: None,
            inputs: Vec::new(),
            mirror: true,
            knowledge: true,
            on_existing: OnExisting::default(),
            written_by_agent: false,
            stated: Object::new(),
            resume: None,
            concurrency: 8,
            ignore_files: true,
            include: Vec::new(),
            exclude: Vec::new(),
            confined_to: None,
            skip_credentials: false,
            skip_leftovers: false,
            max_files: 100_000,
            limits: &CREATE,
            cache: None,
            on_progress: Arc::new(|_| {}),
        }
    }

    /// Adds a file, or a folder with all that it holds. The folder's own name is kept as the top one.
    pub fn path(self, path: impl Into<PathBuf>) -> Self {
        self.paths([path])
    }

    /// Adds several files or folders.
    pub fn paths(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.inputs.extend(paths.into_iter().map(|path| Input::Path(path.into())));
        self
    }

    /// Adds content from memory, to be stored at a relative `path` such as `reports/q3.csv`.
    pub fn bytes(mut self, path: impl Into<String>, content: impl Into<Bytes>) -> Self {
        self.inputs.push(Input::Bytes(path.into(), content.into()));
        self
    }

    /// Puts everything inside the project's folder with this id.
    pub fn folder(self, folder_id: impl Into<String>) -> Self {
        Self { folder_id: Some(folder_id.into()), ..self }
    }

    /// Whether folders keep their structure, as they do by default, or are flattened.
    pub fn mirror(self, mirror: bool) -> Self {
        Self { mirror, ..self }
    }

    /// Whether the files feed the project's Knowledge, as they do by default.
    pub fn knowledge(self, knowledge: bool) -> Self {
        Self { knowledge, ..self }
    }

    /// What to do about files that are there already.
    pub fn on_existing(self, on_existing: OnExisting) -> Self {
        Self { on_existing, ..self }
    }

    /// Marks the files as an agent's work, on installations that record it.
    pub fn written_by_agent(self, written_by_agent: bool) -> Self {
        Self { written_by_agent, ..self }
    }

    /// Adds an author of the files: a name, an address or `Name <address>`. The installation must record authors.
    pub fn author(mut self, author: impl Into<String>) -> Self {
        let authors = self.stated.entry("authored_by").or_insert(serde_json::json!([]));
        authors
            .as_array_mut()
            .into_iter()
            .zip([author.into()])
            .for_each(|(authors, author)| authors.push(author.into()));
        self
    }

    /// The day or time at which the files were written. The installation must record that.
    pub fn authored_at(mut self, time: impl Into<String>) -> Self {
        self.stated.insert("authored_at".into(), time.into().into());
        self
    }

    /// Makes the one file a new version of the stored file with this id, whatever its name.
    pub fn version_of(mut self, file_id: impl Into<String>) -> Self {
        self.stated.insert("artifact_id".into(), file_id.into().into());
        self
    }

    /// Continues this interrupted upload of one file. With a [`cache`](Self::cache) no id is needed.
    pub fn resume(self, upload_id: impl Into<String>) -> Self {
        Self { resume: Some(upload_id.into()), ..self }
    }

    /// How many files or parts travel at once, from 1 to 64. The default is 8.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency: concurrency.clamp(1, 64), ..self }
    }

    /// Whether git's ignore rules and `.beakrignore` apply inside folders, as they do by default.
    pub fn ignore_files(self, ignore_files: bool) -> Self {
        Self { ignore_files, ..self }
    }

    /// Takes from folders only what matches one of these gitignore-style patterns. What is ignored stays so.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.include.push(pattern.into());
        self
    }

    /// Leaves out of folders what matches this gitignore-style pattern. It wins over `include`.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.exclude.push(pattern.into());
        self
    }

    /// Reads relative paths from `directory`, and refuses any path or link that leads out of it with
    /// the code `path_outside_directory`. For paths that someone else, such as an agent, chooses.
    pub fn confine(self, directory: impl Into<PathBuf>) -> Self {
        Self { confined_to: Some(directory.into()), ..self }
    }

    /// Skips keys, credential stores, and hidden and empty files even when they are named outright, and not only
    /// inside folders.
    pub fn skip_credentials(self, skip_credentials: bool) -> Self {
        Self { skip_credentials, ..self }
    }

    /// Refuses, with the code `too_many_files`, to send more files than this. The default is 100,000.
    pub fn max_files(self, max_files: usize) -> Self {
        Self { max_files, ..self }
    }

    /// A folder in which to note unfinished uploads, so that sending the same file again resumes it,
    /// and to cache the [`Installation`](crate::flows::installation::Installation).
    pub fn cache(self, directory: impl Into<PathBuf>) -> Self {
        Self { cache: Some(directory.into()), ..self }
    }

    /// Calls `on_progress` as bytes are sent and files finish.
    pub fn on_progress(self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(on_progress), ..self }
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").field("project_id", &self.project_id).finish_non_exhaustive()
    }
}
