//! Carries a plan out.

use std::collections::HashMap;

use super::{plan::Plan, synced::Synced};
use crate::{
    Beakr, Result,
    api::folders::DELETE,
    files,
    flows::{
        copying::Action,
        upload::{Progress, Uploaded},
    },
};

const ONLY_EMPTY: &str = "only_empty";

impl Plan {
    /// Deletes, and then sends. It carries on past a file that is unreadable or refused: call [`Synced::check`].
    pub async fn apply(self, beakr: &Beakr) -> Result<Synced> {
        self.apply_with(beakr, |_| {}).await
    }

    /// [`apply`](Self::apply), calling `on_progress` as bytes are sent and files finish.
    pub async fn apply_with(
        mut self,
        beakr: &Beakr,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Synced> {
        let (mut synced, emptied) = (self.preview(), self.emptied());
        let cleared = self.comparison.clear_the_way(beakr).await?;
        self.hashes.iter().for_each(|hashes| self.folder.save_hashes(hashes));
        for (path, id) in emptied {
            if !self.delete_if_empty(beakr, &path, id).await? {
                synced.changes.retain(|change| change.path.strip_suffix('/') != Some(&path));
            }
        }
        let items = self.comparison.sendings.drain(..).map(|sending| sending.item).collect();
        let mut report = self.comparison.send(beakr, self.folder.upload().on_progress(on_progress), items).await?;
        self.comparison.conclude(beakr)?;

        report.files.extend(cleared.into_iter().chain(synced.upload.files));
        report.files.sort_by(|a, b| a.path.cmp(&b.path));
        report.skipped = synced.upload.skipped;
        let failure = |file: &'_ Uploaded| Some((file.path.clone(), file.error.as_ref()?.message().to_owned()));
        let failed: HashMap<_, _> = report.files.iter().filter_map(failure).collect();
        for change in &mut synced.changes {
            let paths = [Some(&change.path), change.from.as_ref(), self.comparison.conflicts.get(&change.path)];
            if let Some(reason) = paths.into_iter().flatten().find_map(|path| failed.get(path)) {
                (change.action, change.reason) = (Action::Failed, Some(reason.clone()));
            }
        }
        Ok(Synced { upload: report, ..synced })
    }

    /// Deleting a folder deletes the files in it, and someone may just have added one.
    async fn delete_if_empty(&self, beakr: &Beakr, path: &str, id: String) -> Result<bool> {
        let mut request = beakr.folders().delete(id);
        if self.comparison.installation.lists(&DELETE, ONLY_EMPTY) {
            request = request.with_field(ONLY_EMPTY, true);
        } else if !self.comparison.tree.list(beakr, path, None).await?.is_empty() {
            return Ok(false);
        }
        match files::if_present(request.await) {
            Err(error) if error.code() == "folder_not_empty" => Ok(false),
            deleted => deleted.map(|_| true),
        }
    }
}
