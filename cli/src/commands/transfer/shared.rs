//! The folders that a binding to a local project lists, so that a teammate's `beakr init` can fill the same project.

use std::path::{Component, Path, PathBuf};

use beakr_sdk::{
    Error, Result,
    auth::Binding,
    flows::{card_files::CardFolder, sync::Folder},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Context;

const KEY: &str = "synced";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Listed {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    documents: Vec<Documents>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cards: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Documents {
    path: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    include: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    exclude: Vec<String>,
}

impl Listed {
    fn of(binding: &Binding) -> Result<Self> {
        let read = binding.other(KEY).map(Self::deserialize).transpose().map(Option::unwrap_or_default);
        read.map_err(|cause| {
            Error::usage(format!("Cannot understand \"{KEY}\" in {}: {cause}.", binding.path().display()))
        })
    }
}

/// Lists a folder of documents in the working directory's binding, or takes it off.
pub fn list_documents(cx: &Context, folder: &Folder, is_on: bool) -> Result<()> {
    let patterns = |flag: &str| {
        let options = folder.options().into_iter().filter(|(name, _)| *name == flag);
        options.filter_map(|(_, pattern)| pattern.map(String::from)).collect()
    };
    update(cx, folder.directory(), folder.project_id(), |listed, path| {
        listed.documents.retain(|other| other.path != path);
        let is_on = is_on && folder.folder_id().is_none();
        listed.documents.extend(is_on.then(|| Documents {
            path,
            include: patterns("--include"),
            exclude: patterns("--exclude"),
        }));
        listed.documents.sort_by(|a, b| a.path.cmp(&b.path));
    })
}

/// The same for a folder of cards.
pub fn list_cards(cx: &Context, folder: &CardFolder, is_on: bool) -> Result<()> {
    update(cx, folder.directory(), folder.project_id(), |listed, path| {
        listed.cards.retain(|other| *other != path);
        listed.cards.extend(is_on.then_some(path));
        listed.cards.sort();
    })
}

fn update(cx: &Context, directory: &Path, project: &str, change: impl FnOnce(&mut Listed, String)) -> Result<()> {
    let settings = cx.settings()?;
    let binding = settings.binding_offline(Path::new(".")).filter(|it| settings.is_local() && it.project_id == project);
    let Some(mut binding) = binding else { return Ok(()) };
    let Ok(path) = directory.strip_prefix(&binding.directory) else { return Ok(()) };
    let path = Vec::from_iter(path.iter().map(|name| name.to_string_lossy())).join("/");
    let mut listed = Listed::of(&binding)?;
    change(&mut listed, if path.is_empty() { ".".into() } else { path });
    if listed == Listed::of(&binding)? {
        return Ok(());
    }
    binding.set_other(KEY, (listed != Listed::default()).then(|| json!(listed)));
    binding.save()
}

/// The folders that `binding` lists and this machine does not sync yet. One that is missing is passed over.
pub fn unnoted(cx: &Context, binding: &Binding) -> Result<(Vec<Folder>, Vec<CardFolder>)> {
    let (settings, listed, project) = (cx.settings()?, Listed::of(binding)?, &binding.project_id);
    let (mut documents, mut cards) = (Vec::new(), Vec::new());
    for Documents { path, include, exclude } in listed.documents {
        let Some(directory) = inside(cx, binding, &path) else { continue };
        let folder =
            include.into_iter().fold(Folder::new(directory, project)?.with_settings(settings), Folder::include);
        documents.push(exclude.into_iter().fold(folder, Folder::exclude));
    }
    for directory in listed.cards.iter().filter_map(|path| inside(cx, binding, path)) {
        cards.push(CardFolder::new(directory, project)?.with_settings(settings));
    }
    let (noted_documents, noted_cards) = (Folder::noted(settings, None)?, CardFolder::noted(settings, None)?);
    documents
        .retain(|new| noted_documents.iter().all(|it| (it.directory(), it.project_id()) != (new.directory(), project)));
    cards.retain(|new| noted_cards.iter().all(|it| (it.directory(), it.project_id()) != (new.directory(), project)));
    Ok((documents, cards))
}

/// Anybody may have written the binding, so it names nothing outside its own directory, by a link or otherwise.
fn inside(cx: &Context, binding: &Binding, path: &str) -> Option<PathBuf> {
    let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let [top, real] = [binding.directory.clone(), binding.directory.join(path)].map(|it| it.canonicalize().ok());
    let found =
        real.zip(top).filter(|(real, top)| is_plain && real.is_dir() && real.starts_with(top)).map(|(real, _)| real);
    if found.is_none() {
        cx.out.warn(&format!("The binding lists {path}, which is no folder inside this directory."));
    }
    found
}
