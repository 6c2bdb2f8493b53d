//! What one pass does for each card.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
};

use serde_json::{Value, json};

use super::{
    card::Card,
    disk::{Disk, stem},
    evidence::digest,
    folder::CardFolder,
    merge::{FILE, Merged, PARENT, Parts, TITLE, TYPE, is_alias, is_content, merge},
    record::{Entry, Offer},
    report::{CardAction, Changes},
    spelling::Sources,
    stored::Stored,
};
use crate::{
    Beakr, Call, Error, ErrorKind, Result,
    api::kb::{ARCHIVE, EDIT, MV, NEW_PAGE},
    files::if_present,
    flows::{cards::source_rows, proposals},
    models::{WikiPageDetail, WikiPageSummary},
    render, text,
};

/// The input by which an installation finds the page of a document.
pub(super) const OF_FILE: &str = "of_file";

pub(super) struct Pass<'a, 'b> {
    pub beakr: &'a Beakr,
    pub folder: &'a CardFolder,
    pub writes: bool,
    /// Whether the installation gives each document a page.
    pub has_mirrors: bool,
    pub is_last: bool,
    pub tag: String,
    /// A digest of all titles, since a card's file has those of its parent and of the cards that it cites.
    pub titles: String,
    pub listed: HashMap<String, WikiPageSummary>,
    pub by_title: HashMap<String, String>,
    /// The pages that have a file.
    pub taken: HashSet<String>,
    pub disk: Disk,
    /// The id and hash of each of this folder's proposals that waits, by its summary.
    pub pending: HashMap<String, (String, Option<String>)>,
    pub sources: &'b mut Sources<'a>,
    pub changes: &'b mut Changes,
    pub archived: Option<HashSet<String>>,
    /// Whether each file is the transcript of a conversation.
    pub is_private: HashMap<String, bool>,
    pub staged: Vec<Staged>,
    pub goes_again: bool,
}

/// A proposal to accept, and what to call that.
pub(super) struct Staged {
    pub id: String,
    pub hash: Option<String>,
    pub action: CardAction,
}

enum Found {
    Stored(Box<Stored>),
    Archived,
    Nothing,
}

/// Whether it would be the same for every other card.
pub(super) fn is_fatal(error: &Error) -> bool {
    error.is_transient() || error.kind() == ErrorKind::Auth || error.code() == "read_only"
}

/// Whether somebody wrote at the same moment.
pub(super) fn is_race(error: &Error) -> bool {
    ["page_changed", "file_changed", "proposal_conflict", "title_taken"].contains(&error.code())
}

impl Pass<'_, '_> {
    /// Afterwards `entries` has one for each card that has a file, or had one and is not yet archived.
    pub async fn visit_all(&mut self, entries: &mut Vec<Entry>) -> Result<()> {
        let known: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
        let mut strays = HashSet::new();
        for (path, error) in self.disk.files.iter().filter_map(|(path, file)| Some((path, file.card.as_ref().err()?))) {
            self.changes.fail(path, error);
            strays.extend((!known.contains(path)).then(|| path.to_lowercase()));
        }
        // A document's page is claimed first, as a card of its own may have the same title.
        entries.sort_by_cached_key(|it| (self.card(&it.path).is_none_or(|card| card.file.is_empty()), it.path.clone()));
        for entry in entries.iter_mut() {
            let visited = match self.disk.files.get(&entry.path).map(|file| file.card.clone()) {
                Some(Ok(card)) => self.visit_file(entry, card).await,
                // A file that cannot be read may be this one, under another name.
                None if strays.is_empty() => self.visit_missing(entry).await,
                _ => Ok(()),
            };
            self.tolerate(&entry.path, visited)?;
        }
        entries.retain(|entry| !entry.path.is_empty());
        let mut others = Vec::from_iter(
            self.listed.values().filter(|it| !self.taken.contains(&it.id)).map(|it| (it.title.clone(), it.id.clone())),
        );
        others.sort();
        for (title, id) in
            others.into_iter().filter(|(title, _)| !strays.contains(&format!("{}.md", stem(title)).to_lowercase()))
        {
            let written = self.write_new(id).await.map(|entry| entries.extend(entry));
            self.tolerate(&format!("{}.md", stem(&title)), written)?;
        }
        Ok(())
    }

