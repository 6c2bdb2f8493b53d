//! What an agent tells a hook, and the hand-off to a detached copy of this program.

use std::{
    env,
    ffi::OsString,
    io::{self, BufRead, IsTerminal, Read},
    process::Command,
};

use beakr_sdk::{
    Error, Result,
    auth::{Home, variable},
    detached,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{json::Object, log, paths};

/// Set for every process that a hook starts, so that capture cannot set off capture.
const ACTIVE: &str = "BEAKR_HOOK_ACTIVE";

const MAX_EVENT_BYTES: u64 = 16 << 20;

/// What the agent says on standard input. A field is decoded when it is asked for, so a bad one costs no other.
#[derive(Default)]
pub struct Event(Box<RawValue>);

impl Event {
    /// Reads to the end of the object and no further, as the agent may leave the pipe open.
    /// A terminal or bad input is an event that says nothing.
    pub fn read(home: &Home) -> Self {
        let mut input = io::stdin().lock();
        if input.is_terminal() {
            return Self::default();
        }
        // On Windows, a byte order mark may come first.
        while input.fill_buf().is_ok_and(|next| next.first().is_some_and(|byte| "\u{feff}".as_bytes().contains(byte))) {
            input.consume(1);
        }
        let mut json = serde_json::Deserializer::from_reader(input.take(MAX_EVENT_BYTES));
        let read = Deserialize::deserialize(&mut json);
        Self(read.inspect_err(|cause| log::write(home, &format!("cannot read the event: {cause}"))).unwrap_or_default())
    }

    /// This field, if it is a string that is not empty.
    pub fn text(&self, key: &str) -> Option<String> {
        self.fields().text(key)
    }

    pub(crate) fn fields(&self) -> Object<'_> {
        Object::parse(self.0.get())
    }
}

/// Whether this process descends from a hook, and so must do nothing as one.
pub fn is_nested() -> bool {
    variable(ACTIVE).is_some()
}

/// Runs this command again, with `more` arguments, in a process that outlives the agent and holds none of its pipes.
pub fn detach(home: &Home, more: impl IntoIterator<Item = OsString>) -> Result<()> {
    let mut child = Command::new(paths::program()?);
    let words: Vec<_> = env::args_os().skip(1).collect();
    let (flags, rest) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    child.args(flags).args(more).args(rest).env(ACTIVE, "1");
    detached::spawn(&mut child, log::open(home)?)
        .map(drop)
        .map_err(|cause| Error::io("start", "a background process", cause))
}
