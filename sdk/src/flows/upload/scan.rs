//! Turns the paths that the caller gave into files to send, files refused and files skipped.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Component, Path, PathBuf},
};

use super::{
    hashes::{Hashes, Stamp},
    item::Item,
    report::{SkipReason, Skipped, Uploaded},
    request::{Input, OnExisting, Upload},
    rules::{self, Rules},
    secrets,
};
use crate::{
    Error, Result,
    flows::spelling::{composed, on_disk},
};

#[derive(Default)]
pub(crate) struct Found {
    pub items: Vec<Item>,
    pub refused: Vec<Uploaded>,
    pub skipped: Vec<Skipped>,
    /// The folders that were read.
    pub folders: Vec<PathBuf>,
}

/// A file that is listed and not yet read.
struct Candidate {
    source: PathBuf,
    path: String,
    label: Option<String>,
    stamp: Option<Stamp>,
}

struct Scan<'a> {
    upload: &'a Upload,
    known: &'a Hashes,
    /// The canonical directory that paths are confined to.
    boundary: Option<PathBuf>,
    candidates: Vec<Candidate>,
    found: Found,
}

/// Lists everything before it reads anything, so that a missing path or too many files fail at once.
pub(crate) fn scan(upload: &Upload, known: &Hashes) -> Result<Found> {
    let boundary = upload.confined_to.as_deref().map(canonical).transpose()?;
    let mut scan = Scan { upload, known, boundary, candidates: Vec::new(), found: Found::default() };
    let mut read = Vec::new();
    for input in &upload.inputs {
        match input {
            Input::Path(path) => scan.named(path)?,
            Input::Bytes(path, bytes) => {
                let path = composed(path).into_owned();
                read.push((path.clone(), Item::from_bytes(path, bytes.clone(), upload.limits)))
            }
        }
    }
    let Scan { candidates, mut found, .. } = scan;
    let mut spellings = HashMap::new();
    let twins = candidates.iter().filter(|it| {
        let source = it.source.to_string_lossy();
        !source.is_ascii() && *spellings.entry(composed(&source).into_owned()).or_insert(&it.source) != &it.source
    });
    let twins: HashSet<_> = twins.map(|it| it.path.clone()).collect();
    read.extend(
        candidates
            .into_iter()
            .map(|it| (it.path.clone(), Item::from_file(it.source, it.stamp, it.path, it.label, known, upload.limits))),
    );
    let mut taken = HashMap::new();
    for (path, item) in read {
        match item.map(|item| (taken.get(&path).map(|sha256| *sha256 == item.sha256), item)) {
            Err(error) => found.refused.push(Uploaded::failed(path, error)),
            Ok((Some(true), _)) => {}
            // Nothing tells which of the two is meant, so the project keeps what it has.
            Ok((Some(false), _)) if twins.contains(&path) => {
                found.items.retain(|item| item.path != path);
                let error =
                    Error::failed(format!("Two files are called {path}, with accents that are spelled differently."));
                found
                    .refused
                    .push(Uploaded::failed(path, error.with_code("ambiguous_path").with_fix("rename or delete one")));
            }
            Ok((Some(false), item)) if upload.on_existing == OnExisting::Version => {
                let name = item.label.as_ref().unwrap_or(&path);
                let error = Error::failed(format!("{name} would replace another file of this upload at {path}."))
                    .with_code("ambiguous_path")
                    .with_fix("keep the folder structure, or store each as a new file");
                found.refused.push(Uploaded::failed(path, error));
            }
            Ok((_, item)) => {
                taken.insert(path, item.sha256.clone());
                found.items.push(item);
            }
        }
    }
    Ok(found)
}

