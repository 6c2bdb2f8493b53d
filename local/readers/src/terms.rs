//! Turns text into search terms, the same way for documents and for questions.

use std::{borrow::Cow, cell::RefCell, collections::HashMap, sync::LazyLock};

use regex::Regex;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::languages::Languages;

/// Longer runs are hashes and encoded data, of which the start is enough to find them.
const MAX_WORD_CHARS: usize = 64;
const MAX_REMEMBERED_WORDS: usize = 200_000;

/// Lower case, without accents, and with one spelling for full-width and ligature forms. Stored slugs depend on it.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let plain: String = text.nfkd().filter(|c| !is_accent(*c)).nfc().collect();
    plain.to_lowercase().replace('ß', "ss")
}

/// Lower case, without accents, and as a keyboard without the language's own letters would type it.
pub fn plain(text: &str) -> String {
    let folded = fold(&clean(text));
    if folded.is_ascii() {
        return folded;
    }
    let mut plain = String::with_capacity(folded.len());
    for c in folded.chars() {
        match c {
            'ł' => plain.push('l'),
            'ø' => plain.push('o'),
            'đ' | 'ð' => plain.push('d'),
            'ħ' => plain.push('h'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            'أ' | 'إ' | 'آ' | 'ٱ' => plain.push('ا'),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'þ' => plain.push_str("th"),
            other => plain.push(other),
        }
    }
    plain
}

/// One spelling for each letter, without what a reader does not see or a writer may leave out.
pub fn clean(text: &str) -> Cow<'_, str> {
    let is_unseen = |c| matches!(c, '\u{ad}' | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let is_vowel_mark =
        |c| matches!(c, '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{670}') && is_combining_mark(c);
    // A terminal's colour code ends in a letter, which would run into the next word of a log.
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:]*[mK]").expect("a valid pattern"));
    let text = if text.contains('\x1b') { COLOUR.replace_all(text, "") } else { text.into() };
    if text.is_ascii() {
        return text;
    }
    // An accent that is left after composing marks stress. U+0640 only stretches an Arabic word.
    text.nfkc().filter(|c| !is_unseen(*c) && !is_vowel_mark(*c) && !is_accent(*c) && *c != '\u{640}').collect()
}

fn is_accent(c: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&c)
}

/// The words of a name joined by `-`.
pub fn slug(text: &str) -> String {
    words(&fold(text)).map(spell).collect::<Vec<_>>().join("-")
}

/// The terms of one word, each followed by a space.
#[derive(Default)]
pub struct Terms {
    /// Those that stand in its place.
    pub main: String,
    /// Its stems in other languages that the text may be in, and as it is typed without accents.
    pub extra: String,
}

impl Terms {
    fn of(word: &str, languages: Languages) -> Self {
        let mut terms = Self::default();
        if word.starts_with(unspaced) {
            terms.main.extend(word.chars().flat_map(|c| [c, ' ']));
            terms.main.extend(bigrams(word).flat_map(|pair| [pair, " "]));
            return terms;
        }
        let word = shortened(word);
        for part in [word].into_iter().chain(parts(word)) {
            for (at, stem) in stems(part, languages).iter().enumerate() {
                if at == 0 { &mut terms.main } else { &mut terms.extra }.extend([stem, " "]);
            }
        }
        terms
    }
}

/// Gives `visit` the terms of each word that is `wanted`, and none for any other.
///
/// It is not generic, so that it is built here, for speed.
pub fn each(text: &str, languages: Languages, wanted: &dyn Fn(&str) -> bool, visit: &mut dyn FnMut(&Terms)) {
    type Known = HashMap<Languages, HashMap<Box<str>, Terms>>;
    thread_local!(static KNOWN: RefCell<Known> = RefCell::default());
    // Stemming is most of the cost of indexing, and the same few thousand words make up most text.
    KNOWN.with_borrow_mut(|known| {
        if known.values().map(HashMap::len).sum::<usize>() > MAX_REMEMBERED_WORDS {
            known.clear();
        }
        let known = known.entry(languages).or_default();
        for word in words(&clean(text)) {
            if !wanted(word) {
                visit(&Terms::default());
            } else if let Some(terms) = known.get(word) {
                visit(terms);
            } else if word.starts_with(unspaced) || word.len() > MAX_WORD_CHARS {
                visit(&Terms::of(word, languages));
            } else {
                visit(known.entry(word.into()).or_insert(Terms::of(word, languages)));
            }
        }
    });
}