    fn tolerate(&mut self, path: &str, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error) if is_fatal(&error) => return Err(error),
            Err(error) if is_race(&error) && !self.is_last => self.goes_again = true,
            Err(error) => self.changes.fail(path, &error),
            Ok(()) => {}
        }
        Ok(())
    }

    fn card(&self, path: &str) -> Option<&Card> {
        self.disk.files.get(path)?.card.as_ref().ok()
    }

    fn stamp(&self, revision: i64, text: &str) -> String {
        digest(&format!("{} {revision} {text}", self.titles))
    }

    async fn write_new(&mut self, id: String) -> Result<Option<Entry>> {
        let Found::Stored(stored) = self.load(&id).await? else { return Ok(None) };
        if stored.card.is_only_a_mirror() {
            return Ok(None);
        }
        let mut entry = Entry { path: self.disk.names.give(&stored.card), page: Some(id), ..Entry::default() };
        self.write(&mut entry, &stored.card, &stored).map(|_| Some(entry))
    }

    /// Makes `card`, which has all of `stored`, the entry's file. Gives the file's text.
    fn write(&mut self, entry: &mut Entry, card: &Card, stored: &Stored) -> Result<String> {
        let earlier = self.disk.files.get(&entry.path).map(|file| file.text.clone()).unwrap_or_default();
        let old = self.card(&entry.path).cloned();
        let text = if old.as_ref() == Some(card) { earlier } else { card.replacing(&earlier) };
        if old.as_ref() != Some(card) {
            if self.writes {
                self.disk.put(&entry.path, Some(&text))?;
            }
            // A file that was named after its title follows it.
            let names = [old.as_ref().unwrap_or(card), card].map(|card| format!("{}.md", stem(&card.title)));
            if entry.path == names[0] && names[0].to_lowercase() != names[1].to_lowercase() {
                let name = self.disk.names.give(card);
                if self.writes {
                    self.disk.rename(&entry.path, &name)?;
                }
                let told = self.changes.0.remove(&std::mem::replace(&mut entry.path, name));
                self.changes.say(&entry.path, told.map(|it| it.action).unwrap_or_default());
            }
            self.changes.say(&entry.path, CardAction::Written);
        }
        (entry.base, entry.identity) = (stored.card.parts(), digest(&card.identity()));
        let is_settled = *card == stored.card && stored.unlinked.is_empty() && card.file.is_empty();
        entry.settled = is_settled.then(|| self.stamp(stored.page.revision, &text));
        Ok(text)
    }

    fn remove(&mut self, entry: &mut Entry) -> Result<()> {
        if self.writes {
            self.disk.put(&entry.path, None)?;
        }
        self.changes.say(&take(entry).path, CardAction::Removed);
        Ok(())
    }

    async fn visit_missing(&mut self, entry: &mut Entry) -> Result<()> {
        let found = match &entry.page {
            Some(id) => self.load(id).await?,
            None => Found::Nothing,
        };
        let stored = match found {
            Found::Stored(stored) if !stored.card.is_only_a_mirror() => stored,
            _ => return Ok(_ = take(entry)),
        };
        if is_edited(&stored.card, &entry.base) {
            (entry.path, entry.offered) = (self.disk.names.give(&stored.card), None);
            self.write(entry, &stored.card, &stored)?;
            self.changes.say(&entry.path, CardAction::Conflict).reason =
                Some("The file was deleted and the card was changed, so the file is back.".into());
        } else if self.folder.archiving.contains(&entry.path) {
            // A document keeps its page, and loses what was written on it.
            let call = match stored.card.file.is_empty() {
                true => Call::new(&ARCHIVE).with("include_children", false),
                false => Call::new(&EDIT)
                    .with("sections", self.sources.spell(&Card::default(), Some(&stored)).await?.sections),
            };
            self.offer(entry, call.with("page", &stored.page.id), Some(&stored.page), None, CardAction::Archived)
                .await?;
        } else {
            entry.offered = None;
            self.changes.say(&entry.path, CardAction::Missing);
        }
        Ok(())
    }

    async fn visit_file(&mut self, entry: &mut Entry, file: Card) -> Result<()> {
        let revision = entry.page.as_ref().and_then(|id| self.listed.get(id)?.revision);
        if revision
            .is_some_and(|revision| entry.settled == Some(self.stamp(revision, &self.disk.files[&entry.path].text)))
        {
            return Ok(());
        }
        self.changes.of(&entry.path).notes.clear();
        (entry.settled, entry.identity) = (None, digest(&file.identity()));
        let mut found = match &entry.page {
            Some(id) => self.load(id).await?,
            None => Found::Nothing,
        };
        if matches!(found, Found::Archived) && !is_edited(&file, &entry.base) {
            return self.remove(entry);
        } else if matches!(found, Found::Archived) {
            self.changes.say(&entry.path, CardAction::Conflict).reason =
                Some("The card was archived and the file was changed, so it is a new card.".into());
        }
        if !matches!(found, Found::Stored(_)) {
            (entry.page, entry.base, entry.dismissed) = Default::default();
            found = self.find(&file).await?;
            if let Found::Stored(stored) = &found {
                entry.page = Some(stored.page.id.clone());
                self.taken.insert(stored.page.id.clone());
                // It was found by a title that it once had, or by its document. The project's title is the later one.
                entry.base.extend(file.parts().into_iter().filter(|(key, _)| key == TITLE));
            }
        }
        let Found::Stored(stored) = found else { return self.create(entry, &file).await };
        let Merged { card, collisions } = merge(&entry.base, &file, &stored.card);
        if card.is_only_a_mirror() && stored.card.is_only_a_mirror() {
            return self.remove(entry);
        }
        self.write(entry, &card, &stored)?;
        if !collisions.is_empty() {
            self.changes.say(&entry.path, CardAction::Conflict).reason =
                Some(format!("Both sides changed {}. The file has what each wrote.", collisions.join(", ")));
        }
        self.update(entry, &card, &stored).await
    }

    /// Proposes what `card` has and `stored` has not. A move is a proposal of its own, and comes last.
    async fn update(&mut self, entry: &mut Entry, card: &Card, stored: &Stored) -> Result<()> {
        let (parts, Stored { page, card: was, .. }) = (card.parts(), stored);
        entry.dismissed.retain(|key, part| parts.get(key) == part.as_ref() && entry.base.get(key) != part.as_ref());
        let is_fixed = |key: &str| [TYPE, FILE].contains(&key) || (is_alias(key) && !stored.has_aliases());
        let stays = |key: &str| {
            is_fixed(key) || entry.dismissed.contains_key(key) || (key == "summary" && !was.file.is_empty())
        };
        let (wanted, mut notes) = (card.taking(was, &stays), Vec::new());
        if card.kind != was.kind && card.file == was.file {
            notes.push(format!("The card's type stays \"{}\", as a type cannot be changed.", was.kind));
        }
        if card.taking(was, &|key| entry.dismissed.contains_key(key)) != *card {
            notes.push("A reviewer dismissed a change in it, which is not proposed again.".into());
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
            None => return Ok(entry.offered = None),
        };
        self.offer(entry, call.with("page", &page.id), Some(page), Some(parts), CardAction::Accepted).await
    }

    async fn create(&mut self, entry: &mut Entry, card: &Card) -> Result<()> {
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

    /// Stages `call`, which was made from `read`, unless an earlier run has. Accepting it is called `action`.
    async fn offer(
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
        let accepts = self.folder.accept || action == CardAction::Archived;
        if entry.refused.as_ref() == Some(&summary) && action != CardAction::Archived {
            self.changes
                .of(&entry.path)
                .notes
                .push("A reviewer dismissed it, so it is not proposed again until it changes.".into());
            return Ok(entry.offered = None);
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
                return Ok(self.goes_again = true);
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

    /// The page for a file that has none on record.
    async fn find(&mut self, card: &Card) -> Result<Found> {
        let is_mirror = self.has_mirrors && !card.file.is_empty();
        let id = if is_mirror {
            let request = self.beakr.knowledge().page_by_title(&card.file).project_id(self.folder.project_id());
            if_present(request.with_field(OF_FILE, true).await)?.map(|page| page.id)
        } else {
            // An earlier title leads to a page only if no file has its present one.
            let id = self.by_title.get(&card.title.to_lowercase()).cloned();
            id.filter(|id| {
                let title = self.listed[id].title.to_lowercase();
                let mut cards = self.disk.files.values().filter_map(|file| file.card.as_ref().ok());
                title == card.title.to_lowercase() || cards.all(|other| other.title.to_lowercase() != title)
            })
        };
        let Some(id) = id.filter(|id| !self.taken.contains(id)) else { return Ok(Found::Nothing) };
        Ok(match self.load(&id).await? {
            Found::Stored(stored) if is_mirror || stored.card.file.is_empty() => Found::Stored(stored),
            _ => Found::Nothing,
        })
    }

    async fn load(&mut self, id: &str) -> Result<Found> {
        let beakr = self.beakr;
        if !self.listed.contains_key(id) {
            if self.archived.is_none() {
                let listed = beakr.knowledge().pages().project_id(self.folder.project_id()).archived(true).limit(200);
                self.archived = Some(listed.stream().all().await?.into_iter().map(|page| page.id).collect());
            }
            if self.archived.as_ref().is_some_and(|archived| archived.contains(id)) {
                return Ok(Found::Archived);
            }
        }
        let Some(page) = if_present(beakr.knowledge().page(id).await)? else { return Ok(Found::Nothing) };
        let records: Vec<_> = source_rows(beakr, id).await?.iter().map(render::page_source).collect();
        // Each request sees its own moment, and the keys in one revision may name nothing in the next.
        if beakr.knowledge().page(id).await?.revision != page.revision {
            return Err(Error::failed("The card keeps being changed.").with_code("page_changed"));
        }
        let (own, mut private) = (page.extra.get("file_id").and_then(Value::as_str), HashSet::new());
        let cited: Vec<_> =
            records.iter().filter_map(|record| record["location"]["file_id"].as_str()).chain(own).collect();
        for file in cited {
            if !self.is_private.contains_key(file) {
                let found = if_present(beakr.files().get(file).await)?;
                self.is_private.insert(file.into(), found.is_some_and(|it| it.artifact_type.as_str() == "transcript"));
            }
            private.extend(self.is_private[file].then(|| file.to_owned()));
        }
        Ok(match own.is_some_and(|file| private.contains(file)) {
            true => Found::Nothing,
            false => Found::Stored(Stored::new(page, records, &private).into()),
        })
    }
}

/// Whether `card` has a section or a row that `base` has not. To delete it would lose that.
fn is_edited(card: &Card, base: &Parts) -> bool {
    card.parts().iter().any(|(key, part)| (is_content(key) || key == "summary") && base.get(key) != Some(part))
}
