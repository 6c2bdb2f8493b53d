//! A citation that holds no id: a path, a title or an address, and the cited words.
//!
//! Inside a [`Card`](super::Card) it is a token that carries its own text, so cards compare and merge as plain strings.

use std::fmt::{self, Write};

use percent_encoding::percent_decode_str;

use crate::{auth::sha256, flows::citations, text};

const KIND: &str = "cite:";
const STANCES: [&str; 2] = ["qualifies", "contradicts"];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Source {
    /// `` `docs/a.md` ``
    File(String),
    /// `[[Title]]`
    Card(String),
    /// `[kind: title](url)`
    Other { kind: String, title: String, url: Option<String> },
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Evidence {
    pub source: Source,
    /// On one line. With none, all of the source is cited.
    pub words: String,
    /// A person typed the words, in straight quotes, so they may be any part of a line.
    pub is_typed: bool,
    /// Any stance but support.
    pub stance: Option<&'static str>,
}

/// Enough of a SHA-256 to tell the parts of a card apart.
pub(super) fn digest(text: &str) -> String {
    sha256(text)[..12].into()
}

impl Evidence {
    pub fn new(source: Source, words: &str, stance: &str) -> Self {
        let stance = STANCES.into_iter().find(|known| *known == stance);
        Self { source, words: text::one_line(words), is_typed: false, stance }
    }

    pub fn key(&self) -> String {
        format!("{KIND}{}", text::hex(self.to_string()))
    }

    pub fn token(&self) -> String {
        citations::token(&self.key())
    }

    pub fn of_key(key: &str) -> Option<Self> {
        let hex = key.strip_prefix(KIND)?;
        let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
        Self::whole(&String::from_utf8(bytes.collect::<Option<_>>()?).ok()?)
    }

    /// The label of its footnote. It depends on nothing else in the file, so two people's footnotes never share one.
    pub fn label(&self) -> String {
        digest(&self.to_string())[..6].into()
    }

    /// Reads a text that is one citation and nothing else.
    pub fn whole(text: &str) -> Option<Self> {
        Self::opening(text.trim()).filter(|(_, rest)| rest.is_empty()).map(|(evidence, _)| evidence)
    }

    /// The citation that `text` opens with, and the rest.
    fn opening(text: &str) -> Option<(Self, &str)> {
        let (source, rest) = Source::opening(text)?;
        let quoted = rest.strip_prefix(':').unwrap_or(rest).trim_start_matches(' ');
        let quote = |open, close| Some((until(quoted.strip_prefix(open)?, open, close)?, open == '"'));
        let ((words, rest), is_typed) = quote('“', '”').or(quote('"', '"')).unwrap_or(((String::new(), rest), false));
        let stance = STANCES.into_iter().find_map(|it| Some((it, rest.strip_prefix(&format!(" ({it})"))?)));
        let (stance, rest) = stance.unwrap_or(("", rest));
        let evidence = Self::new(source, &words, stance);
        Some((Self { is_typed: is_typed && !evidence.words.is_empty(), ..evidence }, rest))
    }
}

impl Source {
    fn opening(text: &str) -> Option<(Self, &str)> {
        if let Some(rest) = text.strip_prefix('`') {
            let (path, rest) = rest.split_once('`').filter(|(path, _)| !path.is_empty())?;
            return Some((Self::File(percent_decode_str(path).decode_utf8_lossy().into()), rest));
        } else if let Some(rest) = text.strip_prefix("[[") {
            let (title, rest) = until(rest, '[', ']')?;
            return Some((Self::Card(text::one_line(&title)), rest.strip_prefix(']')?));
        }
        let (name, rest) = until(text.strip_prefix('[')?, '[', ']')?;
        let (kind, title) = name.split_once(':').filter(|(kind, _)| citations::is_key(&format!("{kind}:x")))?;
        let (url, rest) = match rest.strip_prefix('(').and_then(|rest| until(rest, '(', ')')) {
            Some((url, rest)) => (Some(url), rest),
            None => (None, rest),
        };
        (title.is_empty() || title.starts_with(' '))
            .then(|| (Self::Other { kind: kind.into(), title: text::one_line(title), url }, rest))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |name: &str| escaped(&text::one_line(name), "[]<");
        match &self.source {
            Source::File(path) => write!(f, "`{}`", encoded(path))?,
            Source::Card(title) => write!(f, "[[{}]]", name(title))?,
            Source::Other { kind, title, url } => {
                write!(f, "[{kind}: {}]", name(title))?;
                url.iter().try_for_each(|url| write!(f, "({})", escaped(&text::one_line(url), "()[<")))?;
            }
        }
        let depth = |depth: usize, c| depth.checked_add_signed(isize::from(c == '“') - isize::from(c == '”'));
        match &*self.words {
            "" => {}
            words if self.is_typed => write!(f, " \"{}\"", escaped(words, "[<\""))?,
            words if words.chars().try_fold(0, depth) == Some(0) => write!(f, " “{}”", escaped(words, "[<"))?,
            words => write!(f, " “{}”", escaped(words, "[<“”"))?,
        }
        self.stance.iter().try_for_each(|stance| write!(f, " ({stance})"))
    }
}

/// The Evidence cell of a row. Words around its citations are escaped only if they would be read as something else.
pub(super) fn write_cell(cell: &str) -> String {
    let write = |special: &str| {
        let (mut written, mut from) = (String::new(), 0);
        for token in citations::tokens(cell) {
            if let Some(evidence) = token.key.and_then(Evidence::of_key) {
                _ = write!(written, "{}{evidence}", escaped(&cell[from..token.span.start], special));
                from = token.span.end;
            }
        }
        written + &escaped(&cell[from..], special)
    };
    Some(write(""))
        .filter(|plain| read_cell(plain) == cell && !plain.contains("[^") && !plain.ends_with("-->"))
        .unwrap_or_else(|| write("`[(\"“:.>"))
}

/// Reads that cell. It also takes what people type: `docs/a.md`, `docs/a.md:12` and `docs/a.md "some words"`.
pub(super) fn read_cell(cell: &str) -> String {
    let (name, quote) = cell.split_at(cell.find(['"', '“']).unwrap_or(cell.len()));
    let (name, bare) = (name.trim_end_matches([':', ' ']), cell.replace('`', ""));
    if !cell.contains('\\') && citations::readable(&bare) != bare {
        return citations::readable(&bare);
    } else if !name.contains(['\\', '`', '[', '{'])
        && citations::names_a_file(name)
        && let Some(evidence) = Evidence::whole(&format!("`{name}` {quote}"))
    {
        return evidence.token();
    }
    let (mut read, mut rest) = (String::new(), cell);
    while let Some((c, after)) = next(rest) {
        rest = match Evidence::opening(rest) {
            Some((evidence, after)) => (read += &evidence.token(), after).1,
            None => (read.push(c), after).1,
        };
    }
    read
}

fn escaped(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| [(c == '\\' || special.contains(c)).then_some('\\'), Some(c)]).flatten().collect()
}

