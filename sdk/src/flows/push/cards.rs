//! Proposes a project's cards at the other end.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    evidence::Cited,
    files::Files,
    merge::{Merge, Parts, Update, digest},
    places::{Place, Places, file_of},
    report::{Ends, Pushed, PushedCard},
};
use crate::{
    Call, Error, ErrorKind, Result,
    api::kb::{EDIT, MV, NEW_PAGE},
    files::if_present,
    flows::{copying::Record, proposals},
    models::WikiPageDetail,
};

/// How the summary of each proposal opens. A later push knows its own proposals by it.
const LEAD: &str = "Pushed from another installation";
/// How often a card is merged again because somebody wrote on it at the same moment.
const ATTEMPTS: usize = 4;
const RACES: [&str; 3] = ["page_changed", "proposal_conflict", "title_taken"];

/// The record of one card.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Copied {
    /// Its id at the other end.
    there: Option<String>,
    parts: Parts,
    /// The proposal that was last made for it, and what accepting that makes of `parts`.
    offered: Option<(String, Update)>,
    /// What reviewers have dismissed, which is not proposed again.
    dismissed: Update,
}

impl Copied {
    fn update(&mut self, update: Update) {
        for (key, part) in update {
            match part {
                Some(part) => _ = self.parts.insert(key, part),
                None => _ = self.parts.remove(&key),
            }
        }
    }
}

struct Cards<'a> {
    ends: &'a Ends<'a>,
    accept: bool,
    files: Files,
    places: Places,
    record: Record<BTreeMap<String, Copied>>,
    /// By their ids at this end.
    copied: BTreeMap<String, Copied>,
    /// The id at the other end of each file and page that is there.
    ids: HashMap<String, String>,
    /// The pages at the other end that are some card's counterpart.
    taken: HashSet<String>,
    /// The id, summary and hash of each proposal that waits there.
    pending: Vec<(String, String, Option<String>)>,
    losses: Vec<String>,
}

pub(super) async fn push(ends: &Ends<'_>, mut files: Files, accept: bool, pushed: &mut Pushed) -> Result<()> {
    let (record, ids) = (ends.record("cards"), std::mem::take(&mut files.copies));
    let (copied, places): (BTreeMap<_, Copied>, _) = (record.read()?.unwrap_or_default(), Places::read(ends).await?);
    let (taken, pending, losses) = Default::default();
    let mut cards = Cards { ends, accept, files, places, record, copied: copied.clone(), ids, taken, pending, losses };
    let outcome = cards.push_all(pushed).await;
    cards.copied.retain(|id, now| copied.get(id) != Some(now));
    if ends.write && !cards.copied.is_empty() {
        cards.record.update(|record| record.append(&mut cards.copied))?;
    }
    let mut said = HashSet::new();
    pushed.left_behind.extend(cards.losses.into_iter().filter(|loss| said.insert(loss.clone())));
    outcome
}

fn needs(card: &Cited) -> impl Iterator<Item = &str> {
    card.page.parent_page_id.as_deref().into_iter().chain(card.cited_pages())
}

