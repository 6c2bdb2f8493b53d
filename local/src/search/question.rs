//! A question as people type it, reduced to the terms worth looking for, each with how much it says.

use std::collections::HashMap;

use beakr_readers::{languages::Languages, terms};
use beakr_sdk::text;

use super::cues::Asked;
use crate::{
    Result,
    store::{Db, Query},
};

/// A set of terms is one bit for each.
pub type TermSet = u64;
const MAX_TERMS: usize = 48;
const MAX_PHRASES: usize = 4;

/// Words that shape a question and say nothing of its subject.
const STOP_WORDS: &str = "a about am an and any are as at be been but by can could d did didn do does doesn don for from \
    had has have he her him his how i if in into is isn it its ll m me my of on or our re s she should so t than that \
    the their them then there these they this those to us ve was we were what when where which who whom whose why will \
    with would you your";
/// Words that may help to rank, but that an answer need not hold.
const LIGHT: &str = "actually after again allowed also anyone anything before being both called during each else ever \
    exactly explain far fast find get gets give go going got happen happened happens just kind kinds know let like likely \
    long made make many may mean might more most much must need needs no not often ok okay one other out over please \
    quickly really said say says shall show some someone something soon sort still such supposed take tell thing things \
    type up use used very want way while";
const LIGHT_WEIGHT: f64 = 0.3;

pub struct Term {
    /// As it was typed, in lower case.
    pub word: String,
    /// Those of its stems that the index has.
    pub stems: Vec<String>,
    pub is_light: bool,
    /// How many passages have it.
    pub count: i64,
    /// Its IDF, lowered if it is light.
    pub idf: f64,
}

pub struct Question {
    /// As it was typed, for the embedding model.
    pub text: String,
    pub terms: Vec<Term>,
    /// Terms that stood side by side, which count again where the text has them so.
    pub pairs: Vec<(usize, usize)>,
    /// What stood in quotation marks, as [`spaced`] gives it.
    pub phrases: Vec<String>,
    pub asked: Option<Asked>,
    pub may_be_english: bool,
    /// Those that the index holds.
    pub languages: Languages,
    /// How many passages the index holds.
    pub passages: i64,
    by_stem: HashMap<String, TermSet>,
    /// The ASCII letters that its words start with.
    initials: u128,
}

/// The plain words of `text`, with a space around each.
pub fn spaced(text: &str) -> String {
    let spaced = |word: &str| match word.starts_with(terms::unspaced) {
        true => word.chars().flat_map(|c| [c, ' ']).collect(),
        false => format!("{word} "),
    };
    [" ".into()].into_iter().chain(terms::words(&terms::plain(text)).map(spaced)).collect()
}

/// The inverse document frequency of a term that `count` of all `passages` have.
pub fn idf(count: i64, passages: i64) -> f64 {
    ((passages as f64 - count as f64 + 0.5) / (count as f64 + 0.5)).ln_1p()
}

impl Question {
    pub fn new(db: &Db, text: &str) -> Result<Self> {
        let text = text::clip(text, 4000);
        let (known, passages) = db.index_stats()?;
        let (languages, lower) = (known.with_assumed(), terms::clean(&text).to_lowercase());
        let words =
            terms::words(&lower).flat_map(|word| match word.starts_with(terms::unspaced) && word.chars().count() > 1 {
                true => terms::bigrams(word).collect(),
                false => vec![word],
            });
        let words: Vec<_> = words.collect();
        let stopped = stop_words(&words, languages);
        let quoted = text.split(['"', '“', '”', '„', '«', '»']).collect::<Vec<_>>();
        let quoted = quoted[..quoted.len() - 1].iter().skip(1).step_by(2).map(|phrase| spaced(phrase));
        let mut question = Self {
            phrases: quoted.filter(|phrase| phrase.len() > 1).take(MAX_PHRASES).collect(),
            asked: Asked::by(&lower),
            may_be_english: Languages::ENGLISH.of_part(&lower).0 & Languages::ENGLISH.0 != 0,
            terms: Vec::new(),
            pairs: Vec::new(),
            by_stem: HashMap::new(),
            initials: 0,
            languages,
            passages,
            text,
        };
        let mut previous = None;
        for (place, word) in words.iter().enumerate() {
            // In "how large", the second word only says which amount is wanted.
            let measures = place > 0 && words[place - 1] == "how" && matches!(*word, "large" | "big" | "old");
            let at = if stopped.contains(word) || measures { None } else { question.add(db, word)? };
            let pair =
                previous.zip(at).filter(|pair| !word.starts_with(terms::unspaced) && !question.pairs.contains(pair));
            question.pairs.extend(pair.filter(|_| question.pairs.len() < MAX_TERMS));
            previous = at;
        }
        if question.terms.iter().all(|term| term.is_light) {
            question.terms.iter_mut().for_each(|term| term.is_light = false);
        }
        Ok(question)
    }

