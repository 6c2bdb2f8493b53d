//! Turns texts into vectors of length 1.

use crate::{
    bert::Bert,
    config::Pooling,
    vectors::{self, Scorer},
    weights::Result,
};

/// Seen from its centroid, e5-small-v2 finds related texts about this share as near as all-MiniLM-L6-v2 does.
const CENTRED_RANGE: f64 = 0.75;

/// A model for [`Task::Embed`](crate::Task::Embed).
pub struct Encoder<'a>(pub Bert<'a>);

impl Encoder<'_> {
    /// The vector of each, in the form to store.
    pub fn passages(&self, texts: &[&str]) -> Result<Vec<Vec<u8>>> {
        Ok(self
            .encode(&self.0.config.usage.passage_prefix, texts)?
            .iter()
            .map(|vector| vectors::pack(vector))
            .collect())
    }

    /// Scores passages by their similarity to a query.
    pub fn query(&self, text: &str) -> Result<Scorer> {
        Ok(self.scorer(self.encode(&self.0.config.usage.query_prefix, &[text])?.remove(0), 0))
    }

    /// Scores passages by their similarity to the one with this vector.
    pub fn like(&self, stored: &[u8]) -> Scorer {
        self.scorer(vectors::unpack(stored), 1)
    }

    /// `side` is which of the model's centroids `vector` lies around.
    fn scorer(&self, mut vector: Vec<f32>, side: usize) -> Scorer {
        let usage = &self.0.config.usage;
        let Some(centroids) = &usage.centroids else {
            return Scorer::new(&vector, usage.unrelated, 1.0 - usage.unrelated);
        };
        vector.iter_mut().zip(&centroids[side]).for_each(|(own, centroid)| *own -= centroid);
        Scorer::new(
            &vector,
            vectors::dot(&vector, &centroids[1]),
            CENTRED_RANGE * (1.0 - vectors::dot(&centroids[side], &centroids[1])),
        )
    }

    pub(crate) fn encode(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let mut tokenizer = self.0.tokenizer()?;
        let mut inputs =
            texts.iter().map(|text| tokenizer.single(&format!("{prefix}{text}"))).collect::<Result<Vec<_>>>()?;
        self.0.run(&mut inputs)?;
        Ok(inputs.iter().map(|input| self.pooled(&input.rows)).collect())
    }

    fn pooled(&self, state: &[f32]) -> Vec<f32> {
        let (first, rest) = state.split_at(self.0.config.hidden_size);
        let mut vector = first.to_vec();
        for row in rest.chunks(first.len()) {
            let pairs = vector.iter_mut().zip(row);
            match self.0.config.usage.pooling {
                Pooling::Mean => pairs.for_each(|(sum, next)| *sum += next),
                Pooling::Max => pairs.for_each(|(most, next)| *most = most.max(*next)),
                Pooling::First => break,
            }
        }
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        vector.iter().map(|x| x / length).collect()
    }
}
