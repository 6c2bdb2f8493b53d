//! One page of a list, and where the next one starts.

use std::collections::HashMap;

use serde_json::{Value, value::RawValue};
use url::Url;

use crate::{Api, Call, Error, ErrorKind, PageStyle, Paging, Reply, Result, SchemeKind};

const TOTALS: [&str; 3] = ["x-total-count", "x-total", "x-wp-total"];

/// One page of a list, with each row exactly as it was sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct Page {
    /// The rows.
    pub rows: Vec<Box<RawValue>>,
    /// Where the next page starts, if there may be one. [`Client::resume`](crate::Client::resume) takes it.
    pub next: Option<String>,
    /// How many rows all pages hold, if the server says.
    pub total: Option<u64>,
    /// The reply that held the rows, for what it says beside them.
    pub reply: Reply,
    /// The server says that more rows follow.
    pub(crate) promises_more: bool,
    /// The total that the server gives is the count of these rows.
    pub(crate) seems_whole: bool,
}

impl Page {
    /// Splits the reply of a cursor-paged list into rows. A bare array is the only page.
    pub fn read(reply: &Reply, paging: &Paging) -> Result<Self> {
        let body = Body::of(reply)?;
        let next = body.text(paging.next).filter(|_| body.more(paging) != Some(false));
        let promises_more = body.more(paging) == Some(true);
        Ok(Self {
            rows: body.rows(paging)?,
            next,
            total: None,
            reply: reply.clone(),
            promises_more,
            seems_whole: false,
        })
    }

    /// Splits the reply to `call`, in whatever way its list is paged.
    ///
    /// A short page never ends a list, since a server may give fewer rows than it was asked for.
    pub(crate) fn following(call: &Call, reply: &Reply, paging: &Paging, api: &Api, base: &Url) -> Result<Self> {
        let body = Body::of(reply)?;
        let rows = body.rows(paging)?;
        let count = rows.len() as u64;
        let total = paging.total.and_then(|path| body.text(path));
        let total = total
            .as_deref()
            .or_else(|| TOTALS.iter().find_map(|name| reply.header(name)))
            .and_then(|total| total.parse::<u64>().ok());
        // Some servers count the page and call that the total, which a whole list cannot be told from.
        let (seems_whole, total) = (total == Some(count), total.filter(|total| *total > count || count == 0));
        let asked = position(call, reply, paging.cursor);
        let link = || {
            let address = body.text(paging.next).filter(|_| paging.style == PageStyle::Link);
            address.as_deref().or_else(|| next_link(reply)).map(|link| target(link, reply, api, base)).transpose()
        };
        // Links end a list unless its total says otherwise: Gitea works them out from the size that was asked for.
        let counted = |seen: u64, next: u64| {
            let linked = paging.links || call.target.is_some();
            (count > 0 && total.map_or(!linked, |total| seen < total)).then(|| next.to_string())
        };
        let next = match paging.style {
            _ if body.more(paging) == Some(false) => None,
            PageStyle::Cursor => body.text(paging.next).map(|next| cursor_in(&next, paging.cursor).unwrap_or(next)),
            PageStyle::LastRow => {
                rows.last().and_then(|row| Body::new(reply, row.get().as_bytes()).ok()?.text(paging.next))
            }
            PageStyle::Link => link()?,
            PageStyle::Offset => {
                let seen = asked.unwrap_or(0).saturating_add(count);
                link()?.or_else(|| counted(seen, seen))
            }
            PageStyle::Number(first) => {
                let number = asked.or(first).unwrap_or(1);
                // No earlier page was shorter than this one, so at least this many rows have been seen.
                let seen = number.max(1).saturating_mul(count);
                link()?.or_else(|| counted(seen, number.saturating_add(1)))
            }
        };
        Ok(Self {
            rows,
            next,
            total,
            reply: reply.clone(),
            promises_more: body.more(paging) == Some(true),
            seems_whole,
        })
    }
}

/// The size of page that `call` asks for, or that the server assumes.
pub(crate) fn size(call: &Call, name: &str) -> Option<usize> {
    match call.get(name) {
        Some(size) => size.as_u64().map(|size| size as usize),
        None => call.operation.input(name)?.shape.default?.parse().ok(),
    }
}

/// The cursor, where the server gives it inside the next page's address.
fn cursor_in(link: &str, name: &str) -> Option<String> {
    let (_, query) = link.split_once('?').filter(|_| link.starts_with("http") || link.starts_with('/'))?;
    url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, cursor)| cursor.into())
}

