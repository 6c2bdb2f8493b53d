//! Decides, for each card, what a pass does with its file and its page.

use std::{collections::HashSet, mem::take};

use super::{
    card::Card,
    disk::stem,
    evidence::digest,
    merge::{Merged, Parts, TITLE, is_content, merge},
    pass::{Found, Pass, is_fatal, is_race},
    record::Entry,
    report::CardAction,
    stored::Stored,
};
use crate::{
    Call, Result,
    api::kb::{ARCHIVE, EDIT},
    flows::cards::UNVERIFIED,
};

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
            Err(error) => {
                let (words, file) = (error.details()["words"].as_str(), self.disk.files.get(path));
                let line =
                    words.zip(file).and_then(|(words, file)| file.text.lines().position(|line| line.contains(words)));
                let message = line.map(|at| format!("Line {}: ", at + 1)).unwrap_or_default() + error.message();
                self.changes.fail(path, &error.with_message(message));
            }
            Ok(()) => {}
        }
        Ok(())
    }

    fn card(&self, path: &str) -> Option<&Card> {
        self.disk.files.get(path)?.card.as_ref().ok()
    }

    fn stamp(&self, revision: i64, card: &Card, text: &str) -> String {
        digest(&format!("{} {revision} {:?} {text}", self.titles, card.aliases))
    }

    async fn write_new(&mut self, id: String) -> Result<Option<Entry>> {
        let Found::Stored(stored) = self.load(&id).await? else { return Ok(None) };
        if stored.card.is_only_a_mirror() {
            return Ok(None);
        }
        let mut entry = Entry { path: self.disk.names.give(&stored.card), page: Some(id), ..Entry::default() };
        self.write(&mut entry, &stored.card, &stored).map(|()| Some(entry))
    }

    /// Makes `card`, which has all of `stored`, the entry's file.
    fn write(&mut self, entry: &mut Entry, card: &Card, stored: &Stored) -> Result<()> {
        let earlier = self.disk.files.get(&entry.path).map(|file| file.text.clone()).unwrap_or_default();
        let old = self.card(&entry.path).cloned();
        let text = if old.as_ref() == Some(card) { earlier.clone() } else { card.replacing(&earlier) };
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
            let [before, after] = [&earlier, &text].map(|text| text.matches(UNVERIFIED).count());
            let change = self.changes.say(&entry.path, CardAction::Written);
            if old.is_some() && after > before {
                change
                    .reason
                    .get_or_insert("A changed value has no evidence of its own, and is marked (unverified).".into());
            }
        }
        (entry.base, entry.identity) = (stored.card.parts(), digest(&card.identity()));
        let is_settled = *card == stored.card && stored.unlinked.is_empty() && card.file.is_empty();
        entry.settled = is_settled.then(|| self.stamp(stored.page.revision, card, &text));
        Ok(())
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
            _ => {
                *entry = Entry::default();
                return Ok(());
            }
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
        if revision.is_some_and(|revision| {
            entry.settled == Some(self.stamp(revision, &file, &self.disk.files[&entry.path].text))
        }) {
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
        let file = file.without_inherited_evidence(&entry.base, &self.disk.files[&entry.path].text);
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
}

/// Whether `card` has a section or a row that `base` has not. To delete it would lose that.
fn is_edited(card: &Card, base: &Parts) -> bool {
    card.parts().iter().any(|(key, part)| (is_content(key) || key == "summary") && base.get(key) != Some(part))
}
