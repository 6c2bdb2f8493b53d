//! Goes from page to page, so that a list reads as one stream that is whole and that ends.

use std::{
    collections::{HashSet, VecDeque},
    hash::{DefaultHasher, Hash, Hasher},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{
    Call, Client, Error, ErrorKind, Kind, Page, PageStyle, Paging, Reply, Result, Rows, lenient, number, page::size,
};

/// A filtered list may have empty pages. After this many in a row that add nothing, it is taken to have no end.
const MAX_IDLE_PAGES: u32 = 100;

impl Client {
    /// The page that `call` asks for, and the reply that it came in.
    pub async fn page(&self, call: &Call) -> Result<(Reply, Page)> {
        let (reply, mut page) = self.open_page(call).await?;
        // Only a walk asks on to be sure. One page says that more may follow only if it is full.
        let asked = paging(call)?.size.and_then(|name| size(call, name));
        let is_counted = page.next.as_ref().is_some_and(|next| next.parse::<u64>().is_ok()) && !page.promises_more;
        if page.seems_whole && is_counted && counts(&paging(call)?) && asked != Some(page.rows.len()) {
            page.next = None;
        }
        Ok((reply, page))
    }

    async fn open_page(&self, call: &Call) -> Result<(Reply, Page)> {
        let paging = paging(call)?;
        let reply = self.execute(call).await?;
        let page = Page::following(call, &reply, &paging, self.api(), &self.server(call)?)?;
        Ok((reply, page))
    }

    /// Makes `call` ask for the page that starts at `next`, which is a [`Page::next`] of the same list.
    pub fn resume(&self, call: &mut Call, next: impl AsRef<str>) {
        let (next, Some(paging)) = (next.as_ref(), call.operation.paging) else { return };
        let style = paging.style;
        let field = call.operation.input(paging.cursor);
        let numeric = field.is_some_and(|field| matches!(field.shape.resolved(), Kind::Integer | Kind::Number));
        if !matches!(style, PageStyle::Cursor | PageStyle::LastRow) && next.starts_with('/') {
            return call.follow(next, paging.cursor);
        }
        // A link that was followed keeps its filters, and the position is now the input's.
        call.drop_from_target(paging.cursor);
        match number::whole(next) {
            Some(number) if numeric => call.set(paging.cursor, number),
            _ => call.set(paging.cursor, next),
        };
    }

    /// Every page of `call`, empty ones included. A list that would never end is an error.
    pub fn pages(&self, call: Call) -> Rows<Page> {
        let walk = Walk { client: self.clone(), call: Some(Ok(call)), history: History::default() };
        Rows::new(stream::try_unfold(walk, |mut walk| async move { Ok(walk.step().await?.map(|page| (page, walk))) }))
    }

    /// Every row of every page of `call`.
    pub fn rows<T: DeserializeOwned + Send + 'static>(&self, call: Call) -> Rows<T> {
        let path = call.operation.path;
        let decode = move |row: Box<RawValue>| {
            lenient::decode(row.get().as_bytes())
                .map_err(|cause| Error::new(ErrorKind::Decode, format!("Cannot read a row from {path}: {cause}.")))
        };
        Rows::new(self.pages(call).map_ok(move |page| stream::iter(page.rows).map(decode)).try_flatten())
    }
}

fn paging(call: &Call) -> Result<Paging> {
    call.operation.paging.ok_or_else(|| Error::usage(format!("{} has no pages.", call.operation.id)))
}

/// Whether the client works out where the next page starts, as the server does not say.
fn counts(paging: &Paging) -> bool {
    matches!(paging.style, PageStyle::Offset | PageStyle::Number(_))
}

struct Walk {
    client: Client,
    /// The next request, or why the rest of the list is out of reach.
    call: Option<Result<Call>>,
    history: History,
}

#[derive(Default)]
struct History {
    positions: HashSet<String>,
    /// The digest of the last page that had rows.
    last: Option<u64>,
    longest: usize,
    idle: u32,
    rows: u64,
    /// The walk began past the first page, so its count of rows cannot be held against a total.
    midway: bool,
    outlook: Outlook,
    /// Rows of later pages that were given already, by a server that pages only when it is asked for a page.
    ahead: VecDeque<Box<RawValue>>,
}

/// What the last page says of the one after it.
#[derive(Default, Clone, Copy, PartialEq)]
enum Outlook {
    /// There is one, or no page has been read.
    #[default]
    Promised,
    /// Nothing: it was full.
    Open,
    /// It was short, so the next is asked for only to be sure.
    Doubtful,
}

/// Words of a server that will not page so deep, though it has more rows.
const CAPS: [&str; 9] = ["window", "only the first", "max", "limit", "at most", "less than", "<", "deep", "cursor"];

impl History {
    /// Whether `error` is how this server says that the list has ended. In doubt it stays an error.
    fn ends_at(&self, error: &Error, position: &str) -> bool {
        let (Some(status @ (400 | 404 | 416 | 422)), Some(reply)) = (error.status(), error.reply()) else {
            return false;
        };
        let words = reply.text().to_lowercase();
        let says = |any: &[&str]| any.iter().any(|word| words.contains(word));
        let is_about_position = matches!(status, 404 | 416) || says(&["page", "range", &position.to_lowercase()]);
        match self.outlook {
            Outlook::Promised => false,
            Outlook::Open if says(&["last page", "number of pages", "past the end"]) => true,
            Outlook::Open => is_about_position && (!says(&CAPS) || words.contains("<html") && status == 404),
            Outlook::Doubtful => true,
        }
    }
}

