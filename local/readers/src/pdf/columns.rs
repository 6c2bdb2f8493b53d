//! Writes rows as text, and as a table where their runs line up in columns.

use std::collections::BTreeMap;

use super::{rows::Row, runs::Run};
use crate::{problem::Result, table::Table, text};

/// How many rows of one run may lie between two rows of a table: a cell's further lines, or a subheading.
const MAX_SINGLES: usize = 3;
const MAX_COLUMNS: usize = 100;
const MAX_HEADING_ROWS: usize = 3;

pub fn written(rows: &[Row]) -> Result<String> {
    let (mut text, mut at) = (String::new(), 0);
    while at < rows.len() {
        let length = table_length(&rows[at..]);
        let part = &rows[at..at + length.max(1)];
        if let Some(table) = table(part)? {
            text.extend([if text.is_empty() || text.ends_with("\n\n") { "" } else { "\n" }, &table]);
        } else {
            for (at, row) in (at..).zip(part) {
                let words: Vec<_> = row.runs.iter().map(|run| &*run.text).collect();
                let goes_on = rows.get(at + 1).is_some_and(|next| next.follows(row, 2.0));
                text.extend([&*text::one_line(&words.join(" ")), if goes_on { "\n" } else { "\n\n" }]);
            }
        }
        at += part.len();
    }
    Ok(text)
}

/// How many of `rows` might be one table.
fn table_length(rows: &[Row]) -> usize {
    let (mut length, mut width) = (0, 0.0_f64);
    for (at, row) in rows.iter().enumerate() {
        if at > 0 && !row.follows(&rows[at - 1], 4.0) {
            break;
        }
        if row.runs.len() > 1 {
            (length, width) = (at + 1, width.max(row.right() - row.left()));
        } else if length == 0 || at - length == MAX_SINGLES || row.right() - row.left() > 0.6 * width {
            break;
        } else if at == length && goes_on(row, &rows[at - 1]) {
            length += 1;
        }
    }
    length
}

/// The further lines of a cell start in lower case, right below it.
fn goes_on(row: &Row, above: &Row) -> bool {
    row.follows(above, 1.35) && row.runs.iter().all(|run| run.text.starts_with(char::is_lowercase))
}

fn table(rows: &[Row]) -> Result<Option<String>> {
    let mut fullest: Vec<_> = rows.iter().filter(|row| row.runs.len() > 1).collect();
    fullest.sort_by_key(|row| std::cmp::Reverse(row.runs.len()));
    if fullest.len() < 2 || (fullest.len() == 2 && fullest[0].runs.len() < 3) {
        return Ok(None);
    }
    // The fullest rows set the columns, so that a cell which spans several does not fuse them.
    let mut columns = Vec::<(f64, f64)>::new();
    for run in fullest.iter().flat_map(|row| &row.runs) {
        let under = under(&columns, run);
        match under.len() {
            0 => columns.insert(under.start, (run.left, run.right)),
            1 => columns[under.start] = (columns[under.start].0.min(run.left), columns[under.start].1.max(run.right)),
            _ => {}
        }
        if columns.len() > MAX_COLUMNS {
            return Ok(None);
        }
    }
    join_headings(&mut columns, rows);
    // The wide gaps of justified prose and of formulas do not line up.
    let runs = fullest.iter().flat_map(|row| &row.runs);
    if runs.clone().filter(|run| under(&columns, run).len() > 1).count() * 4 > runs.count() || columns.len() < 2 {
        return Ok(None);
    }
    let mut joined = Vec::<BTreeMap<usize, String>>::new();
    for (at, row) in rows.iter().enumerate() {
        let wraps = |above: &BTreeMap<_, _>| {
            let below_a_cell = |run: &Run| above.contains_key(&under(&columns, run).start);
            goes_on(row, &rows[at - 1]) && row.runs.len() < above.len() && row.runs.iter().all(below_a_cell)
        };
        let mut cells = joined.pop_if(|above| wraps(above)).unwrap_or_default();
        for run in &row.runs {
            cells.entry(under(&columns, run).start).or_default().extend([" ", &run.text]);
        }
        joined.push(cells);
    }
    let mut table = Table::default();
    for (row, cells) in joined.iter().enumerate() {
        cells.iter().for_each(|(column, words)| table.put((row, *column), words));
    }
    table.markdown().map(Some)
}

/// The columns that `run` reaches into. If none, the empty range at where it would stand.
fn under(columns: &[(f64, f64)], run: &Run) -> std::ops::Range<usize> {
    let first = columns.partition_point(|(_, right)| *right < run.left);
    first..columns.partition_point(|(left, _)| *left <= run.right).max(first)
}

/// A heading set left of figures that are set right does not reach over them, and seems a column with nothing in it.
fn join_headings(columns: &mut Vec<(f64, f64)>, rows: &[Row]) {
    let is_figure = |run: &Run| !run.text.contains(char::is_alphabetic);
    let body = rows.iter().take(MAX_HEADING_ROWS + 1).position(|row| row.runs.iter().any(is_figure));
    let (headings, body) = rows.split_at(body.unwrap_or(1).max(1));
    let mut at = 0;
    while at + 1 < columns.len() {
        let used = |rows: &[Row], column: usize| {
            rows.iter().flat_map(|row| &row.runs).any(|run| under(columns, run) == (column..column + 1))
        };
        let [heading, below] = [headings, body].map(|rows| [at, at + 1].map(|column| used(rows, column)));
        if heading[0] != heading[1] && below == [heading[1], heading[0]] && (heading[0] || at > 0) {
            columns[at].1 = columns.remove(at + 1).1;
        }
        at += 1;
    }
}
