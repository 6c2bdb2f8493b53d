//! Citation tokens and section markers in the text of a page, and the checks that a write passes first.

mod evidence;
mod places;
mod preflight;
mod references;

use std::ops::Range;

use serde_json::{Value, json};

pub(crate) use self::preflight::declared_key;
pub use self::{
    evidence::Evidence,
    places::{Mention, names_a_file, places, readable},
    preflight::{normalize_precisions, normalize_stances, preflight, preflight_dates},
    references::{
        Place, bare, file_key, names_a_place, reference, references, source_ref, split_file_key, split_reference,
        unnumbered,
    },
};
use crate::{Error, Result};

/// Something in a text that opens with `{{`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token<'a> {
    /// Where it is, braces included.
    pub span: Range<usize>,
    /// The key of `{{key}}` or `{{!key}}`; `None` for anything else between double braces.
    pub key: Option<&'a str>,
}

/// Whether `key` has the form `type:id`.
pub fn is_key(key: &str) -> bool {
    key.split_once(':').is_some_and(|(kind, id)| {
        !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && is_key_id(id)
    })
}

fn is_key_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:/#-".contains(&byte))
}

/// Every `{{...}}` in `text`, in order. Braces that are never closed are not a token.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let first = from + text[from..].find("{{")?;
        let close = first + text[first..].find("}}")?;
        // The opening nearest the close, so that stray braces earlier on do not swallow a good token.
        let open = first + text[first..close].rfind("{{")?;
        from = close + 2;
        let inner = &text[open + 2..close];
        Some(Token { span: open..from, key: Some(inner.strip_prefix('!').unwrap_or(inner)).filter(|key| is_key(key)) })
    })
}

/// The key of each well-formed token in `text`.
pub fn keys(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter_map(|token| token.key)
}

/// The token that cites `key`.
pub fn token(key: &str) -> String {
    format!("{{{{{key}}}}}")
}

/// `text` with each well-formed token replaced by what `with` makes of its key. With `None` it stays.
pub fn replace<T: Into<Option<String>>>(text: &str, mut with: impl FnMut(&str) -> T) -> String {
    splice(text, tokens(text).filter_map(|token| Some((token.span, with(token.key?).into()?))))
}

/// `text` with another key in each token for which `with` gives one. A token keeps its `!`.
pub fn rekey(text: &str, mut with: impl FnMut(&str) -> Option<String>) -> String {
    let place = |span: Range<usize>, key: &str| span.end - 2 - key.len()..span.end - 2;
    splice(text, tokens(text).filter_map(|token| Some((place(token.span, token.key?), with(token.key?)?))))
}

/// `text` without its well-formed tokens.
pub fn without_tokens(text: &str) -> String {
    replace(text, |_| String::new())
}

/// `text` with other words in these spans, which come in order.
pub fn splice(text: &str, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut spliced, mut from) = (String::with_capacity(text.len()), 0);
    for (span, words) in changes {
        spliced.extend([&text[from..span.start], &words]);
        from = span.end;
    }
    spliced + &text[from..]
}

/// The marker that opens the section with this id.
pub fn marker(id: &str) -> String {
    format!("<!-- sec:{id} -->")
}

/// The id and text of each section that a `<!-- sec:ID -->` marker opens, after the text before the first.
pub fn sections(text: &str) -> (&str, Vec<(&str, &str)>) {
    let mut markers = Vec::new();
    let mut from = 0;
    while let Some(close) = text[from..].find("-->").map(|at| from + at) {
        if let Some(open) = text[from..close].rfind("<!--").map(|at| from + at)
            && let Some(id) = text[open + 4..close].trim().strip_prefix("sec:")
            && !id.is_empty()
            && !id.contains(char::is_whitespace)
        {
            markers.push((id, open..close + 3));
        }
        from = close + 3;
    }
    let start = |index: usize| markers.get(index).map_or(text.len(), |(_, span)| span.start);
    let each = markers.iter().enumerate().map(|(index, (id, span))| (*id, &text[span.end..start(index + 1)]));
    (&text[..start(0)], each.collect())
}

/// Cites words from a conversation: the token for the evidence, and the citation that goes with it.
///
/// `label` may already be a key or a token. `title` defaults to it.
pub fn conversation(label: &str, excerpt: &str, title: Option<&str>) -> Result<(String, Value)> {
    let bare = label.trim().trim_matches(['{', '}']);
    let bare = bare.strip_prefix("conversation:").unwrap_or(bare);
    if !is_key_id(bare) || bare.contains('#') || bare.len() > 120 {
        return Err(Error::usage(format!("\"{label}\" cannot label a conversation."))
            .with_fix("use 1 to 120 letters, digits and _ . : / -, such as call-with-ana"));
    }
    if excerpt.trim().is_empty() {
        return Err(Error::usage("A cited conversation needs an excerpt.").with_fix("give the words that were said"));
    }
    let key = format!("conversation:{bare}");
    let title = title.unwrap_or(bare);
    let citation =
        json!({"key": key, "source_type": "conversation", "source_title": title, "meta": {"excerpt": excerpt}});
    Ok((token(&key), citation))
}

/// The token and the citation for a record in another system, such as a ticket. It needs its id there, or a title.
pub fn record(
    url: &str,
    system: &str,
    id: Option<&str>,
    title: Option<&str>,
    excerpt: &str,
) -> Result<(String, Value)> {
    let is_link = url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    let parts = [("system", Some(system), 60), ("title or id", title.or(id), 300), ("excerpt", Some(excerpt), 1000)];
    let is_wrong = |(_, text, most): &(_, Option<&str>, usize)| {
        !(1..=*most).contains(&text.map_or(0, |it| it.trim().chars().count()))
    };
    if let Some((name, _, most)) = parts.into_iter().find(is_wrong) {
        return Err(Error::usage(format!("A cited record needs its {name}, of 1 to {most} characters.")));
    } else if !is_link {
        return Err(Error::usage(format!("\"{url}\" is not an http or https link.")));
    }
    let key = format!("external_record:{}", &crate::auth::sha256(&format!("{url}\n{excerpt}"))[..16]);
    let mut citation = json!({"key": key, "source_type": "external_record", "url": url, "meta": {"system": system, "excerpt": excerpt}});
    id.into_iter().for_each(|id| citation["meta"]["record_id"] = id.into());
    title.into_iter().for_each(|title| citation["source_title"] = title.into());
    Ok((token(&key), citation))
}
