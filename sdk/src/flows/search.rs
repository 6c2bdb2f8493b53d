//! Searches Knowledge and the original files at once.

use beakr_runtime::Call;
use futures_util::future::join;

use super::{installation::Installation, narrowing::Narrowing};
use crate::{
    Beakr, Error, Result,
    models::{DocumentsResult, DocumentsSearchResult, WikiSearchHit, WikiSearchResult},
};

/// The most files that one request to the documents door returns.
pub(super) const DOCUMENTS_PER_REQUEST: usize = 25;
const UNMARKED: &str = "about and are can did does for from has have how its not that the this was were what when where \
    which who why will with you";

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
    /// A folder and dates to keep to. With a folder, only files are searched.
    pub narrowing: Narrowing,
    /// Asks for speed before the best order, by `Prefer: quick`. The local engine then runs no reranker.
    pub quick: bool,
    /// Gives each hit an `explanation` of its score. It fails with `not_provided` where that is not offered.
    pub explain: bool,
}

impl Search {
    /// A search of everything readable for five pages and five files.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            project_id: None,
            limit: 5,
            narrowing: Narrowing::default(),
            quick: false,
            explain: false,
        }
    }

    /// `call`, with what both halves are asked alike.
    async fn prepared(&self, beakr: &Beakr, call: Call) -> Result<Call> {
        // The contract narrows files by folder, so only dates depend on the installation.
        let mut call = Narrowing { path: None, ..self.narrowing.clone() }.apply(beakr, call).await?;
        if self.quick {
            call.set_header("prefer", "quick");
        }
        if self.explain {
            let installation = Installation::load(beakr, self.narrowing.cache.as_deref()).await;
            installation.require_input(call.operation(), "explain")?;
            call = call.with("explain", true);
        }
        Ok(call)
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
    /// How good the best page is, if the server says: `strong`, `moderate`, `tangential` or `weak`.
    pub match_strength: Option<String>,
    /// What the server says about the pages, such as that all match poorly.
    pub note: Option<String>,
}

impl Hits {
    /// Leaves out each page that was found by the words of a file that is among the hits too.
    pub fn drop_mirrors(&mut self) {
        let files = self.documents.iter().filter_map(|found| found.location.as_ref()?.file_id.as_deref());
        let files: Vec<_> = files.collect();
        self.pages
            .retain(|page| !page.extra.get("file_id").and_then(|id| id.as_str()).is_some_and(|id| files.contains(&id)));
    }

    /// Whether the best file is a better match than the best page, so that a reader should see the files first.
    pub fn files_lead(&self) -> bool {
        let rank = |grade: Option<String>| {
            ["strong", "moderate"].iter().position(|known| grade.as_deref() == Some(known)).unwrap_or(2)
        };
        let best_page = self.pages.first().and_then(|hit| hit.relevance.as_ref().map(ToString::to_string));
        let best_file = self.documents.first().and_then(|found| found.match_.as_ref().map(ToString::to_string));
        rank(best_file) < rank(best_page)
    }
}

/// The words of a query that are worth highlighting in what it found.
#[derive(Debug, Clone)]
pub struct Terms {
    /// The start of each, which other forms of it share.
    starts: Vec<String>,
}

impl Terms {
    /// Leaves out the short and the common words of `query`.
    pub fn new(query: &str) -> Self {
        let query = query.to_lowercase();
        let words = Self::split(&query).map(|(word, _)| word);
        let words = words.filter(|word| word.len() > 2 && !UNMARKED.split(' ').any(|common| common == *word));
        let start = |word: &str| word.chars().take(word.chars().count().saturating_sub(2).max(4)).collect();
        Self { starts: words.map(start).collect() }
    }

    /// All of `text`, as pairs of a word, which may be empty, and the character after it.
    pub fn split(text: &str) -> impl Iterator<Item = (&str, &str)> {
        let is_between = |c: char| !c.is_alphanumeric();
        text.split_inclusive(is_between).map(move |it| it.split_at(it.trim_end_matches(is_between).len()))
    }

    /// Whether `word` is a form of one of them.
    pub fn matches(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        self.starts.iter().any(|start| word.starts_with(start) && (start.len() > 3 || word.len() <= start.len() + 1))
    }
}

/// Runs both searches side by side. A key or an installation may allow only one, so only two failures are an error.
pub async fn search(beakr: &Beakr, search: &Search) -> Result<Hits> {
    let files = beakr.documents().search(&search.query).limit(search.limit.clamp(1, DOCUMENTS_PER_REQUEST) as i64);
    let files = search.project_id.iter().fold(files, |request, id| request.project_id(id));
    let path = &search.narrowing.path;
    let files = search.prepared(beakr, path.iter().fold(files, |request, path| request.path(path)).into_call()).await?;
    let pages = pages_call(beakr, &search.query, search.project_id.as_deref(), search.limit);
    let pages = search.prepared(beakr, pages).await?;
    let both = join(
        async { if path.is_some() { Ok(WikiSearchResult::default()) } else { beakr.execute(&pages).await?.json() } },
        async { beakr.execute(&files).await?.json::<DocumentsResult>() },
    );
    let (pages, files, skipped) = match both.await {
        (Ok(pages), Ok(files)) => (pages, files, None),
        (_, Err(error)) if path.is_some() => return Err(error),
        (Ok(pages), Err(error)) => (pages, Default::default(), Some(("documents", error))),
        (Err(error), Ok(files)) => (Default::default(), files, Some(("Knowledge", error))),
        (Err(error), Err(_)) => return Err(error),
    };
    let has_more = pages.has_more || files.coverage.is_some_and(|coverage| coverage.next_offset.is_some());
    let (match_strength, note) = (pages.match_strength.map(|strength| strength.to_string()), pages.note);
    Ok(Hits {
        pages: pages.data,
        documents: files.results.unwrap_or_default(),
        has_more,
        skipped,
        match_strength,
        note,
    })
}

/// For a caller that picks among the pages itself, so that their order matters little.
pub(super) async fn pages(beakr: &Beakr, query: &str, project: Option<&str>, limit: usize) -> Result<WikiSearchResult> {
    let mut call = pages_call(beakr, query, project, limit);
    call.set_header("prefer", "quick");
    beakr.execute(&call).await?.json()
}

fn pages_call(beakr: &Beakr, query: &str, project: Option<&str>, limit: usize) -> Call {
    let request = beakr.knowledge().search(query).limit(limit.clamp(1, 200) as i64);
    match project {
        Some(id) => request.project_id(id).into_call(),
        None => request.all(true).into_call(),
    }
}
