//! Puts a correction from a note or a conversation before the earlier value that it corrects.
//!
//! A date alone moves nothing: two passages must give different values for one subject, which the question asks about.

use beakr_readers::{languages::Languages, sentences, terms};
use jiff::Timestamp;

use super::{
    cues,
    question::{Question, TermSet, spaced},
    scores::{Ranked, sort},
    wording::{Kind, Wording},
};
use crate::{
    Result,
    store::{Db, Passage},
};

/// A correction is looked for among this many passages, and the value that it corrects among fewer.
const CORRECTIONS: usize = 40;
const VALUES: usize = 10;
/// A correction gets this much more than the score of what it corrects.
const STEP: f64 = 1.02;

/// Words that say outright that something earlier was wrong, and words that may only tell of a change.
const CORRECTS: &str = "correction|corrected|wrong|mistake|mistaken|instead|no longer|scratch that|misspoke";
const CHANGES: &str = "actually|now|update|updated|change|changed|moved|switched|replaced|postponed|revised|new";
const SUPPOSES: &str = "if|unless|would|could|might|maybe|perhaps|whether|suppose";
const VERBS: [&str; 5] = ["is", "are", "was", "were", "be"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cue {
    None,
    Change,
    Correction,
}

/// A clause that gives its subject a value.
struct Claim {
    subject: Wording,
    value: Wording,
    /// The terms of the question that its subject has, and those that its sentence and title have.
    asked: [TermSet; 2],
    cue: Cue,
    sentence: String,
}

struct Candidate {
    passage: Passage,
    is_captured: bool,
    claims: Vec<Claim>,
}

pub fn raise(db: &Db, question: &Question, ranked: &mut Ranked) -> Result<()> {
    sort(ranked);
    let best = Vec::from_iter(ranked.iter().take(CORRECTIONS).map(|(id, _)| *id));
    let captured = db.captured_among(&best)?;
    if captured.is_empty() {
        return Ok(());
    }
    let mut candidates = Vec::new();
    for (at, id) in best.iter().enumerate().filter(|(at, id)| *at < VALUES || captured.contains(id)) {
        let passage = db.passage(*id)?;
        let claims = claims(&passage, question);
        candidates.push((at, Candidate { passage, is_captured: captured.contains(id), claims }));
    }
    let mut pairs = Vec::new();
    for (new_at, new) in candidates.iter().filter(|(_, new)| new.is_captured) {
        for (old_at, old) in candidates.iter().filter(|(at, _)| at != new_at) {
            if new.corrects(db, old)? {
                pairs.push((*new_at, *old_at));
            }
        }
    }
    // A correction may itself have been corrected. Time orders the pairs, so no chain is longer than this.
    for _ in 0..candidates.len() {
        pairs.iter().for_each(|(new, old)| ranked[*new].1 = ranked[*new].1.max(ranked[*old].1 * STEP));
    }
    Ok(())
}

impl Candidate {
    fn corrects(&self, db: &Db, old: &Self) -> Result<bool> {
        let mut pairs = self.claims.iter().flat_map(|new| old.claims.iter().map(move |old| (new, old)));
        let Some((new, earlier)) = pairs.find(|(new, earlier)| new.replaces(earlier, old.is_captured)) else {
            return Ok(false);
        };
        if self.passage.file == old.passage.file {
            return Ok(self.passage.line > old.passage.line);
        }
        Ok(self.said_at(db, new)?.zip(old.said_at(db, earlier)?).is_some_and(|(new, old)| new > old))
    }

    /// Old sessions are imported in any order, so the time of a turn goes before that of its file.
    fn said_at(&self, db: &Db, claim: &Claim) -> Result<Option<Timestamp>> {
        let words = claim.sentence.lines().next().unwrap_or_default().trim_start_matches(['>', ' ']);
        let turn = if self.passage.is_transcript { db.time_of_turn(&self.passage, words)? } else { None };
        match turn.and_then(|time| time.parse().ok()) {
            Some(time) => Ok(Some(time)),
            None => Ok(db.time_stored(&self.passage)?.and_then(|time| time.parse().ok())),
        }
    }
}

impl Claim {
    /// With `may_restate`, a new value needs no word that calls it a change, as from one note to the next.
    fn replaces(&self, old: &Self, may_restate: bool) -> bool {
        let (own, theirs) = (self.subject.stems(), old.subject.stems());
        let (fewer, more) = (own.len().min(theirs.len()), own.len().max(theirs.len()));
        if old.asked[0] == 0 || own.intersection(&theirs).count() < fewer {
            return false;
        }
        let (gained, lost) = (self.value.beyond(&old.value), old.value.beyond(&self.value));
        let is_like = |kind| gained.iter().any(|it| it.1 == kind) && lost.iter().any(|it| it.1 == kind);
        let swaps_value = is_like(Kind::Number) || is_like(Kind::Name);
        let sentence = Wording::of(&self.sentence);
        let disowns = self.cue > Cue::None
            && (sentence.is_negated || has(&self.sentence, "instead of|rather than|from"))
            && !old.value.is_negated
            && lost.iter().any(|(stem, kind)| *kind != Kind::Plain && sentence.stems().contains(stem));
        let differs = (!gained.is_empty() && !lost.is_empty()) || self.value.is_negated != old.value.is_negated;
        match self.cue {
            _ if disowns => true,
            _ if old.asked[0] & !self.asked[1] != 0 || 2 * fewer < more => false,
            Cue::Correction => differs,
            Cue::Change => swaps_value,
            Cue::None => may_restate && swaps_value && fewer == more && fewer > 1,
        }
    }
}

/// Those of a passage's claims that bear on the question.
fn claims(passage: &Passage, question: &Question) -> Vec<Claim> {
    let found = |text: &str| question.found_in(text, Languages(passage.languages));
    // A transcript is named after its first question.
    let title = if passage.is_transcript { "" } else { passage.heading.rsplit('›').next().unwrap_or_default() };
    let (mut claims, mut before) = (Vec::new(), cue_of(title));
    for sentence in sentences::split(&passage.text).into_iter().map(|range| &passage.text[range]) {
        let (own, asked) = (cue_of(sentence), found(sentence) | found(title));
        // "That was wrong." speaks of the sentence after it.
        let cue = if before > own { before } else { own };
        before = if own == Cue::Correction { own } else { Cue::None };
        if asked == 0 || cues::is_question(sentence) || cues::is_disclaimer(sentence) || has(sentence, SUPPOSES) {
            continue;
        }
        for (subject, value) in clauses(sentence).filter_map(divide) {
            let subject = if Wording::of(&subject).words.is_empty() { without_cues(title) } else { subject };
            let (asked, sentence) = ([found(&subject), asked], sentence.to_owned());
            claims.push(Claim {
                subject: Wording::of(&subject),
                value: Wording::of_rest(&value),
                asked,
                cue,
                sentence,
            });
        }
    }
    claims.retain(|claim| !claim.subject.words.is_empty() && !claim.value.words.is_empty());
    claims
}

fn clauses(sentence: &str) -> impl Iterator<Item = &str> {
    let parts = sentence.split(": ").flat_map(|part| part.split("; ")).flat_map(|part| part.split(", "));
    parts.flat_map(|part| part.split(" because ")).flat_map(|part| part.split(" but "))
}

/// The words of a clause's subject, and those of its value: what follows "is", or else its numbers and names.
fn divide(clause: &str) -> Option<(String, String)> {
    let clause = without_cues(clause);
    let words = Vec::from_iter(clause.split(' '));
    if let Some(verb) = words.iter().position(|word| VERBS.contains(word)) {
        return Some((words[..verb].join(" "), words[verb + 1..].join(" ")));
    }
    let is_value = |word: &&str| Wording::of_rest(word).words.iter().any(|(_, kind)| *kind != Kind::Plain);
    let (first, rest) = words.split_first()?;
    let (value, subject): (Vec<_>, Vec<_>) = rest.iter().copied().partition(is_value);
    Some((format!("{first} {}", subject.join(" ")), value.join(" ")))
}

fn without_cues(text: &str) -> String {
    let is_cue = |word: &str| CORRECTS.split('|').chain(CHANGES.split('|')).any(|cue| cue.eq_ignore_ascii_case(word));
    Vec::from_iter(terms::words(text).filter(|word| !is_cue(word))).join(" ")
}

fn cue_of(text: &str) -> Cue {
    match text {
        _ if has(text, CORRECTS) => Cue::Correction,
        _ if has(text, CHANGES) => Cue::Change,
        _ => Cue::None,
    }
}

fn has(text: &str, cues: &str) -> bool {
    let text = spaced(text);
    cues.split('|').any(|cue| text.contains(&format!(" {cue} ")))
}
