//! Merges a card into its counterpart, by row and by section.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::evidence::{Cited, Spelled, words};
use crate::{
    flows::{
        cards::{Section, Table, cells, is_rule},
        copying::{Changed, changed},
    },
    models::WikiPageDetail,
    text,
};

/// The parts of a card that are not in its sections.
const HEAD: [&str; 3] = ["title", "summary", "parent"];
const DATES: [&str; 3] = ["event_start", "event_end", "date_precision"];

/// What each part of a card was at the last copy, here and there. Its keys and values are digests.
pub(super) type Parts = BTreeMap<String, (String, String)>;
/// Changes to [`Parts`].
pub(super) type Update = BTreeMap<String, Option<(String, String)>>;

/// The merging of one card.
#[derive(Default)]
pub(super) struct Merge {
    /// The parts that are yet to be judged.
    base: Parts,
    /// What the base should say already.
    pub learned: Update,
    /// What it should say once the merged card is accepted.
    pub offered: Update,
    /// What both ends have changed.
    pub collisions: Vec<String>,
    /// It leaves out what collides, so that the rest can be accepted with no review.
    pub is_cautious: bool,
    /// The changes that a reviewer has dismissed, and whether any of them has come up again.
    pub dismissed: Update,
    pub was_dismissed: bool,
    pub losses: Vec<String>,
}

pub(super) fn digest(text: &str) -> String {
    text::hex(&Sha256::digest(text)[..8])
}

impl Merge {
    pub fn from(base: Parts, is_cautious: bool) -> Self {
        Self { base, is_cautious, ..Self::default() }
    }

    /// Which side has changed the part called `key`. `ours` is its state here, and the words that it has there.
    fn judge(&mut self, key: &str, ours: Option<(&str, &str)>, theirs: Option<&str>) -> Changed {
        let (key, theirs) = (digest(key), theirs.map(digest));
        let now = ours.map(|(state, words)| (digest(&format!("{state}{words}")), digest(words)));
        let base = self.base.remove(&key);
        let verdict =
            changed(base.as_ref().map(|(here, there)| (here, there)), now.as_ref().map(|it| &it.0), theirs.as_ref());
        let says_the_same = now.as_ref().map(|it| &it.1) == theirs.as_ref();
        match verdict {
            Changed::Both | Changed::There if says_the_same => {
                self.learned.insert(key, now);
                return Changed::Neither;
            }
            Changed::Here | Changed::Both => {
                // No text has the empty digest, so theirs is never again taken for the one that we left.
                let now = now.map(|(here, there)| (here, if verdict == Changed::Here { there } else { String::new() }));
                if self.dismissed.get(&key) == Some(&now) {
                    self.was_dismissed = true;
                    return Changed::Neither;
                }
                self.offered.insert(key, now);
            }
            Changed::Neither | Changed::There => {}
        }
        verdict
    }

    /// Notes that both ends have changed the part called `key`. Says whether ours is to stand beside theirs now.
    fn collide(&mut self, key: &str, what: String) -> bool {
        self.collisions.push(what);
        if self.is_cautious {
            self.offered.remove(&digest(key));
        }
        !self.is_cautious
    }

    /// Whether our title, summary or parent is to replace theirs.
    pub fn takes(&mut self, name: &str, ours: &str, theirs: &str) -> bool {
        let is_new = !self.base.contains_key(&digest(name));
        let theirs = Some(theirs).filter(|theirs| !is_new || !theirs.is_empty() || ours.is_empty());
        let verdict = self.judge(name, Some((ours, ours)), theirs);
        if verdict == Changed::Both {
            self.learned.extend(self.offered.remove_entry(&digest(name)));
            self.collisions.extend((!is_new).then(|| format!("its {name}")));
        }
        verdict == Changed::Here
    }

