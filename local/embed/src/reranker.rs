//! Judges passages for a query by reading each together with it, which vectors made beforehand cannot.

use crate::{bert::Bert, weights::Result};

/// A passage is judged by its start. Time grows faster than length, and the rest seldom changes the verdict.
const MAX_TOKENS: usize = 256;

/// A cross-encoder: a model for [`Task::Rerank`](crate::Task::Rerank).
pub struct Reranker<'a>(pub Bert<'a>);

impl Reranker<'_> {
    /// For each passage, the logit that it is relevant.
    pub fn relevance(&self, query: &str, passages: &[String]) -> Result<Vec<f64>> {
        let (bert, mut tokenizer) = (&self.0, self.0.tokenizer()?);
        let mut inputs =
            passages.iter().map(|passage| tokenizer.pair(query, passage, MAX_TOKENS)).collect::<Result<Vec<_>>>()?;
        bert.run(&mut inputs)?;
        let firsts = Vec::from_iter(inputs.iter().flat_map(|input| &input.rows[..bert.config.hidden_size]).copied());
        let pooled = Vec::from_iter(bert.dense("pooler.dense")?.apply(&firsts)?.into_iter().map(f32::tanh));
        Ok(bert.dense("classifier")?.apply(&pooled)?.into_iter().map(f64::from).collect())
    }
}
