//! Finds what a project's pages say on the strength of files that have since changed or gone.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::Value;

use super::{editing::source_rows, rows::cells};
use crate::{
    Beakr, Result,
    flows::citations,
    render::{self, Source, Stale},
    text,
};

const AT_ONCE: usize = 8;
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
}

/// Every stale line of one project, or of the pages that are listed with none, in the order of the pages.
pub async fn stale(beakr: &Beakr, project_id: Option<&str>) -> Result<Vec<StaleLine>> {
    let request = project_id.into_iter().fold(beakr.knowledge().pages(), |request, id| request.project_id(id));
    let pages = request.limit(200).stream().all().await?;
    let each = stream::iter(pages).map(|page| on_page(beakr, page.id)).buffered(AT_ONCE);
    each.try_concat().await
}

async fn on_page(beakr: &Beakr, id: String) -> Result<Vec<StaleLine>> {
    let records = source_rows(beakr, &id).await?.iter().map(render::page_source).collect::<Vec<_>>();
    let records: Vec<_> = records.iter().filter_map(|record| Some((record, Stale::of(record)?))).collect();
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let page = beakr.knowledge().page(id).await?;
    let (sections, mut found) = (page.content_sections(), Vec::new());
    for (record, state) in records {
        let said = |value: &Value| value.as_str().map(String::from);
        let section_id = said(&record["section"]["id"]).unwrap_or_default();
        let section = sections.iter().find(|section| section.id == section_id);
        let cites = |line: &&str| citations::keys(line).any(|key| record["citation_key"] == key);
        let citing = section.into_iter().flat_map(|section| section.body.lines()).filter(cites);
        let mut lines: Vec<_> = citing.map(claim).collect();
        // A citation on a line of its own, or in no line, stands behind its whole section.
        if lines.iter().all(String::is_empty) {
            lines = vec![section.map_or_else(String::new, |section| claim(&section.body))];
        }
        let mut source = Source::gather(std::slice::from_ref(record)).remove(0);
        source.stale = None;
        found.extend(lines.into_iter().map(|text| StaleLine {
            page_id: page.id.clone(),
            page: page.title.clone(),
            section_id: section_id.clone(),
            text,
            source: source.heading(),
            state,
            excerpt: said(&record["evidence"]["excerpt"]),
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
