//! Turns a run's events into text whose `{{key}}` citations are numbers.

use serde::Serialize;
use serde_json::Value;

use crate::models::{RunAnswer, RunEvent, RunEventType, RunSource};

/// The most characters that are held back in case they become a citation.
const MAX_TOKEN_CHARS: usize = 256;

/// An answer, built up event by event.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    text: String,
    held: String,
    cited: Vec<String>,
    sources: Vec<RunSource>,
}

/// A source that an answer cites as `[number]`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// Its number, from 1 in the order of first use.
    pub number: usize,
    /// The server's key for it.
    pub key: String,
    /// Its title, or else the key.
    pub title: String,
    /// Its link, path or reference, where the server gave one.
    pub location: Option<String>,
}

impl Answer {
    /// Takes in an event, and gives the text that can now be shown. Reasoning is left out.
    pub fn push(&mut self, event: &RunEvent) -> String {
        match (&event.type_, &event.data) {
            (RunEventType::ContentDelta, Some(data)) if data.is_thinking != Some(true) => {
                self.write(data.delta.as_deref().unwrap_or_default())
            }
            (RunEventType::Sources, Some(data)) => {
                data.sources.iter().flatten().for_each(|source| self.merge(source.clone()));
                String::new()
            }
            (RunEventType::MessageStart, _) if !self.text.is_empty() && !self.text.ends_with("\n\n") => {
                self.write("\n\n")
            }
            (RunEventType::StreamComplete, Some(data)) if self.text.is_empty() && self.held.is_empty() => {
                self.write(data.final_text.as_deref().unwrap_or_default())
            }
            _ => String::new(),
        }
    }

    /// Gives the text that was held back, once no more is coming.
    pub fn flush(&mut self) -> String {
        self.text.push_str(&self.held);
        std::mem::take(&mut self.held)
    }

    /// Replaces the streamed text with the stored answer, which outranks it. Numbers that were
    /// given out keep their meaning.
    pub fn settle(&mut self, stored: &RunAnswer) {
        self.text.clear();
        self.held.clear();
        self.write(if stored.raw_text.is_empty() { &stored.text } else { &stored.raw_text });
        self.flush();
        for source in &stored.sources {
            let said = |field| source.get(field).and_then(Value::as_str);
            let Some(key) = said("citation_key") else { continue };
            let mut merged = RunSource::new(key);
            merged.title = said("name").or(said("filename")).map(Into::into);
            merged.meta = Some(source.clone());
            self.merge(merged);
        }
    }

    /// The text so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The sources cited so far, in the order of their numbers.
    pub fn citations(&self) -> Vec<Citation> {
        let cite = |(index, key): (usize, &String)| {
            let source = self.sources.iter().find(|source| source.key == *key);
            let title = source.and_then(|source| source.title.clone()).unwrap_or_else(|| key.clone());
            let meta = source.and_then(|source| source.meta.clone()).map(Value::Object).unwrap_or_default();
            let places = [&meta["url"], &meta["location"]["display_path"], &meta["location"], &meta["source_ref"]];
            let location = places.into_iter().filter_map(Value::as_str).find(|place| *place != title).map(Into::into);
            Citation { number: index + 1, key: key.clone(), title, location }
        };
        self.cited.iter().enumerate().map(cite).collect()
    }

    fn merge(&mut self, source: RunSource) {
        match self.sources.iter_mut().find(|known| known.key == source.key) {
            Some(known) => {
                known.title = source.title.or(known.title.take());
                known.meta.get_or_insert_default().extend(source.meta.into_iter().flatten());
            }
            None => self.sources.push(source),
        }
    }

    fn write(&mut self, delta: &str) -> String {
        let (pending, start) = (std::mem::take(&mut self.held) + delta, self.text.len());
        let mut rest = &*pending;
        while let Some(brace) = rest.find('{') {
            self.text.push_str(&rest[..brace]);
            rest = &rest[brace..];
            match token(rest) {
                Token::Whole(key) => {
                    let known = self.cited.iter().position(|cited| cited == key);
                    let index = known.unwrap_or(self.cited.len());
                    self.cited.extend(known.is_none().then(|| key.into()));
                    self.text.push_str(&format!("[{}]", index + 1));
                    rest = &rest[key.len() + 4..];
                }
                Token::Partial => self.held = std::mem::take(&mut rest).into(),
                Token::None => {
                    self.text.push('{');
                    rest = &rest[1..];
                }
            }
        }
        self.text.push_str(rest);
        self.text[start..].into()
    }
}

enum Token<'a> {
    Whole(&'a str),
    Partial,
    None,
}

/// Reads `text`, which starts with a brace. A key has no spaces, which spares `{{ templates }}` in code.
fn token(text: &str) -> Token<'_> {
    let Some(inner) = text.strip_prefix("{{") else {
        return if text == "{" { Token::Partial } else { Token::None };
    };
    let in_key = |c: &char| !c.is_whitespace() && !matches!(c, '{' | '}');
    let length = inner.chars().take(MAX_TOKEN_CHARS - 4).take_while(in_key).map(char::len_utf8).sum();
    match inner.split_at(length) {
        (key, after) if !key.is_empty() && after.starts_with("}}") => Token::Whole(key),
        (_, "" | "}") => Token::Partial,
        _ => Token::None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_citations_wherever_a_delta_ends() {
        let raw: Vec<_> = "é {{b:1}}{{{a:2}}} {x} {{ t }} {{}} {{b:1}} {{cut".chars().collect();
        for size in 1..=raw.len() {
            let mut answer = Answer::default();
            let shown: String = raw.chunks(size).map(|delta| answer.write(&String::from_iter(delta))).collect();
            assert_eq!(shown + &answer.flush(), "é [1]{[2]} {x} {{ t }} {{}} [1] {{cut", "deltas of {size}");
            assert_eq!(answer.cited, ["b:1", "a:2"]);
        }
    }

    #[test]
    fn an_unclosed_token_holds_back_only_so_much() {
        let unclosed = format!("{{{{{}", "x".repeat(MAX_TOKEN_CHARS));
        assert_eq!(Answer::default().write(&unclosed), unclosed);
    }
}
