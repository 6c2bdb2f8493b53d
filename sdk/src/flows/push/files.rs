//! Copies a project's files.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use super::report::{Ends, Pushed};
use crate::{
    Result,
    flows::{
        copying::{Absence, Action, Cause, Claim, Comparison, Sides},
        tree::{Stored, Tree},
        upload::{Outcome, Upload, Uploaded, item::Item},
    },
};

/// Files are held in memory on their way, so many go in one upload only while they are small.
const GROUP_BYTES: u64 = 64 << 20;

/// The files at both ends, by their ids at this one.
#[derive(Default)]
pub(super) struct Files {
    /// The file at the other end that has the same content.
    pub copies: HashMap<String, String>,
    /// The file at the other end that has the same path, whatever it holds.
    pub namesakes: HashMap<String, String>,
    pub paths: HashMap<String, String>,
    pub transcripts: HashSet<String>,
}

pub(super) async fn push(ends: &Ends<'_>, timeout: Duration, pushed: &mut Pushed) -> Result<Files> {
    let mut here = Tree::load(ends.from, ends.source, None).await?.files_below(ends.from, "").await?;
    let transcripts = here.extract_if(.., |stored| stored.is_transcript()).map(|stored| stored.file.id).collect();
    let (tree, there) = match ends.target {
        Some(target) => {
            let tree = Tree::load(ends.to, target, None).await?;
            let there = tree.files_below(ends.to, "").await?;
            (tree, there)
        }
        None => (Tree::top("", None), Vec::new()),
    };
    let record = ends.record("files");
    let sides = Sides {
        here: here.iter().map(|stored| Item::from_stored(ends.from, stored)).collect(),
        absence: &|_| Absence::Foreign,
        there: &there,
        covers: &|_| true,
        forced: &ends.ours.iter().filter(|path| here.iter().any(|it| it.path == **path)).cloned().collect::<Vec<_>>(),
        base: record.read()?,
        claim: if ends.force { Claim::Forced } else { Claim::Recorded },
        cache: None,
        tree,
        record,
    };
    let mut comparison = Comparison::new(ends.to, sides).await?;
    let can_move = comparison.can_move();
    comparison.removing(|it| !it.claims && (it.cause != Cause::Gone || (can_move && it.moves_to.is_some())));
    (pushed.unchanged_files, pushed.conflicts) = (comparison.unchanged, comparison.conflicts.clone());
    if !comparison.kept.is_empty() {
        pushed
            .left_behind
            .push(format!("Files that only the other end has ({}) are left there.", comparison.kept.len()));
    }
    let newer = |path| format!("{path} was changed or deleted at the other end, and is left so.");
    pushed.left_behind.extend(comparison.behind.iter().map(newer));

    match ends.target.filter(|_| ends.write) {
        Some(target) => send(ends, target, &mut comparison, &here, timeout, pushed).await?,
        None => preview(&comparison, pushed),
    }
    let originals: HashMap<_, _> = comparison.conflicts.iter().map(|(path, copy)| (copy, path)).collect();
    let mut at: HashMap<_, _> = there.iter().map(|stored| (&stored.path, &stored.file.id)).collect();
    for (file, id) in pushed.files.iter().filter_map(|file| Some((file, file.id.as_ref()?))) {
        comparison.same.insert((*originals.get(&file.path).unwrap_or(&&file.path)).clone(), id.clone());
        at.insert(&file.path, id);
    }
    let mut files = Files { transcripts, ..Files::default() };
    for Stored { path, file } in here {
        files.copies.extend(comparison.same.remove(&path).map(|copy| (file.id.clone(), copy)));
        files.namesakes.extend(at.get(&path).map(|id| (file.id.clone(), (*id).clone())));
        files.paths.insert(file.id, path);
    }
    Ok(files)
}

fn preview(comparison: &Comparison, pushed: &mut Pushed) {
    let moved: HashSet<_> = comparison.removals.iter().filter_map(|removal| removal.moves_to.as_ref()).collect();
    pushed.files.extend(comparison.sendings.iter().map(|sending| {
        let outcome = match sending.action {
            _ if moved.contains(&sending.item.path) => Outcome::Moved,
            Action::Updated => Outcome::Versioned,
            Action::Restored => Outcome::Restored,
            _ => Outcome::Created,
        };
        Uploaded { path: sending.item.path.clone(), bytes: sending.item.size, outcome, ..Uploaded::default() }
    }));
}

async fn send(
    ends: &Ends<'_>,
    target: &str,
    comparison: &mut Comparison,
    here: &[Stored],
    timeout: Duration,
    pushed: &mut Pushed,
) -> Result<()> {
    pushed.files = comparison.clear_the_way(ends.to).await?;
    let outside = here.iter().filter(|stored| stored.file.knowledge_status.is_none()).map(|stored| &stored.path);
    let outside: HashSet<_> =
        outside.flat_map(|path| [Some(path), comparison.conflicts.get(path)]).flatten().cloned().collect();
    let mut items: Vec<_> = comparison.sendings.drain(..).map(|sending| sending.item).collect();
    items.sort_by_key(|item| outside.contains(&item.path));
    while let Some(is_outside) = items.first().map(|first| outside.contains(&first.path)) {
        let mut bytes = 0;
        let fits = items.iter().take_while(|item| {
            bytes += item.size;
            bytes <= GROUP_BYTES && outside.contains(&item.path) == is_outside
        });
        let group = items.drain(..fits.count().max(1)).collect();
        let mut report = comparison.send(ends.to, Upload::to(target).knowledge(!is_outside), group).await?;
        report.stopped.take().map_or(Ok(()), Err)?;
        report.wait_indexed(ends.to, timeout, |_| {}).await?;
        pushed.left_behind.append(&mut report.warnings);
        pushed.files.append(&mut report.files);
    }
    comparison.conclude(ends.to)
}
