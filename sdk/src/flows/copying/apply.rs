//! Carries a comparison out, and keeps the record in step so that a kill at any moment leaves it true.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    compare::{Cause, Comparison, Removal, content},
    record::Copied,
};
use crate::{
    Beakr, Error, ErrorKind, Result,
    api::{files::DELETE, uploads::COMPLETE},
    files::if_present,
    flows::{
        trash, tree,
        upload::{Outcome, Report, Upload, Uploaded, item::Item, scan::Found, transfer::EXPECTED_SHA256},
    },
    runtime::Writes,
};

const AT_ONCE: usize = 8;

impl Comparison {
    /// Notes what is about to be done, and then deletes and moves. Gives the files that were moved, and those that
    /// somebody has changed since the comparison.
    ///
    /// This comes before sending, since a server leaves a file unindexed while it can take it for a duplicate.
    pub async fn clear_the_way(&mut self, beakr: &Beakr) -> Result<Vec<Uploaded>> {
        let mut done = self.drop_overtaken(beakr).await?;
        let mut underway: Vec<_> =
            self.sendings.iter().map(|it| (it.item.path.clone(), Some(it.item.sha256.clone()))).collect();
        for removal in self.removals.iter().filter(|removal| removal.cause != Cause::Twin) {
            underway.push((removal.path.clone(), None));
            underway.extend(removal.moves_to.clone().map(|to| (to, Some(removal.sha256.clone()))));
            // What the user has let it claim is its own from here on, even if this run is killed.
            let claimed = Copied::sent(removal.sha256.clone(), &removal.file.current_version_id);
            self.learned.extend(removal.claims.then(|| (removal.path.clone(), Some(claimed))));
        }
        for item in self.sendings.iter().filter(|sending| sending.claims).map(|sending| &sending.item) {
            let claimed =
                item.existing.as_ref().map(|file| Copied::sent(content(file, None), &file.current_version_id));
            self.learned.push((item.path.clone(), claimed));
        }
        underway.extend(self.vacated.iter().map(|path| (path.clone(), None)));
        self.save(beakr, underway)?;

        let can_move = self.can_move();
        let (moves, deletions) =
            std::mem::take(&mut self.removals).into_iter().partition(|it| can_move && it.moves_to.is_some());
        done.extend(self.delete(beakr, deletions).await?);
        let at: HashMap<_, _> = self.sendings.iter().enumerate().map(|(at, it)| (it.item.path.clone(), at)).collect();
        let (mut stuck, mut arrived) = (Vec::new(), HashSet::new());
        for removal in moves {
            let to = removal.moves_to.clone().unwrap_or_default();
            let request = beakr.files().update(&removal.file.id).with_field(trash::MOVE_TO, &to);
            let request =
                self.tree.top_id().into_iter().fold(request, |request, id| request.with_field("move_below", id));
            match request.with_field(EXPECTED_SHA256, &removal.sha256).await {
                Ok(file) => {
                    let now = Copied::sent(removal.sha256, &file.current_version_id);
                    let item = &mut self.sendings[at[&to]].item;
                    if item.sha256 == now.sha256 {
                        done.push(Uploaded::moved(item, &file));
                        arrived.insert(to.clone());
                    }
                    (item.expected, item.existing) = (Some(now.sha256.clone()), Some(Box::new(file)));
                    self.learned.extend([(removal.path, None), (to, Some(now))]);
                }
                // A folder that is yet to go may be in its way.
                Err(error) if matches!(error.status(), Some(400 | 404 | 409)) => stuck.push(removal),
                Err(error) => return Err(error),
            }
        }
        self.sendings.retain(|sending| !arrived.contains(&sending.item.path));
        done.extend(self.delete(beakr, stuck).await?);
        Ok(done)
    }

