//! The lines of a document, with those that were cited marked.

use std::ops::RangeInclusive;

use askama::Template;
use beakr_sdk::{
    Error, Result,
    flows::{
        cards::FileExcerpt,
        citations::{self, Place},
    },
    text,
};
use serde::Deserialize;

use crate::{
    address::Address,
    page::Page,
    visit::{Visit, given},
};

const LINES_AT_ONCE: usize = 400;
/// How many lines come before the cited ones.
const LEAD: usize = 60;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    /// Its id or path.
    name: String,
    /// The place to mark.
    at: String,
    /// Words that the place must hold to be marked.
    words: String,
    /// The first line to show.
    from: Option<u32>,
}

#[derive(Template)]
#[template(path = "document.html")]
struct Document {
    title: String,
    place: Option<Place>,
    marked: Option<RangeInclusive<usize>>,
    /// The place does not hold what was cited.
    has_moved: bool,
    excerpt: FileExcerpt,
    earlier: Option<Address>,
    later: Option<Address>,
}

pub async fn show(visit: Visit, query: Query) -> Result<Page> {
    let unreadable = || Error::usage(format!("\"{}\" is not a place in a document.", query.at));
    let place = given(&query.at).map(|at| Place::parse(at).ok_or_else(unreadable)).transpose()?;
    let marked = match place {
        Some(place) => lines_at(&visit, &query, place).await?,
        None => None,
    };
    let near_the_mark = marked.as_ref().map_or(1, |lines| lines.start().saturating_sub(LEAD));
    let first = query.from.map_or(near_the_mark, |from| from as usize).max(1);
    let excerpt = read(&visit, &query.name, Some(first..=first + LINES_AT_ONCE - 1)).await?;

    let own = visit.to.document(&query.name, None).with("at", &query.at).with("words", &query.words);
    let from = |line: usize| own.clone().with("from", &line.to_string());
    let last = excerpt.range().map(|lines| *lines.end());
    let goes_on = |last: &usize| excerpt.total.map_or(*last + 1 == first + LINES_AT_ONCE, |total| *last < total);
    let document = Document {
        title: excerpt.path.clone().unwrap_or_else(|| query.name.clone()),
        has_moved: place.is_some() && marked.is_none(),
        earlier: (first > 1).then(|| from(first.saturating_sub(LINES_AT_ONCE).max(1))),
        later: last.filter(goes_on).map(|last| from(last + 1)),
        place,
        marked,
        excerpt,
    };
    Ok(Page::new(&document.title, &document))
}

/// The lines that `place` covers, unless the document has changed so that marking them would mislead.
async fn lines_at(visit: &Visit, query: &Query, place: Place) -> Result<Option<RangeInclusive<usize>>> {
    let cited = match place {
        Place::Lines(first, last) => read(visit, &query.name, Some(first..=last)).await,
        _ if text::is_id(&query.name) => read(visit, &citations::file_key(&query.name, Some(place)), None).await,
        _ => read(visit, &citations::reference(&query.name, place), None).await,
    };
    match cited {
        Ok(cited) => {
            let said = Vec::from_iter(cited.lines.iter().map(|(_, line)| &**line)).join(" ");
            Ok(cited.range().filter(|_| text::one_line(&said).contains(query.words.trim())))
        }
        Err(error) if error.code() == "invalid_arguments" => Ok(None),
        Err(error) => Err(error),
    }
}

async fn read(visit: &Visit, name: &str, lines: Option<RangeInclusive<usize>>) -> Result<FileExcerpt> {
    // An id opens the same file from any project; a path may not.
    let request = visit.beakr().documents().read(name);
    let request = if text::is_id(name) { request } else { request.project_id(&visit.project_id) };
    let request = match lines {
        Some(lines) => request.start_line(*lines.start() as i64).end_line(*lines.end() as i64),
        None => request,
    };
    Ok(request.await?.excerpt())
}

impl Document {
    fn is_marked(&self, number: &usize) -> bool {
        self.marked.as_ref().is_some_and(|lines| lines.contains(number))
    }

    fn starts_the_mark(&self, number: &usize) -> bool {
        self.marked.as_ref().is_some_and(|lines| lines.start() == number)
    }
}