impl Scan<'_> {
    /// A path that was given outright. Ignore rules apply only to what is inside it.
    fn named(&mut self, given: &Path) -> Result<()> {
        let source = self.locate(given)?;
        let shown = given.to_string_lossy();
        // `.` and `..` have no name of their own.
        let name =
            composed(&given.file_name().or(source.file_name()).unwrap_or_default().to_string_lossy()).into_owned();
        let metadata = source.metadata().map_err(|cause| Error::io("read", given, cause))?;
        let judged = match &self.boundary {
            Some(boundary) => source.strip_prefix(boundary).unwrap_or(&source),
            None => Path::new(source.file_name().unwrap_or_default()),
        };
        if self.upload.skip_credentials && rules::is_hidden(judged) {
            self.skip(&shown, metadata.is_dir(), SkipReason::Hidden);
        } else if metadata.is_dir() {
            self.walk(&source, &source, &name, &mut Rules::new(self.upload, &source)?)?;
        } else if !metadata.is_file() {
            return Err(Error::usage(format!("{shown} is not a file or a folder.")).with_fix("save it to a file first"));
        } else if self.upload.skip_credentials && metadata.len() == 0 {
            self.skip(&shown, false, SkipReason::Empty);
        } else if self.upload.skip_credentials && (secrets::is_named_so(&source) || secrets::holds_one(&source)) {
            self.skip(&shown, false, SkipReason::Credential);
        } else {
            self.add(Candidate { source, path: name, label: typed_label(given), stamp: None })?;
        }
        Ok(())
    }

    fn locate(&self, given: &Path) -> Result<PathBuf> {
        let Some(boundary) = &self.boundary else { return canonical(&on_disk(given)) };
        // The nearest part that exists decides, so the answer tells nothing of what lies outside.
        let whole = on_disk(&boundary.join(given));
        if whole.ancestors().find_map(|part| part.canonicalize().ok()).is_some_and(|it| it.starts_with(boundary)) {
            return whole.canonicalize().map_err(|cause| Error::io("read", given, cause));
        }
        Err(Error::usage(format!("{} is outside {}.", given.display(), boundary.display()))
            .with_code("path_outside_directory")
            .with_fix("give a path inside that directory"))
    }

    fn walk(&mut self, root: &Path, folder: &Path, shown: &str, rules: &mut Rules<'_>) -> Result<()> {
        let mut entries = match fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(entries) => entries,
            Err(cause) => {
                self.found.refused.push(Uploaded::failed(format!("{shown}/"), Error::io("read", folder, cause)));
                return Ok(());
            }
        };
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        rules.enter(folder)?;
        self.found.folders.push(folder.into());
        for entry in entries {
            let (source, name) = (entry.path(), composed(&entry.file_name().to_string_lossy()).into_owned());
            let shown = if shown.is_empty() { name.clone() } else { format!("{shown}/{name}") };
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if let Some(reason) = rules.skips(&source, is_folder) {
                self.skip(&shown, is_folder, reason);
            } else if is_folder {
                self.walk(root, &source, &shown, rules)?;
            } else {
                let path = if self.upload.mirror { shown.clone() } else { name };
                match self.content_of(root, &entry, &path, rules)? {
                    Err(reason) => self.skip(&shown, false, reason),
                    Ok((source, stamp)) => self.add(Candidate { source, path, label: Some(shown), stamp })?,
                }
            }
        }
        rules.leave();
        Ok(())
    }

    /// The file with content that `entry` is, or links to within `root`, if it may be sent to `path`.
    fn content_of(
        &self,
        root: &Path,
        entry: &fs::DirEntry,
        path: &str,
        rules: &Rules<'_>,
    ) -> Result<Result<(PathBuf, Option<Stamp>), SkipReason>> {
        let (own, is_link) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let source = match if is_link { own.canonicalize().ok() } else { Some(own.clone()) } {
            Some(source) if !is_link || source.starts_with(root) => source,
            _ => return Ok(Err(SkipReason::LinkOutside)),
        };
        let stamp = match if is_link { source.metadata() } else { entry.metadata() } {
            Ok(metadata) if metadata.is_dir() => return Ok(Err(SkipReason::LinkedFolder)),
            Ok(metadata) if !metadata.is_file() => return Ok(Err(SkipReason::NotAFile)),
            Ok(metadata) if metadata.len() == 0 => return Ok(Err(SkipReason::Empty)),
            // Reading it will say what is wrong. Windows may list a folder with sizes and times that are out of date.
            metadata => metadata.ok().filter(|_| cfg!(unix)).map(Stamp::from),
        };
        if is_link && let Some(reason) = rules.skips_target(&source)? {
            return Ok(Err(reason));
        }
        // An agent may be able to write a `.beakrignore`, so where it chooses the paths none can vouch for a file.
        let is_vouched_for = || !self.upload.skip_credentials && !is_link && rules.vouches_for(&own);
        let was_read = stamp.is_some() && self.known.get(path).is_some_and(|(_, earlier)| *earlier == stamp);
        let is_secret = secrets::is_named_so(&own)
            || (is_link && secrets::is_named_so(&source))
            || (!was_read && secrets::holds_one(&source));
        Ok(if is_secret && !is_vouched_for() { Err(SkipReason::Credential) } else { Ok((source, stamp)) })
    }

    fn add(&mut self, candidate: Candidate) -> Result<()> {
        let limit = self.upload.max_files;
        if self.candidates.len() < limit {
            self.candidates.push(candidate);
        } else {
            let error = Error::usage(format!("One upload takes at most {limit} files.")).with_code("too_many_files");
            return Err(error.with_fix("upload one subfolder at a time"));
        }
        Ok(())
    }

    fn skip(&mut self, shown: &str, is_folder: bool, reason: SkipReason) {
        let path = if is_folder { format!("{}/", shown.trim_end_matches('/')) } else { shown.into() };
        self.found.skipped.push(Skipped { path, reason });
    }
}

/// A relative path with folders in it, as it was typed. Any other path would only leak this machine's layout.
fn typed_label(given: &Path) -> Option<String> {
    let parts = given.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => name.to_str().map(composed),
        _ => None,
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/")).filter(|label| label.contains('/'))
}

fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|cause| Error::io("read", path, cause))
}