    /// The whole card for the write door, if it differs from `theirs`.
    pub fn sections(
        &mut self,
        card: &Cited,
        theirs: Option<&WikiPageDetail>,
        ids: &HashMap<String, String>,
    ) -> Option<Vec<Value>> {
        let (all, written) = theirs.map(|page| (page.content_sections(), page.written_sections())).unwrap_or_default();
        let as_it_is = |section: &Section| json!({"id": section.id, "title": section.title, "body": section.body});
        let before: Vec<_> = all.iter().map(as_it_is).collect();
        let (mut merged, ours) = (before.clone(), card.page.written_sections());
        let only_theirs = written.iter().filter(|section| ours.iter().all(|own| own.id != section.id));
        for id in ours.iter().chain(only_theirs).map(|section| &section.id) {
            let [own, their] = [&ours, &written].map(|sections| sections.iter().find(|section| section.id == *id));
            let at = merged.iter().position(|section| section["id"] == *id);
            let replacement = match Table::of_section(id).is_some() {
                true => self.rows(id, card, own, their, ids),
                false => self.prose(id, card, own, their, ids),
            };
            match (replacement, at) {
                (Some(Value::Null), Some(at)) => _ = merged.remove(at),
                (None | Some(Value::Null), _) => {}
                (Some(section), Some(at)) if section["id"] == *id => merged[at] = section,
                (Some(section), _) if merged.iter().any(|other| other["id"] == section["id"]) => {}
                (Some(section), at) => merged.insert(at.map_or(merged.len(), |at| at + 1), section),
            }
        }
        // What is left of the base is gone at both ends.
        let gone = self.base.extract_if(.., |key, _| HEAD.iter().all(|name| digest(name) != *key));
        self.learned.extend(gone.map(|(key, _)| (key, None)));
        (merged != before).then_some(merged)
    }

    /// What is to stand in the place of `theirs`, or beside it. Null removes it.
    fn prose(
        &mut self,
        id: &str,
        card: &Cited,
        ours: Option<&Section>,
        theirs: Option<&Section>,
        ids: &HashMap<String, String>,
    ) -> Option<Value> {
        let dates = DATES.map(|name| card.page.sections.get(id).map_or(&Value::Null, |about| &about[name]));
        let spelled = ours.map(|section| (section, card.spell(&section.body, ids)));
        let said = spelled
            .as_ref()
            .map(|(section, it)| (format!("{}{dates:?}", it.state), format!("{}\n{}", section.title, it.words)));
        let their_words = theirs.map(|section| format!("{}\n{}", section.title, words(&section.body)));
        let verdict = self.judge(id, said.as_ref().map(|(state, words)| (&**state, &**words)), their_words.as_deref());
        if verdict == Changed::Both {
            let title = ours.or(theirs).map(|section| &*section.title).filter(|title| !title.is_empty());
            self.collide(id, title.map_or("its opening".into(), |title| format!("the section \"{title}\"")))
                .then_some(())?;
        }
        let (section, spelled) = match (verdict, spelled) {
            (Changed::Here, None) => return Some(Value::Null),
            (Changed::Here | Changed::Both, Some(spelled)) => spelled,
            _ => return None,
        };
        let id = match verdict == Changed::Both && theirs.is_some() {
            true => format!("{id}_{}", &digest(&spelled.words)[..6]),
            false => id.into(),
        };
        let mut section = self.section(&id, &section.title, vec![spelled]);
        DATES
            .iter()
            .zip(dates)
            .filter(|(_, date)| !date.is_null())
            .for_each(|(name, date)| section[name] = date.clone());
        Some(section)
    }

