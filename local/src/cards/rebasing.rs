//! Carries a proposal over the revisions that only followed the page's file.

use super::{Page, Section, sums_up};
use crate::{Result, store::Db};

impl Page {
    /// This proposed page, as it would have been made against `current`. None if the two clash.
    pub(super) fn rebase(&self, db: &Db, current: &Page) -> Result<Option<Page>> {
        // Deleting a file for good also takes its text out of the proposals, and what is left of one may not be whole.
        let has_file = db.path_of(current.head.file.as_deref().unwrap_or_default())?.is_some();
        if !has_file || db.was_revised(&current.head.id, self.head.revision)? {
            return Ok(None);
        }
        let base = Self::load_revision(db, current.head.clone(), self.head.revision)?;
        let mut page = self.clone();
        if words(current) == words(&base) {
            for section in page.sections.iter_mut().filter(|section| section.from_file) {
                if let Some(now) = mirror(current).find(|now| now.id == section.id) {
                    section.clone_from(now);
                }
            }
        } else if words(self) == words(&base) {
            page.sections.retain(|section| !section.from_file);
            page.sections.splice(..0, mirror(current).cloned());
        } else {
            return Ok(None);
        }
        if page.name_sections().is_err() {
            return Ok(None);
        }
        if page.head.title == base.head.title {
            page.head.title.clone_from(&current.head.title);
            page.head.previous_titles.clone_from(&current.head.previous_titles);
        }
        if sums_up(&page.head.summary, &base.content()) {
            page.head.summary.clone_from(&current.head.summary);
        }
        page.head.revision = current.head.revision;
        Ok(Some(page))
    }
}

fn mirror(page: &Page) -> impl Iterator<Item = &Section> {
    page.sections.iter().filter(|section| section.from_file)
}

fn words(page: &Page) -> Vec<(&str, &str)> {
    mirror(page).map(|section| (&*section.id, &*section.body)).collect()
}
