//! Turns text into search terms, the same way for documents and for questions.

use std::{cell::RefCell, collections::HashMap};

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer runs are hashes and encoded data, of which the start is enough to find them.
const MAX_WORD_CHARS: usize = 64;
const MAX_REMEMBERED_STEMS: usize = 200_000;

/// Lower case, without accents, and with one spelling for full-width and ligature forms.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let plain: String = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect();
    plain.to_lowercase().replace('ß', "ss")
}

/// The words of a name joined by `-`.
pub fn slug(text: &str) -> String {
    words(&fold(text)).map(spell).collect::<Vec<_>>().join("-")
}

/// The terms to index, separated by spaces. Scripts without spaces give each character and each pair.
pub fn indexed(text: &str) -> String {
    let mut terms = String::with_capacity(text.len());
    for word in words(&fold(text)) {
        if word.starts_with(unspaced) {
            terms.extend(word.chars().flat_map(|c| [c, ' ']));
            terms.extend(pairs(word).flat_map(|pair| [pair, " "]));
        } else {
            push_stem(word, &mut terms);
            terms.push(' ');
        }
    }
    terms
}

/// The terms of a question, each with the word that it stands for.
pub fn asked(text: &str) -> Vec<(String, String)> {
    let mut terms = Vec::new();
    for word in words(&fold(text)) {
        if word.starts_with(unspaced) && word.chars().count() > 1 {
            terms.extend(pairs(word).map(|pair| (pair.into(), pair.into())));
        } else {
            let mut stem = String::new();
            push_stem(word, &mut stem);
            terms.push((stem, word.into()));
        }
    }
    terms
}

/// Runs of letters and digits in one kind of script, keeping the signs of names such as `c++` and `f#`.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let letter = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    std::iter::from_fn(move || {
        text = &text[text.find(letter)?..];
        let script = text.starts_with(unspaced);
        let mut end = text.find(|c| !letter(c) || unspaced(c) != script).unwrap_or(text.len());
        if text[end..].starts_with("++") && end <= 7 && !script {
            end += 2;
        } else if text[end..].starts_with('#') && matches!(&text[..end], "c" | "f") {
            end += 1;
        }
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

fn spell(word: &str) -> String {
    word.replace('+', "plus").replace('#', "sharp")
}

fn push_stem(word: &str, terms: &mut String) {
    thread_local!(static STEMS: RefCell<HashMap<String, String>> = RefCell::default());
    let word = word.char_indices().nth(MAX_WORD_CHARS).map_or(word, |(end, _)| &word[..end]);
    // Stemming is most of the cost of indexing, and the same few thousand words make up most text.
    STEMS.with_borrow_mut(|stems| {
        if let Some(stem) = stems.get(word) {
            return terms.push_str(stem);
        }
        let stem = Stemmer::create(Algorithm::English).stem(&spell(word)).into_owned();
        terms.push_str(&stem);
        if stems.len() < MAX_REMEMBERED_STEMS {
            stems.insert(word.into(), stem);
        }
    });
}

fn pairs(run: &str) -> impl Iterator<Item = &str> {
    run.char_indices().zip(run.char_indices().skip(1)).map(|((start, _), (at, c))| &run[start..at + c.len_utf8()])
}

/// Thai, Lao, kana, Han and Hangul, in which spaces do not mark off each word.
fn unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3005}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_what_tokenizers_get_wrong() {
        assert_eq!(indexed("Running C++, C# and C."), "run cplusplus csharp and c ");
        assert_eq!(indexed("Café ＲÉSUMÉ"), indexed("cafe\u{301} resume"));
        assert_eq!(indexed("用Rust発売日"), "用 rust 発 売 日 発売 売日 ");
        assert_eq!(asked("发布").len(), 1);
        assert_eq!(slug("  Q3 Plan: C++ / Zürich "), "q3-plan-cplusplus-zurich");
    }
}
