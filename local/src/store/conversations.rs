//! Conversations and their messages.

use beakr_sdk::models::MessageIn;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Db, File, Json, Projects, TRANSCRIPT,
    listing::{Listing, Order, Paging},
};
use crate::{
    Result,
    stamps::{new_id, now},
};

record! {
    pub struct Conversation in "conversations" {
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
    pub title: String,
    pub messages: i64,
    /// Its first message. Those before it were in a transcript that someone deleted.
    #[serde(default)]
    pub first: i64,
    /// The state of SHA-256 after its last byte. It is used only if it still gives the file's hash.
    pub digest: Vec<u8>,
}

impl Db {
    /// Notes that a session has gone on, and gives the id of its conversation, which is made if need be.
    pub fn touch_conversation(&self, subject: &str, client: &str, session: &str) -> Result<String> {
        let sql = "INSERT INTO conversations (id, subject, client, session, created_at, updated_at) VALUES (?, ?, ?, ?, ?5, ?5)
            ON CONFLICT (subject, client, session) DO UPDATE SET updated_at = ?5 RETURNING id";
        self.one(sql, &[&new_id(), &subject, &client, &session, &now()])
    }

    /// With `or_none` it has those in no project too. `words` are some of the title or summary.
    pub fn list_conversations(
        &self,
        subject: &str,
        (projects, or_none): (&Projects, bool),
        [client, words]: [Option<String>; 2],
        paging: Paging,
    ) -> Result<Listing<Conversation>> {
        let sql = "SELECT * FROM conversations WHERE subject = ?1 AND (?2 IS NULL OR client = ?2)
            AND (project IN (SELECT value FROM json_each(?3)) OR (project IS NULL AND ?4))
            AND (?5 IS NULL OR instr(plain(concat(title, ' ', summary)), plain(?5)))";
        self.listing(sql, &[&subject, &client, projects, &or_none, &words], Order::Down("updated_at"), paging)
    }

    /// What the latest five were about.
    pub fn recent_summaries(&self, subject: &str, projects: &Projects) -> Result<Vec<String>> {
        let sql = "SELECT coalesce(summary, title, session) FROM conversations WHERE subject = ?
            AND project IN (SELECT value FROM json_each(?)) GROUP BY 1 ORDER BY max(updated_at) DESC LIMIT 5";
        self.all(sql, &[&subject, projects])
    }

    /// The messages from this position on, each with its own.
    pub fn messages(&self, conversation: &str, from: i64) -> Result<Vec<(i64, Json<MessageIn>)>> {
        let sql = "SELECT position, message FROM messages WHERE conversation = ? AND position >= ? ORDER BY position";
        self.all(sql, &[&conversation, &from])
    }

    /// Stores messages from `base` on, in a conversation that has `count` in all. Returns the first position that changed.
    pub fn put_messages(&self, conversation: &str, base: i64, messages: &[MessageIn], count: i64) -> Result<i64> {
        self.run("DELETE FROM messages WHERE conversation = ? AND position >= ?", &[&conversation, &count])?;
        let sql = "INSERT INTO messages VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET message = ?3 WHERE message != ?3";
        (base..).zip(messages).try_fold(count, |changed, (position, message)| {
            self.run(sql, &[&conversation, &position, &Json(message)])?;
            Ok(if self.connection.changes() > 0 { changed.min(position) } else { changed })
        })
    }

    /// The transcripts with this file name, in any project.
    pub fn transcripts(&self, name: &str) -> Result<Vec<File>> {
        self.all("SELECT * FROM current_files WHERE name = ? AND kind = ?", &[&name, &TRANSCRIPT])
    }

    /// Whether it was deleted, and not merely lost to a restore. A capture sends only a lost one again.
    pub fn was_conversation_deleted(&self, id: &str) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM deleted_conversations WHERE id = lower(?))", &[&id])
    }

    pub fn deleted_conversations(&self) -> Result<Vec<String>> {
        self.all("SELECT id FROM deleted_conversations", &[])
    }

    pub fn note_deleted_conversation(&self, id: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO deleted_conversations VALUES (?)", &[&id])
    }
}