/// The offset or page number that was asked for, in an input or in a link.
fn position(call: &Call, reply: &Reply, name: &str) -> Option<u64> {
    match call.get(name) {
        Some(value) => value.as_u64().or_else(|| value.as_str()?.parse().ok()),
        None => reply.url().query_pairs().find(|(key, _)| key == name)?.1.parse().ok(),
    }
}

fn next_link(reply: &Reply) -> Option<&str> {
    let headers = reply.headers().get_all("link").into_iter().filter_map(|header| header.to_str().ok());
    let is_next = |parameters: &str| {
        let relations = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let relations = relations.filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
        relations.flat_map(|(_, value)| value.split([' ', '"'])).any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    let mut links = headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| is_next(parameters)).map(|(address, _)| address)
}

/// A link as a `/path?query` of the API. Its host is dropped, so that no credential follows it elsewhere; a
/// server behind a proxy often names the wrong one anyway.
fn target(link: &str, reply: &Reply, api: &Api, base: &Url) -> Result<String> {
    let unusable =
        || Error::new(ErrorKind::Decode, format!("The link to the next page of {} is not a URL.", reply.url().path()));
    let mut url = reply.url().join(link).map_err(|_| unusable())?;
    let is_key =
        |name: &str| api.schemes.iter().any(|scheme| matches!(scheme.kind, SchemeKind::Query(key) if key == name));
    let query = url.query().unwrap_or_default().split('&');
    let query = query.filter(|pair| !is_key(pair.split('=').next().unwrap_or_default())).collect::<Vec<_>>().join("&");
    url.set_query(None);
    let below = |url: &Url| {
        let rest = url.path().strip_prefix(base.path().trim_end_matches('/'));
        rest.filter(|rest| rest.starts_with('/')).map(String::from)
    };
    let path = below(&url).or_else(|| below(reply.url())).ok_or_else(unusable)?;
    Ok(if query.is_empty() { path } else { format!("{path}?{query}") })
}

/// A JSON reply whose fields are found by dotted path, and left as they were written.
struct Body<'a> {
    reply: &'a Reply,
    json: &'a [u8],
    /// Read once, since finding any one of them means passing over all the rows.
    fields: HashMap<String, &'a RawValue>,
}

impl<'a> Body<'a> {
    fn of(reply: &'a Reply) -> Result<Self> {
        let bytes = reply.bytes().trim_ascii();
        Self::new(reply, if bytes.is_empty() { b"null" } else { bytes })
    }

    /// What is no object has no fields, and is checked when it is read as [`rows`](Self::rows).
    fn new(reply: &'a Reply, json: &'a [u8]) -> Result<Self> {
        let fields = json.starts_with(b"{").then(|| serde_json::from_slice(json)).transpose();
        Ok(Self { reply, json, fields: fields.map_err(|cause| reply.undecodable(&cause))?.unwrap_or_default() })
    }

    fn field(&self, path: &str) -> Option<&'a RawValue> {
        let inside = |json: &'a RawValue, name: &str| {
            serde_json::from_str::<HashMap<String, &RawValue>>(json.get()).ok()?.remove(name)
        };
        let nested = || {
            let (first, rest) = path.split_once('.')?;
            rest.split('.').try_fold(*self.fields.get(first)?, inside)
        };
        self.fields.get(path).copied().or_else(nested).filter(|_| !path.is_empty())
    }

    fn text(&self, path: &str) -> Option<String> {
        match serde_json::from_str(self.field(path)?.get()).ok()? {
            Value::String(text) => Some(text).filter(|text| !text.is_empty()),
            Value::Number(_) => Some(self.field(path)?.get().into()),
            _ => None,
        }
    }

    fn more(&self, paging: &Paging) -> Option<bool> {
        self.field(paging.more)?.get().parse().ok()
    }

    fn rows(&self, paging: &Paging) -> Result<Vec<Box<RawValue>>> {
        let wrapped = !paging.rows.is_empty() && self.json.starts_with(b"{");
        let list = if wrapped { self.field(paging.rows).unwrap_or(RawValue::NULL).get().as_bytes() } else { self.json };
        let rows: Option<_> = serde_json::from_slice(list).map_err(|cause| self.reply.undecodable(&cause))?;
        Ok(rows.unwrap_or_default())
    }
}
