//! How each score was made: what it was after every step of the ranking that changed it.

use std::collections::HashMap;

use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Step {
    pub step: String,
    /// What the passage's score was after it.
    pub score: f64,
}

/// The steps of each passage. Nothing is kept unless an explanation was asked for.
pub struct Explanations(Option<HashMap<i64, Vec<Step>>>);

impl Explanations {
    pub fn new(are_wanted: bool) -> Self {
        Self(are_wanted.then(HashMap::new))
    }

    /// Notes the step `name` for each of `scores` that it changed.
    pub fn note(&mut self, name: impl Fn() -> String, scores: impl IntoIterator<Item = (i64, f64)>) {
        let Some(all) = &mut self.0 else { return };
        for (id, score) in scores {
            let steps = all.entry(id).or_default();
            if steps.last().map_or(0.0, |last| last.score) != score {
                steps.push(Step { step: name(), score });
            }
        }
    }

    pub fn take(&mut self, id: i64) -> Option<Vec<Step>> {
        self.0.as_mut().map(|all| all.remove(&id).unwrap_or_default())
    }
}
