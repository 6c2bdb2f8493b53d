//! Everything that the program prints. Data goes to standard output and all else to standard error.
//!
//! Each method makes its text [`printable`](text::printable), unless it says otherwise. None fails
//! when the reader has gone: the output is dropped, and [`Output::is_closed`] tells a loop to stop.

mod compact;
mod json;
mod table;

use std::{
    io::{self, IsTerminal, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use beakr_sdk::{Error, Result, text};
use console::style;
use serde::Serialize;
use serde_json::Value;

pub use compact::{cell, line as compact_line};

use crate::command::Globals;

/// The format of standard output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Human,
    Compact,
    Json,
    Jsonl,
}

impl Mode {
    pub const ALL: [(&str, Self); 4] =
        [("human", Self::Human), ("compact", Self::Compact), ("json", Self::Json), ("jsonl", Self::Jsonl)];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(known, _)| *known == name).map(|(_, mode)| *mode)
    }

    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Jsonl)
    }
}

/// The program's output streams. Clones share them.
#[derive(Clone)]
pub struct Output(Arc<Inner>);

struct Inner {
    mode: Mode,
    fields: Vec<String>,
    jq: Option<String>,
    quiet: bool,
    used: AtomicBool,
    failure: OnceLock<io::Error>,
}

impl Output {
    /// `always_json` is for the commands that have no other format.
    pub fn new(globals: &Globals, always_json: bool) -> Self {
        let mode = match globals.output {
            Some(mode) if mode.is_json() => mode,
            _ if always_json || globals.jq.is_some() => Mode::Json,
            Some(mode) => mode,
            None if io::stdout().is_terminal() => Mode::Human,
            None => Mode::Compact,
        };
        let Globals { fields, jq, quiet, .. } = globals.clone();
        Self(Arc::new(Inner { mode, fields, jq, quiet, used: false.into(), failure: OnceLock::new() }))
    }