impl Walk {
    async fn step(&mut self) -> Result<Option<Page>> {
        let Some(mut call) = self.call.take().transpose()? else { return Ok(None) };
        let paging = paging(&call)?;
        let path = call.operation.path;
        let endless = |what: &str, code| {
            let message = format!("The server {what} of {path}, so the list would never end.");
            Error::new(ErrorKind::Decode, message).with_code(code)
        };
        let position = call.get(paging.cursor).map(|at| at.as_str().map_or_else(|| at.to_string(), Into::into));
        self.history.midway |=
            self.history.last.is_none() && position.as_deref().is_some_and(|at| !["0", "1"].contains(&at));
        if position.or(call.target.clone()).is_some_and(|position| !self.history.positions.insert(position)) {
            return Err(endless("repeated a cursor", "cursor_repeated"));
        }
        let mut page = match self.client.open_page(&call).await {
            Err(error) if self.history.ends_at(&error, paging.cursor) => return Ok(None),
            outcome => outcome?.1,
        };
        let repeated = !page.rows.is_empty() && self.history.last == Some(digest(&page.rows));
        let counts = counts(&paging);
        let is_whole = page.total == Some(self.history.rows) && self.history.rows > page.rows.len() as u64;
        if counts && is_whole && !self.history.midway {
            // The first reply held every row, though it named a next page.
            return Ok(None);
        } else if repeated && paging.style == PageStyle::Number(Some(0)) && call.get(paging.cursor) == Some(&1.into()) {
            // A default of 0 may only stand for "not given", and then page 1 is the first one too.
            page.rows.clear();
        } else if repeated && counts {
            // Past the end, some servers give the last page again. A full page again means rows out of reach.
            let size = paging.size.and_then(|name| size(&call, name));
            if page.seems_whole
                || page.rows.len() < self.history.longest
                || size.is_some_and(|size| size != page.rows.len())
            {
                return Ok(None);
            }
            let message =
                format!("The server gave the same rows of {path} for another {}, so there may be more.", paging.cursor);
            return Err(Error::new(ErrorKind::Decode, message).with_code("page_repeated"));
        }
        self.history.idle = if page.rows.is_empty() || repeated { self.history.idle + 1 } else { 0 };
        if self.history.idle >= MAX_IDLE_PAGES && page.next.is_some() {
            return Err(endless(&format!("gave no new row in {MAX_IDLE_PAGES} pages"), "endless_pages"));
        }
        if paging.style == PageStyle::Number(None)
            && self.history.positions.is_empty()
            && page.next.as_deref() == Some("2")
        {
            page.next = Some(self.second_page(&call, &page).await?.into());
        }
        let full = match self.history.longest {
            0 => paging.size.and_then(|name| size(&call, name)).unwrap_or_default(),
            longest => longest,
        };
        let (is_short, seen) = (page.rows.len() < full, self.history.rows + page.rows.len() as u64);
        let is_owed = page.total.is_some_and(|total| total > seen) && !(is_short && self.history.midway);
        let is_linked = page.next.as_ref().is_some_and(|next| next.starts_with('/'));
        self.history.outlook = match is_short || page.seems_whole {
            _ if !counts || page.promises_more || is_owed || is_linked => Outlook::Promised,
            true => Outlook::Doubtful,
            false => Outlook::Open,
        };
        if !page.rows.is_empty() {
            (self.history.last, self.history.longest) =
                (Some(digest(&page.rows)), self.history.longest.max(page.rows.len()));
        }
        if !self.history.positions.is_empty() {
            page.rows.retain(|row| self.history.ahead.pop_front_if(|given| given.get() == row.get()).is_none());
        }
        self.history.rows += page.rows.len() as u64;
        if counts && page.total == Some(self.history.rows) {
            page.next = None;
        }
        if let Some(next) = &page.next {
            self.client.resume(&mut call, next);
            self.call = Some(Ok(call));
        } else if page.promises_more && !counts {
            let message = format!("The server says that {path} has more rows, and not where they start.");
            self.call = Some(Err(Error::new(ErrorKind::Decode, message).with_code("cursor_missing")));
        }
        Ok(Some(page))
    }

    /// Where the contract does not say whether pages count from 0 or 1, the server is asked: a wrong guess loses one.
    async fn second_page(&mut self, call: &Call, first: &Page) -> Result<&'static str> {
        let mut probe = call.clone();
        self.client.resume(&mut probe, "1");
        let one = match self.client.open_page(&probe).await {
            // Pages count from 0, then. The next step judges whether the refusal is the end.
            Err(error) if matches!(error.status(), Some(400 | 404 | 416 | 422)) => return Ok("1"),
            outcome => outcome?.1,
        };
        let starts_it = one.rows.len() > 1
            && first.rows.get(..one.rows.len()).is_some_and(|start| digest(start) == digest(&one.rows));
        if starts_it || digest(&one.rows) == digest(&first.rows) || shares_an_id(&one, first) {
            self.history.ahead = first.rows.iter().skip(one.rows.len()).cloned().collect();
            return Ok("2");
        }
        Ok("1")
    }
}

fn digest(rows: &[Box<RawValue>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    rows.iter().for_each(|row| row.get().hash(&mut hasher));
    hasher.finish()
}

/// Rows may change between two readings of one page, as a counter or a time does.
fn shares_an_id(one: &Page, other: &Page) -> bool {
    let id = |page: &Page| lenient::decode::<crate::Object>(page.rows.first()?.get().as_bytes()).ok()?.remove("id");
    id(one).is_some_and(|first| id(other) == Some(first))
}
