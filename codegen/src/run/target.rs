//! Which program is meant.

use std::path::{self, PathBuf};

use crate::{
    Error, Result,
    maintain::{fetch::is_url, source::Source, standalone::checked},
};

/// A program, and the files that it is made from.
#[derive(Debug, Clone)]
pub struct Target {
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) dir: Option<PathBuf>,
}

impl Target {
    /// The program `name`, with what `dir` declares. Paths are made absolute, so that it is the same from any folder.
    pub fn new(name: &str, mut source: Source, dir: Option<PathBuf>) -> Result<Self> {
        let absolute = |path: PathBuf| path::absolute(&path).map_err(|cause| Error::at(path.display(), cause));
        for location in source.overlay.iter_mut().chain([&mut source.contract]).filter(|it| !is_url(it)) {
            *location = absolute(PathBuf::from(&*location))?.to_string_lossy().into();
        }
        source.names = source.names.map(absolute).transpose()?;
        if let Some(missing) = source.names.iter().chain(&dir).find(|path| !path.exists()) {
            return Err(Error::at(missing.display(), "does not exist"));
        }
        Ok(Self { name: checked("the name", name)?.into(), source, dir: dir.map(absolute).transpose()? })
    }

    /// The flags of `run` that give it.
    pub(super) fn flags(&self) -> Vec<String> {
        let Source { contract, overlay, names } = &self.source;
        let paths = [("names", names), ("dir", &self.dir)];
        let paths = paths.into_iter().filter_map(|(flag, path)| Some(format!("--{flag}={}", path.as_ref()?.display())));
        let overlays = overlay.iter().map(|location| format!("--overlay={location}"));
        [format!("--name={}", self.name), format!("--contract={contract}")]
            .into_iter()
            .chain(overlays)
            .chain(paths)
            .collect()
    }
}
