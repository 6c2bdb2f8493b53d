//! The words of a statement that tell something, to compare it with another. The rules are English; digits count anywhere.

use std::{collections::HashSet, sync::LazyLock};

use beakr_readers::{languages::Languages, sentences, terms};

use super::cues::Asked;

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| Languages::ENGLISH.iter().flat_map(|(_, english)| english.stop_words()).collect());

/// What kind of value a word may be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Number,
    /// It has a capital, and does not open a sentence.
    Name,
    Plain,
}

/// The stems of a text's words, less its stop words.
#[derive(Default)]
pub struct Wording {
    pub words: Vec<(String, Kind)>,
    pub is_negated: bool,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        let mut wording = Self::default();
        sentences::split(text).into_iter().for_each(|sentence| wording.add(&text[sentence], true));
        wording
    }

    /// That of the rest of a sentence, in which any capital marks a name.
    pub fn of_rest(text: &str) -> Self {
        let mut wording = Self::default();
        wording.add(text, false);
        wording
    }

    fn add(&mut self, text: &str, opens: bool) {
        self.is_negated |= text.contains("n't") || text.contains("n’t");
        for (at, word) in terms::words(text).enumerate() {
            let lower = word.to_lowercase();
            if ["no", "not", "never", "cannot"].contains(&&*lower) {
                self.is_negated = true;
            } else if !STOP_WORDS.contains(&*lower) {
                let kind = match word {
                    _ if Asked::Amount.is_in(word) => Kind::Number,
                    _ if (at > 0 || !opens) && word.starts_with(char::is_uppercase) => Kind::Name,
                    _ => Kind::Plain,
                };
                self.words.push((terms::stems(word, Languages::ENGLISH).swap_remove(0), kind));
            }
        }
    }

    pub fn stems(&self) -> HashSet<&str> {
        self.words.iter().map(|(stem, _)| &**stem).collect()
    }

    /// Its words that `other` lacks.
    pub fn beyond(&self, other: &Self) -> Vec<(&str, Kind)> {
        let theirs = other.stems();
        self.words.iter().map(|(stem, kind)| (&**stem, *kind)).filter(|(stem, _)| !theirs.contains(stem)).collect()
    }
}
