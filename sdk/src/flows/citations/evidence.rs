//! The evidence for a row, built from its sources in place of spelled by hand.

use std::ops::RangeInclusive;

use super::{Place, conversation, is_key, reference, token};
use crate::{Error, Result, models::SourceRecord, runtime::Object};

/// One or more sources: the text of a row's evidence, and the citations that must travel with it.
#[derive(Debug, Clone, PartialEq)]
pub struct Evidence {
    text: String,
    citations: Vec<Object>,
}

impl Evidence {
    /// Lines of a file, counted from 1.
    pub fn lines(path: &str, lines: RangeInclusive<usize>) -> Self {
        Self::written(reference(path, Place::Lines(*lines.start(), *lines.end())))
    }

    /// A page of a PDF, counted from 1.
    pub fn pdf_page(path: &str, page: usize) -> Self {
        Self::written(reference(path, Place::Page(page)))
    }

    /// What a citation key names, as a search or a read gave it.
    pub fn key(key: &str) -> Result<Self> {
        if is_key(key) {
            return Ok(Self::written(token(key)));
        }
        Err(Error::usage(format!("\"{key}\" is not a citation key.")).with_fix("pass the citation_key of a source"))
    }

    /// A source of an earlier read or answer.
    pub fn source(source: &SourceRecord) -> Result<Self> {
        Self::key(source.citation_key.as_deref().unwrap_or_default())
    }

    /// Words that were said, and are in no file. `label` names the conversation.
    pub fn said(label: &str, words: &str) -> Result<Self> {
        let (text, citation) = conversation(label, words, None)?;
        Ok(Self { text, citations: citation.as_object().cloned().into_iter().collect() })
    }

    /// These sources, and those of `more`.
    #[must_use]
    pub fn and(mut self, more: Self) -> Self {
        self.text = format!("{} {}", self.text, more.text);
        self.citations.extend(more.citations);
        self
    }

    /// For a write's `evidence`.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// For a write's `citations`.
    pub fn citations(&self) -> &[Object] {
        &self.citations
    }

    fn written(text: String) -> Self {
        Self { text, citations: Vec::new() }
    }
}
