//! How sure an answer is. `high` claims that the first extract answers, and not only that it is on the subject.

use beakr_embed::{Reader, Task};
use beakr_readers::{languages::Languages, terms};

use super::{
    cues,
    question::Question,
    rank::{Hit, Strength},
    rerank,
};
use crate::{Result, store::Db};

const LEAST_COVERAGE: f64 = 0.6;
/// The lead over the second extract, as a share of the first one's score.
const LEAD: f64 = 0.3;
const WIDE_LEAD: f64 = 0.5;
/// A long question is seldom in its answer's very words, so one may lack for this many that are there.
const HELD_PER_LACKING: usize = 4;
/// Words that start with as many of the same letters are taken for forms of one, as "decide" and "decision" are.
const ROOT_LETTERS: usize = 4;
const SURE_POINTS: f64 = 4.0;
/// A pair of characters says less than a word.
const BIGRAM_POINTS: f64 = 0.6;
/// With a reader, these log odds of an answer and this lead suffice.
const READER_ODDS: f64 = 4.0;
const READER_LEAD: f64 = 0.25;
const READER_HELD_PER_LACKING: usize = 3;

/// The contract's word for an answer that quotes `hits`, best first.
pub fn confidence(db: &Db, question: &Question, hits: &[&Hit]) -> Result<&'static str> {
    let Some(hit) = hits.first() else { return Ok("none") };
    let answer = Answer { question, hit, lead: hit.score - hits.get(1).map_or(0.0, |second| second.score) };
    Ok(match hit.strength {
        Strength::Weak => "low",
        _ if answer.may_be_right() && (answer.is_sure_by_words() || answer.is_sure_by_reader(db)?) => "high",
        _ => "medium",
    })
}

struct Answer<'a> {
    question: &'a Question,
    hit: &'a Hit,
    lead: f64,
}

impl Answer<'_> {
    fn may_be_right(&self) -> bool {
        let Hit { quote, outdated, .. } = self.hit;
        let mut terms = self.question.terms.iter().enumerate();
        let drops_negation = terms.any(|(at, term)| cues::negates(&term.word) && quote.together & 1 << at == 0);
        quote.may_answer
            && outdated.is_none()
            && !drops_negation
            && self.question.coverage(quote.found) >= LEAST_COVERAGE
    }

    fn is_sure_by_words(&self) -> bool {
        self.lead >= LEAD && self.lacks_one_per(HELD_PER_LACKING) && !self.lacks_last() && self.points() >= SURE_POINTS
    }

    /// A reader takes the notice period of interns for that of directors, so a short question must be there whole.
    fn is_sure_by_reader(&self, db: &Db) -> Result<bool> {
        let Hit { passage, quote, .. } = self.hit;
        if self.lead < READER_LEAD
            || !self.lacks_one_per(READER_HELD_PER_LACKING)
            || !rerank::is_readable(self.question, passage)
        {
            return Ok(false);
        }
        let Some(model) = db.model(Task::Read)? else { return Ok(false) };
        Ok(Reader(model).answer_odds(&self.question.text, &rerank::in_context(passage, quote))? >= READER_ODDS)
    }

    /// The telling words that the extract has in no form. A pair of characters may span two words, so it never lacks.
    fn lacking(&self) -> Vec<&str> {
        let Hit { passage, quote, .. } = self.hit;
        let text = format!("{} {} {}", passage.title, passage.heading, quote.text).to_lowercase();
        let root = |word: &str| word.chars().take(ROOT_LETTERS).collect::<Vec<_>>();
        let is_akin = |word: &str| {
            word.starts_with(char::is_alphabetic) && terms::words(&text).any(|other| root(other) == root(word))
        };
        let missing = self.question.missing(quote.found).into_iter();
        missing.filter(|word| !word.starts_with(terms::unspaced) && !is_akin(word)).collect()
    }

    fn lacks_one_per(&self, held: usize) -> bool {
        self.lacking().len() <= self.question.telling(self.hit.quote.found).len() / held
    }

    /// A question tends to end in the word that tells it from its neighbours.
    fn lacks_last(&self) -> bool {
        self.question.telling(!0).last().is_some_and(|last| self.lacking().contains(last))
    }

    /// The signs that one sentence says what was asked. A word that the title has too shows only the subject.
    fn points(&self) -> f64 {
        let (question, Hit { passage, quote, .. }) = (self.question, self.hit);
        let by_word = question.found_by_word(&quote.text, Languages(passage.languages));
        let is_whole = question.missing(quote.together).is_empty();
        let signs = [
            by_word
                .windows(2)
                .any(|two| two[0] != two[1] && two.iter().all(|one| !question.telling(one & quote.stated).is_empty())),
            question.asked.is_some(),
            is_whole && self.lead >= WIDE_LEAD,
            is_whole && self.lead >= WIDE_LEAD && question.asked.is_some(),
        ];
        let words = question.telling(quote.stated).into_iter();
        let words = words.map(|word| if word.starts_with(terms::unspaced) { BIGRAM_POINTS } else { 1.0 });
        words.chain(signs.map(f64::from)).sum()
    }
}
