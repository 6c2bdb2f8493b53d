//! Which files no longer hold, and what took their place. Names are resolved at each search, so files may come in any order.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use beakr_readers::{
    standing::{Mention, Status},
    terms::slug,
};
use beakr_sdk::flows::spelling::composed;
use beakr_sdk::text;
use percent_encoding::percent_decode_str;
use regex::Regex;

use super::scores::Ranked;
use crate::{
    Result,
    store::{Claimant, Db, base_name},
};

/// What a passage that no longer holds keeps of its score.
const OUTDATED_WEIGHT: f64 = 0.7;
/// Each step along a line of successors gains this, which keeps them in order.
const STEP: f64 = 1.01;
const LABEL_CHARS: usize = 200;

/// `0007-title`, `ADR-7`, `#7` and `7. Title`, but not `7 May` or `2026-05-07`.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"(?:(?i:m?adr|rfc|pep|decision|record)|[A-Z]{2,5})[-_ #]*(\d{1,5})(?:\D|$)";
    Regex::new(&format!(r"^(?:{named}|#?(?:(0\d{{1,4}})(?:\D|$)|(\d{{1,5}})(?:$|[-_.:]\D)))")).expect("a valid pattern")
});

#[derive(Default)]
struct Entry {
    status: Status,
    /// The ids of the files that took its place.
    successors: Vec<String>,
    /// Those, and any that are not here, in words.
    named: Vec<String>,
}

/// The files that no longer hold, by id.
#[derive(Default)]
pub struct Outdated(HashMap<String, Entry>);

/// What other files may call the one at `path`.
pub fn names_of(path: &str, title: &str, aliases: &[String]) -> Vec<String> {
    let names = [stem(path), title].into_iter().chain(aliases.iter().map(String::as_str));
    let numbers = number(stem(path)).or_else(|| number(title));
    names.map(slug).chain(numbers).filter(|name| !name.is_empty()).collect()
}

impl Outdated {
    pub fn among(db: &Db, projects: &[String]) -> Result<Self> {
        let (claimants, mut all) = (db.claimants(projects)?, HashMap::<String, Entry>::new());
        let dates: HashMap<_, _> = claimants.iter().filter_map(|it| Some((&it.id, it.said.date.as_ref()?))).collect();
        let mut successions = Vec::new();
        for file in &claimants {
            if file.said.status != Status::Current {
                all.entry(file.id.clone()).or_default().status = file.said.status;
            }
            for mention in &file.said.superseded_by {
                match resolve(db, file, mention)? {
                    Some((new, path)) => successions.push((file.id.clone(), new, path)),
                    None => all.entry(file.id.clone()).or_default().named.push(mention.words.clone()),
                }
            }
            if !matches!(file.said.status, Status::Proposed | Status::Rejected) {
                for mention in &file.said.supersedes {
                    let old = resolve(db, file, mention)?;
                    successions.extend(old.map(|(old, _)| (old, file.id.clone(), file.path.clone())));
                }
            }
        }
        let pairs: HashSet<_> = successions.iter().map(|(old, new, _)| (old, new)).collect();
        for (old, new, path) in &successions {
            // Of two that each claim the other's place, the later holds.
            if pairs.contains(&(new, old)) && dates.get(old) > dates.get(new) {
                continue;
            }
            let entry = all.entry(old.clone()).or_default();
            if !entry.successors.contains(new) {
                let named = dates.get(new).map_or_else(|| path.clone(), |day| format!("{path} of {day}"));
                entry.named.insert(entry.successors.len(), named);
                entry.successors.push(new.clone());
            }
        }
        Ok(Self(all))
    }

    /// Whether the file once held, and is now superseded or deprecated.
    pub fn has_lapsed(db: &Db, file: &str) -> Result<bool> {
        if db.memo.get().is_none() {
            _ = db.memo.set(Box::new(Self::among(db, &db.project_ids()?)?));
        }
        let entry = db.memo.get().and_then(|memo| memo.downcast_ref::<Self>()?.0.get(file));
        Ok(entry.is_some_and(|it| !it.named.is_empty() || !matches!(it.status, Status::Proposed | Status::Rejected)))
    }

    pub fn files(&self) -> Vec<&String> {
        self.0.keys().collect()
    }

    /// Such as `superseded by adr/0007-postgres.md`, if the file no longer holds.
    pub fn label(&self, file: &str) -> Option<String> {
        let Entry { status, successors, named } = self.0.get(file)?;
        let named = if successors.is_empty() { named } else { &named[..successors.len()] };
        let label = match status {
            _ if !named.is_empty() => format!("superseded by {}", named.join(", ")),
            Status::Deprecated => "deprecated".into(),
            Status::Rejected => "rejected".into(),
            Status::Proposed => "only proposed".into(),
            _ => "superseded".into(),
        };
        Some(text::clip(&text::one_line(&label), LABEL_CHARS))
    }

