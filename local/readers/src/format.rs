//! The kinds of file that have a reader, and which reader each one gets.

use serde::{Deserialize, Serialize};

use crate::{
    delimited, encoding, epub, html, mail, notebook, office, opendocument,
    outline::{self, Part, Span},
    pdf,
    problem::{Extracted, Problem, Result, check_size},
    rtf, text, unseen,
};

const PLAIN: &str = "adoc asciidoc bash bat bib c cc cfg clj cmake conf cpp cs css cxx dart diff el erl ex exs fish go \
    gradle graphql h hpp hs ini java jl js json json5 jsonc jsonl jsx kt kts less lisp log lua m mjs ml ndjson nix org \
    patch php pl properties proto ps1 py pyi r rb rs rst scala scss sh sql srt svelte swift tex text tf toml ts tsx txt \
    vtt vue xml yaml yml zig zsh";

const MAX_HEADINGS: usize = 50_000;
const MAX_OUTLINED_BYTES: usize = 32 << 20;

/// A kind of file. The names are what a running program asks of the one that replaced it, so they do not change.
#[allow(missing_docs, reason = "most are named after their format")]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Plain,
    /// No extension, like `README`: text if it reads as text.
    Unnamed,
    Markdown,
    /// CSV or TSV, with the delimiter that its name suggests.
    Table(u8),
    Notebook,
    Html,
    Pdf,
    Word,
    Excel,
    PowerPoint,
    OpenDocument,
    Rtf,
    Epub,
    /// One message, or an mbox file of many.
    Mail,
    Mdx,
}

impl Format {
    /// By extension, since clients guess the media type from that. None for a kind that is only stored.
    pub fn of(name: &str) -> Option<Self> {
        let Some((_, extension)) = name.trim_start_matches('.').rsplit_once('.') else { return Some(Self::Unnamed) };
        Some(match &*extension.to_lowercase() {
            "md" | "markdown" | "qmd" | "rmd" => Self::Markdown,
            "mdx" => Self::Mdx,
            "csv" => Self::Table(b','),
            "tsv" => Self::Table(b'\t'),
            "ipynb" => Self::Notebook,
            "html" | "htm" | "xhtml" => Self::Html,
            "pdf" => Self::Pdf,
            "docx" | "docm" | "dotx" => Self::Word,
            "xlsx" | "xlsm" | "xltx" | "xls" => Self::Excel,
            "pptx" | "pptm" | "ppsx" | "potx" => Self::PowerPoint,
            "odt" | "ods" | "odp" | "ott" | "ots" | "otp" => Self::OpenDocument,
            "rtf" => Self::Rtf,
            "epub" => Self::Epub,
            "eml" | "mbox" => Self::Mail,
            other => return PLAIN.split(' ').any(|plain| plain == other).then_some(Self::Plain),
        })
    }

    /// Whether its parser may panic, overflow the stack or never finish on an odd file.
    pub fn needs_child(self) -> bool {
        !self.is_text() && self != Self::Notebook
    }

    /// Whether the file is its own text, line for line.
    fn is_text(self) -> bool {
        matches!(self, Self::Plain | Self::Unnamed | Self::Markdown | Self::Mdx | Self::Table(_))
    }

    /// Reads `bytes` in this thread, with no limit of time or memory. [`child::extract`](crate::child::extract) has both.
    pub fn extract(self, bytes: &[u8]) -> Result<Extracted> {
        let mut extracted = match self {
            Self::Plain | Self::Markdown | Self::Table(_) => encoding::decode(bytes, None)?.into(),
            Self::Mdx => unseen::without_statements(&encoding::decode(bytes, None)?).into(),
            // With no name to say that it is text, only Unicode is taken for it.
            Self::Unnamed => match encoding_rs::UTF_8.decode(bytes) {
                (text, _, false) if !text.contains('\0') => encoding::decode(bytes, None)?.into(),
                _ => return Err(Problem::NotText),
            },
            Self::Notebook => notebook::read(&encoding::decode(bytes, None)?)?.into(),
            Self::Html => html::read(&html::decode(bytes)?)?.into(),
            Self::Pdf => pdf::read(bytes)?,
            Self::Word => office::word::read(bytes)?,
            // Excel's "single file web page" is a mail in all but its name.
            Self::Excel if bytes.starts_with(b"MIME-Version:") => mail::read(bytes, &|_, _| Err(Problem::NotText))?,
            Self::Excel => office::excel::read(bytes)?,
            Self::PowerPoint => office::slides::read(bytes)?,
            Self::OpenDocument => opendocument::read(bytes)?,
            Self::Rtf => rtf::read(bytes)?.into(),
            Self::Epub => epub::read(bytes)?,
            Self::Mail => mail::read(bytes, &|name, bytes| Self::of(name).ok_or(Problem::NotText)?.extract(bytes))?,
        };
        check_size(extracted.text.len())?;
        if !self.is_text() && !html::has_words(&extracted.text) {
            return Err(Problem::no_text(extracted.lost));
        }
        extracted.text = unseen::without_inline_files(extracted.text);
        Ok(extracted)
    }

    /// The line with the column names, if this is a CSV file or the like.
    pub fn header_line(self, text: &str) -> Option<&str> {
        let Self::Table(delimiter) = self else { return None };
        text.lines().nth(delimited::header(text, delimiter)?.line - 1).map(str::trim_end)
    }

    /// The parts of a text that was read in this format.
    pub fn outline(self, extracted: &Extracted) -> Vec<Part<'_>> {
        let whole = Part::untitled(Span::new(1, &extracted.text));
        match self {
            Self::Pdf => outline::pages(&extracted.text, &extracted.pages),
            Self::Plain | Self::Unnamed => vec![whole],
            // The column names head every passage, so a row far down is found by what its cells mean.
            Self::Table(delimiter) => {
                let names = delimited::header(&extracted.text, delimiter).map(|header| header.names.join(", "));
                vec![Part { trail: text::clip(&names.unwrap_or_default(), 500), ..whole }]
            }
            _ if too_much_to_outline(&extracted.text) => vec![whole],
            _ => outline::markdown(&extracted.text),
        }
    }
}

/// An outline is made in the caller's own process, and takes many times the memory of its text. Past these limits a
/// text is one section, in which the headings are found as any other words are.
fn too_much_to_outline(text: &str) -> bool {
    let marks_heading =
        |line: &&str| line.starts_with('#') || (!line.is_empty() && line.trim_matches(['=', '-']).is_empty());
    text.len() > MAX_OUTLINED_BYTES || text.lines().map(str::trim).filter(marks_heading).nth(MAX_HEADINGS).is_some()
}
