//! Takes a message apart. mail-parser reads the headers. It would give up on a part whose boundary is missing, and
//! believe any charset, so the parts are cut here and their bytes decoded as those of every other file are.

use std::borrow::Cow;

use encoding_rs::Encoding;
use mail_parser::{
    Message, MessageParser, MimeHeaders,
    decoders::{base64::base64_decode, charsets::map::charset_decoder, quoted_printable::quoted_printable_decode_char},
};
use regex::bytes::{Captures, Regex};

use crate::{encoding, html, problem::Result, text::patterns};

const WORD: &str = r"(?-u)=\?([^?*\s]+)[^?\s]*\?([bBqQ])\?([^?]*)\?=";

patterns! {
    HEADER = r"^[!-9;-~]+:";
    USUAL_HEADER = r"(?im-u)^(?:from|to|cc|subject|date|received|message-id|mime-version|content-[a-z-]+):";
    ENVELOPE = r"(?m-u)^From (?:\S*|.*\d:\d\d.*\d{4}.*|.*\d{4}.*\d:\d\d.*)[ \r]*\n([!-9;-~]+:)";
    QUOTED_FROM = r"(?m-u)^>(>*From )";
    FIRST_BOUNDARY = r"(?im-u)^--(\S.*?)\s*\ncontent-";
    ESCAPE = r"=(?:[ \t\r]*(?:\n|\z)|([[:xdigit:]])([[:xdigit:]]))";
    ONE_WORD = WORD;
    WORDS = &format!(r"{WORD}(?:\s*{WORD})*");
}

/// The messages of an mbox file, or else the one that `bytes` is.
pub fn messages(bytes: &[u8]) -> Vec<Cow<'_, [u8]>> {
    if !bytes.starts_with(b"From ") {
        return vec![bytes.into()];
    }
    // Not every program quotes a line of text that starts with `From`, so only one with a sender and a date counts.
    let (mut messages, mut start) = (Vec::new(), lines(bytes).next().map_or(0, <[u8]>::len));
    for envelope in ENVELOPE.captures_iter(bytes).filter(|envelope| envelope.get_match().start() > 0) {
        messages.push(&bytes[start..envelope.get_match().start()]);
        start = envelope.get_match().end() - envelope[1].len();
    }
    messages.push(&bytes[start..]);
    messages.into_iter().map(|message| QUOTED_FROM.replace_all(message, &b"$1"[..])).collect()
}

/// A message, or a part of one.
pub struct Entity<'a> {
    pub head: Message<'static>,
    body: &'a [u8],
}