    /// Lowers what no longer holds. A successor that matches at all takes its place, though it has other words.
    pub(super) fn lower(&self, db: &Db, ranked: &mut Ranked) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let files: Vec<_> = self.0.iter().flat_map(|(old, entry)| entry.successors.iter().chain([old])).collect();
        let file_of: HashMap<_, _> = db.passages_by_file(&files)?.into_iter().collect();
        let mut best = HashMap::<&String, (usize, f64)>::new();
        for (at, (id, score)) in ranked.iter().enumerate() {
            let Some(file) = file_of.get(id) else { continue };
            if best.get(file).is_none_or(|(_, most)| score > most) {
                best.insert(file, (at, *score));
            }
        }
        // A successor that matches only by its title is best shown by what it decides, and not by the word "Accepted".
        let successors: HashSet<_> = self.0.values().flat_map(|entry| &entry.successors).collect();
        for (file, (at, _)) in best.iter_mut().filter(|(file, _)| successors.contains(*file)) {
            let heading = |at: usize| db.passage(ranked[at].0).map(|passage| passage.heading.to_lowercase());
            if heading(*at)?.ends_with("status") {
                let own = (0..ranked.len()).filter(|other| other != at && file_of.get(&ranked[*other].0) == Some(file));
                let own = own.map(|at| Ok((!heading(at)?.contains("decision"), at))).collect::<Result<Vec<_>>>()?;
                *at = own.into_iter().min().map_or(*at, |(_, at)| at);
            }
        }
        for (old, (_, score)) in &best {
            let (mut seen, mut next) = (HashSet::from([*old]), vec![(*old, *score)]);
            while let Some((file, score)) = next.pop() {
                if let Some((at, _)) = best.get(file).filter(|_| file != *old) {
                    ranked[*at].1 = ranked[*at].1.max(score);
                }
                let successors = self.0.get(file).into_iter().flat_map(|entry| &entry.successors);
                next.extend(successors.filter(|new| seen.insert(*new)).map(|new| (new, score * STEP)));
            }
        }
        let outdated =
            ranked.iter_mut().filter(|(id, _)| file_of.get(id).is_some_and(|file| self.0.contains_key(file)));
        outdated.for_each(|(_, score)| *score *= OUTDATED_WEIGHT);
        Ok(())
    }
}

/// The id and path of the file that `from` means. None if there is none, or two are as likely.
fn resolve(db: &Db, from: &Claimant, mention: &Mention) -> Result<Option<(String, String)>> {
    let address = percent_decode_str(mention.address.split(['#', '?']).next().unwrap_or_default()).decode_utf8_lossy();
    let target = &*composed(if address.is_empty() { &mention.words } else { &address });
    let here = folders(&from.path);
    let is_remote = target.contains("://");
    // On the web, only a numbered record's name is its own: any site has a README.
    let by_file = Some(slug(stem(target))).filter(|_| !is_remote || number(stem(target)).is_some());
    let by_words = [Some(slug(&mention.words)), number(&mention.words)].into_iter().flatten().filter(|_| !is_remote);
    let mut within = if is_remote { Vec::new() } else { folders(target) };
    let climbs = within.iter().filter(|name| **name == "..").count();
    within.retain(|name| !matches!(*name, "" | "." | ".."));
    let exact = [&here[..here.len().saturating_sub(climbs)], &within].concat();
    for name in by_file.into_iter().chain(by_words) {
        let mut found = db.files_called(&from.project, &name)?;
        // Each folder of records counts from 1, and may have another inside it for the old ones.
        let is_near = |there: &[&str]| {
            there.len().abs_diff(here.len()) <= 1 && (there.starts_with(&here) || here.starts_with(there))
        };
        found.retain(|(id, path)| {
            let there = folders(path);
            *id != from.id
                && (there.ends_with(&within) || there == exact)
                && (!name.starts_with('#') || is_near(&there))
        });
        let distance = |(_, path): &(String, String)| {
            let there = folders(path);
            let shared = there.iter().zip(&here).take_while(|(a, b)| a == b).count();
            (there != exact, Reverse(shared), there.len(), base_name(path) != base_name(target))
        };
        found.sort_by_key(distance);
        match &found[..] {
            [] => {}
            [first, second, ..] if distance(first) == distance(second) => return Ok(None),
            [first, ..] => return Ok(Some(first.clone())),
        }
    }
    Ok(None)
}

fn folders(path: &str) -> Vec<&str> {
    path.rsplit_once('/').map(|(folder, _)| folder.split('/').collect()).unwrap_or_default()
}

fn stem(path: &str) -> &str {
    let is_ending = |ending: &str| ending.len() <= 8 && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
    base_name(path).rsplit_once('.').filter(|(_, ending)| is_ending(ending)).map_or(base_name(path), |(stem, _)| stem)
}

/// The number that a record's name starts with, as `#7`.
fn number(name: &str) -> Option<String> {
    let found = NUMBER.captures(name)?;
    Some(format!("#{}", found.iter().skip(1).flatten().next()?.as_str().trim_start_matches('0')))
}
