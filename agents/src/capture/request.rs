//! What is asked of one import, and what came of it.

use beakr_sdk::flows::import::Batch;
use serde::Serialize;

use crate::transcript::Classification;

/// What is asked of one import.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Nobody typed the command: it needs the directory's consent, and queues what it cannot send.
    pub automatic: bool,
    /// In place of the bound project.
    pub project_id: Option<String>,
    /// It is one of many: it needs its own directory's consent, and is filed under that directory's project.
    pub swept: bool,
    /// Compounds, unless that was done within this many seconds. With `None` the server holds no text.
    pub compound_after: Option<f64>,
    /// Starts from the first message, as what is to be stored may differ from last time.
    pub whole: bool,
    /// What is kept in place of the text.
    pub summary: Option<String>,
    /// Whether the text is kept, whatever the user's settings say.
    pub full_text: Option<bool>,
    /// Overrides what the transcript and the binding say.
    pub interactive: Option<bool>,
}

impl Request {
    /// Whether a person named this very session. Then it needs no consent, and is sent even after a deletion.
    pub(super) fn is_named(&self) -> bool {
        !self.automatic && !self.swept
    }
}

/// What came of one import.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    /// The agent's id for the session.
    pub session_id: String,
    /// Beakr's id for it.
    pub conversation_id: Option<String>,
    /// Whether the server took a batch.
    pub imported: bool,
    /// Whether compounding was queued.
    pub compounded: bool,
    /// Why something was not done.
    pub reason: Option<Reason>,
    /// How many messages were stored or queued.
    pub new_messages: usize,
    /// Whether they wait in the queue.
    pub queued: bool,
    /// Who drove the session.
    pub classification: Classification,
    /// Whether it may teach personal learning.
    pub interactive: bool,
    /// How many secrets were removed.
    pub redacted: usize,
    /// How many messages were cut to the server's limit.
    #[serde(skip_serializing_if = "is_zero")]
    pub shortened: usize,
    /// How many lines of the transcript had a shape that is not known.
    #[serde(skip_serializing_if = "is_zero")]
    pub unknown_lines: usize,
}

impl Outcome {
    pub(super) fn count(&mut self, batch: &Batch) {
        self.redacted += batch.redacted;
        self.shortened += batch.shortened;
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Why an import did less than it might.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The directory does not consent.
    CaptureOff,
    /// Its conversation was deleted.
    Deleted,
    /// Nothing was said.
    NoMessages,
    /// Beakr could not be reached.
    Queued,
    /// It was compounded a short while ago.
    Throttled,
    /// All of it is compounded.
    NothingToCompound,
}
