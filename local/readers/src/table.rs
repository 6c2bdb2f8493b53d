//! Writes a table of any format as Markdown, with each value under its column and beside its row's label.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use crate::{
    markdown,
    problem::{Problem, Result, check_size},
    text,
};

/// A merged cell is repeated in each place that it covers, unless it is prose.
const LABEL_CHARS: usize = 120;
/// How many places the merged cells of one table may cover.
const MAX_COVERED: usize = 4 << 20;
/// In a wider table, a row ends at its last value.
const PADDED_COLUMNS: usize = 64;
const RULE: &str = "| --- |";

/// Holds only the cells that have text, so a far-off one costs nothing.
#[derive(Default)]
pub struct Table {
    rows: BTreeMap<usize, Row>,
    covered: usize,
    /// Tables that stood in a cell, which Markdown cannot nest.
    inner: String,
    /// The first cell as it was given, while there is no other.
    only: Option<String>,
}

type Row = BTreeMap<usize, Rc<str>>;

impl Table {
    /// Sets a cell to plain text.
    pub fn put(&mut self, (row, column): (usize, usize), words: &str) {
        let words = text::one_line(words).replace('|', "\\|");
        if !words.is_empty() {
            self.rows.entry(row).or_default().insert(column, words.into());
        }
    }

    /// Lets the text of a cell lead to `address`.
    pub fn link(&mut self, (row, column): (usize, usize), address: &str) {
        if let Some(cell) = self.rows.get_mut(&row).and_then(|row| row.get_mut(&column)) {
            *cell = markdown::link(cell, &address.replace('|', "%7C")).into();
        }
    }

    /// Sets a cell to blocks of Markdown.
    pub fn put_blocks(&mut self, place: (usize, usize), blocks: &str) {
        if blocks.trim().is_empty() {
            return;
        }
        self.only = (self.rows.is_empty() && self.inner.is_empty()).then(|| blocks.into());
        let mut words = String::new();
        for block in blocks.split("\n\n").map(str::trim) {
            if block.lines().nth(1).is_some_and(|line| line.starts_with(RULE)) {
                self.inner.extend([block, "\n\n"]);
                continue;
            }
            let title = block.trim_start_matches('#').strip_prefix(' ');
            words.extend([title.or(block.strip_prefix('\\')).unwrap_or(block), " "]);
        }
        self.put(place, &words);
    }

    /// Lets the cell at `first` cover so many rows and columns.
    pub fn merge(&mut self, (top, left): (usize, usize), (rows, columns): (usize, usize)) -> Result<()> {
        let value = self.rows.get(&top).and_then(|row| row.get(&left));
        let Some(value) = value.filter(|value| value.chars().nth(LABEL_CHARS).is_none()).cloned() else {
            return Ok(());
        };
        self.covered = self.covered.saturating_add(rows.saturating_mul(columns).saturating_sub(1));
        if self.covered > MAX_COVERED {
            return Err(Problem::too_large("its merged cells cover more than 4 million places"));
        }
        for row in top..top + rows {
            let row = self.rows.entry(row).or_default();
            (left..left + columns).for_each(|column| _ = row.entry(column).or_insert_with(|| value.clone()));
        }
        Ok(())
    }

    pub fn markdown(self) -> Result<String> {
        // A table of one cell is a frame around text.
        if let Some(only) = self.only {
            return Ok(format!("{}\n\n", only.trim()));
        }
        let mut rows = Vec::<(usize, Row)>::new();
        for (number, row) in self.rows {
            // A row that only continues the merged cells above it says nothing new.
            let continued = |(above, cells): &&mut (usize, Row)| {
                *above + 1 == number
                    && row.iter().all(|(at, cell)| cells.get(at).is_some_and(|own| Rc::ptr_eq(own, cell)))
            };
            match rows.last_mut().filter(continued) {
                Some((above, _)) => *above = number,
                None => rows.push((number, row)),
            }
        }
        // A column is kept if some cell starts in it.
        let starts = rows.iter().flat_map(|(_, row)| own_cells(row)).map(|(column, _)| column);
        let columns = Vec::from_iter(starts.collect::<BTreeSet<_>>());
        let alone = |row: &Row| own_cells(row).count() == 1 && row.contains_key(&columns[0]);
        let titles = rows.iter().position(|(_, row)| !alone(row)).filter(|at| own_cells(&rows[*at].1).count() > 1);

        let mut out = String::new();
        for (at, (number, row)) in rows.iter().enumerate() {
            if at < titles.unwrap_or(0) {
                out += &markdown::paragraph(&row[&columns[0]]);
                continue;
            }
            // After a blank row, words between two rows with figures head another table.
            let another = at > titles.unwrap_or(0)
                && rows[at - 1].0 + 1 < *number
                && own_cells(row).count() > 1
                && !has_figure(row)
                && rows[..at].iter().rev().take(2).any(|(_, above)| has_figure(above))
                && rows.get(at + 1).is_some_and(|(_, below)| has_figure(below));
            let header = another || at == titles.unwrap_or(0);
            let last = row.keys().next_back().copied().filter(|_| !header && columns.len() > PADDED_COLUMNS);
            let shown = if alone(row) { 1 } else { columns.len() };
            out += if another { "\n|" } else { "|" };
            for (index, column) in
                columns.iter().take_while(|column| last.is_none_or(|last| **column <= last)).enumerate()
            {
                match row.get(column).filter(|_| index < shown) {
                    Some(cell) => out.extend([" ", cell, " |"]),
                    None => out += " |",
                }
            }
            if header {
                out.extend(["\n", RULE, &" --- |".repeat(columns.len() - 1)]);
            }
            out += "\n";
            check_size(out.len())?;
        }
        Ok(if out.is_empty() { self.inner } else { out + "\n" + &self.inner })
    }
}

/// The cells of a row, with a merged one once.
fn own_cells(row: &Row) -> impl Iterator<Item = (usize, &Rc<str>)> {
    let mut left = None;
    let new = move |(_, cell): &(usize, &'_ Rc<str>)| {
        left.replace(Rc::as_ptr(cell)).is_none_or(|left| !std::ptr::eq(left, Rc::as_ptr(cell)))
    };
    row.iter().map(|(column, cell)| (*column, cell)).filter(new)
}

fn has_figure(row: &Row) -> bool {
    row.values().any(|cell| cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[&[&str]]) -> Table {
        let mut table = Table::default();
        for (row, cells) in rows.iter().enumerate() {
            cells.iter().enumerate().for_each(|(column, cell)| table.put((row, column), cell));
        }
        table
    }

    #[test]
    fn a_title_is_no_header_and_a_merged_label_stays_beside_its_rows() {
        let mut table = table(&[&["Fleet"], &["Port", "Ship", "t"], &["Hull", "a|b", "1"], &["", "", "2"]]);
        table.merge((0, 0), (1, 3)).unwrap();
        table.merge((2, 0), (2, 1)).unwrap();
        let expected = "Fleet\n\n| Port | Ship | t |\n| --- | --- | --- |\n| Hull | a\\|b | 1 |\n| Hull | | 2 |\n\n";
        assert_eq!(table.markdown().unwrap(), expected);
    }

    #[test]
    fn a_blank_row_starts_another_table_only_before_a_header() {
        let table = table(&[&["a", "b"], &["x", "1"], &[], &["y", "2"], &[], &["c", "d"], &["z", "3"]]);
        let expected = "| a | b |\n| --- | --- |\n| x | 1 |\n| y | 2 |\n\n| c | d |\n| --- | --- |\n| z | 3 |\n\n";
        assert_eq!(table.markdown().unwrap(), expected);
    }
}
