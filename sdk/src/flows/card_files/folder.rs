//! Which folder holds the cards of which project, and the list of those that were synced from this machine.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::record::Ledger;
use crate::{
    Error, Result,
    auth::{Settings, sha256},
    files,
    flows::{
        copying::Record,
        sync::{Folder, bound},
    },
};

/// A folder on disk with a Markdown file for each card of a project.
#[derive(Debug, Clone)]
#[must_use = "nothing happens until it is synced"]
pub struct CardFolder {
    directory: PathBuf,
    project_id: String,
    pub(super) accept: bool,
    pub(super) archiving: HashSet<String>,
    pub(super) record: Record<Ledger>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Note {
    installation: String,
    /// The bound directory that it was synced from.
    from: PathBuf,
    directory: PathBuf,
    project_id: String,
}

impl CardFolder {
    /// The folder at `directory`, which need not exist yet, for the project with this id.
    pub fn new(directory: impl AsRef<Path>, project_id: impl Into<String>) -> Result<Self> {
        let (directory, project_id) = (Folder::new(directory, "")?.directory().into(), project_id.into());
        Ok(Self { directory, project_id, accept: false, archiving: HashSet::new(), record: Record::default() })
    }

    /// Whether the proposals that come from its files are accepted at once.
    pub fn accept(self, accept: bool) -> Self {
        Self { accept, ..self }
    }

    /// Has the cards archived whose files were at these paths, if those are still [missing](super::CardAction::Missing).
    pub fn archiving(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { archiving: paths.into_iter().map(Into::into).collect(), ..self }
    }

    /// Keeps the record of each sync in the state folder.
    pub fn with_settings(self, settings: &Settings) -> Self {
        let places = json!(["cards", self.directory.to_string_lossy(), self.project_id]);
        Self { record: Record::of(settings.home().path(), settings.is_local(), &places), ..self }
    }

    /// Where it is on disk.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Its project.
    pub fn project_id(&self) -> &str {
        &self.project_id
    }

    /// The folders that were synced with this installation from the bound directory of `from`, or else from `from`
    /// itself. With `None`, from anywhere.
    pub fn noted<'a>(settings: &Settings, from: impl Into<Option<&'a Path>>) -> Result<Vec<Self>> {
        let (from, notes) = (from.into().map(bound), files::read_each::<Note>(&notes(settings))?);
        let is_wanted =
            |note: &Note| note.installation == settings.identity() && from.as_ref().is_none_or(|it| *it == note.from);
        let notes = notes.into_iter().map(|(_, note)| note).filter(is_wanted);
        notes.map(|note| Ok(Self::new(note.directory, note.project_id)?.with_settings(settings))).collect()
    }

    /// Notes it for [`noted`](Self::noted).
    pub fn note(&self, settings: &Settings, from: &Path) -> Result<()> {
        let (directory, project_id) = (self.directory.clone(), self.project_id.clone());
        let note = Note { installation: settings.identity().into(), from: bound(from), directory, project_id };
        if files::read_json(self.note_path(settings))?.is_some_and(|noted: Note| noted == note) {
            return Ok(());
        }
        let json = serde_json::to_vec_pretty(&note)
            .map_err(|cause| Error::usage(format!("Cannot note the folder: {cause}.")))?;
        files::write_private(self.note_path(settings), json)
    }

    /// Takes it off the [`noted`](Self::noted) folders, and forgets its last sync. The files and the cards stay.
    pub fn stop(&self, settings: &Settings) -> Result<()> {
        self.record.update(|ledger| ledger.cards.clear())?;
        files::remove(self.note_path(settings)).map(drop)
    }

    /// Fails if its files are synced as documents, or are the cards of another project.
    pub fn check_place(&self, settings: &Settings) -> Result<()> {
        let refuse = |other: &Path, holds: &str| {
            Err(Error::usage(format!("{} holds {holds}.", other.display()))
                .with_code("place_taken")
                .with_fix("give these cards a folder of their own"))
        };
        if let Some(documents) =
            Folder::noted(settings, None)?.iter().find(|it| it.directory().starts_with(&self.directory))
        {
            return refuse(documents.directory(), "documents that `beakr sync` sends");
        }
        let overlaps =
            |it: &&Self| it.directory.starts_with(&self.directory) || self.directory.starts_with(&it.directory);
        let is_other = |it: &&Self| {
            (&it.directory, &it.project_id) != (&self.directory, &self.project_id) && it.directory.is_dir()
        };
        match Self::noted(settings, None)?.iter().filter(overlaps).find(is_other) {
            Some(other) => refuse(&other.directory, "other cards, until `beakr kb sync --stop` is run on it"),
            None => Ok(()),
        }
    }

    fn note_path(&self, settings: &Settings) -> PathBuf {
        let key = sha256(&format!("{} {}", settings.identity(), self.directory.display()));
        notes(settings).join(format!("{}.json", &key[..32]))
    }
}

fn notes(settings: &Settings) -> PathBuf {
    settings.home().join("synced").join("cards")
}
