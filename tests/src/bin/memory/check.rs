//! The fixed text rules that an answer is scored by.

use beakr_sdk::{Error, Result};

use crate::cases::CASES;

/// One question, and what its answer must and must not hold.
#[derive(Default)]
pub struct Check {
    pub name: String,
    pub wanted: Vec<String>,
    pub unwanted: Vec<String>,
    /// These may only follow the first wanted words, or giving everything would score full marks.
    pub later: Vec<String>,
}

impl Check {
    pub fn new(name: impl Into<String>, wanted: &[&str]) -> Self {
        Self { name: name.into(), wanted: owned(wanted), ..Self::default() }
    }

    pub fn without(self, unwanted: &[&str]) -> Self {
        Self { unwanted: owned(unwanted), ..self }
    }

    pub fn before(self, later: &[&str]) -> Self {
        Self { later: owned(later), ..self }
    }

    pub fn passes(&self, answer: &str) -> bool {
        let holds = |words: &String| answer.contains(words);
        let lead = self.wanted.first().and_then(|first| answer.split(first).next()).unwrap_or_default();
        self.wanted.iter().all(holds)
            && !self.unwanted.iter().any(holds)
            && !self.later.iter().any(|it| lead.contains(it))
    }

    /// It must pass a right answer, and fail silence and each way of being wrong.
    pub fn verify(&self) -> Result<()> {
        let right = self.wanted.join(" ");
        let stale = self.unwanted.iter().map(|stale| format!("{right} {stale}"));
        let mut wrong = stale.chain(self.later.iter().map(|later| format!("{later} {right}"))).chain([String::new()]);
        if !self.passes(&right) || wrong.any(|answer| self.passes(&answer)) {
            return Err(Error::failed(format!("The check \"{}\" cannot tell right from wrong.", self.name)));
        }
        Ok(())
    }
}

/// No question may have a word that starts like one of its answer's, but for the subject.
pub fn verify_questions() -> Result<()> {
    let starts = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2);
        Vec::from_iter(words.map(|word| String::from_iter(word.to_lowercase().chars().take(4))))
    };
    for case in &CASES {
        let answer = starts(&format!("{} {} {}", case.attribute, case.first, case.corrected));
        if starts(case.question).iter().any(|start| answer.contains(start)) {
            return Err(Error::failed(format!("\"{}\" repeats a word of its answer.", case.question)));
        }
    }
    Ok(())
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|words| (*words).into()).collect()
}
