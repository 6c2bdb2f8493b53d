//! A run goes over the cards until nothing more is to be accepted: a card can only go under its parent, or cite
//! another card, once that is there.
//!
//! Each pass writes files and stages proposals, saves the record, and only then accepts. Wherever it is killed, the
//! next run finds its proposals again and does nothing twice.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
};

use serde_json::Value;

use super::{
    disk::Disk,
    evidence::digest,
    folder::CardFolder,
    pairing::pair,
    pass::{OF_FILE, Pass, Staged, is_fatal, is_race},
    record::{Entry, Ledger},
    report::{CardAction, CardsSynced, Changes},
    spelling::Sources,
};
use crate::{
    Beakr, Error, Result, Writes,
    api::knowledge::{PAGE_BY_TITLE, PAGES},
    files::if_present,
    flows::{installation::Installation, proposals},
    models::WikiPageSummary,
};

const MAX_PASSES: usize = 8;
const ONLY_WRITTEN: &str = "only_written";

impl CardFolder {
    /// Brings both sides in step. With a client that only previews its writes, it says what that would do.
    pub async fn sync(&self, beakr: &Beakr) -> Result<CardsSynced> {
        let writes = beakr.transport().writes() != Writes::Preview;
        let _turn = if writes { self.record.take_turn().await? } else { None };
        let (installation, mut ledger) =
            (Installation::load(beakr, None).await, self.record.read()?.unwrap_or_default());
        if !ledger.cards.is_empty() && !self.directory().is_dir() {
            return Err(Error::usage(format!(
                "{} is gone, and its cards stay as they are.",
                self.directory().display()
            ))
            .with_code("folder_missing")
            .with_fix("put it back, or run `beakr kb sync --stop` on it and then sync it anew"));
        } else if ledger.tag.is_empty() && writes {
            ledger.tag = uuid::Uuid::new_v4().to_string()[..8].into();
            self.save(&ledger)?;
        }
        let (mut changes, mut sources) = (Changes::default(), Sources::new(beakr, self.project_id()));
        for left in (0..MAX_PASSES).rev() {
            let before = ledger.clone();
            let pending = self.catch_up(beakr, &mut ledger).await?;
            let listed = self.list(beakr, installation.lists(&PAGES, ONLY_WRITTEN)).await?;
            let mut disk = Disk::read(self.directory())?;
            if writes {
                disk.mark()?;
            }
            pair(&mut ledger.cards, &mut disk);
            let cards = disk.files.values().filter_map(|file| file.card.as_ref().ok());
            sources.titles = cards.filter(|card| card.file.is_empty()).map(|card| card.title.to_lowercase()).collect();
            let mut pass = Pass {
                beakr,
                folder: self,
                writes,
                has_mirrors: installation.lists(&PAGE_BY_TITLE, OF_FILE),
                is_last: left == 0,
                tag: ledger.tag.clone(),
                titles: digest(&String::from_iter(listed.iter().flat_map(|page| [&*page.title, "\n"]))),
                by_title: by_title(&listed),
                listed: listed.into_iter().map(|page| (page.id.clone(), page)).collect(),
                taken: ledger.cards.iter().filter_map(|entry| entry.page.clone()).collect(),
                disk,
                pending,
                sources: &mut sources,
                changes: &mut changes,
                archived: None,
                is_private: HashMap::new(),
                staged: Vec::new(),
                goes_again: false,
            };
            let visited = pass.visit_all(&mut ledger.cards).await;
            if writes && ledger != before {
                self.save(&ledger)?;
            }
            visited?;
            if !writes || !self.settle(&mut pass, &mut ledger).await? {
                break;
            }
        }
        let changes: Vec<_> =
            changes.0.into_values().filter(|it| it.action != CardAction::Left || !it.notes.is_empty()).collect();
        let told: HashSet<_> = changes.iter().map(|change| &change.path).collect();
        Ok(CardsSynced {
            folder: self.directory().file_name().unwrap_or_default().to_string_lossy().into(),
            unchanged: ledger.cards.iter().filter(|entry| !told.contains(&entry.path)).count(),
            changes,
        })
    }

