//! Keeps a piece of text as a Markdown note in a project's `notes` folder.

use sha2::{Digest, Sha256};

use super::{
    projects,
    upload::{Upload, Uploaded},
};
use crate::{Beakr, Error, Result, text};

const FOLDER: &str = "notes";
const MAX_NAME_CHARS: usize = 48;

/// Stores a note in the project with this id, or else in the caller's personal project.
///
/// The same note is stored once, however often it is sent.
pub async fn remember(beakr: &Beakr, project_id: Option<&str>, text: &str, title: Option<&str>) -> Result<Uploaded> {
    let note = Note::new(text, title)?;
    let project_id = match project_id {
        Some(id) => id.into(),
        None => projects::personal(beakr).await?.id,
    };
    note.upload(project_id).send(beakr).await?.into_file()
}

/// A note as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// `notes/`, the first words of the title or text, and a digest that keeps notes apart.
    pub path: String,
    /// The text, under the title as a heading if there is one.
    pub markdown: String,
}

impl Note {
    /// A note of this text, which must not be blank.
    pub fn new(text: &str, title: Option<&str>) -> Result<Self> {
        let body = text.replace("\r\n", "\n").replace('\r', "\n");
        let body = body.trim_start_matches('\u{feff}').trim();
        if body.is_empty() {
            return Err(Error::usage("The note is empty.").with_fix("give the text to remember"));
        }
        let title = title.map(text::one_line).filter(|title| !title.is_empty());
        let markdown = match &title {
            Some(title) => format!("# {title}\n\n{body}\n"),
            None => format!("{body}\n"),
        };
        let name = slug(title.as_deref().or(body.lines().next()).unwrap_or_default());
        let digest = text::hex(&Sha256::digest(&markdown)[..4]);
        Ok(Self { path: format!("{FOLDER}/{name}-{digest}.md"), markdown })
    }

    /// The upload that stores it, for callers that set more options or wait for indexing.
    pub fn upload(self, project_id: impl Into<String>) -> Upload {
        Upload::to(project_id).bytes(self.path, self.markdown)
    }
}

fn slug(heading: &str) -> String {
    let words: Vec<_> = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    if slug.is_empty() { "note".into() } else { slug.trim_end_matches('-').into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_cannot_leave_the_notes_folder() {
        let note = Note::new("Body", Some("../../Été\nplan")).unwrap();
        assert!(note.path.starts_with("notes/été-plan-"), "{}", note.path);
        assert_eq!(note.markdown, "# ../../Été plan\n\nBody\n");
    }

    #[test]
    fn only_a_different_text_makes_a_different_note() {
        let note = |text| Note::new(text, Some("Plan")).unwrap();
        assert_eq!(note("\u{feff}one\r\ntwo\r\n\r\n"), note("one\ntwo"));
        assert_ne!(note("one").path, note("two").path);
        assert!(Note::new(" \n", Some("Plan")).is_err());
    }
}