impl Cards<'_> {
    async fn push_all(&mut self, pushed: &mut Pushed) -> Result<()> {
        self.catch_up().await?;
        let (from, mut waiting) = (self.ends.from, Vec::new());
        for listed in from.knowledge().pages().project_id(self.ends.source).limit(200).stream().all().await? {
            let page = from.knowledge().page(listed.id).await?;
            if page.written_sections().is_empty() && !self.copied.contains_key(&page.id) {
                continue;
            }
            match file_of(&page).is_some_and(|file| self.files.transcripts.contains(file)) {
                true => self.losses.push(format!("\"{}\" is the page of a private conversation.", page.title)),
                false => waiting.push(Cited::read(from, page, &self.files.transcripts).await?),
            }
        }
        // One that is there already may give up its title to a new one.
        waiting.sort_by_key(|card| !self.copied.contains_key(&card.page.id));
        // A card goes after its parent and the pages that it cites, unless they need each other.
        while !waiting.is_empty() {
            let unsent: HashSet<_> = waiting.iter().map(|card| card.page.id.clone()).collect();
            let is_free = |card: &mut Cited| needs(card).all(|id| id == card.page.id || !unsent.contains(id));
            let mut free: Vec<_> = waiting.extract_if(.., is_free).collect();
            if free.is_empty() {
                free.push(waiting.remove(0));
            }
            for card in &free {
                pushed.cards.push(self.push_card(card).await?);
            }
        }
        Ok(())
    }

    /// Learns what became of the proposals of earlier pushes.
    async fn catch_up(&mut self) -> Result<()> {
        let (to, Some(target)) = (self.ends.to, self.ends.target) else { return Ok(()) };
        let listed = to.knowledge().proposals().project_id(target).status("pending").limit(200).into_call();
        for row in to.transport().rows::<Value>(listed).all().await? {
            let [id, summary, hash] = ["id", "summary", "content_hash"].map(|key| row[key].as_str().map(String::from));
            self.pending.extend(id.zip(summary).map(|(id, summary)| (id, summary, hash)));
        }
        for copied in self.copied.values_mut() {
            let is_decided = |(id, _): &mut (String, Update)| self.pending.iter().all(|(pending, ..)| pending != id);
            if let Some((id, update)) = copied.offered.take_if(is_decided)
                && let Some(proposal) = if_present(to.knowledge().proposal(id).await)?
            {
                if proposal.status.as_deref() == Some("accepted") {
                    copied.there = copied.there.take().or(proposal.page_id);
                    copied.update(update);
                } else if proposal.status.as_deref() == Some("dismissed") {
                    copied.dismissed.extend(update);
                }
            }
            self.taken.extend(copied.there.clone());
        }
        Ok(())
    }

    async fn push_card(&mut self, card: &Cited) -> Result<PushedCard> {
        let title = || card.page.title.clone();
        let mut attempts = 1;
        loop {
            let mut report = PushedCard { title: title(), result: "unchanged", proposal_id: None, reason: None };
            match self.push(card, &mut report).await {
                Err(error) if error.is_transient() || error.kind() == ErrorKind::Auth => return Err(error),
                Err(error) if attempts < ATTEMPTS && RACES.contains(&error.code()) => attempts += 1,
                Err(error) => {
                    return Ok(PushedCard { result: "failed", reason: Some(error.message().into()), ..report });
                }
                Ok(()) => return Ok(report),
            }
        }
    }

    async fn push(&mut self, card: &Cited, report: &mut PushedCard) -> Result<()> {
        for id in needs(card) {
            if !self.ids.contains_key(id)
                && let Some(needed) = if_present(self.ends.from.knowledge().page(id).await)?
            {
                self.counterpart(&needed).await?;
            }
        }
        // What collides is proposed after the rest, and never accepted.
        if self.accept && self.merge(card, true, report).await? {
            return Ok(());
        }
        self.merge(card, false, report).await.map(drop)
    }

    /// Says whether that was all.
    async fn merge(&mut self, card: &Cited, is_cautious: bool, report: &mut PushedCard) -> Result<bool> {
        let page = &card.page;
        let force =
            self.ends.force || self.ends.ours.iter().any(|title| title.to_lowercase() == page.title.to_lowercase());
        let there = match self.counterpart(page).await? {
            Place::At(there) => Some(*there),
            Place::Removed if !force => {
                (report.result, report.reason) = ("left", Some("It was archived or deleted at the other end.".into()));
                return Ok(true);
            }
            Place::Removed | Place::Nowhere => None,
        };
        let copied = self.copied.entry(page.id.clone()).or_default();
        if there.is_none() {
            (copied.there, copied.parts) = Default::default();
        }
        if force {
            copied.dismissed.clear();
        }
        let mut merge = Merge::from(copied.parts.clone(), is_cautious);
        // A new card is dismissed whole, and is another card once anything in it has changed.
        merge.dismissed = if there.is_some() { copied.dismissed.clone() } else { Update::new() };
        // The empty id is the top. `None` is a parent that is not there yet.
        let parent = page.parent_page_id.as_ref().map_or(Some(String::new()), |id| self.ids.get(id).cloned());
        if parent.is_none() {
            self.losses
                .push(format!("\"{}\" goes under its parent once that is accepted, and you push again.", page.title));
        }
        let mut call = changes(&mut merge, card, there.as_ref(), parent.as_deref(), &self.ids);
        if there.is_none() && call.is_some() && merge.offered == copied.dismissed {
            (call, merge.was_dismissed, merge.offered) = (None, true, Update::new());
        }
        let is_all = merge.collisions.is_empty();
        self.losses.extend(merge.losses.iter().map(|loss| format!("In \"{}\", {loss}.", page.title)));
        self.propose(page, there.as_ref(), call, merge, report).await?;

        // A move is a proposal of its own, which would clash with one that waits.
        let (Some(there), Some(parent)) = (there.filter(|_| report.result != "proposed"), parent) else {
            return Ok(is_all);
        };
        let mut merge = Merge::from(self.copied[&page.id].parts.clone(), is_cautious);
        merge.dismissed.clone_from(&self.copied[&page.id].dismissed);
        let moves = merge.takes("parent", &parent, there.parent_page_id.as_deref().unwrap_or_default());
        let call =
            Call::new(&MV).with("page", &*there.id).with("parent", if parent.is_empty() { "/" } else { &parent });
        self.propose(page, None, moves.then_some(call), merge, report).await.map(|()| is_all)
    }

    async fn counterpart(&mut self, page: &WikiPageDetail) -> Result<Place> {
        let recorded = self.copied.get(&page.id).and_then(|copied| copied.there.as_deref());
        let recorded = recorded.or(self.ids.get(&page.id).map(String::as_str));
        let place = self.places.find(self.ends, &self.files, page, recorded, &self.taken).await?;
        if let Place::At(there) = &place {
            self.ids.insert(page.id.clone(), there.id.clone());
            self.taken.insert(there.id.clone());
        }
        Ok(place)
    }

    /// Stages `call`, unless an earlier push has, and accepts it if that was asked and nothing speaks against it.
    /// It was made from `read`.
    async fn propose(
        &mut self,
        page: &WikiPageDetail,
        read: Option<&WikiPageDetail>,
        call: Option<Call>,
        Merge { learned, offered, collisions, is_cautious, was_dismissed, .. }: Merge,
        report: &mut PushedCard,
    ) -> Result<()> {
        let (to, copied) = (self.ends.to, self.copied.entry(page.id.clone()).or_default());
        copied.there = self.ids.get(&page.id).cloned();
        copied.update(learned);
        if !collisions.is_empty() {
            report.reason =
                Some(format!("Both ends changed {}. Nothing of theirs is replaced.", collisions.join(", ")));
        }
        if was_dismissed && report.reason.is_none() {
            report.reason =
                Some("A change to it was dismissed at the other end. --ours TITLE proposes it again.".into());
        }
        let Some(call) = call else {
            copied.update(offered);
            report.result =
                if report.result == "unchanged" && report.reason.is_some() { "left" } else { report.result };
            return Ok(());
        };
        let accept = is_cautious;
        report.result = if accept { "accepted" } else { "proposed" };
        let Some(target) = self.ends.target.filter(|_| self.ends.write) else { return Ok(()) };
        let content = ["title", "page", "parent", "sections", "page_summary"].map(|name| call.get(name));
        let summary = format!("{LEAD} ({})", &digest(&json!([content, read.map(|it| it.revision)]).to_string())[..8]);
        let staged = match self.pending.iter().position(|(_, earlier, _)| *earlier == summary) {
            Some(at) => Some(self.pending.remove(at)).map(|(id, _, hash)| (id, hash)),
            None => {
                let call =
                    call.with("scope", target).with("edit_note", &*summary).with("rationale", format!("{LEAD}."));
                let reply = to.execute(&call).await?.json()?;
                proposals::staged(&reply).pop().map(|staged| (staged.id, staged.content_hash))
            }
        };
        // Auto-approve applied it.
        let Some((id, hash)) = staged else {
            report.result = "accepted";
            copied.update(offered);
            return Ok(());
        };
        if let Some((outdated, _)) = copied.offered.take().filter(|(earlier, _)| *earlier != id) {
            _ = to.knowledge().dismiss_proposal(outdated).await;
        }
        let settled = async {
            if let Some(read) = read
                && to.knowledge().page(&read.id).await?.revision != read.revision
            {
                let proposal = to.knowledge().proposal(&id).await?;
                if proposal.status.as_deref() != Some("accepted") {
                    return Err(Error::failed("It keeps being changed at the other end.").with_code("page_changed"));
                }
            }
            if accept { proposals::accept_own(to, &id, hash.as_deref()).await.map(Some) } else { Ok(None) }
        };
        match settled.await {
            Ok(Some(accepted)) => {
                copied.there = copied.there.take().or(accepted.page_ids.into_iter().next());
                copied.update(offered);
                self.ids.extend(copied.there.clone().map(|there| (page.id.clone(), there)));
                self.taken.extend(copied.there.clone());
            }
            Ok(None) => copied.offered = Some((id.clone(), offered)),
            Err(error) if RACES.contains(&error.code()) => {
                _ = to.knowledge().dismiss_proposal(id).await;
                return Err(error);
            }
            Err(error) => {
                copied.offered = Some((id.clone(), offered));
                (report.result, report.reason) = ("failed", Some(format!("It is proposed, and not accepted. {error}")));
            }
        }
        report.proposal_id = Some(id);
        Ok(())
    }
}

