//! Reads an email: who wrote to whom, the message, and the documents that are attached to it.

use mail_parser::{Address, Message, MessageParser, MimeHeaders, PartType};

use crate::{
    html, markdown,
    problem::{Extracted, Problem, Result},
};

/// How deep messages may be forwarded inside each other.
const MAX_DEPTH: usize = 50;

/// Reads an attachment by its name.
type Reader<'a> = &'a dyn Fn(&str, &[u8]) -> Result<Extracted>;

pub fn read(bytes: &[u8], reader: Reader<'_>) -> Result<Extracted> {
    // The parser knows no lines that end in a carriage return alone.
    let mended = (!bytes.contains(&b'\n')).then(|| bytes.split(|byte| *byte == b'\r').collect::<Vec<_>>().join(&b'\n'));
    let mut lost = Vec::new();
    let text = written(&parse(mended.as_deref().unwrap_or(bytes))?, 1, reader, &mut lost)?;
    Ok(Extracted::without(text, &lost))
}

fn parse(bytes: &[u8]) -> Result<Message<'_>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    MessageParser::default().parse(bytes).ok_or_else(|| Problem::damaged("it has no mail headers"))
}

fn written(message: &Message<'_>, depth: usize, reader: Reader<'_>, lost: &mut Vec<String>) -> Result<String> {
    if depth > MAX_DEPTH {
        return Err(Problem::too_large(format!("its messages are nested more than {MAX_DEPTH} deep")));
    }
    let people = [("From", message.from()), ("To", message.to()), ("Cc", message.cc()), ("Bcc", message.bcc())];
    let people = people.into_iter().filter_map(|(field, address)| Some(format!("{field}: {}\n", names(address?))));
    let date = message.date().map(|date| format!("Date: {}", date.to_rfc3339()));
    let mut text = markdown::heading(depth, message.subject().unwrap_or_default());
    text += &markdown::paragraph(&people.chain(date).collect::<String>());
    // Where a message comes both ways, its HTML has the tables.
    for body in message.html_bodies() {
        match &body.body {
            PartType::Html(page) => text += &(html::read(page)? + "\n\n"),
            PartType::Text(words) => text.extend(words.replace('\r', "").split("\n\n").map(markdown::paragraph)),
            _ => {}
        }
    }
    for part in message.attachments() {
        let name = part.attachment_name().unwrap_or(if part.is_text_html() { "page.html" } else { "unnamed" });
        let content = match &part.body {
            PartType::Message(inner) => written(inner, depth + 1, reader, lost),
            _ if name.to_lowercase().ends_with(".eml") => {
                parse(part.contents()).and_then(|inner| written(&inner, depth + 1, reader, lost))
            }
            _ => reader(name, part.contents()).map(|read| {
                lost.extend(read.lost.map(|_| format!("all of the attachment {name}")));
                read.text
            }),
        };
        match content {
            Ok(content) if part.is_message() => text += &content,
            Ok(content) => text += &markdown::section(depth + 1, &format!("Attachment: {name}"), &content),
            Err(Problem::NotText) => text += &markdown::paragraph(&format!("Attachment: {name}")),
            Err(_) => lost.push(format!("the attachment {name}")),
        }
    }
    Ok(text.replace('\0', " "))
}

fn names(address: &Address<'_>) -> String {
    let names = address.iter().map(|person| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    });
    names.collect::<Vec<_>>().join(", ")
}
