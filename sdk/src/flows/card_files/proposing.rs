//! Turns what a file says and the project does not into a proposal.

use serde_json::{Value, json};

use super::{
    card::Card,
    evidence::digest,
    merge::{FILE, PARENT, Parts, TYPE, is_alias, is_content},
    pass::{Pass, Staged},
    record::{Entry, Offer},
    report::CardAction,
    stored::Stored,
};
use crate::{
    Call, Error, Result,
    api::kb::{EDIT, MV, NEW_PAGE},
    files::if_present,
    flows::proposals,
    models::WikiPageDetail,
    text,
};

impl Pass<'_, '_> {
    /// Proposes what `card` has and `stored` has not. A move is a proposal of its own, and comes last.
    pub async fn update(&mut self, entry: &mut Entry, card: &Card, stored: &Stored) -> Result<()> {
        let (parts, Stored { page, card: was, .. }) = (card.parts(), stored);
        entry.dismissed.retain(|key, part| {
            parts.get(key) != entry.base.get(key) && (parts.get(key) == part.as_ref() || is_content(key))
        });
        let is_dismissed = |key: &str| entry.dismissed.get(key).is_some_and(|part| parts.get(key) == part.as_ref());
        let is_fixed = |key: &str| [TYPE, FILE].contains(&key) || (is_alias(key) && !stored.has_aliases());
        let stays = |key: &str| is_fixed(key) || is_dismissed(key) || (key == "summary" && !was.file.is_empty());
        let (wanted, mut notes) = (card.taking(was, &stays), Vec::new());
        if card.kind != was.kind && card.file == was.file {
            notes.push(format!("The card's type stays \"{}\", as a type cannot be changed.", was.kind));
        }
        if card.taking(was, &is_dismissed) != *card {
            notes.push(
                "A reviewer dismissed a change in it. Undo that in the file, or a teammate's sync takes it in.".into(),
            );
        }
        // A section that was edited again may still hold what was dismissed.
        let needs_review = entry.dismissed.keys().any(|key| !is_dismissed(key));
        if needs_review && self.folder.accept {
            notes.push("It waits for review, as it changes a section in which a change was dismissed.".into());
        }
        let edited = wanted.taking(was, &|key| key == PARENT);
        let spelled = self.sources.spell(&edited, Some(stored)).await?;
        let fields = [
            ("sections", spelled.sections.map(Value::from)),
            ("title", (edited.title != was.title).then(|| json!(edited.title))),
            ("page_summary", (edited.summary != was.summary).then(|| json!(edited.summary))),
            ("page_aliases", (edited.aliases != was.aliases).then(|| json!(edited.aliases))),
        ];
        let fields = Vec::from_iter(fields.into_iter().filter_map(|(name, value)| Some((name, value?))));
        let parent = if wanted.parent == was.parent { None } else { self.parent(&wanted, &mut notes).await? };
        self.changes.of(&entry.path).notes = [notes, spelled.doubts].concat();
        let (call, parts) = match parent.filter(|parent| page.parent_page_id.as_ref() != Some(parent)) {
            _ if !fields.is_empty() => {
                (fields.into_iter().fold(Call::new(&EDIT), |call, (name, it)| call.with(name, it)), edited.parts())
            }
            Some(parent) => (Call::new(&MV).with("parent", parent), wanted.parts()),
            None => {
                entry.offered = None;
                return Ok(());
            }
        };
        let action = if needs_review { CardAction::Proposed } else { CardAction::Accepted };
        self.offer(entry, call.with("page", &page.id), Some(page), Some(parts), action).await
    }

