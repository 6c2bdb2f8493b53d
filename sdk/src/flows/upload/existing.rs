//! Finds the files that are at an upload's destinations already.

use std::collections::{BTreeMap, HashMap};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{OnExisting, Upload, item::Item};
use crate::{Beakr, Result};

/// Sets `existing` on each item. A credential that may upload but not list finds nothing.
pub(super) async fn compare(beakr: &Beakr, upload: &Upload, items: &mut [Item]) -> Result<()> {
    if upload.on_existing == OnExisting::New || upload.resume.is_some() {
        return Ok(());
    }
    match look(beakr, upload, items).await {
        Err(error) if error.status() == Some(403) || error.code() == "not_provided" => Ok(()),
        other => other,
    }
}

async fn look(beakr: &Beakr, upload: &Upload, items: &mut [Item]) -> Result<()> {
    let mut by_folder: BTreeMap<String, HashMap<String, &mut Item>> = BTreeMap::new();
    for item in items {
        by_folder.entry(item.folder().into()).or_default().insert(item.title(), item);
    }
    let mut children = HashMap::new();
    if by_folder.keys().any(|path| !path.is_empty()) {
        let mut folders = beakr.folders().list().project_id(&upload.project_id).limit(200).stream();
        while let Some(folder) = folders.try_next().await? {
            children.entry((folder.parent_folder_id, folder.name)).or_insert(folder.id);
        }
    }
    let mut listings = Vec::new();
    for (path, items) in by_folder {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        let step = |parent, name: &str| children.get(&(parent, name.to_owned())).cloned().map(Some);
        // A folder that does not exist yet holds nothing, and costs no request.
        listings.extend(names.try_fold(upload.folder_id.clone(), step).map(|id| list(beakr, upload, id, items)));
    }
    stream::iter(listings).buffer_unordered(upload.concurrency).try_collect().await
}

async fn list(
    beakr: &Beakr,
    upload: &Upload,
    folder_id: Option<String>,
    mut items: HashMap<String, &mut Item>,
) -> Result<()> {
    let mut request = beakr.files().list().project_id(&upload.project_id).lite(true).limit(200);
    request = match folder_id {
        Some(id) => request.folder_id(id),
        None => request.exclude_foldered(true),
    };
    if let (Some(title), 1) = (items.keys().next(), items.len()) {
        request = request.search(title);
    }
    let mut files = request.stream();
    while let Some(file) = files.try_next().await? {
        // Where a name is taken twice, the file with the same content is the one that counts.
        if let Some(item) = items.get_mut(&file.title)
            && (item.existing.is_none() || item.has_content_of(&file))
        {
            item.existing = Some(file.into());
        }
    }
    Ok(())
}
