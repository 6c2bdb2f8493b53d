//! The files that a sync removed, on an installation that keeps them for a while, as the local engine does.

use super::{
    installation::Installation,
    tree::{self, Stored},
};
use crate::{Beakr, Error, ErrorKind, Result, api::files::LIST, files::if_present, models::ArtifactOut};

pub(crate) const TO_TRASH: &str = "to_trash";
pub(crate) const MOVE_TO: &str = "move_to";
const IN_TRASH: &str = "in_trash";

/// Whether the installation has a trash.
pub fn exists(installation: &Installation) -> bool {
    installation.lists(&LIST, IN_TRASH)
}

/// What is in the trash of one project, or of all, the latest first. `updated_at` is when each was removed.
pub async fn list(beakr: &Beakr, installation: &Installation, project_id: Option<&str>) -> Result<Vec<Stored>> {
    // A server that has none would pass over the filter, and list the files that are in use.
    if !exists(installation) {
        return Err(Error::new(ErrorKind::NotFound, "This installation has no trash.").with_code("not_provided"));
    }
    let request = project_id.into_iter().fold(beakr.files().list(), |request, id| request.project_id(id));
    let files = request.with_field(IN_TRASH, true).limit(200).stream().all().await?;
    let path = |file: &ArtifactOut| file.metadata.get("path").and_then(|it| it.as_str()).unwrap_or(&file.title).into();
    Ok(files.into_iter().map(|file| Stored { path: path(&file), file }).collect())
}

/// The one of `trash` that `reference` names, as in [`tree::file_id`].
pub fn find<'a>(trash: &'a [Stored], reference: &str) -> Result<&'a Stored> {
    let all: Vec<_> = trash.iter().map(|stored| (stored.path.clone(), stored.file.id.clone())).collect();
    let id = tree::pick("file", reference, &all)?;
    Ok(&trash[all.iter().position(|(_, own)| *own == id).unwrap_or_default()])
}

/// Puts a file back at `path`, with its versions and its page.
pub async fn restore(beakr: &Beakr, removed: &Stored, path: &str) -> Result<ArtifactOut> {
    beakr.files().update(&removed.file.id).with_field(MOVE_TO, path).await
}

/// Deletes these files for good, but for any that has come back since it was listed.
pub async fn empty(beakr: &Beakr, trash: &[Stored]) -> Result<()> {
    for removed in trash {
        if if_present(beakr.files().get(&removed.file.id).await)?.is_none() {
            if_present(beakr.files().delete(&removed.file.id).await)?;
        }
    }
    Ok(())
}
