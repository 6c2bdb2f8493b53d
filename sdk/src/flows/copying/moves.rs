//! Pairs the files that are gone with those that are new.

use std::collections::{HashMap, HashSet};

use super::{
    ancestry::{text_here, text_there},
    changes::Action,
    compare::{Cause, Comparison, Removal},
};
use crate::{
    Beakr,
    flows::{tree, upload::item::Item},
};

/// A file is compared with no more than this many of the same name or heading.
const MAX_COMPARED: usize = 50;
/// As in git.
const SAME_FILE_SHARE: f64 = 0.5;

impl Comparison {
    pub(super) async fn find_moves(&mut self, beakr: &Beakr) {
        let (can_move, copies) = (self.can_move(), HashSet::<_>::from_iter(self.conflicts.values()));
        let new = self.sendings.iter().filter(|it| it.action == Action::Added && !copies.contains(&it.item.path));
        let mut new: Vec<_> = new.map(|sending| &sending.item).collect();
        let mut gone = HashMap::<_, Vec<_>>::new();
        for removal in self.removals.iter_mut().rev().filter(|removal| removal.cause == Cause::Gone) {
            gone.entry(removal.sha256.clone()).or_default().push(removal);
        }
        new.retain(|item| {
            let Some(same) = gone.get_mut(&item.sha256).filter(|same| !same.is_empty()) else { return true };
            let at = same.iter().rev().take(MAX_COMPARED).position(|removal| name(&removal.path) == name(&item.path));
            same.remove(same.len() - 1 - at.unwrap_or(0)).moves_to = Some(item.path.clone());
            false
        });
        let mut gone: Vec<_> = gone.into_values().flatten().collect();
        gone.sort_by(|a, b| a.path.cmp(&b.path));
        if can_move && !gone.is_empty() && !new.is_empty() {
            pair_edited(beakr, gone, &new).await;
        }
    }
}

/// A file that was also edited keeps half of its text, and its name or its heading. Two that are only made from one
/// template have neither in common.
async fn pair_edited(beakr: &Beakr, gone: Vec<&mut Removal>, new: &[&Item]) {
    let mut alike = HashMap::<String, Vec<usize>>::new();
    for (at, item) in new.iter().enumerate() {
        let Some(text) = text_here(item).await else { continue };
        [name(&item.path), heading(&text)].into_iter().for_each(|key| alike.entry(key.into()).or_default().push(at));
    }
    let mut taken = HashSet::new();
    for removal in gone {
        let Some(old) = text_there(beakr, &removal.file, None).await else { continue };
        let candidates = [name(&removal.path), heading(&old)].into_iter().filter_map(|key| alike.get(key)).flatten();
        let candidates: Vec<_> = candidates.filter(|at| !taken.contains(*at)).take(MAX_COMPARED).copied().collect();
        let mut best = (SAME_FILE_SHARE, None);
        for at in candidates {
            let share = text_here(new[at]).await.map_or(0.0, |text| share(&old, &text));
            best = if share > best.0 { (share, Some(at)) } else { best };
        }
        removal.moves_to = best.1.filter(|at| taken.insert(*at)).map(|at| new[at].path.clone());
    }
}

fn name(path: &str) -> &str {
    tree::split(path).1
}

fn heading(text: &str) -> &str {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .clone()
        .find(|line| ["# ", "title:", "title ="].iter().any(|start| line.starts_with(start)))
        .or(lines.next())
        .unwrap_or_default()
}

/// The share of the longer text that stands on lines which both have.
fn share(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|text| text.lines().map(str::trim).collect::<HashSet<_>>());
    let [shared, a, b] = [&(&a & &b), &a, &b].map(|lines| lines.iter().map(|line| line.len()).sum::<usize>());
    shared as f64 / a.max(b).max(1) as f64
}
