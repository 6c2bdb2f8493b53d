//! Reads an email or a mailbox: who wrote to whom, the message, and the documents that are attached to it.

mod mime;

use std::{borrow::Cow, collections::HashSet};

use encoding_rs::Encoding;
use mail_parser::{Address, MimeHeaders};

use crate::{
    encoding, html, markdown,
    package::COMPOUND_FILE,
    problem::{Extracted, Problem, Result, check_size},
};
use mime::Entity;

/// How deep messages and their parts may lie inside each other.
const MAX_DEPTH: usize = 100;

/// Reads an attachment by its name.
type Attached<'a> = &'a dyn Fn(&str, &[u8]) -> Result<Extracted>;

pub fn read(bytes: &[u8], attached: Attached<'_>) -> Result<Extracted> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(Problem::Unreadable("The file is in Outlook's own format. Save the message as EML.".into()));
    }
    // A message that went through an editor may be in UTF-16, or have lines that end in a carriage return alone.
    let bytes = match Encoding::for_bom(bytes) {
        Some((marked, length)) if marked.is_ascii_compatible() => Cow::from(&bytes[length..]),
        Some(_) => encoding::decode(bytes, None)?.into_bytes().into(),
        None => bytes.into(),
    };
    let mended = (!bytes.contains(&b'\n')).then(|| bytes.split(|byte| *byte == b'\r').collect::<Vec<_>>().join(&b'\n'));
    let messages = mime::messages(mended.as_deref().unwrap_or(&bytes).trim_ascii_start());
    let (mut reader, mut text) =
        (Reader { attached, lost: Vec::new(), has_read: false, has_lost_text: false }, String::new());
    if let [message] = &messages[..] {
        text = reader.message(message, 1, 0)?;
    } else {
        for (number, message) in (1..).zip(&messages) {
            match reader.message(message, 2, 0) {
                Ok(message) => text += &message,
                Err(_) => reader.lose_text(&format!("message {number}")),
            }
            check_size(text.len())?;
        }
    }
    // Headers are all there is of some messages, but do not stand for a text that could not be read.
    Ok(Extracted::without(if reader.has_read || !reader.has_lost_text { text } else { String::new() }, &reader.lost))
}

struct Reader<'a> {
    attached: Attached<'a>,
    lost: Vec<String>,
    /// Whether any body or attachment had text.
    has_read: bool,
    /// Whether a body could not be read.
    has_lost_text: bool,
}

#[derive(Default)]
struct Content {
    body: String,
    attachments: String,
}

