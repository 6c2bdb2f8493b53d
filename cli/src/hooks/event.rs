//! What passes between an agent and a hook: the event, the reply, and the hand-off to a detached copy.

use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal, Read},
    path::PathBuf,
    process::{Command, Stdio},
};

use beakr_sdk::{
    Error, Result,
    auth::{Home, variable},
};
use serde::Deserialize;
use serde_json::json;

use super::log;
use crate::setup::entry;

/// Set for every process that a hook starts, so that capture cannot set off capture.
const ACTIVE: &str = "BEAKR_HOOK_ACTIVE";

const MAX_EVENT_BYTES: u64 = 16 << 20;

/// What the agent says on standard input.
#[derive(Default, Deserialize)]
pub(super) struct Event {
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub prompt: Option<String>,
    /// Who wrote the prompt.
    pub source: Option<String>,
}

impl Event {
    /// Reads to the end of the object and no further, as the agent may leave the pipe open.
    /// A terminal or bad input is an event that says nothing.
    pub(super) fn read() -> Self {
        let input = io::stdin().lock();
        if input.is_terminal() {
            return Self::default();
        }
        Self::deserialize(&mut serde_json::Deserializer::from_reader(input.take(MAX_EVENT_BYTES))).unwrap_or_default()
    }

    /// Where the session is.
    pub(super) fn directory(&self) -> PathBuf {
        self.cwd.clone().or_else(|| env::current_dir().ok()).unwrap_or_default()
    }
}

/// Whether this process descends from a hook, and so must do nothing as one.
pub(super) fn is_nested() -> bool {
    variable(ACTIVE).is_some()
}

/// The line that adds `text` to the agent's context.
pub(super) fn reply(event: &str, text: &str) -> String {
    format!("{}\n", json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
}

/// Runs this command again, with `more` arguments, in a process that outlives the agent and holds none of its pipes.
pub(super) fn detach(home: &Home, more: impl IntoIterator<Item = OsString>) -> Result<()> {
    let mut child = Command::new(entry::program()?);
    let words: Vec<_> = env::args_os().skip(1).collect();
    let (flags, rest) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    child.args(flags).args(more).args(rest).env(ACTIVE, "1");
    child.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log::open(home)?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut child, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(&mut child, DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
    }
    child.spawn().map(drop).map_err(|cause| Error::io("start", "a background process", cause))
}
