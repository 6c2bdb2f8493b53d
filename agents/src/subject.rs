//! What a prompt is about, and whether a passage is about that too.

use std::collections::HashSet;

use beakr_sdk::flows::facts::words;

/// English words with which people steer an agent or are polite to it, in any project.
const CHATTER: &str = "about actually add after again agree ahead all almost already also am an and another any \
    anything are as at awesome back bad be because been before better bit both break bug but by bye can carry change \
    check cheers clean code come comment commit continue cool correct could did didn diff do does doesn doing don \
    done else enough error everything exactly excellent explain fail failing far file fine finish first fix for \
    forget from function get give go going good got great had has have he hello help here hey hi hold how idea if in \
    instead into is isn it its just keep know last later left let like line little ll look lot love made make many \
    maybe me mean meant mind more morning most move much my need never next nice night no nope not nothing now of off \
    oh ok okay on once one only option or other our out over perfect plain please previous proceed push put quick re \
    ready really redo remove rename rest revert right run said same say second see seem sense short shorter should \
    show simpler so some something sorry sound start step still stop sure take tell test than thank that the their \
    them then there these they thing think this those thought time to today tomorrow too try two typo understand undo \
    up us use variable ve very wait want was way we well went were what when where which while who why will with \
    without wonderful word work would write wrong yeah yep yes yet you your";
/// Forms of one word are taken to share this many letters.
const STEM_CHARS: usize = 5;
/// This many words in common are no accident, however long the prompt.
const ENOUGH: usize = 3;

/// The words of a prompt that say what it is about.
pub struct Subject {
    stems: HashSet<String>,
    /// It is in a script without spaces, so its words cannot be counted.
    is_unspaced: bool,
}

impl Subject {
    pub fn of(prompt: &str) -> Self {
        let chatter: HashSet<_> = CHATTER.split(' ').map(without_ending).collect();
        let telling = words(prompt).filter(|word| word.len() > 1 && !chatter.contains(without_ending(word)));
        Self {
            stems: telling.map(|word| stem(&word)).collect(),
            is_unspaced: prompt.chars().any(|c| c.is_alphabetic() && c.len_utf8() > 2),
        }
    }

    /// Whether `text` is worth quoting. The lower the server's `grade`, the more of these words it must have.
    pub fn is_in(&self, text: &str, grade: Option<&str>) -> bool {
        let shared = words(text).map(|word| stem(&word)).filter(|stem| self.stems.contains(stem));
        let shared = shared.collect::<HashSet<_>>().len();
        match grade {
            None => !self.stems.is_empty(),
            Some("strong" | "moderate") if self.is_unspaced => true,
            Some("strong") => shared >= 1,
            Some("moderate") => shared >= (self.stems.len() / 2 + 1).min(ENOUGH),
            Some(_) => shared >= ENOUGH,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stems.is_empty()
    }
}

fn without_ending(word: &str) -> &str {
    let mut bare =
        ["ing", "ies", "ied", "ed", "es", "s", "e", "y"].iter().filter_map(|ending| word.strip_suffix(ending));
    // `pass` is no plural, and is what is left of `passes`.
    bare.find(|bare| bare.len() > 2 && !word.ends_with("ss")).unwrap_or(word)
}

fn stem(word: &str) -> String {
    without_ending(word).chars().take(STEM_CHARS).collect()
}
