//! Keeps a piece of text as a Markdown note in a project's `notes` folder, corrects it, and forgets it.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    download::Download,
    projects,
    tree::{self, Stored, Tree},
    upload::{Outcome, Report, Upload, Uploaded},
};
use crate::{Beakr, Error, ErrorKind, Result, files, redact::redact, text};

const FOLDER: &str = "notes";
const MAX_NAME_CHARS: usize = 48;
const DIGEST_BYTES: usize = 4;

/// Stores a note in the project with this id, or else in the caller's personal project.
///
/// The same note is stored once, however often it is sent.
pub async fn remember(beakr: &Beakr, project_id: Option<&str>, text: &str, title: Option<&str>) -> Result<Uploaded> {
    let note = Note::new(text, title)?;
    let project_id = projects::or_personal(beakr, project_id).await?;
    note.plan(beakr, &project_id, false).await?.save(beakr, |upload| upload).await?.report.into_file()
}

/// A note as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// `notes/`, the first words of the title or text, and a digest that keeps notes apart.
    pub path: String,
    /// The text, under the title as a heading if there is one.
    pub markdown: String,
    /// How many secrets were taken out of it.
    pub redacted: usize,
}

impl Note {
    /// A note of this text, which must not be blank. Its secrets are [redacted](redact), as a whole team may read it.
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
        let (markdown, redacted) = redact(&markdown);
        Ok(Self { path: path(&title_of(&markdown), &markdown), markdown: markdown.into(), redacted })
    }

    /// Looks for the notes of the same title in the project with this id. With `replace`, this one takes their place.
    pub async fn plan(mut self, beakr: &Beakr, project_id: &str, replace: bool) -> Result<Remembering> {
        let title = title_of(&self.markdown);
        let earlier = match titled(beakr, project_id, &title, (!replace).then_some(&self.markdown)).await {
            // A credential may be allowed to upload, and not to read.
            Err(error) if !replace && (error.status() == Some(403) || error.code() == "not_provided") => Vec::new(),
            found => found?,
        };
        let mut notices = Vec::new();
        if replace && earlier.is_empty() {
            let near = nearest(beakr, project_id, &title).await.map(|path| format!(" Did you mean {path}?"));
            notices.push(format!(
                "No note was titled \"{title}\", so this one replaces none.{}",
                near.unwrap_or_default()
            ));
        }
        let same = earlier.iter().find(|note| note.markdown == self.markdown);
        match if replace { earlier.first() } else { same } {
            Some(note) => self.path.clone_from(&note.path),
            // A note that was replaced keeps the name of its first text.
            None => {
                while earlier.iter().any(|note| note.path == self.path) {
                    self.path = path(&title, &self.path);
                }
            }
        }
        for note in earlier.iter().filter(|note| !replace && note.path != self.path) {
            let date = note.updated_at.get(..10);
            let date = date.map(|date| format!(", from {date}")).unwrap_or_default();
            notices.push(format!("A note titled \"{title}\" exists already ({}{date}), and both are kept.", note.path));
        }
        let redacted = self.redacted;
        notices.extend((redacted > 0).then(|| format!("Secrets redacted: {redacted}.")));
        let replaced = if replace { earlier } else { Vec::new() };
        Ok(Remembering { note: self, project_id: project_id.into(), replaced, notices })
    }

    /// The upload that stores it, for callers that set more options or wait for indexing.
    pub fn upload(self, project_id: impl Into<String>) -> Upload {
        Upload::to(project_id).bytes(self.path, self.markdown)
    }
}

/// A note that a project holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StoredNote {
    /// The id of its file.
    pub id: String,
    /// Its path.
    pub path: String,
    /// When it was last written.
    pub updated_at: String,
    /// Its text.
    pub markdown: String,
}

/// A note that is about to be stored.
#[derive(Debug, Clone)]
#[must_use = "nothing is stored until `save` is awaited"]
pub struct Remembering {
    note: Note,
    project_id: String,
    replaced: Vec<StoredNote>,
    notices: Vec<String>,
}

/// A note that was stored.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Remembered {
    /// Its upload.
    pub report: Report,
    /// What the person should know: that secrets were redacted, that the title was taken, or that the old text could not be kept.
    pub notices: Vec<String>,
}

impl Remembering {
    /// Reports what [`save`](Self::save) would do. `options` may adjust the upload.
    pub async fn preview(self, beakr: &Beakr, options: impl Fn(Upload) -> Upload) -> Result<Remembered> {
        let report = options(self.note.upload(self.project_id)).preview(beakr).await?;
        Ok(Remembered { report, notices: self.notices })
    }

