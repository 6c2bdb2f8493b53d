//! Finds what a project's pages say on the strength of words that have since changed or gone.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    citation::Citation,
    editing::source_rows,
    rows::{Row, Table, cells},
};
use crate::{
    Beakr, Call, Error, ErrorKind, Result, api,
    flows::{citations, installation::Installation},
    models::{WikiPageList, WikiPageSummary, WikiWriteResult},
    render::{self, Stale},
    text,
};

const AT_ONCE: usize = 8;
/// What an installation may take to list fewer pages, the best first. One that only mirrors a file is never stale.
const FILTERS: [&str; 2] = ["only_stale", "only_written"];
const TEXT_CHARS: usize = 300;

/// A row or line of a page, and the source that no longer stands behind it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StaleLine {
    /// The page.
    pub page_id: String,
    /// Its title.
    pub page: String,
    /// The section.
    pub section_id: String,
    /// What the page says: `attribute: value` for a row.
    pub text: String,
    /// The file, and the place in it.
    pub source: String,
    /// What happened to the file.
    pub state: Stale,
    /// What the file said then.
    pub excerpt: Option<String>,
    /// The passage that is most like that now, if the server says.
    pub now: Option<String>,
    /// For a row that has no other source: it, and the key of that passage.
    #[serde(skip)]
    renewal: Option<(Table, Row, String)>,
}

impl StaleLine {
    /// The source with its state, and what it said then and says now, on a line each.
    pub fn evidence(&self) -> Vec<String> {
        let said = [("Then", &self.excerpt), ("Now", &self.now)].into_iter();
        let said = said.filter_map(|(when, words)| Some(format!("{when}: {}", text::one_line(words.as_ref()?))));
        [format!("{} [{}]", self.source, self.state.words())].into_iter().chain(said).collect()
    }

    /// Whether it is a row with one source, of which there is a passage to cite in place of the old one.
    pub fn can_be_confirmed(&self) -> bool {
        self.renewal.is_some()
    }

    /// Has the row cite [`now`](Self::now), and accepts that change. It fails with a conflict if the file has changed
    /// again meanwhile.
    pub async fn confirm(&self, beakr: &Beakr) -> Result<()> {
        let unfit = || Error::usage("Only a row with one source that is still there can be confirmed.");
        let (table, row, key) = self.renewal.as_ref().ok_or_else(unfit)?;
        let call = Call::new(&api::kb::EDIT_ROWS)
            .with("page", &self.page_id)
            .with("table", table.title().to_lowercase())
            .with("old_rows", [table.line(row)])
            .with("rows", [json!({"evidence": citations::token(key)})])
            .with("rationale", "It still holds after its source changed.");
        let staged = beakr.execute(&call).await?.json::<WikiWriteResult>()?;
        // The proposal has fixed its words by now, so a check after it leaves no gap.
        let now = on_page(beakr, self.page_id.clone()).await?;
        if !now.iter().any(|line| (&line.now, &line.renewal) == (&self.now, &self.renewal))
            && let Some(id) = &staged.proposal_id
        {
            beakr.knowledge().dismiss_proposal(id).await?;
            let message = format!("{} has changed again since it was shown.", self.source);
            return Err(Error::new(ErrorKind::Conflict, message).with_code("source_changed").with_fix("read it again"));
        }
        staged.accept(beakr).await.map(drop)
    }
}

/// The stale lines of some pages, and where the next pages start.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StaleBatch {
    /// In the order of the pages.
    pub lines: Vec<StaleLine>,
    /// The cursor of the next batch. Until there is none, an empty batch does not mean that nothing is stale.
    pub next: Option<String>,
}

/// Every stale line of one project, or of the pages that are listed with none, in the order of the pages.
pub async fn stale(beakr: &Beakr, project_id: Option<&str>) -> Result<Vec<StaleLine>> {
    stale_at(beakr, &Installation::load(beakr, None).await, project_id).await
}