/// The terms to index, separated by spaces. Scripts without spaces give each character and each pair.
pub fn indexed(text: &str, languages: Languages) -> String {
    let (mut main, mut extra) = (String::with_capacity(text.len()), String::new());
    each(text, languages, &|_| true, &mut |terms| {
        main.push_str(&terms.main);
        extra.push_str(&terms.extra);
    });
    main + &extra
}

/// The stems of a word in each of these languages. All but English mark theirs, so that languages do not mix.
pub fn stems(word: &str, languages: Languages) -> Vec<String> {
    let lower = spell(&shortened(word).to_lowercase().replace(is_accent, ""));
    let (bare, mut stems) = (plain(&lower), Vec::new());
    let languages = if word.contains(|c: char| c.is_ascii_digit()) { Languages::NONE } else { languages };
    for (bit, language) in languages.for_word(word).iter() {
        let stem = |word| frostem::Stemmer::new(language.stemmer).stem(word);
        if bit == Languages::ENGLISH {
            stems.push(stem(&bare).into_owned());
            continue;
        }
        let [as_written, as_typed] = [&lower, &bare].map(|word| format!("{}·{}", language.code, plain(&stem(word))));
        stems.extend([Some(as_written.clone()), (as_typed != as_written).then_some(as_typed)].into_iter().flatten());
    }
    if stems.is_empty() { vec![bare] } else { stems }
}

/// The parts of a name such as `HTTPServerError`. None for an ordinary word.
fn parts(word: &str) -> Vec<&str> {
    let letters: Vec<_> = word.char_indices().collect();
    let is_lower = |at: usize| letters.get(at).is_some_and(|(_, c)| c.is_lowercase());
    // Two small letters follow a capital that starts a part, so `URLs` is one word.
    let starts =
        |at: &usize| letters[*at].1.is_uppercase() && (is_lower(at - 1) || (is_lower(at + 1) && is_lower(at + 2)));
    let cuts: Vec<_> = (1..letters.len()).filter(starts).map(|at| letters[at].0).collect();
    if cuts.is_empty() || word.len() >= MAX_WORD_CHARS {
        return Vec::new();
    }
    [0].iter().chain(&cuts).zip(cuts.iter().chain([&word.len()])).map(|(start, end)| &word[*start..*end]).collect()
}

/// Runs of letters and digits in one kind of script, keeping the signs of names such as `c++` and `f#`.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let letter = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    std::iter::from_fn(move || {
        text = &text[text.find(letter)?..];
        let script = text.starts_with(unspaced);
        let mut end = text.find(|c| !letter(c) || unspaced(c) != script).unwrap_or(text.len());
        if text[end..].starts_with("++") && end <= 7 && !script {
            end += 2;
        } else if text[end..].starts_with('#') && matches!(&text[..end], "c" | "f" | "C" | "F") {
            end += 1;
        }
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

fn shortened(word: &str) -> &str {
    word.char_indices().nth(MAX_WORD_CHARS).map_or(word, |(end, _)| &word[..end])
}

fn spell(word: &str) -> String {
    word.replace('+', "plus").replace('#', "sharp")
}

/// Each two characters of `run` that stand side by side.
pub fn bigrams(run: &str) -> impl Iterator<Item = &str> {
    run.char_indices().zip(run.char_indices().skip(1)).map(|((start, _), (at, c))| &run[start..at + c.len_utf8()])
}

/// Thai, Lao, kana, Han and Hangul, in which spaces do not mark off each word.
pub fn unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3005}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_what_tokenizers_get_wrong() {
        let indexed = |text| indexed(text, Languages::NONE);
        assert_eq!(indexed("Running C++, C# and C."), "run cplusplus csharp and c ");
        assert_eq!(indexed("Café ＲÉSUMÉ Łódź co\u{ad}op"), indexed("cafe\u{301} resume Lodz coop"));
        assert_eq!(indexed("用Rust発売日"), "用 rust 発 売 日 発売 売日 ");
        assert_eq!(indexed("HTTPServerError URLs"), "httpservererror http server error url ");
        assert_eq!(slug("  Q3 Plan: C++ / Zürich "), "q3-plan-cplusplus-zurich");
    }
}
