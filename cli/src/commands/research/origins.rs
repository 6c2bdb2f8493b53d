//! Where uploaded and synced folders lie on this machine, so that a source can be opened with a click.

use std::path::{Path, PathBuf};

use beakr_sdk::{
    files,
    flows::spelling::{composed, on_disk},
};

use crate::Context;

const MOST: usize = 500;

/// Each project with a file or folder that was sent to it. Losing the list costs only the links.
pub struct Origins(Vec<(String, PathBuf)>);

fn place(cx: &Context) -> Option<PathBuf> {
    Some(cx.cache().ok()?.join("origins.json"))
}

impl Origins {
    /// Those of one project, or of all.
    pub fn of(cx: &Context, project: Option<&str>) -> Self {
        let saved = place(cx).and_then(|place| serde_json::from_slice(&std::fs::read(place).ok()?).ok());
        let mut origins = Self(saved.unwrap_or_default());
        origins.0.retain(|(id, _)| project.is_none_or(|project| project == id));
        origins
    }

    /// Notes that `paths` were sent to `project`. Each replaces an earlier one of its name.
    pub fn note(cx: &Context, project: &str, paths: &[impl AsRef<Path>]) {
        let Some(place) = place(cx).filter(|place| cx.guard_file(place).is_ok()) else { return };
        let Self(mut all) = Self::of(cx, None);
        for path in paths.iter().take(MOST).filter_map(|path| on_disk(path.as_ref()).canonicalize().ok()) {
            all.retain(|(id, earlier)| id != project || earlier.file_name() != path.file_name());
            all.insert(0, (project.into(), path));
        }
        all.truncate(MOST);
        _ = serde_json::to_vec(&all).map(|json| files::write_private(place, json));
    }

    /// The file on disk that has this path in its project, if only one can.
    pub fn find(&self, path: &str) -> Option<PathBuf> {
        let names: Vec<_> = path.split('/').collect();
        if names.iter().any(|name| matches!(*name, "" | "..") || name.contains('\\')) {
            return None;
        }
        let below = |root: &PathBuf| {
            let own = composed(root.file_name()?.to_str()?);
            let top = names.iter().position(|name| composed(name) == own)?;
            Some(on_disk(&names[top + 1..].iter().fold(root.clone(), |path, name| path.join(name))))
                .filter(|path| path.is_file())
        };
        let mut found: Vec<_> = self.0.iter().filter_map(|(_, root)| below(root)).collect();
        found.dedup();
        found.pop().filter(|_| found.is_empty())
    }
}