    /// The position of the word's term, which is added if it is new and there is room.
    fn add(&mut self, db: &Db, word: &str) -> Result<Option<usize>> {
        let mut stems = terms::stems(word, self.languages);
        if let Some(found) = self.by_stem.get(&stems[0]) {
            return Ok(Some(found.trailing_zeros() as usize));
        }
        let at = self.terms.len();
        if at == MAX_TERMS {
            return Ok(None);
        }
        // Format 1 stemmed only English, and its passages are searched until they have been read again.
        stems.extend(Some(terms::fold(word)).filter(|folded| !folded.is_ascii() && !stems.contains(folded)));
        stems.iter().for_each(|stem| *self.by_stem.entry(stem.clone()).or_default() |= 1 << at);
        self.initials |= 1 << (stems[0].as_bytes()[0] & 127);

        let count = |stems: &[String]| db.count_matching(&Query::any(stems));
        let counted = stems.into_iter().map(|stem| Ok((count(std::slice::from_ref(&stem))?, stem)));
        let (counts, stems): (Vec<_>, Vec<_>) =
            counted.collect::<Result<Vec<_>>>()?.into_iter().filter(|(count, _)| *count > 0).unzip();
        let count = if stems.len() > 1 { count(&stems)? } else { counts.iter().sum() };
        // A pair of characters that is nowhere most likely spans two words.
        let is_light = LIGHT.split(' ').any(|light| light == word) || (count == 0 && word.starts_with(terms::unspaced));
        let idf = idf(count, self.passages) * if is_light { LIGHT_WEIGHT } else { 1.0 };
        self.terms.push(Term { word: word.into(), stems, is_light, count, idf });
        Ok(Some(at))
    }

    /// For each word of `text`, the terms that it stands for.
    pub fn found_by_word(&self, text: &str, languages: Languages) -> Vec<TermSet> {
        // An English stem keeps its first letter, so most words need not be stemmed.
        let may_match = |word: &str| {
            let (first, rest) = (word.as_bytes()[0].to_ascii_lowercase(), &word.as_bytes()[1..]);
            languages.0 > Languages::ENGLISH.0
                || !rest.iter().all(u8::is_ascii_lowercase)
                || self.initials & 1 << (first & 127) != 0
        };
        let mut found = Vec::new();
        terms::each(text, languages, &may_match, &mut |terms| {
            let stems = terms.main.split_terminator(' ').chain(terms.extra.split_terminator(' '));
            found.push(stems.filter_map(|stem| self.by_stem.get(stem)).fold(0, |all, one| all | one));
        });
        found
    }

    pub fn found_in(&self, text: &str, languages: Languages) -> TermSet {
        self.found_by_word(text, languages).iter().fold(0, |all, one| all | one)
    }

    fn each_of(&self, found: TermSet) -> impl Iterator<Item = &Term> {
        self.terms.iter().enumerate().filter(move |(at, _)| found & 1 << at != 0).map(|(_, term)| term)
    }

    /// How much these terms say.
    pub fn weight(&self, found: TermSet) -> f64 {
        if found == 0 { 0.0 } else { self.each_of(found).map(|term| term.idf).sum() }
    }

    /// The share of the question that these terms make up, from 0 to 1.
    pub fn coverage(&self, found: TermSet) -> f64 {
        // Among a few passages, IDF alone would make any word that is missing outweigh all the rest.
        let weight = |found| self.each_of(found).filter(|term| !term.is_light).map(|term| 1.0 + term.idf).sum::<f64>();
        weight(found) / weight(TermSet::MAX).max(1.0)
    }

    /// The words that matter among `found`.
    pub fn telling(&self, found: TermSet) -> Vec<&str> {
        self.each_of(found).filter(|term| !term.is_light).map(|term| &*term.word).collect()
    }

    /// The words that matter and are not among `found`.
    pub fn missing(&self, found: TermSet) -> Vec<&str> {
        self.telling(!found)
    }

    /// Whether `text` holds each of the quoted phrases, word for word. False if there are none.
    pub fn is_quoted_in(&self, text: &str) -> bool {
        !self.phrases.is_empty() && {
            let text = spaced(text);
            self.phrases.iter().all(|phrase| text.contains(phrase))
        }
    }
}

/// Those of `words` that are stop words in the question's language. None, if that would leave nothing.
fn stop_words<'a>(words: &[&'a str], languages: Languages) -> Vec<&'a str> {
    let among = |common: &mut dyn Iterator<Item = &str>| {
        let common: Vec<_> = common.filter(|word| words.contains(word)).collect();
        words.iter().copied().filter(|word| common.contains(word)).collect::<Vec<_>>()
    };
    let used = words.iter().fold(Languages::NONE, |used, word| used | languages.for_word(word));
    let others =
        used.iter().filter(|(bit, _)| *bit != Languages::ENGLISH).map(|(_, other)| among(&mut other.stop_words()));
    // One word, such as "die" or "war", does not make a question foreign. English comes last, to win a tie.
    let others = others.filter(|stopped| stopped.len() > 1 || words.iter().any(|word| !word.is_ascii()));
    let stopped = others.chain([among(&mut STOP_WORDS.split(' '))]).max_by_key(Vec::len).unwrap_or_default();
    if stopped.len() == words.len() { Vec::new() } else { stopped }
}

/// Whether the short `text` has each word of `wanted` that is no stop word, in some form.
pub fn has_words(text: &str, wanted: &str) -> bool {
    let (present, wanted) = (terms::indexed(text, Languages::NONE), terms::clean(wanted).to_lowercase());
    let words: Vec<&str> = terms::words(&wanted).collect();
    let stopped = stop_words(&words, Languages::NONE);
    let is_present = |stem: &str| present.split(' ').any(|have| have == stem);
    let mut telling = words.iter().filter(|word| !stopped.contains(word));
    telling.all(|word| terms::indexed(word, Languages::NONE).split_terminator(' ').all(is_present))
}
