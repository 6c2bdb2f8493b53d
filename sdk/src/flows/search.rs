//! Searches Knowledge and the original files at once.

use futures_util::future::join;

use crate::{
    Beakr, Error, Result,
    models::{DocumentsSearchResult, WikiSearchHit, WikiSearchResult},
};

/// The most files that one request to the documents door returns.
pub(super) const DOCUMENTS_PER_REQUEST: usize = 25;

/// What to search for, and where.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Search {
    /// What to look for, in plain words.
    pub query: String,
    /// The project to search; without it, everything readable.
    pub project_id: Option<String>,
    /// The most pages, and the most files. Files stop at 25.
    pub limit: usize,
}

impl Search {
    /// A search of everything readable for five pages and five files.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), project_id: None, limit: 5 }
    }
}

/// The hits of each half, best first. Their scores are on different scales, so they are not mixed.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Hits {
    /// Knowledge pages.
    pub pages: Vec<WikiSearchHit>,
    /// Original files, with their best passages.
    pub documents: Vec<DocumentsSearchResult>,
    /// Whether a higher limit would find more.
    pub has_more: bool,
    /// The half that could not be searched, `Knowledge` or `documents`, and why.
    pub skipped: Option<(&'static str, Error)>,
}

/// Runs both searches side by side. A key or an installation may allow only one, so only two failures are an error.
pub async fn search(beakr: &Beakr, search: &Search) -> Result<Hits> {
    let files = beakr.documents().search(&search.query).limit(search.limit.clamp(1, DOCUMENTS_PER_REQUEST) as i64);
    let files = search.project_id.iter().fold(files, |request, id| request.project_id(id));
    let both = join(pages(beakr, &search.query, search.project_id.as_deref(), search.limit), files.into_future());
    let (pages, files, skipped) = match both.await {
        (Ok(pages), Ok(files)) => (pages, files, None),
        (Ok(pages), Err(error)) => (pages, Default::default(), Some(("documents", error))),
        (Err(error), Ok(files)) => (Default::default(), files, Some(("Knowledge", error))),
        (Err(error), Err(_)) => return Err(error),
    };
    let has_more = pages.has_more || files.coverage.is_some_and(|coverage| coverage.next_offset.is_some());
    Ok(Hits { pages: pages.data, documents: files.results.unwrap_or_default(), has_more, skipped })
}

pub(super) async fn pages(beakr: &Beakr, query: &str, project: Option<&str>, limit: usize) -> Result<WikiSearchResult> {
    let request = beakr.knowledge().search(query).limit(limit.clamp(1, 200) as i64);
    match project {
        Some(id) => request.project_id(id).await,
        None => request.all(true).await,
    }
}
