//! Finds the header of a CSV or TSV file as people save one.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};

/// How much of the top of a file is looked at.
const RECORDS: usize = 60;
const BYTES: usize = 256 << 10;

#[derive(Debug, PartialEq)]
pub struct Header {
    /// The line that it is on, from 1.
    pub line: usize,
    pub names: Vec<String>,
}

/// The first row that is neither a `sep=` line, a title nor a note. `usual` is the delimiter to prefer.
pub fn header(text: &str, usual: u8) -> Option<Header> {
    let text = &text[..text.floor_char_boundary(BYTES)];
    let first = text.lines().next()?.trim_matches('"').as_bytes();
    let declared = first.split_at_checked(4).filter(|(key, _)| key.eq_ignore_ascii_case(b"sep="));
    let declared = declared.and_then(|(_, value)| value.first().copied());
    let candidates = declared.map_or(vec![usual, b';', b'\t', b',', b'|'], |delimiter| vec![delimiter]);
    let tables = candidates.into_iter().map(|delimiter| {
        let reader =
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
        let rows: Vec<_> = reader.into_records().flatten().skip(declared.iter().len()).take(RECORDS).collect();
        let as_wide = |width: usize| rows.iter().filter(|row| row.len() == width).count();
        let (agreeing, width) =
            rows.iter().filter(|row| row.len() > 1).map(|row| (as_wide(row.len()), row.len())).max().unwrap_or((0, 1));
        (agreeing, width, rows)
    });
    let (_, width, rows) = tables.min_by_key(|(agreeing, width, ..)| Reverse((*agreeing, *width)))?;

    let line = |row: &StringRecord| {
        // A record's position is before the blank lines that lead up to it.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        text[..start].matches('\n').count() + 1
    };
    let filled = |row: &StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let fullest = rows.iter().map(filled).max()?.min(width);
    let is_header = |(at, row): &(usize, &StringRecord)| {
        let set_apart = rows.get(at + 1).is_some_and(|next| filled(next) == 0 || line(next) > line(row) + 1);
        let corner = row.len() == width && row[0].trim().is_empty() && filled(row) + 1 == fullest;
        filled(row) >= fullest || corner || (row.len() >= width && filled(row) * 2 > fullest && !set_apart)
    };
    let (_, row) = rows.iter().enumerate().find(is_header)?;
    let names = row.iter().map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
    Some(Header { line: line(row), names })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_found_below_whatever_leads_up_to_it() {
        for (text, line) in [
            ("a,b,c\n1,2,3\n", 1),
            ("sep=;\na;b;c\n1,5;2,5;3\n", 2),
            ("a;b;c\n1,5;2,5;3,5\n4,5;5,5;6,5\n", 1),
            ("Fleet, in May\n\na\tb\tc\n1\t2\t3\n", 3),
            ("Fleet,,\nExported,today,\n,,\na,b,c\n1,,3\n", 4),
            (",a,b,c\n0,1,2,3\n", 1),
        ] {
            let names = ["a", "b", "c"].map(String::from).into();
            assert_eq!(header(text, b','), Some(Header { line, names }), "{text}");
        }
    }
}