impl Reader<'_> {
    fn lose_text(&mut self, what: &str) {
        self.has_lost_text = true;
        self.lost.push(what.into());
    }

    /// `level` is that of its heading.
    fn message(&mut self, bytes: &[u8], level: usize, depth: usize) -> Result<String> {
        let entity = Entity::parse(bytes.trim_ascii_start());
        let head = &entity.head;
        let people = [("From", head.from()), ("To", head.to()), ("Cc", head.cc()), ("Bcc", head.bcc())];
        let people = people.into_iter().filter_map(|(field, address)| Some(format!("{field}: {}\n", names(address?))));
        let date = head.date().map(|date| format!("Date: {}", date.to_rfc3339()));
        let subject = head.subject().filter(|subject| !subject.trim().is_empty());
        let Content { body, attachments } = self.content(&entity, "text/plain", level, depth)?;
        let heading = markdown::heading(level, subject.unwrap_or(if level > 1 { "(no subject)" } else { "" }));
        Ok([heading, markdown::paragraph(&people.chain(date).collect::<String>()), body, attachments].concat())
    }

    /// `usual` is the media type of a part that names none.
    fn content(&mut self, entity: &Entity<'_>, usual: &str, level: usize, depth: usize) -> Result<Content> {
        if depth > MAX_DEPTH {
            return Err(Problem::too_large(format!("its messages are nested more than {MAX_DEPTH} deep")));
        }
        let (kind, name) = (entity.media_type().unwrap_or(usual.into()), entity.head.attachment_name());
        let is_attached = name.is_some() || entity.head.content_disposition().is_some_and(|it| it.is_attachment());
        let (mut content, mut name) = (Content::default(), name.unwrap_or("unnamed"));
        match &*kind {
            "multipart/encrypted" | "application/pkcs7-mime" | "application/x-pkcs7-mime" => {
                self.lose_text("an encrypted or sealed message");
            }
            "application/ms-tnef" => self.lose_text("what Outlook packed into winmail.dat"),
            _ if kind.starts_with("multipart/") => content = self.parts(entity, &kind, level, depth + 1)?,
            _ if matches!(&*kind, "message/rfc822" | "message/global") || name.to_lowercase().ends_with(".eml") => {
                content.attachments = self.message(&entity.content(), level + 1, depth + 1)?;
            }
            "text/plain" | "text/html" if !is_attached => {
                let page = |text: String| Ok(html::read_all(&text)? + "\n\n");
                match entity.text().and_then(|text| if kind == "text/html" { page(text) } else { Ok(prose(&text)) }) {
                    Ok(body) if body.trim().is_empty() => {}
                    Ok(body) => content.body = body,
                    Err(_) => self.lose_text("the text of a message"),
                }
            }
            _ => {
                if name == "unnamed" {
                    let known = [("text/html", "page.html"), ("application/pdf", "document.pdf")];
                    name = known.iter().find(|(own, _)| *own == kind).map_or(name, |known| known.1);
                }
                content.attachments = self.attachment(entity, name, kind.starts_with("text/"), level);
            }
        }
        self.has_read |= !content.body.is_empty();
        Ok(content)
    }

    fn parts(&mut self, entity: &Entity<'_>, kind: &str, level: usize, depth: usize) -> Result<Content> {
        let ((preamble, mut parts), mut all) = (entity.parts(), Content::default());
        let (is_choice, lost) = (kind == "multipart/alternative", self.lost.len());
        if is_choice {
            // Where a message comes both ways, its HTML has the tables.
            parts.sort_by_key(|part| part.media_type().is_none_or(|kind| kind == "text/plain"));
        }
        let usual = if kind == "multipart/digest" { "message/rfc822" } else { "text/plain" };
        for part in &parts {
            let Content { body, attachments } = self.content(part, usual, level, depth)?;
            if !is_choice || !html::has_words(&all.body) || says_much_more(&body, &all.body) {
                all.body += &body;
            }
            all.attachments += &attachments;
        }
        // What stands before the parts is mostly a remark on MIME for old programs, and sometimes the only text.
        if all.body.is_empty() && self.lost.len() == lost {
            let text = encoding::decode(preamble, None)?;
            all.body =
                if parts.is_empty() || !text.to_uppercase().contains("MIME") { prose(&text) } else { String::new() };
        }
        Ok(all)
    }

    fn attachment(&mut self, entity: &Entity<'_>, name: &str, is_text: bool, level: usize) -> String {
        // Mail programs call any file text, so only one that names its charset is taken for that.
        let has_charset = is_text && entity.head.content_type().is_some_and(|kind| kind.has_attribute("charset"));
        let text = has_charset.then(|| entity.text().ok()).flatten();
        let title = format!("Attachment: {name}");
        match (self.attached)(name, &text.map_or_else(|| entity.content(), |text| text.into_bytes().into())) {
            Ok(read) => {
                self.lost.extend(read.lost.map(|_| format!("all of the attachment {name}")));
                self.has_read = true;
                markdown::section(level + 1, &title, &read.text)
            }
            Err(Problem::NotText) => markdown::paragraph(&title),
            Err(_) => {
                self.lost.push(format!("the attachment {name}"));
                String::new()
            }
        }
    }
}

/// Whether `other` lacks most of the words of `text`, as when one form of a message only points to the other.
fn says_much_more(text: &str, other: &str) -> bool {
    let words = |text: &str| {
        let prose = text.split_whitespace().filter(|word| !word.contains("://") || word.contains("]("));
        HashSet::<_>::from_iter(prose.flat_map(|it| it.split(|c: char| !c.is_alphanumeric())).map(str::to_lowercase))
    };
    let (own, others) = (words(text), words(other));
    own.difference(&others).count() * 2 > own.len()
}

fn prose(text: &str) -> String {
    text.split("\n\n").map(markdown::paragraph).collect()
}

fn names(address: &Address<'_>) -> String {
    let names = address.iter().map(|person| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    });
    names.collect::<Vec<_>>().join(", ")
}
