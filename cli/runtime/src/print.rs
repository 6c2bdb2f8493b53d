//! Prints a view for whoever is reading: a person at a terminal, a pipe, or a script that asked for the data.

use std::{panic::resume_unwind, thread};

use beakr_runtime::{Object, Result, template, text};
use serde_json::{Value, value::RawValue};

use crate::{
    Command, Context, View,
    globals::Mode,
    output::{
        Style, cells, compact, lookup, rows_of,
        value::decode,
        view::{Form, Part},
    },
};

/// A longer list shares its lines with a second thread.
const ROWS_FOR_ONE_CORE: usize = 1000;

impl Context {
    /// Prints `view` now, for a flow that has more to do.
    pub fn print(&self, View { data, parts, failure }: View) -> Result<()> {
        let (out, at_terminal) = (&self.out, self.out.mode() == Mode::Human);
        if let Some(json) = data.filter(|_| out.wants_data()) {
            out.raw_json(&json?)?;
        }
        for part in parts {
            match part {
                Part::Note(words) => out.note(&words),
                Part::Warning(words) => out.warn(&words),
                _ if out.wants_data() => {}
                Part::Aside(_) | Part::WarningAside(_) if !at_terminal => {}
                Part::WarningAside(words) => out.warn(&words),
                Part::Said(words) | Part::Aside(words) => out.note(&words),
                Part::Next(line) => self.next(&line),
                Part::NextVerbatim(line) => out.next(&line),
                Part::Shown(_, Some(piped)) if !at_terminal => out.text(&piped),
                Part::Shown(Form::Text(text), _) => out.text(&text),
                Part::Shown(Form::Styled(lay_out), _) => out.styled(&lay_out(out.width())),
                Part::Shown(Form::Bytes(bytes), _) => out.verbatim(&bytes),
                Part::Shown(Form::Record(value, columns), _) => self.record(value, &columns, at_terminal),
                Part::Shown(Form::Rows(rows), _) => self.rows(&rows, at_terminal)?,
            }
        }
        failure.map_or(Ok(()), Err)
    }

    /// Where each row is a line of its own, it is a tree only while its line is made: a tree is many times its text.
    fn rows(&self, rows: &[Box<RawValue>], at_terminal: bool) -> Result<()> {
        let tree = |row: &RawValue| decode::<Value>(row.get().as_bytes());
        if at_terminal || rows.is_empty() || self.command.rows.is_some() || self.command.show.is_some() {
            self.record(rows.iter().map(|row| tree(row)).collect::<Result<_>>()?, &[], at_terminal);
            return Ok(());
        }
        let (style, line) = (self.out.style, &self.command.line);
        let lines = |rows: &[Box<RawValue>]| -> Result<Vec<_>> {
            rows.iter().map(|row| Ok(piped(style, line, &tree(row)?))).collect()
        };
        let (first, rest) = rows.split_at((rows.len() / 2).max(ROWS_FOR_ONE_CORE).min(rows.len()));
        let all = thread::scope(|scope| -> Result<_> {
            let rest = (!rest.is_empty()).then(|| scope.spawn(|| lines(rest)));
            let mut all = lines(first)?;
            all.extend(rest.map_or(Ok(Vec::new()), |rest| rest.join().unwrap_or_else(|panic| resume_unwind(panic)))?);
            Ok(all)
        })?;
        self.out.text(&all.join("\n"));
        Ok(())
    }

    /// Lays a list or an object out as the declaration says, but for the `chosen` columns.
    fn record(&self, value: Value, chosen: &[&str], at_terminal: bool) {
        let Command { rows, columns, line, show, empty, .. } = self.command;
        let value = rows.map(|path| nested(&value, path)).unwrap_or(value);
        let each = rows_of(&value).map_or(std::slice::from_ref(&value), Vec::as_slice);
        if let Some(empty) = empty.filter(|_| each.is_empty()) {
            self.out.note(&self.fill(empty, &Value::Null, text::one_line));
        } else if !at_terminal && !line.is_empty() {
            self.out.text(&each.iter().map(|row| piped(self.out.style, line, row)).collect::<Vec<_>>().join("\n"));
        } else if let Some(show) = show {
            self.out.text(&self.fill(show, &value, str::to_owned));
        } else if !at_terminal || !chosen.is_empty() {
            self.out.record(&value, chosen);
        } else {
            let labelled = |row: &Value| {
                let fill = |text| template::fill(text, &[row], str::to_owned).0.into();
                let mut fields = row.as_object()?.clone();
                fields.extend(columns.iter().filter_map(|it| Some((it.label.into(), fill(it.text?)))));
                Some(fields.into())
            };
            let mut each = each.iter().map(|row| labelled(row).unwrap_or_else(|| row.clone()));
            let value = if rows_of(&value).is_some() { each.collect() } else { each.next().unwrap_or_default() };
            self.out.record(&value, &columns.iter().map(|column| column.label).collect::<Vec<_>>());
        }
    }
}

/// The rows at `path` of an object, or of each object of a list, which is then their `parent`, less its lists.
fn nested(value: &Value, path: &str) -> Value {
    let mut all = Vec::new();
    for parent in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        let mut fields: Object = parent.as_object().cloned().unwrap_or_default();
        fields.retain(|_, field| !field.is_array());
        for mut row in lookup(parent, path).as_array().cloned().unwrap_or_default() {
            if let Some(row) = row.as_object_mut().filter(|_| value.is_array()) {
                row.entry("parent").or_insert_with(|| fields.clone().into());
            }
            all.push(row);
        }
    }
    all.into()
}

/// The line of one row. A cell that is only a slot keeps its place, so that the next is where a script looks for it.
fn piped(style: &Style, line: &[&str], row: &Value) -> String {
    if line.is_empty() {
        return compact::line(style, row);
    }
    cells(line.iter().filter_map(|cell| {
        let (filled, is_whole) = template::fill(cell, &[row], text::one_line);
        (is_whole || filled.is_empty()).then_some(filled)
    }))
}
