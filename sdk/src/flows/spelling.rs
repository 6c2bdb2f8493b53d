//! Unicode spells `é` as one character or as two, and macOS and keyboards differ in which they give. Both are one name.

use std::{
    borrow::Cow,
    fs,
    path::{Path, PathBuf},
};

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The spelling that a path has in a project, which is the composed one (NFC).
pub fn composed(path: &str) -> Cow<'_, str> {
    if path.is_ascii() || is_nfc(path) { path.into() } else { path.nfc().collect() }
}

/// `path`, with each name that does not exist in the spelling that its folder has for it.
pub fn on_disk(path: &Path) -> PathBuf {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    if path.as_os_str().is_ascii() || exists(path) {
        return path.into();
    }
    path.iter().fold(PathBuf::new(), |folder, name| {
        let respelled = name.to_str().filter(|name| !name.is_ascii() && !exists(&folder.join(name))).and_then(|name| {
            let mut names = fs::read_dir(folder.join(".")).ok()?.flatten().map(|entry| entry.file_name());
            names.find(|own| own.to_str().map(composed) == Some(composed(name)))
        });
        folder.join(respelled.as_deref().unwrap_or(name))
    })
}
