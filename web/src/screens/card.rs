//! One card: its rows and prose beside their evidence, what links to it, and its history.

use askama::Template;
use beakr_sdk::{
    Result,
    flows::cards::{Citation, FileExcerpt},
    models::{WikiBacklinks, WikiPageDetail, WikiPageRef, WikiRevisions},
};
use serde::Deserialize;

use super::sections::{self, Part, Typesetter};
use crate::{
    address::{Address, Addresses},
    evidence::Evidence,
    page::{Page, Panel, local_time, panel},
    visit::{Visit, given},
};

const BACKLINKS: i64 = 30;
const REVISIONS: i64 = 10;

/// The cursor of each list beside the card.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    backlinks: String,
    history: String,
}

#[derive(Template)]
#[template(path = "card.html")]
struct Card<'a> {
    to: &'a Addresses,
    can_write: bool,
    page: &'a WikiPageDetail,
    /// The id and the first line of the document that it mirrors.
    document: Option<(&'a str, Panel<FileExcerpt>)>,
    parts: Vec<Part>,
    /// What it cites without saying where.
    other_sources: Vec<Evidence>,
    backlinks: Panel<WikiBacklinks>,
    history: Panel<WikiRevisions>,
}

pub async fn show(visit: Visit, query: Query) -> Result<Page> {
    let page = visit.card().await?;
    if let Some(home) = visit.elsewhere(page.project_id.as_deref()) {
        return Ok(Page::Elsewhere(home.card(&page.id)));
    }
    let (beakr, to, sections) = (visit.beakr(), &visit.to, sections::of(&page));
    // The page of a long document has thousands of sources, and each section says its own.
    let is_written = !sections.iter().all(|section| sections::mirrors_a_file(&page, section));
    let cited = async { if is_written { Citation::of_page(beakr, &page.id).await } else { Ok(Vec::new()) } };
    let document = async {
        let file = page.extra.get("file_id")?.as_str()?;
        let read = beakr.documents().read(file).start_line(1).end_line(1).await;
        Some((file, panel(read.map(|read| read.excerpt()))))
    };
    let backlinks = beakr.knowledge().backlinks(&page.id).limit(BACKLINKS);
    let backlinks = given(&query.backlinks).into_iter().fold(backlinks, |request, cursor| request.cursor(cursor));
    let history = beakr.knowledge().revisions(&page.id).limit(REVISIONS);
    let history = given(&query.history).into_iter().fold(history, |request, cursor| request.cursor(cursor));
    let (cited, document, backlinks, history) =
        tokio::join!(cited, document, backlinks.into_future(), history.into_future());
    // Without its sources a stale fact would pass for a sound one, so this failure is the whole screen's.
    let cited = cited?;

    let path = document.as_ref().and_then(|(_, read)| read.as_ref().ok()?.path.as_deref());
    let mut typesetter = Typesetter { page: &page, cited: &cited, to, path, notes_so_far: 0 };
    let parts = sections.iter().map(|section| typesetter.part(section)).collect();
    let is_placed = |citation: &Citation| {
        sections.iter().any(|it| citation.section_id.as_ref() == Some(&it.id) || it.body.contains(&citation.key))
    };
    let card = Card {
        to,
        can_write: visit.site.can_write(),
        page: &page,
        other_sources: cited.iter().filter(|it| !is_placed(it)).map(|it| Evidence::of(it, to)).collect(),
        document,
        parts,
        backlinks: panel(backlinks),
        history: panel(history),
    };
    Ok(Page::new(&page.title, &card))
}

impl Card<'_> {
    fn linked<'p>(&self, pages: &'p [WikiPageRef]) -> Vec<(Address, &'p str)> {
        let link = |page: &'p WikiPageRef| {
            Some((self.to.card(page.id.as_ref().or(page.page_id.as_ref())?), page.title.as_deref()?))
        };
        pages.iter().filter_map(link).collect()
    }

    /// This card, with the next part of one of its lists.
    fn more(&self, list: &str, cursor: Option<&str>) -> Option<Address> {
        self.to.card(&self.page.id).at(list).continued(list, cursor)
    }
}
