//! Conversations as they are indexed and filed. Each step of a growing one costs only what it adds.

use beakr_readers::{languages::Languages, outline::Span, terms::slug};
use beakr_sdk::{models::MessageIn, text};
use sha2::{
    Digest, Sha256,
    digest::common::hazmat::{SerializableState, SerializedState},
};

use crate::{
    Result,
    cards::{self, MAX_TRANSCRIPT_PAGE_BYTES},
    stamps::{new_id, now},
    store::{Arrival, Conversation, Db, Entry, File, Filed, Json, Owner, TRANSCRIPT, Title},
};

/// A conversation need not have a project, so in the index they all have this one.
pub const NO_PROJECT: &str = "";

/// Deletes it with its transcript. Cards that cite it stay.
pub fn delete(db: &Db, conversation: &Conversation) -> Result<()> {
    db.transcripts(&file_name(conversation))?.iter().try_for_each(|file| cards::delete_file(db, file))?;
    db.note_deleted_conversation(&conversation.id)?;
    db.delete::<Conversation>(&conversation.id)
}

/// Brings the index up to date, given the first message that has changed.
///
/// Text that is only held for compounding is not searched until it has been filed.
pub fn index(db: &Db, conversation: &Conversation, changed: i64) -> Result<()> {
    let Conversation { id, full_text, message_count, compounded, .. } = conversation;
    let searched = if *full_text { *message_count } else { *compounded };
    // Format 1 did not note which message a passage came from.
    let indexed = db.trim_passages(id, if db.mark_renewed(id)? { 0 } else { changed.min(searched) })?;

    let mut texts: Vec<_> =
        conversation.summary.iter().chain(&conversation.title).map(|text| (0, text.clone())).collect();
    if indexed < searched {
        let new = db.messages(id, indexed)?.into_iter().take_while(|(position, _)| *position < searched);
        texts.extend(new.map(|(position, message)| (position + 1, format!("{}: {}", message.role, message.content))));
    }
    let mut entries = Vec::new();
    for (line, text) in texts {
        let text = readable(&text);
        let passages = Span::new(1, &text).passages().into_iter().map(|span| Span { line: line as usize, ..span });
        entries.extend(passages.map(|span| Entry::new(0, "", span, Languages::NONE)));
    }
    db.add_passages((Owner::Conversation, id), NO_PROJECT, Title::default(), &[], entries)?.index(db)
}

/// Files the new messages in the conversation's transcript in `project`. Says how many there were.
pub fn compound(db: &Db, conversation: &mut Conversation, project: &str) -> Result<i64> {
    let Conversation { id, client, session, title, compounded, message_count, transcript, .. } = &*conversation;
    let pending = db.messages(id, *compounded)?;
    if pending.is_empty() {
        return Ok(0);
    }
    let (name, title) = (file_name(conversation), readable(&text::one_line(title.as_ref().unwrap_or(session))));
    let path = format!("conversations/{name}");
    let (earlier, filed) = (db.file_at(project, &path)?, transcript.as_deref());
    let first = match earlier.is_none() && db.transcripts(&name)?.is_empty() {
        true => filed.map_or(*compounded, |filed| filed.messages),
        false => filed.map_or(0, |filed| filed.first),
    };
    let up_to_date = filed.filter(|filed| filed.messages == *compounded && filed.title == title);
    let digest = match earlier.and_then(|file| Some((digest_of(up_to_date?, &file)?, file))) {
        Some((digest, file)) => lengthen(db, &file, &title, &turns(&pending), digest)?,
        None => {
            let opening = readable(&format!("# Conversation: {title}\n\nA {client} session, {session}.\n"));
            let transcript = opening + &turns(&db.messages(id, first)?);
            let (folder, content) = (db.folder_for(project, None, &path, &mut Vec::new())?, new_id());
            let digest = Sha256::new_with_prefix(&transcript);
            db.put_bytes(&content, 1, transcript.as_bytes())?;
            db.admit(&Arrival {
                project,
                folder: folder.as_ref(),
                name: &name,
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
    (conversation.compounded, conversation.compounded_at) = (filed.messages, Some(now()));
    conversation.transcript = Some(Json(filed));
    db.put(conversation)?;
    index(db, conversation, i64::MAX).map(|()| pending.len() as i64)
}

/// How far its last compounding is, which is how far the indexing of its transcript is.
pub fn compound_status(db: &Db, conversation: &Conversation) -> Result<&'static str> {
    let transcripts = db.transcripts(&file_name(conversation))?;
    let any_is = |status: &str| transcripts.iter().any(|file| file.status == status);
    Ok(match conversation.compounded_at {
        None => "none",
        _ if any_is("queued") => "queued",
        _ if any_is("failed") => "failed",
        _ => "done",
    })
}

/// Adds to the current version of a transcript, in which every cited line stays where it was.
fn lengthen(db: &Db, file: &File, title: &str, added: &str, digest: Sha256) -> Result<Sha256> {
    let digest = digest.chain_update(added);
    db.append_bytes(file, added.as_bytes(), &text::hex(digest.clone().finalize()))?;
    // Its page changes only until it is full.
    if file.status != "indexed"
        || file.reader < beakr_readers::VERSION
        || file.size < 2 * MAX_TRANSCRIPT_PAGE_BYTES as i64
    {
        return db.queue(&file.id, true).map(|()| digest);
    }
    let (bytes, newlines) = db.append_text(&file.id, added)?;
    let (section, heading) = db.last_heading(&file.id)?.unwrap_or_default();
    let (languages, passages) = (Languages::of(added), Span::new(newlines + 1, added).passages());
    let entry = |span| Entry::new(0, &heading, span, languages).at(span.offset_in(added).map(|at| bytes + at), None);
    let (title, entries) = (Title::new(title, languages), passages.into_iter().map(entry).collect());
    db.add_passages((Owner::Transcript, &file.id), &file.project, title, &[section], entries)?
        .index(db)
        .map(|()| digest)
}

fn file_name(Conversation { id, client, created_at, .. }: &Conversation) -> String {
    format!("{}-{}-{}.md", &created_at[..10], slug(client), &id[24..])
}

/// The digest to go on with, if `file` holds just what was filed.
fn digest_of(filed: &Filed, file: &File) -> Option<Sha256> {
    let digest = Sha256::deserialize(&SerializedState::<Sha256>::try_from(&filed.digest[..]).ok()?).ok()?;
    (text::hex(digest.clone().finalize()) == file.hash).then_some(digest)
}

/// `text` as a text file may hold it: with one kind of line end, and a sign for each NUL.
fn readable(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{2400}")
}

/// Each message is quoted, so that a heading or an open code fence in one cannot swallow the next.
fn turns(messages: &[(i64, Json<MessageIn>)]) -> String {
    let turn = |(_, message): &(i64, Json<MessageIn>)| {
        format!("\n**{}:**\n> {}\n", message.role, readable(&message.content).trim().replace('\n', "\n> "))
    };
    messages.iter().map(turn).collect()
}
