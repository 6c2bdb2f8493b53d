//! Which entries of a folder are left out: patterns, ignore files and hidden files.

use std::path::{Path, PathBuf};

use gix_glob::Pattern;

use super::{git::Repository, patterns::Patterns, report::SkipReason, request::Upload};
use crate::Result;

pub(crate) const OWN_IGNORE_FILE: &str = ".beakrignore";
const GIT_IGNORE_FILE: &str = ".gitignore";
#[cfg(feature = "watch")]
pub(crate) const IGNORE_FILES: [&str; 2] = [GIT_IGNORE_FILE, OWN_IGNORE_FILE];
const LEFTOVER_ENDINGS: [&str; 8] = ["~", ".tmp", ".swp", ".bak", ".orig", ".crdownload", "_jb_tmp___", "_jb_old___"];
const SYSTEM_FILES: [&str; 3] = ["thumbs.db", "desktop.ini", "__macosx"];

/// The rules in force at one point of a walk.
pub(super) struct Rules<'a> {
    upload: &'a Upload,
    root: &'a Path,
    narrowing: Narrowing,
    /// One for each folder from the outermost to the one being read.
    layers: Vec<Layer>,
}

/// The ignore files of one folder. At the top of a repository, git's include those that it keeps elsewhere.
#[derive(Default)]
struct Layer {
    folder: PathBuf,
    git: Patterns,
    own: Patterns,
    is_repository: bool,
    ignore_case: bool,
}

/// The caller's `include` and `exclude`.
pub(crate) struct Narrowing {
    include: Patterns,
    exclude: Patterns,
}

impl Narrowing {
    pub fn of(upload: &Upload) -> Result<Self> {
        Ok(Self { include: Patterns::given(&upload.include)?, exclude: Patterns::given(&upload.exclude)? })
    }

    /// Whether they leave a file out, given its path below the folder. It need not be on the disk.
    pub fn leaves_out(&self, path: &str) -> bool {
        self.exclude.cover(path) || !(self.include.is_empty() || self.include.cover(path))
    }
}

impl<'a> Rules<'a> {
    /// The rules above the folder `root`, which is canonical.
    pub fn new(upload: &'a Upload, root: &'a Path) -> Result<Self> {
        let mut rules = Self { upload, root, narrowing: Narrowing::of(upload)?, layers: Vec::new() };
        // As in git, a `.gitignore` reaches down only from within the same repository.
        let repository = root.ancestors().position(|folder| folder.join(".git").exists());
        let above: Vec<_> = root.ancestors().skip(1).take(repository.unwrap_or(usize::MAX)).collect();
        above.into_iter().rev().try_for_each(|folder| rules.push(folder, repository.is_some()))?;
        Ok(rules)
    }

    pub fn enter(&mut self, folder: &Path) -> Result<()> {
        self.push(folder, true)
    }

    fn push(&mut self, folder: &Path, with_git: bool) -> Result<()> {
        let ignore_case = self.layers.last().is_some_and(|above| above.ignore_case);
        let mut layer = Layer { folder: folder.into(), ignore_case, ..Layer::default() };
        if self.upload.ignore_files {
            let mut paths = Vec::new();
            if let Some(repository) = Repository::at(folder)? {
                (paths, layer.ignore_case, layer.is_repository) =
                    (repository.ignore_files, repository.ignore_case, true);
            }
            paths.extend(with_git.then(|| folder.join(GIT_IGNORE_FILE)));
            (layer.git, layer.own) = (Patterns::of_git(&paths)?, Patterns::of_ours(&folder.join(OWN_IGNORE_FILE))?);
        }
        self.layers.push(layer);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.layers.pop();
    }

    /// Why the entry at `path`, in the folder last entered, is left out.
    pub fn skips(&self, path: &Path, is_folder: bool) -> Option<SkipReason> {
        let is_wanted = || is_folder || !self.narrowing.leaves_out(&below(self.root, path));
        self.keeps_back(path, is_folder).or_else(|| (!is_wanted()).then_some(SkipReason::Excluded))
    }

    /// Why the file that a link leads to, anywhere below the root, must not be sent under any name.
    pub fn skips_target(&self, target: &Path) -> Result<Option<SkipReason>> {
        let (mut rules, mut path) = (Self::new(self.upload, self.root)?, self.root.to_owned());
        for name in target.strip_prefix(self.root).unwrap_or(target) {
            rules.enter(&path)?;
            path.push(name);
            if let Some(reason) = rules.keeps_back(&path, path != target) {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }

    fn keeps_back(&self, path: &Path, is_folder: bool) -> Option<SkipReason> {
        let holds = |pattern: &Pattern| !pattern.is_negative();
        let exclude = &self.narrowing.exclude;
        if is_hidden(Path::new(path.file_name()?)) {
            Some(SkipReason::Hidden)
        } else if self.upload.skip_leftovers && !is_folder && is_leftover(path) {
            Some(SkipReason::Leftover)
        } else if !exclude.is_empty() && exclude.find(&below(self.root, path), is_folder, false).is_some_and(holds) {
            Some(SkipReason::Excluded)
        } else {
            self.nearest(path, is_folder, true).is_some_and(holds).then_some(SkipReason::Ignored)
        }
    }

    /// Whether a `.beakrignore` asks for this very file, with a `!` and no wildcard.
    pub fn vouches_for(&self, path: &Path) -> bool {
        self.nearest(path, false, false).is_some_and(|pattern| pattern.is_negative() && !pattern.has_wildcard())
    }

    /// Git's rules end at the top of the innermost repository. Ours go on.
    fn nearest(&self, path: &Path, is_folder: bool, mut with_git: bool) -> Option<&Pattern> {
        self.layers.iter().rev().find_map(|layer| {
            let lists = [Some(&layer.own), with_git.then_some(&layer.git)];
            with_git &= !layer.is_repository;
            let mut lists = lists.into_iter().flatten().filter(|list| !list.is_empty());
            lists.find_map(|list| list.find(&below(&layer.folder, path), is_folder, layer.ignore_case))
        })
    }
}

fn below(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// An editor's backup holds the old text, which a search would then give as current.
fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    LEFTOVER_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.starts_with("~$")
        || (name.starts_with('#') && name.ends_with('#'))
}

/// Whether any part of this relative path is hidden.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.iter()
        .map(|name| name.to_string_lossy().to_lowercase())
        .any(|name| name.starts_with('.') || SYSTEM_FILES.contains(&&*name))
}
