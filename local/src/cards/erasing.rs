//! Takes a deleted file's text out of its page's history, and out of the proposals that quoted that page.

use std::collections::HashSet;

use rusqlite::params;

use super::{MARKER, proposals::Change};
use crate::{
    Result,
    store::{Db, files::File},
};

/// The keys of a proposal's payload that hold the text of pages.
const CONTENTS: [&str; 2] = ["current_content", "proposed_content"];

impl Db {
    /// Deletes it for good, and its page too unless somebody wrote on that.
    pub fn delete_file(&self, file: &File) -> Result<()> {
        if let Some(head) = self.head_of_file(&file.id)? {
            self.detach_proposals(&head.id)?;
            if self.load(head.clone())?.sections.iter().all(|section| section.from_file) {
                self.erase_from_proposals(&head.id, |_| true)?;
                self.run("UPDATE pages SET parent = ? WHERE parent = ?", params![head.parent, head.id])?;
                self.run("DELETE FROM pages WHERE id = ?", [&head.id])?;
            } else {
                self.run("UPDATE pages SET summary = '' WHERE id = ?", [&head.id])?;
                self.withdraw_document(file, &format!("Deleted {}", file.path))?;
                let mut mirrors = HashSet::new();
                self.rewrite_history(&head.id, |sections| {
                    mirrors.extend(sections.extract_if(.., |section| section.from_file).map(|section| section.id));
                })?;
                self.erase_from_proposals(&head.id, |section| mirrors.contains(section))?;
            }
        }
        self.drop_uploads_of(file)?;
        self.run("DELETE FROM files WHERE id = ?", [&file.id]).map(drop)
    }

    /// Makes the proposals for a page independent of its history, which is about to change.
    fn detach_proposals(&self, page: &str) -> Result<()> {
        let sql =
            "SELECT id FROM proposed JOIN proposals ON id = proposal WHERE proposed.page = ? AND base IS NOT NULL";
        self.all::<String>(sql, [page])?
            .iter()
            .try_for_each(|id| self.restate(id, &self.payload(id)?, &self.changes(id)?))
    }

    /// Takes the sections that mirrored its file out of the proposals for a page.
    fn erase_from_proposals(&self, page: &str, is_mirror: impl Fn(&str) -> bool) -> Result<()> {
        let ids: Vec<String> = self.all("DELETE FROM proposed WHERE page = ? RETURNING proposal", [page])?;
        ids.iter().try_for_each(|id| self.erase_from_proposal(id, &is_mirror))
    }

    /// A change to the whole page can no longer be accepted, as the page has moved on. New rows still can.
    fn erase_from_proposal(&self, id: &str, is_mirror: impl Fn(&str) -> bool) -> Result<()> {
        let (mut payload, mut changes) = (self.payload(id)?, self.changes(id)?);
        // One over many pages loses all of their text at once, and not again for each file of a folder.
        let many = changes.len() > 1;
        if many {
            self.run("DELETE FROM proposed WHERE proposal = ?", [id])?;
        }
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
        self.restate(id, &payload, &changes)?;
        self.run("INSERT INTO erased (id) VALUES (?)", [id]).map(drop)
    }
}

/// A page's text from its first marker on, less the sections that are `gone`.
fn without_sections(content: &str, gone: impl Fn(&str) -> bool) -> String {
    let sections = MARKER.captures_iter(content).zip(MARKER.split(content).skip(1));
    sections.filter(|(marker, _)| !gone(&marker[1])).map(|(marker, body)| format!("{}{body}", &marker[0])).collect()
}