    fn save(&self, ledger: &Ledger) -> Result<()> {
        self.record.update(|saved| saved.clone_from(ledger))
    }

    async fn list(&self, beakr: &Beakr, can_narrow: bool) -> Result<Vec<WikiPageSummary>> {
        let request = beakr.knowledge().pages().project_id(self.project_id()).limit(200);
        let mut pages =
            if can_narrow { request.with_field(ONLY_WRITTEN, true) } else { request }.stream().all().await?;
        pages.sort_by(|a, b| a.title.cmp(&b.title));
        Ok(pages)
    }

    /// Learns what became of earlier proposals. Gives the id and hash of those that wait, by their summaries.
    async fn catch_up(&self, beakr: &Beakr, ledger: &mut Ledger) -> Result<HashMap<String, (String, Option<String>)>> {
        let listed =
            beakr.knowledge().proposals().project_id(self.project_id()).status("pending").limit(200).into_call();
        let (mut pending, mut ids) = (HashMap::new(), HashSet::new());
        for row in beakr.transport().rows::<Value>(listed).all().await? {
            let [id, summary, hash] = ["id", "summary", "content_hash"].map(|key| row[key].as_str().map(String::from));
            ids.extend(id.clone());
            pending.extend(summary.filter(|it| it.contains(&format!("({}-", ledger.tag))).zip(id.map(|id| (id, hash))));
        }
        for entry in &mut ledger.cards {
            let Some(offer) = entry.offered.as_ref().filter(|offer| !ids.contains(&offer.id)) else { continue };
            let proposal = if_present(beakr.knowledge().proposal(&offer.id).await)?;
            match proposal.as_ref().and_then(|proposal| proposal.status.as_deref()) {
                Some("accepted") => entry.accepted(proposal.and_then(|proposal| proposal.page_id)),
                Some("dismissed") => entry.was_dismissed(),
                _ => entry.offered = None,
            }
        }
        Ok(pending)
    }

    /// Withdraws the proposals that no file stands behind any more, and accepts. Says whether to go again.
    async fn settle(&self, pass: &mut Pass<'_, '_>, ledger: &mut Ledger) -> Result<bool> {
        let offers = ledger.cards.iter().enumerate().filter_map(|(at, it)| Some((it.offered.as_ref()?.id.clone(), at)));
        let offers: HashMap<_, _> = offers.collect();
        for (id, _) in pass.pending.values().filter(|(id, _)| !offers.contains_key(id)) {
            _ = pass.beakr.knowledge().dismiss_proposal(id).await;
        }
        let staged = take(&mut pass.staged);
        for Staged { id, hash, action } in &staged {
            let entry: &mut Entry = &mut ledger.cards[offers[id]];
            match proposals::accept_own(pass.beakr, id, hash.as_deref()).await {
                Ok(accepted) => {
                    entry.accepted(accepted.page_ids.into_iter().next());
                    pass.changes.say(&entry.path, *action);
                }
                Err(error) if is_fatal(&error) => return Err(error),
                Err(error) if is_race(&error) && !pass.is_last => {}
                Err(error) => {
                    pass.changes.fail(&entry.path, &error);
                    continue;
                }
            }
            pass.goes_again = true;
        }
        if !staged.is_empty() {
            self.save(ledger)?;
        }
        Ok(pass.goes_again)
    }
}

/// The id of each page by its title in lower case, and then by the titles that it once had.
fn by_title(listed: &[WikiPageSummary]) -> HashMap<String, String> {
    let former = listed.iter().flat_map(|page| page.previous_titles.iter().flatten().map(move |title| (title, page)));
    let titles = former.chain(listed.iter().map(|page| (&page.title, page)));
    titles.map(|(title, page)| (title.to_lowercase(), page.id.clone())).collect()
}