    /// Stores it. Each text that it replaces becomes a version of it, where the server keeps versions.
    pub async fn save(self, beakr: &Beakr, options: impl Fn(Upload) -> Upload) -> Result<Remembered> {
        let (replaced, mut notices) = (&self.replaced, self.notices.clone());
        let send = |markdown: &str| {
            options(Upload::to(&self.project_id).bytes(&self.note.path, markdown.to_owned())).send(beakr)
        };
        let mut obsolete: Vec<_> = replaced.iter().map(|note| note.id.clone()).collect();
        for later in replaced.iter().skip(1) {
            obsolete.extend(send(&later.markdown).await?.into_file()?.id);
        }
        let mut report = send(&self.note.markdown).await?;
        let stored = report.clone().into_file()?;
        obsolete.retain(|id| Some(id) != stored.id.as_ref());
        for id in obsolete {
            files::if_present(beakr.files().delete(id).await)?;
        }
        if !replaced.is_empty() && stored.outcome == Outcome::SecondFile {
            report.warnings.clear();
            let texts: Vec<_> = replaced.iter().map(|note| note.markdown.trim()).collect();
            notices.push(format!(
                "This installation keeps no versions, so the old note is deleted. It said:\n{}",
                texts.join("\n\n")
            ));
        }
        Ok(Remembered { report, notices })
    }
}

/// The notes that `title` names, oldest first: by their heading, or first line, in any letter case; or by their path.
/// It fails with the code `note_not_found` if there are none.
pub async fn find(beakr: &Beakr, project_id: &str, title: &str) -> Result<Vec<StoredNote>> {
    let notes = titled(beakr, project_id, &text::one_line(title), None).await?;
    if !notes.is_empty() {
        return Ok(notes);
    }
    let near = nearest(beakr, project_id, title).await.map(|path| format!("did you mean {path}?"));
    Err(Error::new(ErrorKind::NotFound, format!("No note is titled \"{title}\"."))
        .with_code("note_not_found")
        .with_fix(near.unwrap_or_else(|| "give the title, or the path that a search shows".into())))
}

/// Deletes these notes, with every version of them.
pub async fn forget(beakr: &Beakr, notes: &[StoredNote]) -> Result<()> {
    for note in notes {
        files::if_present(beakr.files().delete(&note.id).await)?;
    }
    Ok(())
}

/// Whether `path` has the form of a note's.
pub fn is_note(path: &str) -> bool {
    name_of(path).is_some()
}

/// `adding` is the text of a note that only joins them. Then one that cannot be fetched is taken by its name.
async fn titled(beakr: &Beakr, project_id: &str, title: &str, adding: Option<&str>) -> Result<Vec<StoredNote>> {
    let named = [title.to_owned(), tree::join(FOLDER, title)].into_iter().find(|path| is_note(path));
    let name = named.as_deref().and_then(name_of).map_or_else(|| slug(title), Into::into);
    let mut listed = Tree::load(beakr, project_id, None).await?.list(beakr, FOLDER, Some(&name)).await?;
    listed.retain(|it| named.as_ref().map_or(name_of(&it.path) == Some(&name), |path| *path == it.path));
    listed.sort_by_cached_key(|stored| stored.file.updated_at.timestamp());
    let mut notes = Vec::new();
    for Stored { path, file } in listed {
        // A name keeps only the first words, and no punctuation, so `C++` and `C#` share one.
        let markdown = match adding.filter(|text| file.checksum == Some(text::hex(Sha256::digest(text)))) {
            Some(same) => same.into(),
            None => match Download::of(&file.id).bytes(beakr).await {
                Err(_) if adding.is_some() => format!("# {title}"),
                bytes => String::from_utf8_lossy(&bytes?).into_owned(),
            },
        };
        if named.is_some() || title_of(&markdown).to_lowercase() == title.to_lowercase() {
            notes.push(StoredNote { id: file.id, path, updated_at: file.updated_at.to_string(), markdown });
        }
    }
    Ok(notes)
}

/// The path of the note that `title` comes closest to.
async fn nearest(beakr: &Beakr, project_id: &str, title: &str) -> Option<String> {
    let listed = Tree::load(beakr, project_id, None).await.ok()?.list(beakr, FOLDER, None).await.ok()?;
    let (wanted, names) = (slug(title), || listed.iter().filter_map(|stored| name_of(&stored.path)));
    let near =
        text::near_matches(&wanted, names()).first().copied().or_else(|| names().find(|it| it.contains(&wanted)))?;
    listed.iter().map(|stored| stored.path.clone()).find(|path| name_of(path) == Some(near))
}

fn title_of(markdown: &str) -> String {
    let first = markdown.lines().next().unwrap_or_default();
    text::one_line(first.strip_prefix("# ").unwrap_or(first))
}

fn path(title: &str, content: &str) -> String {
    format!("{FOLDER}/{}-{}.md", slug(title), text::hex(&Sha256::digest(content)[..DIGEST_BYTES]))
}

/// The words of a note's path, without its folder and digest.
fn name_of(path: &str) -> Option<&str> {
    let (name, digest) = path.strip_prefix(FOLDER)?.strip_prefix('/')?.strip_suffix(".md")?.rsplit_once('-')?;
    let is_digest = digest.len() == 2 * DIGEST_BYTES && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_digest && !name.contains('/')).then_some(name)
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
