//! Finds the number format of each cell of an Excel 97-2003 workbook, which calamine reads but does not tell.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
    iter,
};

use super::shown;

const FORMULA: u16 = 0x06;
const END: u16 = 0x0a;
const SHEET: u16 = 0x85;
const PACKED_NUMBERS: u16 = 0xbd;
const STYLE: u16 = 0xe0;
const NUMBER: u16 = 0x203;
const PACKED_NUMBER: u16 = 0x27e;
const FORMAT: u16 = 0x41e;
const BEGIN: u16 = 0x809;

#[derive(Default)]
pub struct CellFormats {
    /// The format code of each style.
    codes: Vec<String>,
    /// The style of each number, by its sheet, row and column.
    styles: HashMap<(usize, usize, usize), usize>,
}

impl CellFormats {
    /// None for a workbook of Excel 95 or older.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut stream = Vec::new();
        cfb::CompoundFile::open(Cursor::new(bytes))
            .ok()?
            .open_stream("Workbook")
            .ok()?
            .read_to_end(&mut stream)
            .ok()?;
        let (mut stored, mut ids, mut starts) = (HashMap::new(), Vec::new(), Vec::new());
        for (kind, data) in records(&stream) {
            match kind {
                FORMAT => _ = stored.insert(word(data, 0)?, string(data.get(2..)?)?),
                STYLE => ids.push(word(data, 2)?),
                SHEET => starts.push(word(data, 0)? | word(data, 2)? << 16),
                _ => {}
            }
        }
        let code = |id: &usize| shown::code(*id as u32, stored.get(id).map(String::as_str)).into();
        let mut formats = Self { codes: ids.iter().map(code).collect(), styles: HashMap::new() };
        for (sheet, start) in starts.into_iter().enumerate() {
            for (kind, data) in records(stream.get(start..)?) {
                let cells = match kind {
                    NUMBER | PACKED_NUMBER | FORMULA => 1,
                    PACKED_NUMBERS => data.len().saturating_sub(6) / 6,
                    _ => 0,
                };
                for cell in 0..cells {
                    formats.styles.insert((sheet, word(data, 0)?, word(data, 2)? + cell), word(data, 4 + 6 * cell)?);
                }
            }
        }
        Some(formats)
    }

    pub fn code(&self, sheet: usize, (row, column): (usize, usize)) -> Option<&str> {
        self.codes.get(*self.styles.get(&(sheet, row, column))?).map(String::as_str)
    }
}

/// The kind and data of each record up to the end of the sheet, which may have charts inside it.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    iter::from_fn(move || {
        let (kind, length) = (word(stream, 0)? as u16, word(stream, 2)?);
        let (data, rest) = stream[4..].split_at_checked(length)?;
        depth += i32::from(kind == BEGIN) - i32::from(kind == END);
        stream = rest;
        (depth > 0).then_some((if depth == 1 { kind } else { BEGIN }, data))
    })
}

fn word(data: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*data.get(at..)?.first_chunk()?).into())
}

/// A length, a flag for two bytes to a character, and the characters.
fn string(data: &[u8]) -> Option<String> {
    let (length, wide, characters) = (word(data, 0)?, data.get(2)? & 1 == 1, data.get(3..)?);
    Some(match wide {
        true => encoding_rs::UTF_16LE.decode_without_bom_handling(characters.get(..2 * length)?).0.into(),
        false => encoding_rs::mem::decode_latin1(characters.get(..length)?).into(),
    })
}
