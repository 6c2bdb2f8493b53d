//! Finds each page's counterpart at the other end.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{files::Files, report::Ends};
use crate::{
    Result,
    files::if_present,
    models::{WikiPageDetail, WikiPageSummary},
};

/// Where a page is at the other end.
pub(super) enum Place {
    Nowhere,
    At(Box<WikiPageDetail>),
    /// Somebody archived or deleted it there.
    Removed,
}

/// The pages at the other end.
#[derive(Default)]
pub(super) struct Places {
    archived: HashSet<String>,
    archived_titles: HashSet<String>,
    /// The id of the page that once had each title.
    renamed: HashMap<String, String>,
}

/// The file that `page` was made from.
pub(super) fn file_of(page: &WikiPageDetail) -> Option<&str> {
    page.extra.get("file_id").and_then(Value::as_str)
}

impl Places {
    pub async fn read(ends: &Ends<'_>) -> Result<Self> {
        let Some(target) = ends.target else { return Ok(Self::default()) };
        let list =
            |archived| ends.to.knowledge().pages().project_id(target).archived(archived).limit(200).stream().all();
        let (live, archived) = (list(false).await?, list(true).await?);
        let former = |page: &WikiPageSummary| -> Vec<_> {
            page.previous_titles.iter().flatten().map(|it| it.to_lowercase()).collect()
        };
        let renamed = live.iter().flat_map(|page| former(page).into_iter().map(|title| (title, page.id.clone())));
        Ok(Self {
            renamed: renamed.collect(),
            archived_titles: archived
                .iter()
                .flat_map(|it| former(it).into_iter().chain([it.title.to_lowercase()]))
                .collect(),
            archived: archived.into_iter().map(|page| page.id).collect(),
        })
    }

    /// By the id that was `recorded`, or else by title among the pages that are not `taken`.
    pub async fn find(
        &self,
        ends: &Ends<'_>,
        files: &Files,
        page: &WikiPageDetail,
        recorded: Option<&str>,
        taken: &HashSet<String>,
    ) -> Result<Place> {
        let Some(target) = ends.target else { return Ok(Place::Nowhere) };
        if let Some(id) = recorded {
            let found = if_present(ends.to.knowledge().page(id).await)?.filter(|_| !self.archived.contains(id));
            return Ok(found.map_or(Place::Removed, |found| Place::At(found.into())));
        }
        // Two files may share a heading, and then which gets the plain title is chance.
        let mut titles = vec![page.title.clone()];
        if let Some(path) = file_of(page).and_then(|file| files.paths.get(file)) {
            let suffix = format!(" ({path})");
            titles.push(page.title.strip_suffix(&suffix).map_or(format!("{}{suffix}", page.title), Into::into));
        }
        let wanted = file_of(page).filter(|file| files.paths.contains_key(*file)).map(|file| files.namesakes.get(file));
        for title in &titles {
            let found = if_present(ends.to.knowledge().page_by_title(title).project_id(target).await)?;
            // A title that only looks alike is another card.
            let mut found = found.filter(|found| found.title.to_lowercase() == title.to_lowercase());
            if let Some(id) = self.renamed.get(&title.to_lowercase()).filter(|_| found.is_none()) {
                found = if_present(ends.to.knowledge().page(id).await)?;
            }
            let is_it = |found: &WikiPageDetail| {
                let fits = file_of(found).zip(wanted).is_none_or(|(theirs, ours)| ours.is_some_and(|it| it == theirs));
                fits && !taken.contains(&found.id) && !self.archived.contains(&found.id)
            };
            if let Some(found) = found.filter(is_it) {
                return Ok(Place::At(found.into()));
            }
        }
        Ok(if self.archived_titles.contains(&page.title.to_lowercase()) { Place::Removed } else { Place::Nowhere })
    }
}
