//! What comes of reading a file: its text, or why it has none.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::text;

/// The most that is read of one file, as it is stored and once unpacked.
pub const MAX_BYTES: u64 = 256 << 20;

pub type Result<T> = std::result::Result<T, Problem>;

/// What a reader made of a file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Extracted {
    /// With `\n` line ends.
    pub text: String,
    /// For a PDF, the line that each page starts on.
    pub pages: Vec<usize>,
    /// A sentence that names what could not be read, when the rest could.
    pub lost: Option<String>,
}

impl From<String> for Extracted {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl Extracted {
    /// A text that lacks the parts in `lost`, such as "slide 3".
    pub(crate) fn without(text: String, lost: &[String]) -> Self {
        let lost = (!lost.is_empty()).then(|| format!("Could not read {}.", text::clip(&lost.join(", "), 400)));
        Self { lost, ..text.into() }
    }
}

/// Why a file has no text, as a sentence for its owner.
#[derive(Debug, Serialize, Deserialize)]
pub enum Problem {
    /// It is of a kind that holds none, which is no failure.
    NotText,
    /// It is damaged, encrypted or too large.
    Unreadable(String),
    /// Its reader was stopped.
    TimedOut(String),
}

const TOO_LARGE: &str = "The file is too large";
const NO_TEXT: &str = "No text was found in the file.";

impl Problem {
    pub(crate) fn damaged(cause: impl Display) -> Self {
        let cause = text::clip(&text::one_line(&cause.to_string()), 200);
        Self::Unreadable(format!("The file is damaged, or is not what its name says ({cause})."))
    }

    pub(crate) fn encrypted() -> Self {
        Self::Unreadable("The file is encrypted. Upload a copy without the password.".into())
    }

    pub(crate) fn too_large(why: impl Display) -> Self {
        Self::Unreadable(format!("{TOO_LARGE}: {why}."))
    }

    pub(crate) fn no_text(lost: Option<String>) -> Self {
        let why = lost.as_deref().unwrap_or("It is empty, or shows only pictures or what a script adds.");
        Self::Unreadable(format!("{NO_TEXT} {why}"))
    }

    /// Whether its reader came to the end, and had no words.
    pub fn is_no_text(&self) -> bool {
        matches!(self, Self::Unreadable(reason) if reason.starts_with(NO_TEXT))
    }

    /// It is past [`MAX_BYTES`].
    pub fn oversized() -> Self {
        Self::too_large("the limit is 256 MiB, as stored or unpacked")
    }

    /// A limit stops the whole file, where damage may cost only one part of it.
    pub(crate) fn is_limit(&self) -> bool {
        matches!(self, Self::Unreadable(reason) if reason.starts_with(TOO_LARGE))
    }
}

/// Refuses a text that has grown past the limit.
pub(crate) fn check_size(bytes: usize) -> Result<()> {
    if bytes as u64 > MAX_BYTES { Err(Problem::oversized()) } else { Ok(()) }
}
