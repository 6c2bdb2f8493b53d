//! Two ways to keep a text small: deflating it, and keeping only what differs from another.

use std::{
    collections::HashMap,
    io::{self, Read, Write},
};

use flate2::{Compression, bufread::DeflateDecoder, write::DeflateEncoder};
use rusqlite::{
    ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Deserialize, Serialize};

use crate::{Fault, Result};

/// The quickest level that builds its own code tables, which text needs.
const LEVEL: u32 = 2;

pub fn deflate(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(LEVEL));
    encoder.write_all(bytes)?;
    encoder.finish()
}

pub fn inflate(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(packed.len() * 4);
    DeflateDecoder::new(packed).read_to_end(&mut bytes).map(|_| bytes)
}

/// A text that is a deflated blob in the database. Format 1 stored it as it is, which reads too.
pub struct Packed(pub String);

impl ToSql for Packed {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        deflate(self.0.as_bytes()).map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(to)
    }
}

impl FromSql for Packed {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let ValueRef::Blob(packed) = value else { return Ok(Self(value.as_str()?.into())) };
        let bytes = inflate(packed).map_err(|cause| FromSqlError::Other(cause.into()))?;
        String::from_utf8(bytes).map(Self).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Piece {
    /// These bytes of the base.
    Same(usize, usize),
    New(String),
}

/// JSON text, cut after each object and at each escape, which is where its rows and lines end.
fn tokens(json: &str) -> impl Iterator<Item = &str> {
    json.split_inclusive(['}', '\\'])
}

/// What [`restore`] needs besides `base` to give `json`.
pub fn delta(json: &str, base: &str) -> Result<Packed> {
    let (mut places, mut at) = (HashMap::new(), 0);
    for token in tokens(base) {
        places.entry(token).or_insert(at);
        at += token.len();
    }
    let mut pieces = Vec::new();
    for token in tokens(json) {
        match (pieces.last_mut(), places.get(token)) {
            (Some(Piece::Same(_, end)), _) if base[*end..].starts_with(token) => *end += token.len(),
            (_, Some(start)) => pieces.push(Piece::Same(*start, start + token.len())),
            (Some(Piece::New(text)), None) => text.push_str(token),
            (_, None) => pieces.push(Piece::New(token.into())),
        }
    }
    Ok(Packed(serde_json::to_string(&pieces)?))
}

pub fn restore(delta: &str, base: &str) -> Result<String> {
    let pieces: Vec<Piece> = serde_json::from_str(delta)?;
    let parts = pieces.iter().map(|piece| match piece {
        Piece::Same(start, end) => base.get(*start..*end),
        Piece::New(text) => Some(text.as_str()),
    });
    parts.collect::<Option<String>>().ok_or_else(|| Fault::internal("a page's history is damaged"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delta_restores_its_text_and_holds_only_the_change() {
        let card = |rows: usize| {
            let body: String = (0..rows).map(|row| format!("| é{row} | {{{{doc:{row}}}}} |\n")).collect();
            serde_json::json!({"body": body, "cited": Vec::from_iter((0..rows).map(|row| HashMap::from([("key", row)])))})
        };
        let (old, new) = (card(500).to_string(), card(501).to_string());
        for (json, base) in [(&*old, &*new), (&new, &old), (&old, ""), ("", &old)] {
            let Packed(kept) = delta(json, base).unwrap();
            assert_eq!(restore(&kept, base).unwrap(), json);
            assert!(base.is_empty() || kept.len() < 200, "{kept}");
        }
    }
}
