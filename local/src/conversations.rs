//! Conversations as they are stored, indexed and filed. Each step of a growing one costs only what it adds.

use beakr_sdk::{models::MessageIn, text};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{
    Digest, Sha256,
    digest::common::hazmat::{SerializableState, SerializedState},
};

use crate::{
    Result,
    cards::MAX_TRANSCRIPT_PAGE_BYTES,
    extract::{self, outline::Span},
    search::{Entry, Owner, Title, languages::Languages, terms::slug},
    store::{
        Db, Json,
        files::{Arrival, File, TRANSCRIPT, base_name},
        new_id, now,
    },
};

/// A conversation need not have a project, so they all share one shelf of the index.
pub const SHELF: &str = "";

record! {
    pub struct Conversation {
        id: String,
        subject: String,
        client: String,
        session: String,
        project: Option<String>,
        title: Option<String>,
        summary: Option<String>,
        full_text: bool,
        interactive: bool,
        /// The files, tools and sources that the client reported.
        activity: Json<Value>,
        message_count: i64,
        revision: i64,
        compounded: i64,
        compounded_at: Option<String>,
        transcript: Option<Json<Filed>>,
        created_at: String,
        updated_at: String,
    }
}

/// What a transcript held when it was last written.
#[derive(Serialize, Deserialize)]
pub struct Filed {
    title: String,
    messages: i64,
    /// Its first message. Those before it were in a transcript that someone deleted.
    #[serde(default)]
    first: i64,
    /// The state of SHA-256 after its last byte. It is used only if it still gives the file's hash.
    digest: Vec<u8>,
}

impl Conversation {
    fn path(&self) -> String {
        format!("conversations/{}-{}-{}.md", &self.created_at[..10], slug(&self.client), &self.id[24..])
    }

    fn heading(&self) -> String {
        readable(&text::one_line(self.title.as_deref().unwrap_or(&self.session)))
    }

    /// The digest to go on with, if `file` holds just the messages that have been compounded.
    fn digest_of(&self, file: &File) -> Option<Sha256> {
        let filed = self.transcript.as_ref().filter(|filed| filed.messages == self.compounded)?;
        let digest = Sha256::deserialize(&SerializedState::<Sha256>::try_from(&filed.digest[..]).ok()?).ok()?;
        (filed.title == self.heading() && text::hex(digest.clone().finalize()) == file.hash).then_some(digest)
    }
}

/// `text` as a text file may hold it: with one kind of line end, and a sign for each NUL.
fn readable(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{2400}")
}

impl Db {
    pub fn conversation(&self, id: &str) -> Result<Option<Conversation>> {
        self.find("SELECT * FROM conversations WHERE id = lower(?)", [id])
    }

    /// The messages from this position on, each with its own.
    pub fn messages(&self, conversation: &str, from: i64) -> Result<Vec<(i64, Json<MessageIn>)>> {
        let sql = "SELECT position, message FROM messages WHERE conversation = ? AND position >= ? ORDER BY position";
        self.all(sql, params![conversation, from])
    }

    /// Its transcript, in each project that it was filed under.
    fn transcripts(&self, conversation: &Conversation) -> Result<Vec<File>> {
        self.all(
            "SELECT * FROM current_files WHERE name = ? AND kind = ?",
            [base_name(&conversation.path()), TRANSCRIPT],
        )
    }

    /// Deletes it with its transcript. Cards that cite it stay.
    pub fn delete_conversation(&self, conversation: &Conversation) -> Result<()> {
        self.transcripts(conversation)?.iter().try_for_each(|file| self.delete_file(file))?;
        self.note_deleted_conversation(&conversation.id)?;
        self.run("DELETE FROM conversations WHERE id = ?", [&conversation.id]).map(drop)
    }

