//! Tells which file is which card. A file holds no id, and may have been moved, retitled or both.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{card::Card, disk::Disk, evidence::digest, merge::is_content, record::Entry};
use crate::Error;

/// Gives each entry the path that its file has now, and each new file an entry. An entry whose file is gone keeps a
/// path that `disk` lacks. A second file for one card is refused.
pub(super) fn pair(entries: &mut Vec<Entry>, disk: &mut Disk) {
    refuse_twins(entries, disk);
    let cards: BTreeMap<_, _> =
        disk.files.iter().filter_map(|(path, file)| Some((path, file.card.as_ref().ok()?))).collect();
    let by_identity: HashMap<_, _> = cards.iter().map(|(path, card)| (digest(&card.identity()), *path)).collect();
    let (mut claimed, mut paths) = (HashSet::new(), vec![None; entries.len()]);
    for by_path in [false, true] {
        for (entry, path) in entries.iter().zip(&mut paths).filter(|(_, path)| path.is_none()) {
            let found = if by_path {
                disk.files.get_key_value(&entry.path).map(|it| it.0)
            } else {
                by_identity.get(&entry.identity).copied()
            };
            *path = found.filter(|path| claimed.insert(*path));
        }
    }
    let mut lost = HashMap::<_, Vec<_>>::new();
    for (at, entry) in entries.iter().enumerate().filter(|(at, _)| paths[*at].is_none()) {
        entry.base.iter().filter(|(key, _)| is_content(key)).for_each(|part| lost.entry(part).or_default().push(at));
    }
    let mut new = Vec::new();
    for (path, card) in cards.into_iter().filter(|(path, _)| !claimed.contains(path)) {
        match most_like(card, &lost, entries).filter(|at| paths[*at].is_none()) {
            Some(at) => paths[at] = Some(path),
            None => new.push(Entry { path: path.clone(), ..Entry::default() }),
        }
    }
    for (entry, path) in entries.iter_mut().zip(paths) {
        match path {
            Some(path) => entry.path.clone_from(path),
            None if disk.files.contains_key(&entry.path) => entry.path = format!("{} (replaced)", entry.path),
            None => {}
        }
    }
    entries.append(&mut new);
}

/// The entry that shares more than half of all their sections and rows with `card`.
fn most_like(card: &Card, lost: &HashMap<(&String, &String), Vec<usize>>, entries: &[Entry]) -> Option<usize> {
    if lost.is_empty() {
        return None;
    }
    let (mut parts, mut shared) = (card.parts(), BTreeMap::<usize, usize>::new());
    parts.retain(|key, _| is_content(key));
    parts.iter().filter_map(|part| lost.get(&part)).flatten().for_each(|at| *shared.entry(*at).or_default() += 1);
    let (at, shared) = shared.into_iter().max_by_key(|(_, shared)| *shared)?;
    let all = parts.len() + entries[at].base.keys().filter(|key| is_content(key)).count() - shared;
    (shared * 2 > all).then_some(at)
}

fn refuse_twins(entries: &[Entry], disk: &mut Disk) {
    let known: HashSet<_> = entries.iter().map(|entry| (&entry.path, &*entry.identity)).collect();
    let mut files = Vec::from_iter(
        disk.files
            .iter_mut()
            .filter_map(|(path, file)| Some((digest(&file.card.as_ref().ok()?.identity()), path, file))),
    );
    // A copy is likely to have the longer name.
    files.sort_by_key(|(identity, path, _)| (!known.contains(&(*path, identity)), path.len()));
    let mut first = HashMap::new();
    for (identity, path, file) in files {
        let other = *first.entry(identity).or_insert(path);
        if other != path {
            file.card = Err(Error::usage(format!("{other} is the same card. Give one of them another title.")));
        }
    }
}