impl<'a> Entity<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let (head, body) = bytes.split_at(head_length(bytes));
        let parsed = |head: &[u8]| {
            let whole = [head.trim_ascii_end(), b"\n\n"].concat();
            MessageParser::default().parse_headers(&whole).map(Message::into_owned)
        };
        let empty = || Message { parts: vec![Default::default()], ..Message::default() };
        let mut entity = Self { head: parsed(head).unwrap_or_else(empty), body };
        if !head.is_ascii() || ONE_WORD.is_match(head) {
            let head = lines(head).flat_map(|line| [line.trim_ascii_end(), b"\n"]).collect::<Vec<_>>().concat();
            let head = encoding::decode(&head, declared(entity.charset()).filter(|it| it.is_ascii_compatible()));
            let mended = head.ok().and_then(|head| parsed(&WORDS.replace_all(head.as_bytes(), in_utf8)));
            entity.head = mended.unwrap_or(entity.head);
        }
        entity
    }

    /// Such as `text/plain`, if it says.
    pub fn media_type(&self) -> Option<String> {
        let kind = self.head.content_type()?;
        Some(format!("{}/{}", kind.ctype(), kind.subtype()?).to_lowercase())
    }

    fn charset(&self) -> &str {
        self.head.content_type().and_then(|kind| kind.attribute("charset")).unwrap_or_default()
    }

    /// What stands before the first boundary, and the parts. The last one may run to the end.
    pub fn parts(&self) -> (&'a [u8], Vec<Self>) {
        let named = self.head.content_type().and_then(|kind| kind.attribute("boundary")).map(str::as_bytes);
        let used = || Some(FIRST_BOUNDARY.captures(self.body)?.get(1)?.as_bytes());
        let cut = |boundary: &[u8]| {
            let (mut marks, mut end) = (Vec::new(), 0);
            for line in lines(self.body) {
                end += line.len();
                let rest = line.trim_ascii().strip_prefix(b"--").and_then(|rest| rest.strip_prefix(boundary));
                if let Some(rest @ (b"" | b"--")) = rest {
                    marks.push((end - line.len(), end, rest.is_empty()));
                }
            }
            let start = |at: usize| marks.get(at).map_or(self.body.len(), |mark| mark.0);
            let parts = marks.iter().enumerate().filter(|(_, (.., opens))| *opens);
            let parts: Vec<_> = parts.map(|(at, mark)| Self::parse(&self.body[mark.1..start(at + 1)])).collect();
            (!marks.is_empty()).then(|| (&self.body[..start(0)], parts))
        };
        named.and_then(cut).or_else(|| cut(used()?)).unwrap_or((self.body, Vec::new()))
    }

    /// Its bytes, without their transfer encoding.
    pub fn content(&self) -> Cow<'a, [u8]> {
        match &*self.head.content_transfer_encoding().unwrap_or_default().trim().to_lowercase() {
            "quoted-printable" => unescaped(self.body),
            "base64" => {
                // A mailing list may have added a footer, or a gateway decoded it all.
                let is_encoded = |line: &&[u8]| line.iter().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(it));
                let encoded = lines(self.body).map(<[u8]>::trim_ascii).take_while(is_encoded).collect::<Vec<_>>();
                base64_decode(&encoded.concat()).filter(|bytes| !bytes.is_empty()).map_or(self.body.into(), Cow::Owned)
            }
            _ => self.body.into(),
        }
    }

    pub fn text(&self) -> Result<String> {
        match self.charset() {
            "" if self.media_type().is_some_and(|kind| kind == "text/html") => html::decode(&self.content()),
            charset => decode(&self.content(), charset).map(|text| self.unflowed(text)),
        }
    }

    /// In `format=flowed`, a line that ends in a space goes on in the next, and with `delsp=yes` that space is no text.
    fn unflowed(&self, text: String) -> String {
        let is = |name, value: &str| {
            self.head
                .content_type()
                .and_then(|kind| kind.attribute(name))
                .is_some_and(|it| it.eq_ignore_ascii_case(value))
        };
        if !is("format", "flowed") || !is("delsp", "yes") {
            return text;
        }
        let is_soft = |line: &&str| !["-- ", ">"].iter().any(|start| line.starts_with(start));
        text.split_inclusive('\n')
            .map(|line| line.strip_suffix(" \n").filter(|_| is_soft(&line)).unwrap_or(line))
            .collect()
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

/// The headers end at a blank line or, where that is missing, at the first line of text.
fn head_length(bytes: &[u8]) -> usize {
    let block: Vec<_> = lines(bytes).take_while(|line| !line.trim_ascii().is_empty()).collect();
    let Some(last_usual) = block.iter().rposition(|line| USUAL_HEADER.is_match(line)) else { return 0 };
    let is_header = |line: &[u8]| HEADER.is_match(line) || line[0].is_ascii_whitespace();
    let head = block.iter().enumerate().take_while(|(at, line)| *at <= last_usual || is_header(line));
    head.map(|(_, line)| line.len()).sum()
}

/// ASCII is what programs declare when they do not know.
fn declared(charset: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(charset.as_bytes()).filter(|_| !charset.to_lowercase().contains("ascii"))
}

fn decode(bytes: &[u8], charset: &str) -> Result<String> {
    // UTF-7 and the DOS code pages are used in mail alone.
    let only_in_mail =
        charset_decoder(charset.as_bytes()).filter(|_| Encoding::for_label(charset.as_bytes()).is_none());
    match only_in_mail {
        Some(decoder) => encoding::decode(decoder(bytes).as_bytes(), None),
        None => encoding::decode(bytes, declared(charset)),
    }
}

fn unescaped(quoted: &[u8]) -> Cow<'_, [u8]> {
    ESCAPE.replace_all(quoted, |escape: &Captures<'_>| {
        Vec::from_iter(escape.get(1).and_then(|_| quoted_printable_decode_char(escape[1][0], escape[2][0])))
    })
}

/// A run of a header's encoded words as one in UTF-8. A letter may be cut in two between them.
fn in_utf8(run: &Captures<'_>) -> String {
    let words: Vec<_> = ONE_WORD.captures_iter(&run[0]).collect();
    let bytes = |word: &Captures<'_>| match word[2].eq_ignore_ascii_case(b"b") {
        true => base64_decode(&word[3]).unwrap_or_else(|| word[3].into()),
        false => unescaped(&word[3].split(|byte| *byte == b'_').collect::<Vec<_>>().join(&b' ')).into(),
    };
    let texts =
        words.chunk_by(|a, b| a[1].eq_ignore_ascii_case(&b[1]) && !a[1].to_ascii_lowercase().starts_with(b"iso-2022"));
    let texts = texts.filter_map(|same| {
        decode(&Vec::from_iter(same.iter().flat_map(bytes)), &String::from_utf8_lossy(&same[0][1])).ok()
    });
    format!("=?utf-8?q?{}?=", String::from_iter(texts.flat_map(String::into_bytes).map(|byte| format!("={byte:02X}"))))
}
