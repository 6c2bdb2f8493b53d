//! Follows cursors, so that a list reads as one stream.

use std::{
    collections::{HashMap, HashSet},
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Call, Client, Error, ErrorKind, Paging, Reply, Result};

/// One page of a list, with each row exactly as it was sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct Page {
    /// The rows.
    pub rows: Vec<Box<RawValue>>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

impl Page {
    /// Splits a reply into rows. A bare array is the only page.
    pub fn read(reply: &Reply, paging: &Paging) -> Result<Self> {
        if reply.bytes().trim_ascii_start().starts_with(b"[") {
            return Ok(Self { rows: reply.json()?, next: None });
        }
        let fields: HashMap<String, Box<RawValue>> = reply.json()?;
        let field = |name| fields.get(name).map_or("null", |raw| raw.get());
        let decode = |cause: serde_json::Error| reply.undecodable(&cause);
        let rows: Option<_> = serde_json::from_str(field(paging.rows)).map_err(decode)?;
        let next: Option<String> = serde_json::from_str(field(paging.next)).map_err(decode)?;
        let next = next.filter(|cursor| !cursor.is_empty() && field(paging.more) != "false");
        Ok(Self { rows: rows.unwrap_or_default(), next })
    }
}

/// Items that arrive as they are asked for. The first error ends them.
#[must_use = "nothing is requested until the stream is polled"]
pub struct Rows<T>(BoxStream<'static, Result<T>>);

impl<T> Rows<T> {
    /// The items of any stream.
    pub fn new(items: impl Stream<Item = Result<T>> + Send + 'static) -> Self {
        Self(items.fuse().boxed())
    }

    /// The next item, or `None` after the last.
    pub async fn try_next(&mut self) -> Result<Option<T>> {
        self.0.try_next().await
    }

    /// Every remaining item.
    pub async fn all(self) -> Result<Vec<T>> {
        self.0.try_collect().await
    }
}

impl<T> Stream for Rows<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(context)
    }
}

impl<T> std::fmt::Debug for Rows<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Rows")
    }
}

impl Client {
    /// Every page of `call`, empty ones included. A cursor that comes round again is an error.
    pub fn pages(&self, call: Call) -> Rows<Page> {
        let start = (self.clone(), Some(call), HashSet::new());
        let pages = stream::try_unfold(start, |(client, call, mut seen)| async move {
            let Some(call) = call else { return Ok(None) };
            let operation = call.operation;
            let paging = operation.paging.ok_or_else(|| Error::usage(format!("{} has no pages.", operation.id)))?;
            if !seen.insert(call.get(paging.cursor).map(ToString::to_string)) {
                let message =
                    format!("The server repeated a cursor of {}, so the list would never end.", operation.path);
                return Err(Error::new(ErrorKind::Decode, message).with_code("cursor_repeated"));
            }
            let page = Page::read(&client.execute(&call).await?, &paging)?;
            let following = page.next.as_ref().map(|cursor| call.with(paging.cursor, cursor));
            Ok(Some((page, (client, following, seen))))
        });
        Rows(pages.fuse().boxed())
    }

    /// Every row of every page of `call`.
    pub fn rows<T: DeserializeOwned + Send + 'static>(&self, call: Call) -> Rows<T> {
        let path = call.operation.path;
        let decode = move |row: Box<RawValue>| {
            serde_path_to_error::deserialize(&*row)
                .map_err(|cause| Error::new(ErrorKind::Decode, format!("Cannot read a row from {path}: {cause}.")))
        };
        Rows(self.pages(call).map_ok(move |page| stream::iter(page.rows).map(decode)).try_flatten().boxed())
    }
}