/// As [`stale`], for a caller that knows the installation already.
pub async fn stale_at(beakr: &Beakr, installation: &Installation, project_id: Option<&str>) -> Result<Vec<StaleLine>> {
    let call = pages_to_check(beakr, installation, project_id);
    on_pages(beakr, beakr.transport().rows(call.with("limit", 200)).all().await?).await
}

/// As [`stale`], for a caller that cannot wait for a whole project. It checks `most` pages from `cursor` on.
pub async fn stale_batch(
    beakr: &Beakr,
    installation: &Installation,
    project_id: &str,
    cursor: Option<&str>,
    most: usize,
) -> Result<StaleBatch> {
    let call = pages_to_check(beakr, installation, Some(project_id)).with("limit", most);
    let call = cursor.into_iter().fold(call, |call, cursor| call.with("cursor", cursor));
    let WikiPageList { data, next_cursor, has_more, .. } = beakr.execute(&call).await?.json()?;
    Ok(StaleBatch { lines: on_pages(beakr, data).await?, next: next_cursor.filter(|_| has_more) })
}

fn pages_to_check(beakr: &Beakr, installation: &Installation, project_id: Option<&str>) -> Call {
    let request = project_id.into_iter().fold(beakr.knowledge().pages(), |request, id| request.project_id(id));
    let filter = FILTERS.into_iter().find(|filter| installation.lists(&api::knowledge::PAGES, filter));
    filter.into_iter().fold(request, |request, filter| request.with_field(filter, true)).into_call()
}

async fn on_pages(beakr: &Beakr, pages: Vec<WikiPageSummary>) -> Result<Vec<StaleLine>> {
    stream::iter(pages).map(|page| on_page(beakr, page.id)).buffered(AT_ONCE).try_concat().await
}

async fn on_page(beakr: &Beakr, id: String) -> Result<Vec<StaleLine>> {
    let records = source_rows(beakr, &id).await?.iter().map(render::page_source).collect::<Vec<_>>();
    let records: Vec<_> = records.iter().filter_map(|record| Some((record, Stale::of(record)?))).collect();
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let page = beakr.knowledge().page(id).await?;
    let (sections, mut found) = (page.content_sections(), Vec::new());
    let mut citing = HashMap::<_, Vec<_>>::new();
    for (section, line) in sections.iter().flat_map(|section| section.body.lines().map(move |line| (section, line))) {
        for key in HashSet::<_>::from_iter(citations::keys(line)) {
            citing.entry((&*section.id, key)).or_default().push(line);
        }
    }
    for (record, state) in records {
        let said = |value: &Value| value.as_str().map(String::from);
        let section_id = said(&record["section"]["id"]).unwrap_or_default();
        let section = sections.iter().find(|section| section.id == section_id);
        let own = record["citation_key"].as_str().and_then(|key| citing.get(&(&*section_id, key)));
        let mut lines: Vec<_> = own.into_iter().flatten().map(|line| (claim(line), *line)).collect();
        // A citation on a line of its own, or in no line, stands behind its whole section.
        if lines.iter().all(|(text, _)| text.is_empty()) {
            lines = vec![(section.map_or_else(String::new, |section| claim(&section.body)), "")];
        }
        let citation = Citation::read(record);
        let renewal = |line: &str| {
            let table = Table::of_section(&section_id)?;
            Some((
                table,
                table.parse(line).filter(|_| citations::keys(line).count() == 1)?,
                said(&record["now"]["key"])?,
            ))
        };
        found.extend(lines.into_iter().map(|(text, line)| StaleLine {
            page_id: page.id.clone(),
            page: page.title.clone(),
            section_id: section_id.clone(),
            text,
            source: citation.heading.clone(),
            state,
            excerpt: citation.excerpt.clone(),
            now: citation.now.clone(),
            renewal: renewal(line),
        }));
    }
    Ok(found)
}

fn claim(line: &str) -> String {
    let line = citations::without_tokens(line);
    let words = match cells(&line).filter(|_| !line.trim().contains('\n')).as_deref() {
        Some([name, value, ..]) => format!("{name}: {value}"),
        _ => line.trim_start_matches("- ").into(),
    };
    text::clip(&text::one_line(&words), TEXT_CHARS)
}
