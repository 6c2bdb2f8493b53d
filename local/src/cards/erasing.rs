//! Takes a deleted file's text out of its page's history, and out of the proposals that quoted that page.

use std::collections::HashSet;

use beakr_sdk::flows::citations;

use super::{Page, Section, document::withdraw, proposals::Change};
use crate::{
    Result,
    store::{Db, File},
};

/// The keys of a proposal's payload that hold the text of pages.
const CONTENTS: [&str; 2] = ["current_content", "proposed_content"];

/// Deletes it for good, and its page too unless somebody wrote on that.
pub fn delete_file(db: &Db, file: &File) -> Result<()> {
    if let Some(page) = Page::of_file(db, file)? {
        let (id, proposals) = (&page.head.id, db.proposals_quoting(&page.head.id)?);
        let mut mirrors = HashSet::new();
        // The proposals become independent of the history, which is about to change.
        proposals.iter().try_for_each(|id| db.restate(id, &db.payload(id)?, &db.changes::<Change>(id)?))?;
        if page.is_written() {
            db.clear_summary(id)?;
            withdraw(db, file, &format!("Deleted {}", file.path))?;
            db.rewrite_history(id, |sections: &mut Vec<Section>| {
                mirrors.extend(sections.extract_if(.., |section| section.from_file).map(|section| section.id));
            })?;
        } else {
            db.delete_page(&page.head)?;
        }
        let is_mirror = |section: &str| !page.is_written() || mirrors.contains(section);
        proposals.iter().try_for_each(|id| erase_from_proposal(db, id, is_mirror))?;
    }
    db.delete_file(file)
}

/// Takes the sections that mirrored a file out of a proposal.
///
/// A change to the whole page can no longer be accepted, as the page has moved on. New rows still can.
fn erase_from_proposal(db: &Db, id: &str, is_mirror: impl Fn(&str) -> bool) -> Result<()> {
    let (mut payload, mut changes) = (db.payload(id)?, db.changes(id)?);
    // One over many pages loses all of their text at once, and not again for each file of a folder.
    let many = changes.len() > 1;
    db.forget_quoting(id)?;
    for change in &mut changes {
        if let Change::Put(page) = change {
            page.sections.retain(|section| !many && !section.from_file && !is_mirror(&section.id));
            page.head.summary.clear();
        }
    }
    for (key, value) in payload.as_object_mut().into_iter().flatten() {
        if key == "page_summary" {
            *value = "".into();
        } else if let Some(content) = value.as_str().filter(|_| CONTENTS.contains(&&**key)) {
            *value = without_sections(content, |id| many || is_mirror(id)).into();
        } else if let Some(sections) = value.as_array_mut().filter(|_| key == "sections") {
            sections.retain(|section| !section["id"].as_str().is_some_and(&is_mirror));
        }
    }
    db.restate(id, &payload, &changes)?;
    db.note_erased(id)
}

/// A page's text from its first marker on, less the sections that are `gone`.
fn without_sections(content: &str, gone: impl Fn(&str) -> bool) -> String {
    let kept = citations::sections(content).1.into_iter().filter(|(id, _)| !gone(id));
    kept.map(|(id, body)| citations::marker(id) + body).collect()
}