    /// Whether it was deleted, and not merely lost to a restore. A capture sends only a lost one again.
    pub fn was_conversation_deleted(&self, id: &str) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM deleted_conversations WHERE id = lower(?))", [id])
    }

    pub fn deleted_conversations(&self) -> Result<Vec<String>> {
        self.all("SELECT id FROM deleted_conversations", [])
    }

    pub fn note_deleted_conversation(&self, id: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO deleted_conversations VALUES (?)", [id]).map(drop)
    }

    /// Brings the index up to date, given the first message that has changed.
    ///
    /// Text that is only held for compounding is not searched until it has been filed.
    pub fn index_conversation(&self, conversation: &Conversation, changed: i64) -> Result<()> {
        let Conversation { id, full_text, message_count, compounded, .. } = conversation;
        let searched = if *full_text { *message_count } else { *compounded };
        // Format 1 did not note which message a passage came from.
        let was_outdated = self.run("DELETE FROM outdated WHERE id = ?", [id])? > 0;
        let kept = if was_outdated { 0 } else { changed.min(searched) };
        self.run("DELETE FROM passages WHERE conversation = ? AND line > ?", params![id, kept])?;
        self.run("DELETE FROM passages WHERE conversation = ? AND line = 0", [id])?;
        let indexed = self.one("SELECT coalesce(max(line), 0) FROM passages WHERE conversation = ?", [id])?;

        let mut texts: Vec<_> =
            conversation.summary.iter().chain(&conversation.title).map(|text| (0, text.clone())).collect();
        if indexed < searched {
            let new = self.messages(id, indexed)?.into_iter().take_while(|(position, _)| *position < searched);
            texts.extend(
                new.map(|(position, message)| (position + 1, format!("{}: {}", message.role, message.content))),
            );
        }
        let mut entries = Vec::new();
        for (line, text) in texts {
            let text = readable(&text);
            let passages = Span::new(1, &text).passages().into_iter().map(|span| Span { line: line as usize, ..span });
            entries.extend(passages.map(|span| Entry::new(0, "", span, Languages::NONE)));
        }
        self.add_passages((Owner::Conversation, id), SHELF, Title::default(), &[], entries)?.index(self)
    }

    /// Files the new messages in the conversation's transcript in `project`. Says how many there were.
    pub fn file_transcript(&self, conversation: &Conversation, project: &str) -> Result<i64> {
        let Conversation { id, client, session, compounded, message_count, .. } = conversation;
        let pending = self.messages(id, *compounded)?;
        if pending.is_empty() {
            return Ok(0);
        }
        let (path, title) = (conversation.path(), conversation.heading());
        let (earlier, filed) = (self.file_at(project, &path)?, conversation.transcript.as_ref());
        let first = match earlier.is_none() && self.transcripts(conversation)?.is_empty() {
            true => filed.map_or(*compounded, |filed| filed.messages),
            false => filed.map_or(0, |filed| filed.first),
        };
        let digest = match earlier.and_then(|file| Some((conversation.digest_of(&file)?, file))) {
            Some((digest, file)) => self.lengthen_transcript(&file, &title, &turns(&pending), digest)?,
            None => {
                let opening = readable(&format!("# Conversation: {title}\n\nA {client} session, {session}.\n"));
                let transcript = opening + &turns(&self.messages(id, first)?);
                let (folder, content) = (self.folder_for(project, None, &path, &mut Vec::new())?, new_id());
                let digest = Sha256::new_with_prefix(&transcript);
                self.put_bytes(&content, 1, transcript.as_bytes())?;
                self.admit(&Arrival {
                    project,
                    folder: folder.as_ref(),
                    name: base_name(&path),
                    title: Some(&title),
                    kind: TRANSCRIPT,
                    ingest: true,
                    content: &content,
                    size: transcript.len() as i64,
                    hash: &text::hex(digest.clone().finalize()),
                    mime: "text/markdown",
                    ..Arrival::default()
                })?;
                digest
            }
        };
        let filed = Filed { title, messages: *message_count, first, digest: digest.serialize().to_vec() };
        let sql = "UPDATE conversations SET compounded = message_count, compounded_at = ?, transcript = ?
            WHERE id = ? RETURNING *";
        self.index_conversation(&self.one(sql, params![now(), Json(filed), id])?, i64::MAX)?;
        Ok(pending.len() as i64)
    }

    /// Adds to the current version, in which every cited line stays where it was.
    fn lengthen_transcript(&self, file: &File, title: &str, added: &str, digest: Sha256) -> Result<Sha256> {
        let digest = digest.chain_update(added);
        let part = self.one("SELECT max(part) + 1 FROM chunks WHERE content = ?", [&file.content])?;
        self.put_bytes(&file.content, part, added.as_bytes())?;
        let sql = "UPDATE versions SET size = size + ?, hash = ? WHERE id = ?";
        self.run(sql, params![added.len() as i64, text::hex(digest.clone().finalize()), file.version])?;
        // Its page changes only until it is full.
        if file.status != "indexed"
            || file.reader < extract::VERSION
            || file.size < 2 * MAX_TRANSCRIPT_PAGE_BYTES as i64
        {
            return self.queue(&file.id, true).map(|()| digest);
        }
        let (bytes, newlines) = self.append_text(&file.id, added)?;
        let sql = "SELECT section, heading FROM passages WHERE file = ? ORDER BY id DESC LIMIT 1";
        let (section, heading): (String, String) = self.find(sql, [&file.id])?.unwrap_or_default();
        let (languages, passages) = (Languages::of(added), Span::new(newlines as usize + 1, added).passages());
        let entry = |span| Entry::new(0, &heading, span, languages).within(added, bytes as usize);
        let (title, entries) = (Title::new(title, languages), passages.into_iter().map(entry).collect());
        self.add_passages((Owner::Transcript, &file.id), &file.project, title, &[section], entries)?.index(self)?;
        self.run("UPDATE files SET updated_at = ? WHERE id = ?", [&now(), &file.id]).map(|_| digest)
    }
}

/// Each message is quoted, so that a heading or an open code fence in one cannot swallow the next.
fn turns(messages: &[(i64, Json<MessageIn>)]) -> String {
    let turn = |(_, message): &(i64, Json<MessageIn>)| {
        format!("\n**{}:**\n> {}\n", message.role, readable(&message.content).trim().replace('\n', "\n> "))
    };
    messages.iter().map(turn).collect()
}
