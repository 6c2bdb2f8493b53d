//! Tells whether a passage answers a question, or is only on its subject.

use crate::{bert::Bert, weights::Result};

/// The length that readers are trained on.
const MAX_TOKENS: usize = 384;
const MAX_ANSWER_TOKENS: usize = 40;

/// An extractive reader that was taught to say "no answer", as by SQuAD 2: a model for [`Task::Read`](crate::Task::Read).
pub struct Reader<'a>(pub Bert<'a>);

impl Reader<'_> {
    /// The log odds that the best span of `passage` answers, against there being no answer in it.
    pub fn answer_odds(&self, question: &str, passage: &str) -> Result<f64> {
        let mut input = [self.0.tokenizer()?.pair(question, passage, MAX_TOKENS)?];
        self.0.run(&mut input)?;
        let logits = self.0.dense("qa_outputs")?.apply(&input[0].rows)?;
        // Each token has one logit for starting the answer and one for ending it. The first token stands for none.
        let logits = logits.as_chunks::<2>().0;
        let (none, spans) = (logits[0][0] + logits[0][1], &logits[input[0].second..logits.len() - 1]);
        let from = |at: usize| spans[at..].iter().take(MAX_ANSWER_TOKENS).map(move |end| spans[at][0] + end[1]);
        Ok(f64::from((0..spans.len()).flat_map(from).fold(f32::MIN, f32::max) - none))
    }
}
