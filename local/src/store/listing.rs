//! Cursor paging. A cursor holds the last row's sort key, so rows that come and go never shift a page.

use rusqlite::Row;

use super::db::{Db, Params, Record};
use crate::{Fault, Result};

/// The cursor to go on from, and the most rows to give.
pub type Paging = (Option<String>, i64);

/// One page of a list.
pub struct Listing<T> {
    pub rows: Vec<T>,
    pub next: Option<String>,
}

/// A text expression over a query's columns to sort by. Ties go by `id`.
#[derive(Clone, Copy)]
pub enum Order {
    Up(&'static str),
    Down(&'static str),
}

/// A row, its sort key, which is the last column, and its id.
struct Keyed<T>(T, String, String);

impl<T: Record> Record for Keyed<T> {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self(T::read(row)?, row.get(row.as_ref().column_count() - 1)?, row.get("id")?))
    }
}

impl Db {
    /// Some rows by their position, the highest `key` first, and how many there are in all.
    pub(super) fn window<T: Record>(
        &self,
        columns: &str,
        from: &str,
        params: Params<'_>,
        key: &str,
        (skip, most): (usize, usize),
    ) -> Result<(Vec<T>, usize)> {
        let rows =
            self.all(&format!("SELECT {columns} {from} ORDER BY {key} DESC LIMIT {most} OFFSET {skip}"), params)?;
        Ok((rows, self.one(&format!("SELECT count(*) {from}"), params)?))
    }

    /// The rows of `query` that follow `cursor`. Unless an index has them in this order, each page sorts them all.
    pub(super) fn listing<T: Record>(
        &self,
        query: &str,
        params: Params<'_>,
        order: Order,
        paging: Paging,
    ) -> Result<Listing<T>> {
        let (key, beyond, direction) = match order {
            Order::Up(key) => (key, ">", "ASC"),
            Order::Down(key) => (key, "<", "DESC"),
        };
        let (cursor, limit) = (paging.0.filter(|cursor| !cursor.is_empty()), paging.1);
        let last = cursor.as_ref().map(|cursor| cursor.split_once('~').ok_or_else(bad_cursor)).transpose()?;
        let (mut condition, mut params) = (String::new(), params.to_vec());
        if let Some((id, sort_key)) = &last {
            condition = format!("WHERE ({key}, id) {beyond} (?{}, ?{})", params.len() + 1, params.len() + 2);
            params.extend_from_slice(&[sort_key, id]);
        }
        let sql = format!(
            "SELECT *, {key} FROM ({query}) {condition} ORDER BY {key} {direction}, id {direction} LIMIT {}",
            limit + 1
        );
        let mut rows: Vec<Keyed<T>> = self.all(&sql, &params)?;
        let more = rows.len() as i64 > limit && rows.pop().is_some();
        let next = rows.last().filter(|_| more).map(|Keyed(_, key, id)| format!("{id}~{key}"));
        Ok(Listing { rows: rows.into_iter().map(|Keyed(row, ..)| row).collect(), next })
    }
}

impl<T> Listing<T> {
    /// A page of rows that are ranked in memory, where the cursor is a position.
    pub fn of(rows: Vec<T>, (cursor, limit): Paging) -> Result<Self> {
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