    /// Refuses a `--jq` filter that does not compile, before anything is sent.
    pub fn check(&self) -> Result<()> {
        self.0.jq.as_deref().map_or(Ok(()), |filter| json::compile(filter).map(drop))
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    /// Whether the data itself was asked for, so that a command's own rendering does not apply.
    pub fn wants_data(&self) -> bool {
        self.mode().is_json() || !self.0.fields.is_empty()
    }

    /// Whether the rows of a list are printed as they arrive.
    pub fn streams(&self) -> bool {
        self.mode() == Mode::Jsonl
    }

    /// Whether a person is watching standard error, so that progress is worth drawing.
    pub fn shows_progress(&self) -> bool {
        !self.0.quiet && io::stderr().is_terminal()
    }

    /// The columns of the terminal.
    pub fn width(&self) -> usize {
        let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        stated
            .or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns.into()))
            .unwrap_or(100)
            .max(20)
    }

    /// Prints `data` if [`wants_data`](Self::wants_data), and otherwise calls `render`.
    pub fn show(&self, data: &impl Serialize, render: impl FnOnce()) -> Result<()> {
        if self.wants_data() {
            return self.raw_json(&serde_json::to_vec(data).map_err(|cause| Error::failed(cause.to_string()))?);
        }
        render();
        Ok(())
    }

    /// Prints `data` in the generic form of the current mode.
    pub fn data(&self, data: &Value) -> Result<()> {
        self.show(data, || self.record(data, &[]))
    }

    /// Prints JSON with every digit and key as it is, after `--fields` and `--jq`.
    pub fn raw_json(&self, json: &[u8]) -> Result<()> {
        if self.mode().is_json() || self.0.fields.is_empty() {
            self.write(&json::document(json, &self.0.fields, self.0.jq.as_deref(), self.streams())?);
        } else {
            self.chosen_fields(&crate::command::decode(json)?);
        }
        Ok(())
    }

    /// Prints each JSON value on a line of its own, after `--fields` and `--jq`.
    pub fn json_lines<'a>(&self, values: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        self.write(&json::lines(values, &self.0.fields, self.0.jq.as_deref())?);
        Ok(())
    }

    /// Prints a list: a table of `columns` for a person, else a compact line for each row.
    pub fn rows(&self, rows: &[Value], columns: &[&str]) {
        match self.mode() {
            Mode::Human if rows.is_empty() => self.note("Nothing to list."),
            Mode::Human => self.styled(&table::of_objects(rows, columns, self.width())),
            _ => self.text(&rows.iter().map(compact::line).collect::<Vec<_>>().join("\n")),
        }
    }

    /// Prints any reply: its `columns` (or every field) for a person, else its compact lines.
    pub fn record(&self, value: &Value, columns: &[&str]) {
        match (self.mode(), compact::rows_of(value)) {
            (Mode::Human, Some(rows)) => self.rows(rows, columns),
            (Mode::Human, None) => self.styled(&table::card(value, columns, self.width())),
            _ => self.text(&compact::lines(value).join("\n")),
        }
    }

    /// Prints a table for a person, fitted to the terminal.
    pub fn table(&self, headers: &[&str], rows: Vec<Vec<String>>) {
        self.styled(&table::fit(headers, rows, self.width()));
    }

    /// Prints one tab-separated line, with the whitespace in each cell collapsed.
    pub fn cells(&self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.text(&cells.into_iter().map(|cell| text::one_line(cell.as_ref())).collect::<Vec<_>>().join("\t"));
    }

    fn chosen_fields(&self, value: &Value) {
        let fields: Vec<_> = self.0.fields.iter().map(String::as_str).collect();
        let rows = compact::rows_of(value).map_or(std::slice::from_ref(value), Vec::as_slice);
        let cells =
            rows.iter().map(|row| fields.iter().map(|field| plain_text(lookup(row, field))).collect::<Vec<_>>());
        if self.mode() == Mode::Human {
            self.table(&fields, cells.collect())
        } else {
            cells.for_each(|row| self.cells(row))
        }
    }

    /// Prints text and ends its line. Empty text prints nothing; pass `"\n"` for a blank line.
    pub fn text(&self, text: &str) {
        self.styled(&text::printable(text));
    }

    /// [`text`](Self::text) for what holds colour codes. The caller has made the rest printable.
    pub fn styled(&self, text: &str) {
        if !text.is_empty() {
            self.write(format!("{text}{}", if text.ends_with('\n') { "" } else { "\n" }).as_bytes());
        }
    }

    /// Prints part of a line, for text that is streamed.
    pub fn fragment(&self, text: &str) {
        self.write(text::printable(text).as_bytes());
    }

    /// Passes bytes to a pipe untouched. A terminal gets them as printable text.
    pub fn verbatim(&self, bytes: &[u8]) {
        if io::stdout().is_terminal() { self.fragment(&String::from_utf8_lossy(bytes)) } else { self.write(bytes) }
    }

    /// Suggests a command line, given without `beakr`. Prefer `Context::next`, which keeps `--local`.
    pub fn next(&self, line: &str) {
        match self.mode() {
            _ if self.wants_data() => {}
            Mode::Human => self.note(&format!("Next: beakr {line}")),
            _ => self.text(&format!("next: beakr {line}")),
        }
    }

    /// Tells a person something, on standard error.
    pub fn note(&self, message: &str) {
        if !self.0.quiet {
            _ = writeln!(io::stderr(), "{}", text::printable(message));
        }
    }

    /// Warns on standard error, even under `--quiet`.
    pub fn warn(&self, message: &str) {
        _ = writeln!(io::stderr(), "{} {}", style("Warning:").for_stderr().yellow().bold(), text::printable(message));
    }

    /// Reports a failure on standard error.
    pub fn error(&self, message: &str) {
        _ = writeln!(io::stderr(), "{} {}", style("Error:").for_stderr().red().bold(), text::printable(message));
    }

    /// Gives a script the failure as JSON, unless it has already been given a document.
    pub fn error_data(&self, error: &Value) {
        if self.mode().is_json() && self.0.jq.is_none() && !self.0.used.load(Ordering::Relaxed) {
            self.write(&json::document(error.to_string().as_bytes(), &[], None, self.streams()).unwrap_or_default());
        }
    }

    /// Whether standard output has stopped taking text.
    pub fn is_closed(&self) -> bool {
        self.0.failure.get().is_some()
    }

    /// Fails if output was lost for any reason but a reader that had seen enough.
    pub fn finish(&self) -> Result<()> {
        match self.0.failure.get().filter(|failure| failure.kind() != io::ErrorKind::BrokenPipe) {
            Some(failure) => Err(Error::failed(format!("Cannot write to standard output: {failure}."))),
            None => Ok(()),
        }
    }

    fn write(&self, bytes: &[u8]) {
        if self.0.quiet || self.is_closed() {
            return;
        }
        self.0.used.store(true, Ordering::Relaxed);
        let mut stdout = io::stdout().lock();
        if let Err(failure) = stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            _ = self.0.failure.set(failure);
        }
    }
}

/// The value at a dotted path, or `null`.
pub fn lookup<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, key| &value[key])
}

/// A value as text: a string as it is, `null` as nothing, anything else as JSON.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// One word of a shell command, on one line.
pub fn quote(word: &str) -> String {
    let word = word.replace(['\n', '\r', '\0'], " ");
    shlex::try_quote(&word).map(Into::into).unwrap_or_default()
}
