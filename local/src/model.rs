//! The optional models. One embeds, so that a search also finds what is said in other words; one reranks the best
//! passages; and one reads the first extract, to tell whether it answers.

use std::path::Path;

use beakr_embed::{LoadError, Model, Task};
use beakr_sdk::{Error, Result};
use serde::Serialize;

use crate::{
    store::{Db, Store, database_path},
    upkeep::embedder,
};

/// Which models the engine has, and how far it has got.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The name of the folder that the embedding model came from, if there is one.
    pub model: Option<String>,
    /// The same for the reranker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reranker: Option<String>,
    /// The same for the reader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reader: Option<String>,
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
    let status = |db: &Db| {
        Ok(Status {
            model: db.model_name(Task::Embed)?,
            reranker: db.model_name(Task::Rerank)?,
            reader: db.model_name(Task::Read)?,
            embedded: db.count_vectors()?,
            waiting: db.count_waiting(0)?,
        })
    };
    Ok(Store::open(home)?.read(status)?)
}

/// Whether the engine can honour all that the model in `folder` declares. Its weights need not be there yet.
pub fn check(folder: &Path) -> Result<()> {
    beakr_embed::check(folder).map_err(refusal)
}

/// Makes the model in `folder` the one for its task under `home`. With a new encoder, every passage waits for [`embed`].
///
/// `folder` holds a sentence encoder, a cross-encoder or an extractive reader, as Hugging Face's libraries save one.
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

/// Removes the models under `home` and their vectors.
pub fn remove(home: &Path) -> Result<()> {
    let store = Store::open(home)?;
    store.free(|db| [Task::Embed, Task::Rerank, Task::Read].into_iter().try_for_each(|task| db.delete_model(task)))?;
    Ok(store.tidy()?)
}

fn refusal(cause: LoadError) -> Error {
    match cause {
        LoadError::Io(file, cause) => Error::io("read", file, cause),
        LoadError::Unfit(file, why) => Error::usage(format!("Cannot use {}: {why}.", file.display()))
            .with_fix("choose a BERT model, such as those that `beakr local model --download` fetches"),
    }
}