/// The write that makes the card at the other end, or gives it what has changed here. A new one also gets its parent.
fn changes(
    merge: &mut Merge,
    card: &Cited,
    there: Option<&WikiPageDetail>,
    parent: Option<&str>,
    ids: &HashMap<String, String>,
) -> Option<Call> {
    let (page, sections) = (&card.page, merge.sections(card, there, ids));
    let title = merge.takes("title", &page.title, there.map_or("", |there| &there.title)).then_some(&*page.title);
    // A file's page takes its summary from the file.
    let summary = page.summary.as_deref().or(Some("")).filter(|_| file_of(page).is_none());
    let theirs = there.and_then(|there| there.summary.as_deref()).unwrap_or_default();
    let summary = summary.filter(|ours| merge.takes("summary", ours, theirs));
    let (mut call, fields) = match there {
        Some(_) if sections.is_none() && title.is_none() && summary.is_none() => return None,
        Some(there) => (Call::new(&EDIT).with("page", &*there.id), vec![("page_summary", summary)]),
        None => {
            sections.as_ref()?;
            let parent = parent.filter(|parent| merge.takes("parent", parent, ""));
            (
                Call::new(&NEW_PAGE),
                vec![("page_type", page.page_type.as_deref()), ("summary", summary), ("parent", parent)],
            )
        }
    };
    for (name, value) in fields.into_iter().chain([("title", title)]) {
        value.into_iter().for_each(|value| _ = call.set(name, value));
    }
    Some(sections.into_iter().fold(call, |call, sections| call.with("sections", sections)))
}
