//! Writes everything out as plain files, for `beakr upload` and `beakr kb sync` to another Beakr.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use beakr_sdk::{
    Error, Result,
    flows::card_files::{Card, Names},
    runtime::unfinished::Unfinished,
};
use serde::Serialize;
use serde_json::json;

use crate::{
    cards::Page,
    store::{Db, Json, Store},
};

/// Leaves room for a number and an extension within the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 200;

/// What [`export`] wrote for one project.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// The name of the project.
    pub project: String,
    /// Its folder.
    pub path: PathBuf,
    /// How many original files are under `files`.
    pub files: usize,
    /// How many Markdown pages are under `pages`.
    pub pages: usize,
}

/// Writes each project under `home` that has content to a folder in `dir`, which must be new or empty.
///
/// A page that only mirrors one file is left out, as uploading the file makes it again. `dir`
/// appears complete or not at all. With `write` false it only counts.
pub fn export(home: &Path, dir: &Path, write: bool) -> Result<Vec<Exported>> {
    let store = Store::existing(home)?;
    if dir.exists() && !fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none()) {
        let message = format!("{} exists and is not an empty folder.", dir.display());
        return Err(Error::usage(message).with_fix("name a new folder"));
    }
    if !write {
        return Ok(store.read(|db| projects(db, dir, None))?);
    }
    let cannot = |cause| Error::io("write", dir, cause);
    let target = dir.canonicalize().or_else(|_| std::path::absolute(dir)).map_err(cannot)?;
    let parent = target.parent().unwrap_or(&target);
    let create = || fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
    let (staging, _listed) = Unfinished::create(create, tempfile::TempDir::path).map_err(cannot)?;
    let exported = store.read(|db| projects(db, dir, Some(staging.path())))?;
    let publish = || {
        if !target.exists() {
            return fs::rename(staging.path(), &target);
        }
        // An existing folder stays in place, since it may be the working directory.
        fs::read_dir(staging.path())?
            .try_for_each(|entry| entry.and_then(|e| fs::rename(e.path(), target.join(e.file_name()))))
    };
    publish().map_err(cannot)?;
    Ok(exported)
}

fn projects(db: &Db, dir: &Path, staging: Option<&Path>) -> crate::Result<Vec<Exported>> {
    let mut exported = Vec::new();
    for project in db.projects()? {
        let only = Json(vec![project.id]);
        let (files, pages) = (db.files_after(&only, "", "")?, db.heads(&only, None, None, true)?);
        if files.is_empty() && pages.is_empty() {
            continue;
        }
        let name = disk_name(&project.slug);
        exported.push(Exported {
            project: project.name,
            path: dir.join(&name),
            files: files.len(),
            pages: pages.len(),
        });
        let Some(root) = staging.map(|staging| staging.join(name)) else { continue };
        for file in files {
            let mut out = create(&root.join("files").join(file.path.split('/').map(disk_name).collect::<PathBuf>()))?;
            db.copy_bytes(&file.content, &mut out)?;
        }
        let mut names = Names::default();
        for head in pages {
            let page = Page::load(db, head)?;
            let written = page.cited().filter(|(section, _)| !section.from_file);
            let sources = written.map(|(section, citation)| Ok(json!(section.source(db, citation)?)));
            let card = Card::of_page(page.detail(db)?, &sources.collect::<crate::Result<Vec<_>>>()?);
            create(&root.join("pages").join(names.give(&card)))?.write_all(card.to_markdown().as_bytes())?;
        }
    }
    Ok(exported)
}

/// `name` as one component of a path on this system.
fn disk_name(name: &str) -> String {
    let name = name.replace(|c| c == '/' || (cfg!(windows) && r#"\:*?"<>|"#.contains(c)), "-");
    let (stem, extension) = name.split_at(name.rfind('.').filter(|dot| name.len() - dot < 16).unwrap_or(name.len()));
    format!("{}{extension}", &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)])
}

/// Creates a file, numbering it if the name is taken, as it can be where letter case is ignored.
fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let (mut candidate, mut number) = (path.to_owned(), 1);
    while candidate.exists() {
        number += 1;
        candidate.set_file_name(format!("{number}-{}", path.file_name().unwrap_or_default().display()));
    }
    File::create_new(candidate)
}
