//! A project at a glance: what waits, its cards, and what changed last.

use askama::Template;
use beakr_sdk::{
    Result,
    flows::cards::StaleBatch,
    models::{ProjectKnowledgeStatusResponse, WikiPageList, WikiProposalPage},
};
use serde::de::IgnoredAny;

use super::{
    cards::{self, Among},
    review, stale,
};
use crate::{
    address::Addresses,
    page::{Page, Panel, local_time, panel},
    visit::Visit,
};

/// How many of each kind of thing that waits are named.
const WAITING: usize = 4;
const CARDS: i64 = 12;
const CHANGES: i64 = 8;

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    to: &'a Addresses,
    name: &'a str,
    proposals: Panel<WikiProposalPage>,
    stale: Panel<StaleBatch>,
    files: Panel<ProjectKnowledgeStatusResponse>,
    cards: Panel<WikiPageList>,
    changes: Panel<WikiPageList>,
}

pub async fn show(visit: Visit, _: IgnoredAny) -> Result<Page> {
    let (proposals, stale, files, cards, changes) = tokio::join!(
        review::pending(&visit, WAITING as i64, None),
        stale::batch(&visit, 2 * WAITING, None),
        visit.beakr().projects().knowledge_status(&visit.project_id).failed_limit(WAITING as i64).into_future(),
        cards::list(&visit, Among::Cards, "title", CARDS, None),
        cards::list(&visit, Among::Pages, "updated_at", CHANGES, None),
    );
    let home = Home {
        to: &visit.to,
        name: &visit.project_name,
        proposals: panel(proposals),
        stale: panel(stale),
        files: panel(files),
        cards: panel(cards),
        changes: panel(changes),
    };
    Ok(Page::new("Home", &home))
}
