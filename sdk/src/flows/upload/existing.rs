//! Finds the files that are at an upload's destinations already.

use std::collections::{BTreeMap, HashMap};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    item::Item,
    request::{OnExisting, Upload},
};
use crate::{
    Beakr, Result,
    flows::tree::{Stored, Tree},
};

/// Sets `existing` on each item. A credential that may upload but not list finds nothing.
pub(super) async fn compare(beakr: &Beakr, upload: &Upload, items: &mut [Item]) -> Result<()> {
    if upload.on_existing == OnExisting::New || upload.resume.is_some() || !upload.stated.is_empty() {
        return Ok(());
    }
    match look(beakr, upload, items).await {
        Err(error) if error.status() == Some(403) || error.code() == "not_provided" => {}
        stored => pair(items, &stored?),
    }
    Ok(())
}

async fn look(beakr: &Beakr, upload: &Upload, items: &[Item]) -> Result<Vec<Stored>> {
    // A folder that gets one file is searched for it, and any other is listed.
    // A server may have the other spelling of a name with accents, which no search would find.
    let title = |item: &Item| Some(item.title()).filter(|title| title.is_ascii());
    let mut searches = BTreeMap::new();
    for item in items {
        searches.entry(item.folder()).and_modify(|only| *only = None).or_insert_with(|| title(item));
    }
    let tree = &match searches.keys().all(|folder| folder.is_empty()) {
        true => Tree::top(&upload.project_id, upload.folder_id.as_deref()),
        false => Tree::load(beakr, &upload.project_id, upload.folder_id.as_deref()).await?,
    };
    let mut listings = Vec::new();
    for (folder, search) in searches {
        listings.push(async move { tree.list(beakr, folder, search.as_deref()).await });
    }
    stream::iter(listings).buffer_unordered(upload.concurrency).try_concat().await
}

/// Gives each item the stored file at its path. Where a path is taken twice, the one with the same content counts.
fn pair(items: &mut [Item], stored: &[Stored]) {
    let mut at = HashMap::<&str, Vec<_>>::new();
    stored.iter().for_each(|stored| at.entry(&stored.path).or_default().push(&stored.file));
    for item in items {
        let files = at.get(&*item.path).or_else(|| at.get(&*item.titled_path())).map_or(&[][..], Vec::as_slice);
        let same = files.iter().find(|file| item.has_content_of(file));
        item.existing = same.or(files.first()).map(|file| Box::new((*file).clone()));
    }
}
