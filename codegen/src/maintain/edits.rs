//! Changes several files so that either all of them change or none does.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{Error, Result};

/// The new content of each file; `None` removes it.
#[derive(Debug, Default)]
pub struct Edits(BTreeMap<PathBuf, Option<Vec<u8>>>);

impl Edits {
    /// Gives `path` this content.
    pub fn write(&mut self, path: PathBuf, content: impl Into<Vec<u8>>) {
        self.0.insert(path, Some(content.into()));
    }

    /// Removes `path`, unless it is also written.
    pub fn remove(&mut self, path: PathBuf) {
        self.0.entry(path).or_default();
    }

    /// Adds the edits of `other`.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Drops the edits of the files that are not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Path) -> bool) {
        self.0.retain(|path, _| wanted(path));
    }

    /// The files that the edits would change.
    pub fn pending(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(path, content)| fs::read(path).ok() != **content).map(|(path, _)| path.as_path())
    }

    /// Makes the edits, and returns the files that are now different.
    pub fn apply(self) -> Result<Vec<PathBuf>> {
        let mut done: Vec<(PathBuf, Option<Vec<u8>>)> = Vec::new();
        for (path, content) in self.0 {
            let before = fs::read(&path).ok();
            if before == content {
                continue;
            }
            if let Err(cause) = put(&path, content.as_deref()) {
                for (path, before) in done {
                    _ = put(&path, before.as_deref());
                }
                return Err(Error::at(path.display(), cause));
            }
            done.push((path, before));
        }
        Ok(done.into_iter().map(|(path, _)| path).collect())
    }
}

fn put(path: &Path, content: Option<&[u8]>) -> io::Result<()> {
    let (Some(content), Some(dir)) = (content, path.parent()) else { return fs::remove_file(path) };
    fs::create_dir_all(dir)?;
    // The name is fixed, so that a rerun takes up what a kill left.
    let staged = dir.join(format!(".{}.tmp", path.file_name().unwrap_or_default().to_string_lossy()));
    fs::write(&staged, content).and_then(|()| fs::rename(&staged, path)).inspect_err(|_| _ = fs::remove_file(&staged))
}

/// Every file below `dir`, in order. A folder that does not exist has none.
pub(super) fn files_under(dir: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_edit_undoes_the_earlier_ones() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name| dir.path().join(name);
        for name in ["changed", "removed", "z"] {
            fs::write(path(name), "before").unwrap();
        }
        let mut edits = Edits::default();
        edits.write(path("added"), "after");
        edits.write(path("changed"), "after");
        edits.remove(path("removed"));
        edits.write(path("z/below-a-file"), "after");
        assert!(edits.apply().is_err());
        assert_eq!(files_under(dir.path()), ["changed", "removed", "z"].map(path));
        assert_eq!(fs::read_to_string(path("changed")).unwrap(), "before");
    }
}