/// The first character, without a backslash that escapes it, and the rest.
fn next(text: &str) -> Option<(char, &str)> {
    let is_special = |c: char| c.is_ascii_punctuation() || "“”".contains(c);
    let mut chars = text.strip_prefix('\\').filter(|rest| rest.starts_with(is_special)).unwrap_or(text).chars();
    Some((chars.next()?, chars.as_str()))
}

/// What stands before the `close` that ends a bracket or a quote, and what follows that.
fn until(mut text: &str, open: char, close: char) -> Option<(String, &str)> {
    let (mut inner, mut depth) = (String::new(), 0);
    loop {
        let (c, rest) = next(text)?;
        match text.starts_with(close) {
            true if depth == 0 => return Some((inner, rest)),
            true => depth -= 1,
            false => depth += usize::from(text.starts_with(open)),
        }
        inner.push(c);
        text = rest;
    }
}

/// A backslash does nothing in a code span, so there a path is percent-encoded where it could be misread.
fn encoded(path: &str) -> String {
    let mut encoded = String::new();
    for (at, c) in path.char_indices() {
        let is_spacing = c.is_whitespace() && (c != ' ' || at == 0 || encoded.ends_with(' '));
        if "`%:[".contains(c) || is_spacing || c.is_control() {
            c.to_string().bytes().for_each(|byte| _ = write!(encoded, "%{byte:02X}"));
        } else {
            encoded.push(c);
        }
    }
    encoded
}
