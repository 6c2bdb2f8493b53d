//! The facts whose cited words have changed or gone.

use askama::Template;
use beakr_sdk::{
    Result,
    flows::cards::{StaleBatch, StaleLine, stale_batch},
};
use serde::Deserialize;

use crate::{
    address::{Address, Addresses},
    page::Page,
    visit::{Visit, given},
};

const PAGES_AT_ONCE: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    cursor: String,
}

#[derive(Template)]
#[template(path = "stale.html")]
struct StaleFacts<'a> {
    to: &'a Addresses,
    lines: Vec<StaleLine>,
    /// It has checked every card of the project.
    is_whole: bool,
    more: Option<Address>,
}

pub async fn show(visit: Visit, query: Query) -> Result<Page> {
    let StaleBatch { lines, next, .. } = batch(&visit, PAGES_AT_ONCE, given(&query.cursor)).await?;
    let more = visit.to.stale().continued("cursor", next.as_deref());
    let is_whole = query.cursor.is_empty() && more.is_none();
    Ok(Page::new("Stale facts", &StaleFacts { to: &visit.to, lines, is_whole, more }))
}

pub async fn batch(visit: &Visit, pages: usize, cursor: Option<&str>) -> Result<StaleBatch> {
    stale_batch(visit.beakr(), &visit.site.installation().await, &visit.project_id, cursor, pages).await
}