    /// As [`prose`](Self::prose), for a table. A row is known by its words.
    fn rows(
        &mut self,
        id: &str,
        card: &Cited,
        ours: Option<&Section>,
        theirs: Option<&Section>,
        ids: &HashMap<String, String>,
    ) -> Option<Value> {
        let as_it_is = |line: &str| Spelled { text: line.into(), words: words(line), ..Spelled::default() };
        let own = lines(id, ours.iter().flat_map(|it| it.body.lines()).map(|line| card.spell(line, ids)).collect());
        let mut merged = lines(id, theirs.iter().flat_map(|it| it.body.lines()).map(as_it_is).collect());
        let own_rows: HashMap<_, _> = own.iter().filter_map(|(key, line)| Some((key.clone()?, line))).collect();
        let their_rows: HashMap<_, _> =
            merged.iter().filter_map(|(key, it)| Some((key.clone()?, it.words.clone()))).collect();
        let (mut differs, mut their_names) = (false, Vec::new());
        merged.retain_mut(|(key, line)| {
            let Some(key) = key else { return true };
            let ours = own_rows.get(key);
            match (self.judge(key, ours.map(|it| (&*it.state, &*it.words)), Some(&line.words)), ours) {
                (Changed::Here, _) => {
                    differs = true;
                    ours.map(|ours| line.clone_from(ours)).is_some()
                }
                (Changed::There, None) => {
                    their_names.push(name(&line.words).to_lowercase());
                    true
                }
                _ => true,
            }
        });
        let mut added = Vec::new();
        for (key, line) in own.iter().filter_map(|(key, line)| Some((key.as_ref()?, line))) {
            if their_rows.contains_key(key) {
                continue;
            }
            let verdict = self.judge(key, Some((&line.state, &line.words)), None);
            let rivals = id == Table::Facts.section_id() && their_names.contains(&name(&line.words).to_lowercase());
            // A row that they removed stays away, even if its evidence has changed here.
            let collides = verdict == Changed::Both || (verdict == Changed::Here && rivals);
            let goes = !collides || self.collide(key, format!("the row \"{}\"", text::clip(&name(&line.words), 60)));
            added.extend((goes && verdict == Changed::Here).then(|| line.clone()));
        }
        if !differs && added.is_empty() {
            return None;
        }
        let is_listed = |line: &Spelled| line.text.starts_with(['|', '-']);
        let mut merged: Vec<_> = merged.into_iter().map(|(_, line)| line).collect();
        match merged.iter().rposition(is_listed) {
            Some(last) => _ = merged.splice(last + 1..last + 1, added),
            None => {
                merged.extend((!merged.is_empty()).then(Spelled::default));
                let header = own.iter().filter(|(key, line)| key.is_none() && is_listed(line));
                merged.extend(header.map(|(_, line)| line.clone()).chain(added));
            }
        }
        Some(self.section(id, &theirs.or(ours)?.title, merged))
    }

    fn section(&mut self, id: &str, title: &str, lines: Vec<Spelled>) -> Value {
        let (mut texts, mut citations) = (Vec::new(), Vec::new());
        for line in lines {
            texts.push(line.text);
            self.losses.extend(line.losses);
            line.citations.into_iter().for_each(|new| citations.extend((!citations.contains(&new)).then_some(new)));
        }
        json!({"id": id, "title": title, "body": texts.join("\n"), "citations": citations})
    }
}

/// The lines of a table's section, each with the key of its row. A header, a rule and a blank line have none.
fn lines(section: &str, lines: Vec<Spelled>) -> Vec<(Option<String>, Spelled)> {
    let (mut lines, mut keyed, mut counts) = (lines.into_iter().peekable(), Vec::new(), HashMap::new());
    while let Some(line) = lines.next() {
        let is_row =
            !line.words.is_empty() && !is_rule(&line.text) && !lines.peek().is_some_and(|next| is_rule(&next.text));
        let count = counts.entry(line.words.clone()).and_modify(|count| *count += 1).or_insert(0);
        keyed.push((is_row.then(|| format!("{section} {count} {}", line.words)), line));
    }
    keyed
}

/// The first cell of a row, or all of a finding.
fn name(row: &str) -> String {
    cells(row).and_then(|cells| cells.into_iter().next()).unwrap_or_else(|| row.trim_start_matches("- ").into())
}
