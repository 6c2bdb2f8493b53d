//! A skill on disk: a folder of text files with a `SKILL.md`, or a zip file of one.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::{Component, Path},
};

use beakr_sdk::{Error, Result, files, flows::upload::is_secret_file, text};

use crate::Context;

/// The file that makes a folder a skill.
pub const MAIN: &str = "SKILL.md";
const MAX_FILES: usize = 1000;
const MAX_BYTES: u64 = 32 << 20;

/// The text of each file, by its path in the skill.
pub type Files = BTreeMap<String, String>;

/// Collects files within the limits. Those that are not text, or look like secrets, are named and not kept.
#[derive(Default)]
pub struct Contents {
    pub files: Files,
    pub binary: Vec<String>,
    pub secrets: Vec<String>,
    bytes: u64,
}

impl Contents {
    /// Reads a folder or a zip file, less hidden files and links.
    pub fn read(path: &Path) -> Result<Self> {
        let mut contents = Self::default();
        if path.is_dir() {
            contents.add_folder(path, "")?
        } else {
            contents.add_zip(path)?
        }
        Ok(contents)
    }

    /// Says which secrets were left out of the skill at `path`.
    pub fn name_secrets(&self, cx: &Context, path: &Path) {
        if !self.secrets.is_empty() {
            cx.out.note(&format!("Skipped in {} (may hold credentials): {}", path.display(), self.secrets.join(", ")));
        }
    }

    fn add_folder(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        let unreadable = |cause| Error::io("read", folder, cause);
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (name, kind) =
                (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.file_type().map_err(unreadable)?);
            if kind.is_dir() && !is_clutter(&name) {
                self.add_folder(&entry.path(), &format!("{name}/"))?;
            } else if kind.is_file() && !is_clutter(&name) {
                self.add(name, File::open(entry.path()).map_err(|cause| Error::io("read", entry.path(), cause))?)?;
            }
        }
        Ok(())
    }

    fn add_zip(&mut self, path: &Path) -> Result<()> {
        let damaged =
            |cause| Error::usage(format!("{} is neither a folder nor a readable zip file: {cause}.", path.display()));
        let mut archive =
            zip::ZipArchive::new(File::open(path).map_err(|cause| Error::io("read", path, cause))?).map_err(damaged)?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(damaged)?;
            let name = entry.enclosed_name().map(|name| name.to_string_lossy().replace('\\', "/"));
            if let Some(name) = name.filter(|name| entry.is_file() && !is_clutter(name)) {
                self.add(name, entry)?;
            }
        }
        // Zipping a folder usually puts its name in front of every path.
        let top = self
            .files
            .keys()
            .filter_map(|name| name.strip_suffix(MAIN))
            .min_by_key(|top| top.len())
            .unwrap_or_default()
            .to_owned();
        if top.ends_with('/') && self.files.keys().all(|name| name.starts_with(&top)) {
            self.files = std::mem::take(&mut self.files)
                .into_iter()
                .map(|(name, text)| (name[top.len()..].into(), text))
                .collect();
        }
        Ok(())
    }

    fn add(&mut self, name: String, file: impl Read) -> Result<()> {
        let mut bytes = Vec::new();
        self.bytes +=
            file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::io("read", &name, cause))? as u64;
        if self.bytes > MAX_BYTES || self.files.len() + self.binary.len() >= MAX_FILES {
            return Err(Error::usage(format!(
                "A skill may hold at most {MAX_FILES} files and {} MiB.",
                MAX_BYTES >> 20
            )));
        }
        match text::decode(&bytes).filter(|text| !text.contains('\0')) {
            text if name != MAIN && is_secret_file(&name, text.as_deref().unwrap_or_default()) => {
                self.secrets.push(name)
            }
            Some(text) => _ = self.files.insert(name, text.replace("\r\n", "\n")),
            None => self.binary.push(name),
        }
        Ok(())
    }
}

fn is_clutter(name: &str) -> bool {
    name.split('/').any(|part| part.starts_with('.') || ["__MACOSX", "__pycache__"].contains(&part))
}

/// Refuses a name from the server that would lead out of the folder that it is joined to.
pub fn inside(name: &str) -> Result<&Path> {
    let path = Path::new(name);
    if name.is_empty()
        || name.contains(['\\', '\0'])
        || !path.components().all(|part| matches!(part, Component::Normal(_)))
    {
        return Err(
            Error::failed(format!("The skill names a file outside its folder: {name:?}.")).with_code("unsafe_path")
        );
    }
    Ok(path)
}

/// Makes `folder` hold `wanted`, and removes those of `old` that it no longer has.
pub fn write(folder: &Path, wanted: &Files, old: &Files) -> Result<()> {
    // A secret that is here was never sent, so the library's file of that name is no later version of it.
    let is_own_secret =
        |name: &str, text: &str| is_secret_file(name, text) && !old.contains_key(name) && folder.join(name).exists();
    // Every name is checked before any file is touched.
    let placed: Vec<_> = wanted
        .iter()
        .filter(|(name, text)| !is_own_secret(name, text))
        .map(|(name, text)| Ok((folder.join(inside(name)?), text)))
        .collect::<Result<_>>()?;
    placed.into_iter().try_for_each(|(path, text)| files::write_atomic(path, text))?;
    old.keys()
        .filter(|name| !wanted.contains_key(*name))
        .try_for_each(|name| files::remove(folder.join(name)).map(drop))
}
