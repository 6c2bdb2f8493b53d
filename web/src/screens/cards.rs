//! A project's cards, or all of its pages, by title.

use askama::Template;
use beakr_sdk::{Result, api, models::WikiPageList};
use serde::Deserialize;

use crate::{
    address::{Address, Addresses},
    page::Page,
    visit::{Visit, given},
};

const AT_ONCE: i64 = 60;
const ONLY_WRITTEN: &str = "only_written";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    cursor: String,
}

/// Which pages a list has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Among {
    /// Those that are more than a mirror of a document, where the installation tells them apart.
    Cards,
    Pages,
}

#[derive(Template)]
#[template(path = "cards.html")]
struct Cards<'a> {
    to: &'a Addresses,
    among: Among,
    list: WikiPageList,
    more: Option<Address>,
}

pub async fn written(visit: Visit, query: Query) -> Result<Page> {
    show(&visit, Among::Cards, ("Cards", visit.to.cards()), &query).await
}

pub async fn all(visit: Visit, query: Query) -> Result<Page> {
    show(&visit, Among::Pages, ("All pages", visit.to.pages()), &query).await
}

async fn show(visit: &Visit, among: Among, (title, own): (&str, Address), query: &Query) -> Result<Page> {
    let list = list(visit, among, "title", AT_ONCE, given(&query.cursor)).await?;
    let more = own.continued("cursor", list.next_cursor.as_deref());
    Ok(Page::new(title, &Cards { to: &visit.to, among, list, more }))
}

pub async fn list(visit: &Visit, among: Among, sort_by: &str, most: i64, cursor: Option<&str>) -> Result<WikiPageList> {
    let mut request = visit.beakr().knowledge().pages().project_id(&visit.project_id).sort_by(sort_by).limit(most);
    if among == Among::Cards && visit.site.installation().await.lists(&api::knowledge::PAGES, ONLY_WRITTEN) {
        request = request.with_field(ONLY_WRITTEN, true);
    }
    cursor.into_iter().fold(request, |request, cursor| request.cursor(cursor)).await
}
