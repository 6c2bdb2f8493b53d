//! What a view or a flow gives the runtime to print. It says what there is to show, and never asks who is reading.

use beakr_runtime::{Error, Result};
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use super::cells;

/// The data for `--json`, `--fields` and `--jq`, and the tables, records and prose that stand for it otherwise.
///
/// Its parts are printed in order. Empty text takes no line.
#[derive(Default)]
#[must_use = "a view is printed once it is returned, or given to `Context::print`"]
pub struct View {
    pub(crate) data: Option<Result<Vec<u8>>>,
    pub(crate) parts: Vec<Part>,
    pub(crate) failure: Option<Error>,
}

pub(crate) enum Part {
    /// With what a pipe gets, where that differs.
    Shown(Form, Option<String>),
    Said(String),
    Aside(String),
    Note(String),
    Warning(String),
    WarningAside(String),
    Next(String),
    NextVerbatim(String),
}

pub(crate) enum Form {
    Text(String),
    Styled(Box<dyn FnOnce(usize) -> String>),
    Record(Value, Vec<&'static str>),
    Rows(Vec<Box<RawValue>>),
    Bytes(Vec<u8>),
}

/// For a flow that has printed as it went.
impl From<()> for View {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl View {
    /// A view of `data`, with no part yet.
    pub fn of(data: &impl Serialize) -> Self {
        Self { data: Some(serde_json::to_vec(data).map_err(|cause| Error::failed(cause.to_string()))), ..().into() }
    }

    /// A view of `data`, laid out as the command's declaration says.
    pub fn declared(data: &impl Serialize) -> Self {
        Self::of(data).record(serde_json::to_value(data).unwrap_or_default(), &[])
    }

    /// Takes this JSON for its data, with every digit and key as it is.
    pub fn with_json(self, json: impl Into<Vec<u8>>) -> Self {
        Self { data: Some(Ok(json.into())), ..self }
    }

    /// A table of a list, or a record of an object, with these columns or else the declared ones.
    pub fn record(self, value: Value, columns: &[&'static str]) -> Self {
        self.with(Part::Shown(Form::Record(value, columns.into()), None))
    }

    /// A list as the command's declaration lays it out. Each row is read only when its turn comes.
    pub fn rows(self, rows: Vec<Box<RawValue>>) -> Self {
        self.with(Part::Shown(Form::Rows(rows), None))
    }

    /// Text that is the same for every reader.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with(Part::Shown(Form::Text(text.into()), None))
    }

    /// A sentence, which a pipe gets as these cells.
    pub fn line(self, sentence: impl Into<String>, piped: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.text(sentence).piped([cells(piped)])
    }

    /// Plain text, which `lay_out` fits to a terminal's width. That may add colour, and makes the rest printable.
    pub fn prose(self, plain: impl Into<String>, lay_out: impl FnOnce(usize) -> String + 'static) -> Self {
        self.with(Part::Shown(Form::Styled(Box::new(lay_out)), Some(plain.into())))
    }

    /// Bytes that a pipe gets untouched.
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(Part::Shown(Form::Bytes(bytes.into()), None))
    }

    /// The `method`, `url` and `body` of a request that was held back.
    pub fn request(self, held: &Value) -> Self {
        let line = held["method"].as_str().zip(held["url"].as_str()).map(|(method, url)| format!("{method} {url}"));
        self.text(line.unwrap_or_default()).when(!held["body"].is_null(), |it| it.text(format!("{:#}", held["body"])))
    }

    /// Gives a pipe these lines in place of the last part.
    pub fn piped(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        if let Some(Part::Shown(_, piped)) = self.parts.last_mut() {
            *piped = Some(lines.into_iter().collect::<Vec<_>>().join("\n"));
        }
        self
    }

    /// Words on standard error that stand for the data, so that `--json` leaves them out.
    pub fn say(self, words: impl Into<String>) -> Self {
        self.with(Part::Said(words.into()))
    }

    /// The same, for a terminal alone.
    pub fn aside(self, words: impl Into<String>) -> Self {
        self.with(Part::Aside(words.into()))
    }

    /// Words on standard error, in any format.
    pub fn note(self, words: impl Into<String>) -> Self {
        self.with(Part::Note(words.into()))
    }

    /// A warning, which even `--quiet` prints.
    pub fn warn(self, words: impl Into<String>) -> Self {
        self.with(Part::Warning(words.into()))
    }

    /// A warning for a terminal alone, where a pipe has it among its lines.
    pub fn warn_aside(self, words: impl Into<String>) -> Self {
        self.with(Part::WarningAside(words.into()))
    }

    /// The command to run next, against the same server. Quote its words with [`quote`](super::quote).
    pub fn next(self, line: impl Into<String>) -> Self {
        self.with(Part::Next(line.into()))
    }

    /// The same, for a line that already says where it runs.
    pub fn next_verbatim(self, line: impl Into<String>) -> Self {
        self.with(Part::NextVerbatim(line.into()))
    }

    /// Has the command end so, once the view is printed.
    pub fn ending(self, result: Result<()>) -> Self {
        Self { failure: result.err(), ..self }
    }

    /// Adds what `add` does, if `wanted`.
    pub fn when(self, wanted: bool, add: impl FnOnce(Self) -> Self) -> Self {
        if wanted { add(self) } else { self }
    }

    /// Adds what `add` makes of each item.
    pub fn each<T>(self, items: impl IntoIterator<Item = T>, add: impl FnMut(Self, T) -> Self) -> Self {
        items.into_iter().fold(self, add)
    }

    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }
}
