//! Standard output and standard error.
//!
//! Each method makes its text [`printable`](text::printable), unless it says otherwise. None fails
//! when the reader has gone: the output is dropped, and [`Output::is_closed`] tells a loop to stop.

use std::{
    io::{self, IsTerminal, Write},
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use beakr_runtime::{Error, Result, text};
use console::style;
use serde_json::Value;

use super::{Style, cells, compact, fields::Seen, json, lookup, plain_text, table, value::decode};
use crate::{Globals, globals::Mode};

/// The program's output streams.
pub struct Output {
    program: &'static str,
    pub(crate) style: &'static Style,
    mode: Mode,
    fields: Vec<String>,
    jq: Option<String>,
    quiet: bool,
    used: AtomicBool,
    seen: Mutex<Seen>,
    failure: OnceLock<io::Error>,
}

impl Output {
    /// The streams of the program with this name.
    pub(crate) fn new(program: &'static str, style: &'static Style, asked: &Globals) -> Self {
        let Globals { output: mode, fields, jq, quiet, .. } = asked.clone();
        let mode = match mode {
            Some(mode) if mode.is_json() => mode,
            _ if jq.is_some() => Mode::Json,
            Some(mode) => mode,
            None if io::stdout().is_terminal() => Mode::Human,
            None => Mode::Compact,
        };
        Self {
            program,
            style,
            mode,
            fields,
            jq,
            quiet,
            used: false.into(),
            seen: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    /// Refuses a `--jq` filter that does not compile, before anything is sent.
    pub fn check(&self) -> Result<()> {
        self.jq.as_deref().map_or(Ok(()), |filter| json::compile(filter).map(drop))
    }

    /// The format of standard output.
    pub(crate) fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether the data itself was asked for, so that a command's own rendering does not apply.
    pub fn wants_data(&self) -> bool {
        self.mode().is_json() || !self.fields.is_empty()
    }

    /// Whether only a part of the data was asked for, with `--fields` or `--jq`.
    pub fn picks(&self) -> bool {
        self.jq.is_some() || !self.fields.is_empty()
    }

    /// Whether the rows of a list are printed as they arrive.
    pub fn streams(&self) -> bool {
        self.mode() == Mode::Jsonl
    }

    /// Whether a person is watching standard error, so that progress is worth drawing.
    pub fn shows_progress(&self) -> bool {
        !self.quiet && io::stderr().is_terminal()
    }

    /// The columns of the terminal.
    pub fn width(&self) -> usize {
        let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        stated
            .or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns.into()))
            .unwrap_or(100)
            .max(20)
    }

    /// Prints JSON with every digit and key as it is, after `--fields` and `--jq`.
    pub fn raw_json(&self, json: &[u8]) -> Result<()> {
        self.note_fields(json);
        if self.mode().is_json() || self.fields.is_empty() {
            self.write(&json::document(json, &self.fields, self.jq.as_deref(), self.streams())?);
        } else {
            self.chosen_fields(&decode(json)?);
        }
        Ok(())
    }

    /// Prints each JSON value on a line of its own, after `--fields` and `--jq`.
    pub fn json_lines<'a>(&self, values: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        let values = values.into_iter().inspect(|json| self.note_fields(json));
        self.write(&json::lines(values, &self.fields, self.jq.as_deref())?);
        Ok(())
    }

    fn note_fields(&self, json: &[u8]) {
        if let Some(mut seen) = self.seen.lock().ok().filter(|_| !self.fields.is_empty()) {
            seen.note(json, &self.fields);
        }
    }

    /// Warns of a name in `--fields` that nothing had. If that is all of them, a command that only `reads` has failed.
    pub(crate) fn check_fields(&self, reads: bool) -> Result<()> {
        match self.seen.lock().ok().and_then(|seen| seen.missing(&self.fields)) {
            Some((error, true)) if reads => return Err(error),
            Some((error, _)) => self.warn(&error.to_string()),
            None => {}
        }
        Ok(())
    }

    /// Prints any reply: its `columns` (or every field) for a person, else its compact lines.
    pub(crate) fn record(&self, value: &Value, columns: &[&str]) {
        match (self.mode(), compact::rows_of(value)) {
            (Mode::Human, Some(rows)) if rows.is_empty() => self.note("Nothing to list."),
            (Mode::Human, Some(rows)) => self.styled(&table::of_objects(self.style, rows, columns, self.width())),
            (Mode::Human, None) => self.styled(&table::card(self.style, value, columns, self.width())),
            _ => self.text(&compact::lines(self.style, value).join("\n")),
        }
    }

    /// The line that stands for `value` in a pipe.
    pub fn compact_line(&self, value: &Value) -> String {
        compact::line(self.style, value)
    }

    fn chosen_fields(&self, value: &Value) {
        let fields: Vec<_> = self.fields.iter().map(String::as_str).collect();
        let rows = compact::rows_of(value).map_or(std::slice::from_ref(value), Vec::as_slice);
        let rows = rows.iter().map(|row| fields.iter().map(|field| plain_text(lookup(row, field))).collect::<Vec<_>>());
        match self.mode() {
            Mode::Human => self.styled(&table::fit(self.style, &fields, rows.collect(), self.width())),
            _ => rows.for_each(|row| self.text(&cells(row))),
        }
    }

    /// Prints text and ends its line. Empty text prints nothing; pass `"\n"` for a blank line.
    pub fn text(&self, text: &str) {
        self.styled(&text::printable(text));
    }

    /// [`text`](Self::text) for what holds colour codes. The caller has made the rest printable.
    pub(crate) fn styled(&self, text: &str) {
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

    /// Suggests a command line, given without the program's name. `Context::next` also keeps the address of the API.
    pub fn next(&self, line: &str) {
        match self.mode() {
            _ if self.wants_data() => {}
            Mode::Human => self.note(&format!("Next: {} {line}", self.program)),
            _ => self.text(&format!("next: {} {line}", self.program)),
        }
    }

    /// Tells a person something, on standard error.
    pub fn note(&self, message: &str) {
        if !self.quiet {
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
        if self.mode().is_json() && self.jq.is_none() && !self.used.load(Ordering::Relaxed) {
            self.write(&json::document(error.to_string().as_bytes(), &[], None, self.streams()).unwrap_or_default());
        }
    }

    /// Whether standard output has stopped taking text.
    pub fn is_closed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Fails if output was lost for any reason but a reader that had seen enough.
    pub fn finish(&self) -> Result<()> {
        match self.failure.get().filter(|failure| failure.kind() != io::ErrorKind::BrokenPipe) {
            Some(failure) => Err(Error::failed(format!("Cannot write to standard output: {failure}."))),
            None => Ok(()),
        }
    }

    fn write(&self, bytes: &[u8]) {
        if self.quiet || self.is_closed() {
            return;
        }
        self.used.store(true, Ordering::Relaxed);
        let mut stdout = io::stdout().lock();
        if let Err(failure) = stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            _ = self.failure.set(failure);
        }
    }
}