    /// A person may have thought over the question for minutes. Where the server cannot refuse a change that comes too
    /// late, this looks once more.
    async fn drop_overtaken(&mut self, beakr: &Beakr) -> Result<Vec<Uploaded>> {
        if self.installation.lists(&COMPLETE, EXPECTED_SHA256) {
            return Ok(Vec::new());
        }
        let replaced = self.sendings.iter().filter_map(|it| Some((&it.item.path, it.item.existing.as_ref()?)));
        let touched: Vec<_> = replaced.chain(self.removals.iter().map(|it| (&it.path, &it.file))).collect();
        let now =
            self.tree.files_in(beakr, touched.iter().map(|(path, _)| tree::split(path).0.into()).collect()).await?;
        let now: HashMap<_, _> = now.iter().map(|stored| (&stored.file.id, content(&stored.file, None))).collect();
        let overtaken =
            touched.into_iter().filter(|(_, file)| now.get(&file.id).is_some_and(|it| *it != content(file, None)));
        let overtaken: HashSet<_> = overtaken.map(|(path, _)| path.clone()).collect();
        self.sendings.retain(|sending| !overtaken.contains(&sending.item.path));
        self.removals.retain(|removal| !overtaken.contains(&removal.path));
        let failure = |path: String| {
            let error = Error::new(ErrorKind::Conflict, format!("Somebody else has just changed {path}."));
            Uploaded::failed(path, error.with_code("changed_meanwhile").with_fix("try again"))
        };
        Ok(overtaken.into_iter().map(failure).collect())
    }

    /// Gives those that the server refused as changed.
    async fn delete(&mut self, beakr: &Beakr, removals: Vec<Removal>) -> Result<Vec<Uploaded>> {
        let mut deletes = Vec::new();
        for removal in removals {
            let mut request = beakr.files().delete(&removal.file.id);
            if self.installation.lists(&DELETE, trash::TO_TRASH) {
                request = request.with_field(trash::TO_TRASH, true).with_field(EXPECTED_SHA256, &removal.sha256);
            }
            deletes.push(async move {
                match if_present(request.await) {
                    Err(error) if error.code() != "changed_meanwhile" => Err(error),
                    outcome => Ok((removal, outcome.err())),
                }
            });
        }
        let mut refused = Vec::new();
        for (removal, error) in stream::iter(deletes).buffer_unordered(AT_ONCE).try_collect::<Vec<_>>().await? {
            match error {
                Some(error) => refused.push(Uploaded::failed(removal.path, error)),
                None if removal.cause == Cause::Twin => {}
                None => self.learned.push((removal.path, None)),
            }
        }
        Ok(refused)
    }

    /// Sends `items`, which were taken from its sendings.
    pub async fn send(&mut self, beakr: &Beakr, upload: Upload, items: Vec<Item>) -> Result<Report> {
        let sent = |item: &Item| (item.path.clone(), (item.sha256.clone(), item.existing.clone()));
        let mut sent: HashMap<_, _> = items.iter().map(sent).collect();
        let mut report = upload.send_found(beakr, Found { items, ..Found::default() }, &self.installation).await?;
        let mut replaced = Vec::new();
        for file in report.files.iter().filter(|file| file.id.is_some()) {
            let Some((sha256, old)) = sent.remove(&file.path) else { continue };
            self.learned.push((file.path.clone(), Some(Copied::sent(sha256, &file.version_id))));
            // Where the server keeps no versions, the old file would stand beside the new one, and be found.
            replaced.extend(old.filter(|_| file.outcome == Outcome::SecondFile).map(|old| Removal {
                path: file.path.clone(),
                sha256: content(&old, None),
                file: old,
                cause: Cause::Twin,
                claims: false,
                moves_to: None,
            }));
        }
        report.warnings.clear();
        if !replaced.is_empty() {
            let warning = "This installation keeps no versions of uploads, so each changed file replaced its old copy.";
            report.warnings.push(warning.into());
        }
        report.files.extend(self.delete(beakr, replaced).await?);
        Ok(report)
    }

    /// Records what was done. What failed stays noted as underway, since it may have landed.
    pub fn conclude(&mut self, beakr: &Beakr) -> Result<()> {
        self.resolved.extend(self.learned.iter().map(|(path, _)| path.clone()).chain(self.vacated.drain(..)));
        self.save(beakr, Vec::new())
    }

    fn save(&mut self, beakr: &Beakr, underway: Vec<(String, Option<String>)>) -> Result<()> {
        let (learned, resolved) = (std::mem::take(&mut self.learned), std::mem::take(&mut self.resolved));
        let has_news = self.is_first || !learned.is_empty() || !resolved.is_empty() || !underway.is_empty();
        if !has_news || beakr.transport().writes() != Writes::Send {
            return Ok(());
        }
        self.is_first = false;
        self.record.update(|record| {
            record.tag.clone_from(&self.tag);
            for (path, now) in learned {
                match now {
                    Some(now) => {
                        let received = now.received.or_else(|| record.files.remove(&path)?.received);
                        record.files.insert(path, Copied { received, ..now });
                    }
                    None => _ = record.files.remove(&path),
                }
            }
            record.underway.retain(|(path, _)| !resolved.contains(path));
            record.underway.extend(underway);
        })
    }
}
