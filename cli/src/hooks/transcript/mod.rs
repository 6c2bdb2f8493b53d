//! Reads an agent's transcript: what was said, who drove the session, and what it consulted.
//!
//! Which turns are kept, and their exact text, is a stored format: `hooks_state.json` holds a hash
//! of each, and the Python client reads the same file.

mod claude;
mod codex;
mod json;
mod references;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use beakr_sdk::{
    Error, Result,
    models::{ImportInClient, MessageIn, MessageInAuthor, MessageInRole, SourceReadIn, ToolUsedIn},
};
use serde::{Deserialize, Serialize};

use self::{json::Object, references::References};

/// Who drove a session, going by the agent's own records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Classification {
    Human,
    Headless,
    #[default]
    #[serde(other)]
    Unknown,
}

/// One session, without its tool traffic and the turns that the host wrote.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Transcript {
    pub client: ImportInClient,
    pub session_id: String,
    /// Where the session started.
    pub directory: Option<PathBuf>,
    pub title: Option<String>,
    pub classification: Classification,
    pub messages: Vec<MessageIn>,
    pub files_touched: Vec<String>,
    pub tools_used: Vec<ToolUsedIn>,
    pub sources_read: Vec<SourceReadIn>,
    /// How many lines were not JSON objects, or were too long.
    pub skipped_lines: usize,
}

impl Transcript {
    /// Reads the transcript at `path`. With no `client`, the lines say whose it is.
    pub(super) fn read(path: &Path, client: Option<&ImportInClient>) -> Result<Self> {
        let failed = |cause| Error::io("read", path, cause);
        let file = BufReader::with_capacity(1 << 16, File::open(path).map_err(failed)?);
        let mut transcript = Self::parse(file, client).map_err(failed)?;
        if transcript.session_id.is_empty() {
            transcript.session_id = path.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        Ok(transcript)
    }

    fn parse(reader: impl BufRead, client: Option<&ImportInClient>) -> io::Result<Self> {
        // The two formats share no line type, so each reader passes over the other's lines.
        let (mut claude, mut codex) = (claude::Reader::default(), codex::Reader::default());
        let skipped_lines = json::each_line(reader, json::MAX_LINE, |line| {
            claude.line(line);
            codex.line(line);
        })?;
        let (claude, codex) = (claude.finish(), codex.finish());
        let transcript = match client {
            Some(ImportInClient::Codex) => codex,
            None if claude.messages.is_empty() && !codex.messages.is_empty() => codex,
            _ => claude,
        };
        Ok(Self { skipped_lines, ..transcript })
    }
}

/// What both readers gather.
#[derive(Default)]
struct Session {
    id: Option<String>,
    directory: Option<String>,
    messages: Vec<MessageIn>,
    references: References,
}

impl Session {
    fn keep(&mut self, line: &Object<'_>, role: MessageInRole, author: MessageInAuthor, text: &str) {
        if !text.is_empty() {
            let message = MessageIn::new(text, role).author(author);
            self.messages.push(line.text("timestamp").into_iter().fold(message, MessageIn::at));
        }
    }

    fn finish(self, client: ImportInClient, classification: Classification) -> Transcript {
        Transcript {
            client,
            session_id: self.id.unwrap_or_default(),
            directory: self.directory.map(Into::into),
            classification,
            messages: self.messages,
            tools_used: self.references.tools_used(),
            files_touched: self.references.files,
            sources_read: self.references.sources,
            ..Transcript::default()
        }
    }
}

/// Trims as Python's `str.strip` does, which also counts four ASCII separators as space.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c))
}