    pub async fn create(&mut self, entry: &mut Entry, card: &Card) -> Result<()> {
        if self.has_mirrors && !card.file.is_empty() {
            return Err(Error::usage(format!(
                "It adds to {}, which the project does not have. Sync the documents first.",
                card.file
            )));
        }
        // A card and a document may share a heading. The card has the title, and the document's page adds its path.
        let namesake =
            if_present(self.beakr.knowledge().page_by_title(&card.title).project_id(self.folder.project_id()).await)?;
        if let Some(page) = namesake.filter(|page| page.title.to_lowercase() == card.title.to_lowercase()) {
            let Some(path) = page.extra.get("file_path").and_then(Value::as_str) else {
                return Err(Error::failed("Another card has this title.").with_code("title_taken"));
            };
            let call = Call::new(&MV).with("page", &page.id).with("title", format!("{} ({path})", page.title));
            return self.offer(entry, call, Some(&page), None, CardAction::Accepted).await;
        }
        let (spelled, mut notes) = (self.sources.spell(card, None).await?, Vec::new());
        let parent = self.parent(card, &mut notes).await?.filter(|_| !card.parent.is_empty());
        self.changes.of(&entry.path).notes = [notes, spelled.doubts].concat();
        let mut call = Call::new(&NEW_PAGE)
            .with("title", &card.title)
            .with("page_type", &card.kind)
            .with("sections", spelled.sections);
        let summary = Some(json!(card.summary)).filter(|_| !card.summary.is_empty());
        let aliases = Some(json!(card.aliases)).filter(|_| !card.aliases.is_empty());
        for (name, value) in
            [("summary", summary), ("page_aliases", aliases), ("parent", parent.as_deref().map(Value::from))]
        {
            value.into_iter().for_each(|value| _ = call.set(name, value));
        }
        // What the project will not have, or not tell, must not look as if it had removed it.
        let mut parts = card.parts();
        parts.retain(|key, _| {
            key != FILE && (key != PARENT || parent.is_some()) && (self.has_mirrors || !is_alias(key))
        });
        self.offer(entry, call, None, Some(parts), CardAction::Accepted).await
    }

    /// The id of the card's parent, or `/`.
    async fn parent(&self, card: &Card, notes: &mut Vec<String>) -> Result<Option<String>> {
        let parent = if card.parent.is_empty() { Some("/".into()) } else { self.sources.card(&card.parent).await? };
        notes.extend(
            parent.is_none().then(|| format!("It goes under \"{}\" once the project has that card.", card.parent)),
        );
        Ok(parent)
    }

    /// Stages `call`, which was made from `read`, unless an earlier run has. `action` is the most that may come of it.
    pub async fn offer(
        &mut self,
        entry: &mut Entry,
        call: Call,
        read: Option<&WikiPageDetail>,
        parts: Option<Parts>,
        action: CardAction,
    ) -> Result<()> {
        let content = ["page", "title", "page_type", "parent", "sections", "summary", "page_summary", "page_aliases"]
            .map(|it| call.get(it));
        let (content, revision) = (digest(&json!(content).to_string()), read.map_or(0, |page| page.revision));
        let summary = format!("From {} ({}-{}-{revision})", text::clip(&entry.path, 120), self.tag, &content[..8]);
        let accepts = (self.folder.accept && action == CardAction::Accepted) || action == CardAction::Archived;
        if entry.refused.as_ref() == Some(&summary) && action != CardAction::Archived {
            self.changes
                .of(&entry.path)
                .notes
                .push("A reviewer dismissed it, so it is not proposed again until it changes.".into());
            entry.offered = None;
            return Ok(());
        } else if !self.writes {
            self.changes.say(&entry.path, if accepts { action } else { CardAction::Proposed });
            return Ok(());
        }
        if !self.pending.contains_key(&summary) {
            let rationale = format!("The file {} says so.", entry.path);
            let call =
                call.with("scope", self.folder.project_id()).with("edit_note", &summary).with("rationale", rationale);
            let Some(staged) = proposals::staged(&self.beakr.execute(&call).await?.json()?).pop() else {
                // Auto-approve applied it.
                entry.offered = Some(Offer { id: String::new(), summary, parts });
                entry.accepted(None);
                self.changes.say(&entry.path, action);
                self.goes_again = true;
                return Ok(());
            };
            self.pending.insert(summary.clone(), (staged.id.clone(), staged.content_hash));
            // A whole page that was made from an earlier revision would undo the later one.
            if let Some(read) = read
                && self.beakr.knowledge().page(&read.id).await?.revision != read.revision
                && self.beakr.knowledge().proposal(&staged.id).await?.status.as_deref() != Some("accepted")
            {
                return Err(Error::failed("The card keeps being changed.").with_code("page_changed"));
            }
        }
        let (id, hash) = self.pending[&summary].clone();
        entry.offered = Some(Offer { id: id.clone(), summary, parts });
        match accepts {
            true => self.staged.push(Staged { id, hash, action }),
            false => self.changes.say(&entry.path, CardAction::Proposed).proposal_id = Some(id),
        }
        Ok(())
    }
}
