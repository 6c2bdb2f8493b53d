//! The list of the folders that were synced from this machine, each with its options.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::folder::Folder;
use crate::{
    Error, Result,
    auth::{Binding, Settings},
    files,
    flows::copying::Comparison,
};

/// The notes are not in the working tree, where a clone could name any folder of this machine to be sent.
const NOTES: &str = "synced";

#[derive(Serialize, Deserialize)]
struct Note {
    installation: String,
    /// The bound directory that it was synced from.
    from: PathBuf,
    folder: Folder,
    /// It is off the list, and kept for its options.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stopped: bool,
    #[serde(skip)]
    path: PathBuf,
}

impl Folder {
    /// The folders that were synced to this installation from the bound directory of `from`, or else from `from`
    /// itself. With `None`, from anywhere.
    pub fn noted<'a>(settings: &Settings, from: impl Into<Option<&'a Path>>) -> Result<Vec<Self>> {
        let (from, mut notes) = (from.into().map(bound), notes(settings.home().path())?);
        notes.retain(|note| {
            !note.stopped && note.installation == settings.identity() && from.as_ref().is_none_or(|it| *it == note.from)
        });
        Ok(notes.into_iter().map(|note| note.folder.with_settings(settings)).collect())
    }

    /// Adds the options that it was last synced with, so that nothing is sent that they kept back. That holds under
    /// another name, to another project, and after the folder was moved. Its own `include` patterns and place replace
    /// the saved ones.
    pub fn with_noted_options(mut self, settings: &Settings) -> Result<Self> {
        let (mut notes, real) = (notes(settings.home().path())?, self.directory().canonicalize().ok());
        let is_same_place = |other: &Self| other.project_id() == self.project_id() && other.name() == self.name();
        notes.retain(|Note { folder, .. }| match folder.directory().canonicalize() {
            Ok(other) => Some(other) == real,
            Err(_) => is_same_place(folder),
        });
        let fit = |Note { folder, installation, .. }: &Note| {
            let is_here = folder.directory() == self.directory();
            (is_same_place(folder), is_here, folder.folder_id == self.folder_id, installation == settings.identity())
        };
        let Some(Note { folder: saved, .. }) = notes.into_iter().max_by_key(fit) else { return Ok(self) };
        if is_same_place(&saved) {
            self.folder_id = self.folder_id.or(saved.folder_id);
            self.ignore_files &= saved.ignore_files;
        }
        if self.include.is_empty() {
            self.include = saved.include;
        }
        self.exclude.retain(|pattern| !saved.exclude.contains(pattern));
        self.exclude.splice(..0, saved.exclude);
        Ok(self)
    }

    /// Its patterns, and `--no-ignore`, as they are typed.
    pub fn options(&self) -> Vec<(&'static str, Option<&str>)> {
        let lists = [("--include", &self.include), ("--exclude", &self.exclude)].into_iter();
        let patterns = lists.flat_map(|(flag, patterns)| patterns.iter().map(move |it| (flag, Some(it.as_str()))));
        patterns.chain((!self.ignore_files).then_some(("--no-ignore", None))).collect()
    }

    /// Notes it for [`noted`](Self::noted), in place of a folder that was synced to the same place and is gone.
    pub fn note(&self, settings: &Settings, from: &Path) -> Result<()> {
        self.write_note(settings, from, false)
    }

    /// Takes it off the [`noted`](Self::noted) folders. The project keeps its files, and the folder its options.
    pub fn stop(&self, settings: &Settings) -> Result<()> {
        self.write_note(settings, self.directory(), true)
    }

    fn write_note(&self, settings: &Settings, from: &Path, stopped: bool) -> Result<()> {
        let installation = settings.identity().to_owned();
        let path = settings.home().join(NOTES).join(format!("{}.json", self.key(&installation)));
        let note = Note { installation, from: bound(from), folder: self.clone(), stopped, path };
        let json = serde_json::to_vec_pretty(&note)
            .map_err(|cause| Error::usage(format!("Cannot note the folder: {cause}.")))?;
        if fs::read(&note.path).is_ok_and(|noted| noted == json) {
            return Ok(());
        }
        files::write_private(&note.path, json)?;
        for Note { installation, folder, path, .. } in notes(settings.home().path())? {
            let is_superseded = folder.directory() == self.directory() || !folder.directory().is_dir();
            if path != note.path && installation == note.installation && folder.place() == self.place() && is_superseded
            {
                files::remove(path)?;
            }
        }
        Ok(())
    }

    /// Leaves what another folder of this machine keeps at the same place. One that would replace that is refused,
    /// as two folders of one name are more likely a slip than two copies of one.
    pub(super) fn yield_to_rivals(&self, comparison: &mut Comparison) -> Result<()> {
        let Some(home) = &self.home else { return Ok(()) };
        for Note { folder: mut rival, .. } in notes(&home.path)?.into_iter().filter(|note| !note.stopped) {
            if rival.place() != self.place() || rival.directory() == self.directory() || !rival.directory().is_dir() {
                continue;
            }
            rival.home.clone_from(&self.home);
            let base = rival.base()?.unwrap_or_default();
            let theirs: HashSet<_> = base.files.keys().chain(base.underway.iter().map(|(path, _)| path)).collect();
            let is_theirs = |path: &String| theirs.is_empty() || theirs.contains(path);
            if let Some(clash) = comparison.sendings.iter().find(|it| it.claims && is_theirs(&it.item.path)) {
                let (path, other) = (&clash.item.path, rival.directory().display());
                return Err(Error::usage(format!(
                    "The project's {path} is synced from {other}, and this would replace it."
                ))
                .with_code("place_taken")
                .with_fix("keep the two apart with --folder, or first run `beakr sync --stop` on the other"));
            }
            comparison.removing(|removal| !is_theirs(&removal.path));
        }
        Ok(())
    }
}

pub(crate) fn bound(from: &Path) -> PathBuf {
    Binding::nearest_directory(from).or_else(|| from.canonicalize().ok()).unwrap_or_else(|| from.into())
}

fn notes(home: &Path) -> Result<Vec<Note>> {
    let notes = files::read_each::<Note>(&home.join(NOTES))?.into_iter();
    let mut notes: Vec<_> = notes.map(|(path, note)| Note { path, ..note }).collect();
    notes.sort_by(|a, b| a.folder.directory().cmp(b.folder.directory()));
    Ok(notes)
}
