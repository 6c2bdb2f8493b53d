//! Cursor paging. A cursor holds the last row's sort key, so rows that come and go never shift a page.

use rusqlite::{Row, ToSql, types::Value};

use super::{Db, Record};
use crate::{Fault, Result};

/// One page of a list.
pub struct Listing<T> {
    pub rows: Vec<T>,
    pub next: Option<String>,
}

/// The contract's `{data, has_more, next_cursor}` model for a listing, with each row passed through `$map`.
macro_rules! paged {
    ($name:ident, $listing:expr, $map:expr) => {{
        let listing = $listing;
        let rows = listing.rows.into_iter().map($map).collect::<$crate::Result<Vec<_>>>()?;
        model!($name { data: rows, has_more: listing.next.is_some(), next_cursor?: listing.next })
    }};
}
pub(crate) use paged;

/// A text expression over a query's columns to sort by. Ties go by `id`.
#[derive(Clone, Copy)]
pub enum Order {
    Up(&'static str),
    Down(&'static str),
}

struct Keyed<T>(T, String, String);

impl<T: Record> Record for Keyed<T> {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self(T::read(row)?, row.get("sort_key")?, row.get("id")?))
    }
}

impl Db {
    /// The rows of `query` that follow `cursor`.
    pub fn listing<T: Record>(
        &self,
        query: &str,
        params: &[&dyn ToSql],
        order: Order,
        (cursor, limit): (Option<String>, i64),
    ) -> Result<Listing<T>> {
        let (key, beyond, direction) = match order {
            Order::Up(key) => (key, ">", "ASC"),
            Order::Down(key) => (key, "<", "DESC"),
        };
        let (mut condition, mut last) = (String::new(), Vec::new());
        if let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) {
            let (id, sort_key) = cursor.split_once('~').ok_or_else(bad_cursor)?;
            condition = format!("WHERE ({key}, id) {beyond} (?{}, ?{})", params.len() + 1, params.len() + 2);
            last = vec![Value::Text(sort_key.into()), Value::Text(id.into())];
        }
        let sql = format!(
            "SELECT *, {key} AS sort_key FROM ({query}) {condition} ORDER BY {key} {direction}, id {direction} LIMIT {}",
            limit + 1
        );
        let params: Vec<_> = params.iter().copied().chain(last.iter().map(|value| value as &dyn ToSql)).collect();
        let mut rows: Vec<Keyed<T>> = self.all(&sql, &params[..])?;
        let more = rows.len() as i64 > limit && rows.pop().is_some();
        let next = rows.last().filter(|_| more).map(|Keyed(_, key, id)| format!("{id}~{key}"));
        Ok(Listing { rows: rows.into_iter().map(|Keyed(row, ..)| row).collect(), next })
    }
}

impl<T> Listing<T> {
    /// A page of rows that are ranked in memory, where the cursor is a position.
    pub fn of(rows: Vec<T>, (cursor, limit): (Option<String>, i64)) -> Result<Self> {
        let cursor = cursor.filter(|cursor| !cursor.is_empty());
        let start: usize = cursor.map_or(Ok(0), |cursor| cursor.parse()).map_err(|_| bad_cursor())?;
        let end = start.saturating_add(limit as usize);
        let next = (end < rows.len()).then(|| end.to_string());
        Ok(Self { rows: rows.into_iter().take(end).skip(start).collect(), next })
    }
}

fn bad_cursor() -> Fault {
    Fault::new(400, "invalid_cursor", "The cursor is not one that this list gave out.").fix("start again without it")
}
