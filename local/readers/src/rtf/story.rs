//! Gathers the paragraphs and tables of one flow of RTF text, such as the body or the footnotes.

use std::{collections::BTreeSet, mem};

use crate::{
    markdown::{self, Line},
    problem::Result,
    table::Table,
};

/// Edges nearer than this, in twentieths of a point, belong to one column.
const SLACK: i32 = 30;

/// What a row says of one of its cells.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub right: i32,
    pub joins_above: bool,
    pub joins_left: bool,
}

#[derive(Default)]
pub struct Story {
    pub line: Line,
    /// The left edge of the row, and its cells. They hold for later rows until they are given anew.
    pub left: i32,
    pub shapes: Vec<Shape>,
    text: String,
    cell: String,
    cells: Vec<String>,
    /// Each cell with its left edge.
    rows: Vec<Vec<(i32, Shape, String)>>,
}

impl Story {
    pub fn end_paragraph(&mut self, level: Option<usize>, in_table: bool) -> Result<()> {
        let block = markdown::block(level, "", &mem::take(&mut self.line).finish());
        if in_table {
            self.cell += &block;
        } else {
            self.end_table()?;
            self.text += &block;
        }
        Ok(())
    }

    pub fn end_cell(&mut self) -> Result<()> {
        self.end_paragraph(None, true)?;
        self.cells.push(mem::take(&mut self.cell));
        Ok(())
    }

    pub fn end_row(&mut self) {
        let mut left = self.left;
        let cells = self.cells.drain(..).enumerate().map(|(at, text)| {
            let shape = self.shapes.get(at).copied().unwrap_or_default();
            let shape = Shape { right: shape.right.max(left.saturating_add(2 * SLACK)), ..shape };
            (mem::replace(&mut left, shape.right), shape, text)
        });
        self.rows.push(cells.collect());
    }

    /// RTF has no columns, only the edges of each row's cells.
    fn end_table(&mut self) -> Result<()> {
        if !self.cells.is_empty() {
            self.end_row();
        }
        let rights = self.rows.iter().flatten().map(|(_, shape, _)| shape.right);
        let mut edges = Vec::from_iter(rights.collect::<BTreeSet<_>>());
        edges.dedup_by(|edge, kept| edge.saturating_sub(*kept) < SLACK);
        let column = |edge: i32| edges.partition_point(|own| *own <= edge);
        let mut table = Table::default();
        for (row, cells) in self.rows.drain(..).enumerate() {
            for (left, shape, text) in cells {
                let (first, columns) = (column(left), (column(shape.right) - column(left)).max(1));
                table.put_blocks((row, first), &text);
                if shape.joins_above && row > 0 {
                    table.merge((row - 1, first), (2, columns))?;
                } else if shape.joins_left && first > 0 {
                    table.merge((row, first - 1), (1, columns + 1))?;
                }
                table.merge((row, first), (1, columns))?;
            }
        }
        self.text.extend([table.markdown()?, mem::take(&mut self.cell)]);
        Ok(())
    }

    pub fn finish(mut self) -> Result<String> {
        self.end_paragraph(None, false).map(|()| self.text)
    }
}
