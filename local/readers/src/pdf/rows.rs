//! Puts runs in rows, in the order of reading.
//!
//! Programs draw prose in the order in which it is read, column after column, so that order is kept. Tables and forms
//! are drawn in any order, so their runs are gathered by where they stand.

use std::collections::BTreeMap;

use super::{
    annotations::Note,
    runs::{Run, Runs},
    script,
};

/// A line of prose is at least this many times as wide as its letters are high.
const PROSE_WIDTH: f64 = 12.0;
/// A form's field belongs to a label that is this near.
const LABEL_REACH: f64 = 2.0;
/// How many rows at one height are tried for a run.
const MAX_TRIED: usize = 16;

pub struct Row {
    /// From the start of the line.
    pub runs: Vec<Run>,
    pub baseline: f64,
    pub size: f64,
    pub prose: bool,
}

impl Row {
    pub fn left(&self) -> f64 {
        self.runs[0].left
    }

    pub fn right(&self) -> f64 {
        self.runs[self.runs.len() - 1].right
    }

    /// Whether it stands below `above`, by no more than so many times its size.
    pub fn follows(&self, above: &Self, within: f64) -> bool {
        (0.0..within * self.size.max(above.size)).contains(&(self.baseline - above.baseline))
    }

    fn has_room_for(&self, other: &Self) -> bool {
        let slack = 0.3 * self.size;
        let blank = |run: &Run| run.text.contains("___") || run.text.contains("....");
        let clear = |new: &Run| {
            self.runs.iter().all(|run| new.left > run.right - slack || new.right < run.left + slack || blank(run))
        };
        (self.baseline - other.baseline).abs() < 0.45 * self.size.min(other.size) && other.runs.iter().all(clear)
    }

    /// Sorts the runs, and joins those that belong together.
    fn tidy(&mut self) {
        self.runs.sort_by(|a, b| a.left.total_cmp(&b.left));
        let mut first = true;
        self.runs.dedup_by(|run, before| {
            let gap = (run.left - before.right) / run.size.max(before.size);
            let joined = (-0.3..0.5).contains(&gap) || (first && gap < 4.0 && is_list_mark(&before.text));
            if joined {
                before.text.extend([if gap > 0.13 { " " } else { "" }, &run.text]);
                before.right = run.right;
            }
            first = false;
            joined
        });
    }
}

/// Takes from `notes` the values of the form fields that stand in a row.
pub fn of(Runs { runs, angle, mirrored }: Runs, notes: &mut Vec<Note>) -> Vec<Row> {
    let mut lines = Vec::<Row>::new();
    for run in runs {
        let line = Row { baseline: run.baseline, size: run.size, runs: vec![run], prose: false };
        match lines.last_mut() {
            Some(last) if last.runs.len() < 500 && last.has_room_for(&line) => last.runs.extend(line.runs),
            _ => lines.push(line),
        }
    }
    lines.iter_mut().for_each(Row::tidy);
    let mut lengths = Vec::new();
    for block in lines.chunk_by_mut(|above, line| {
        line.follows(above, 3.0) && line.left() < above.right() && above.left() < line.right()
    }) {
        let full = |line: &&Row| line.runs.len() == 1 && line.right() - line.left() > PROSE_WIDTH * line.size;
        let full = block.iter().filter(full).count();
        let prose = full >= 3 && full * 2 >= block.len();
        block.iter_mut().for_each(|line| line.prose = prose);
        lengths.extend(std::iter::repeat_n(block.len(), block.len()));
    }

    let (mut rows, mut by_height) = (Vec::<Row>::new(), BTreeMap::<i64, Vec<usize>>::new());
    for (line, block) in lines.into_iter().zip(lengths) {
        let near = by_height.range((line.baseline - line.size / 2.0) as i64..=(line.baseline + line.size / 2.0) as i64);
        // Beside prose stands only a value that was filled in, and not the start of the next column.
        let value = block == 1 && line.right() - line.left() < PROSE_WIDTH * line.size;
        let takes = |at: &usize| {
            !line.prose && (value || !rows[*at].prose) && rows[*at].runs.len() < 500 && rows[*at].has_room_for(&line)
        };
        match near.flat_map(|(_, rows)| rows.iter().rev().copied()).take(MAX_TRIED).find(takes) {
            Some(at) => rows[at].runs.extend(line.runs),
            None => {
                by_height.entry(line.baseline as i64).or_default().push(rows.len());
                rows.push(line);
            }
        }
    }
    if angle == 0 {
        notes.retain(|note| !fill_in(&mut rows, note, mirrored));
    }
    rows.iter_mut().for_each(Row::tidy);
    // A row that only a later column has goes back among its neighbours.
    for part in rows.chunk_by_mut(|a, b| !a.prose && !b.prose) {
        if part.iter().filter(|row| row.runs.len() > 1).count() * 3 > part.len() {
            part.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
        }
    }
    rows
}

fn fill_in(rows: &mut [Row], note: &Note, mirrored: bool) -> bool {
    let Some(area) = note.field else { return false };
    let (left, right) = if mirrored { (-area.x1, -area.x0) } else { (area.x0, area.x1) };
    let distance = |row: &Row| {
        (-row.baseline + 0.3 * row.size - area.center().y).abs()
            + (row.left() - right).max(left - row.right()).max(0.0) / 50.0
    };
    let beside = rows.iter_mut().filter(|row| (area.y0 - 0.3 * row.size..area.y1).contains(&-row.baseline));
    let Some(row) = beside.min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return false };
    let reach = LABEL_REACH * row.size;
    let after = row.runs.iter().position(|run| (left..right + reach).contains(&run.left));
    let before = row.runs.iter().rposition(|run| run.left < left && run.right > left - reach);
    match (after.filter(|_| note.text.starts_with(['☐', '☒'])), before) {
        (Some(label), _) => row.runs[label].text.insert_str(0, &format!("{} ", note.text)),
        (None, Some(label)) => row.runs[label].text.extend([" ", &note.text]),
        (None, None) => row.runs.push(Run {
            text: note.text.clone(),
            left,
            right: left + row.size,
            baseline: row.baseline,
            size: row.size,
        }),
    }
    true
}

fn is_list_mark(text: &str) -> bool {
    let counted = text.strip_suffix(['.', ')', ']']).map(|number| number.trim_start_matches(['(', '[']));
    let bullet =
        text.chars().count() == 1 && !text.starts_with(|c: char| c.is_alphanumeric() || script::is_unspaced(c));
    bullet
        || text == "o"
        || counted
            .is_some_and(|number| number.len() <= 2 || number.chars().all(|c| c.is_ascii_digit() || ".ivx".contains(c)))
}
