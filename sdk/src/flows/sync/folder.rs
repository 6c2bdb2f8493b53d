//! Which folder follows which project, and what is remembered of its last sync.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    Error, Result,
    auth::Settings,
    files,
    flows::{
        copying::{Copies, Record},
        spelling::{composed, on_disk},
        upload::{Upload, hashes::Hashes},
    },
    text,
};

/// A folder on disk, and the place in a project that mirrors it. As in an upload, its own name is the top of that.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use = "nothing is synced until a plan is applied"]
pub struct Folder {
    directory: PathBuf,
    project_id: String,
    pub(super) folder_id: Option<String>,
    pub(super) include: Vec<String>,
    pub(super) exclude: Vec<String>,
    pub(super) ignore_files: bool,
    #[serde(skip)]
    force: bool,
    #[serde(skip)]
    pub(super) ours: Vec<String>,
    #[serde(skip)]
    pub(super) home: Option<Arc<Home>>,
    /// The record, where there is no state folder to keep it in.
    #[serde(skip)]
    unsaved: Record<Copies>,
}

#[derive(Debug)]
pub(super) struct Home {
    pub path: PathBuf,
    pub installation: String,
    pub is_local: bool,
}

impl Folder {
    /// The folder at `directory`, in the project with this id.
    pub fn new(directory: impl AsRef<Path>, project_id: impl Into<String>) -> Result<Self> {
        let given = directory.as_ref();
        let whole = std::path::absolute(on_disk(given)).map_err(|cause| Error::io("read", given, cause))?;
        // A link to a folder goes by its own name. One that is gone can still be taken off the list.
        let mut above = whole.ancestors().skip(usize::from(whole.file_name().is_some()));
        let real = above.find_map(|above| Some((above.canonicalize().ok()?, whole.strip_prefix(above).ok()?)));
        Ok(Self {
            directory: real
                .map_or_else(|| whole.clone(), |(real, rest)| real.components().chain(rest.components()).collect()),
            project_id: project_id.into(),
            folder_id: None,
            include: Vec::new(),
            exclude: Vec::new(),
            ignore_files: true,
            force: false,
            ours: Vec::new(),
            home: None,
            unsaved: Record::default(),
        })
    }

    /// Puts it inside the project's folder with this id.
    pub fn inside(self, folder_id: impl Into<String>) -> Self {
        Self { folder_id: Some(folder_id.into()), ..self }
    }

    /// Syncs only what matches one of these patterns. What they leave out is neither sent nor deleted.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.include.push(pattern.into());
        self
    }

    /// Leaves what matches this pattern alone.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.exclude.push(pattern.into());
        self
    }

    /// Whether git's ignore rules and `.beakrignore` apply, as they do by default. An ignored file leaves the project.
    pub fn ignore_files(self, ignore_files: bool) -> Self {
        Self { ignore_files, ..self }
    }

    /// Makes the project match the disk, whatever others have changed there. Notes and transcripts still stay.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Has the file at this path of the project replaced by the one on the disk, whatever others have changed in it.
    pub fn ours(mut self, path: impl Into<String>) -> Self {
        self.ours.push(composed(&path.into()).into());
        self
    }

    /// Keeps the record of each sync in the state folder, and the files' hashes, so that an untouched one is not read.
    pub fn with_settings(self, settings: &Settings) -> Self {
        let (path, installation) = (settings.home().path().into(), settings.identity().into());
        Self { home: Some(Arc::new(Home { path, installation, is_local: settings.is_local() })), ..self }
    }

    /// Where it is on disk.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Its project.
    pub fn project_id(&self) -> &str {
        &self.project_id
    }

    /// Its name, which is the top of its paths in the project.
    pub fn name(&self) -> String {
        composed(&self.name_on_disk()).into()
    }

    /// Its records are filed under this spelling.
    fn name_on_disk(&self) -> String {
        self.directory.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The id of the project's folder that it is [`inside`](Self::inside).
    pub fn folder_id(&self) -> Option<&str> {
        self.folder_id.as_deref()
    }

    pub(super) fn is_forced(&self) -> bool {
        self.force
    }

    pub(super) fn cache(&self) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.path.join("cache"))
    }

    pub(super) fn upload(&self) -> Upload {
        Upload {
            folder_id: self.folder_id.clone(),
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            ignore_files: self.ignore_files,
            skip_leftovers: true,
            cache: self.cache(),
            ..Upload::to(&self.project_id).path(&self.directory)
        }
    }

    pub(super) fn record(&self) -> Record<Copies> {
        let places = || json!(["sync", self.directory.to_string_lossy(), self.place()]);
        self.home.as_ref().map_or_else(|| self.unsaved.clone(), |home| Record::of(&home.path, home.is_local, &places()))
    }

    /// What both sides were at the last sync. Before there were records, each run saved what it found on the disk,
    /// which is the base wherever the project turns out to have the same.
    pub(super) fn base(&self) -> Result<Option<Copies>> {
        Ok(self.record().read()?.or_else(|| {
            let underway =
                self.read_hashes("sync")?.into_iter().map(|(path, (sha256, _))| (composed(&path).into(), Some(sha256)));
            Some(Copies { underway: underway.collect(), ..Copies::default() })
        }))
    }

    /// Losing them costs only reading, so a failure here is no error.
    pub(super) fn saved_hashes(&self) -> Hashes {
        self.read_hashes("hashes").unwrap_or_default()
    }

    pub(super) fn save_hashes(&self, hashes: &Hashes) {
        if let Some((path, earlier)) = self.hashes_file("hashes").zip(self.hashes_file("sync")) {
            _ = files::write_private(path, serde_json::to_vec(hashes).unwrap_or_default());
            if self.record().exists() {
                _ = fs::remove_file(earlier);
            }
        }
    }

    fn read_hashes(&self, kind: &str) -> Option<Hashes> {
        serde_json::from_slice(&fs::read(self.hashes_file(kind)?).ok()?).ok()
    }

    fn hashes_file(&self, kind: &str) -> Option<PathBuf> {
        Some(self.cache()?.join(format!("{kind}-{}.json", self.key(&self.home.as_ref()?.installation))))
    }

    pub(super) fn place(&self) -> (&str, Option<&str>, String) {
        (&self.project_id, self.folder_id(), self.name_on_disk())
    }

    pub(super) fn key(&self, installation: &str) -> String {
        let scope = format!("{installation} {}", self.directory.display());
        text::hex(&Sha256::digest(json!([scope, self.place()]).to_string())[..16])
    }
}
