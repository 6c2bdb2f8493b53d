//! The optional embedding model, with which a search also finds what is said in other words.

use std::path::Path;

use beakr_embed::{LoadError, Model};
use beakr_sdk::{Error, Result};
use serde::Serialize;

use crate::{
    store::{Db, Store, database_path},
    upkeep::embedder,
};

/// Which model the engine has, and how far it has got.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The name of the folder that the model came from. None if search goes by keywords alone.
    pub model: Option<String>,
    /// How many passages are found by meaning too.
    pub embedded: u64,
    /// How many are still found by keywords alone.
    pub waiting: u64,
}

/// The state of the model under `home`.
pub fn status(home: &Path) -> Result<Status> {
    if !database_path(home).exists() {
        return Ok(Status::default());
    }
    let status =
        |db: &Db| Ok(Status { model: db.model_name()?, embedded: db.count_vectors()?, waiting: db.count_waiting(0)? });
    Ok(Store::open(home)?.read(status)?)
}

/// Whether the engine can honour all that the model in `folder` declares. Its weights need not be there yet.
pub fn check(folder: &Path) -> Result<()> {
    beakr_embed::check(folder).map_err(refusal)
}

/// Replaces the model under `home` with the one in `folder`. Every passage then waits for [`embed`].
///
/// `folder` holds a BERT sentence encoder as the sentence-transformers library saves one.
pub fn import(home: &Path, folder: &Path) -> Result<()> {
    let model = Model::read(folder).map_err(refusal)?;
    Ok(Store::open(home)?.write(|db| db.put_model(&model))?)
}

/// Embeds every passage that waits, telling `progress` how many are left.
pub fn embed(home: &Path, mut progress: impl FnMut(u64)) -> Result<()> {
    let store = Store::open(home)?;
    while let waiting @ 1.. = embedder::work(&store, 0)? {
        progress(waiting);
    }
    Ok(())
}

/// Removes the model under `home` and its vectors.
pub fn remove(home: &Path) -> Result<()> {
    let store = Store::open(home)?;
    store.free(Db::delete_model)?;
    Ok(store.tidy()?)
}

fn refusal(cause: LoadError) -> Error {
    match cause {
        LoadError::Io(file, cause) => Error::io("read", file, cause),
        LoadError::Unfit(file, why) => Error::usage(format!("Cannot use {}: {why}.", file.display()))
            .with_fix("choose a BERT sentence encoder, such as the one that `beakr local model --download` fetches"),
    }
}
