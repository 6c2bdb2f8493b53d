//! Turns texts into vectors of length 1.

use rayon::prelude::*;

use crate::{
    config::{Config, Pooling},
    layer::{Dense, Layer, Norm},
    tokenizer::Tokenizer,
    vectors::{self, Scorer},
    weights::{DAMAGED, Result, Weights, from_bf16},
};

/// Seen from its centroid, e5-small-v2 finds related texts about this share as near as all-MiniLM-L6-v2 does.
const CENTRED_RANGE: f64 = 0.75;

/// A model that is ready to use.
pub struct Encoder<'a> {
    /// What [`Model::read`](crate::Model::read) gave.
    pub config: Config,
    /// Where the rest of that model is kept.
    pub weights: &'a dyn Weights,
}

impl Encoder<'_> {
    /// The vector of each, in the form to store. They share one reading of the model, and all processors.
    pub fn passages(&self, texts: &[&str]) -> Result<Vec<Vec<u8>>> {
        Ok(self.encode(&self.config.usage.passage_prefix, texts)?.iter().map(|vector| vectors::pack(vector)).collect())
    }

    /// Scores passages by their similarity to a query.
    pub fn query(&self, text: &str) -> Result<Scorer> {
        Ok(self.scorer(self.encode(&self.config.usage.query_prefix, &[text])?.remove(0), 0))
    }

    /// Scores passages by their similarity to the one with this vector.
    pub fn like(&self, stored: &[u8]) -> Scorer {
        self.scorer(vectors::unpack(stored), 1)
    }

    /// `side` is which of the model's centroids `vector` lies around.
    fn scorer(&self, mut vector: Vec<f32>, side: usize) -> Scorer {
        let usage = &self.config.usage;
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
        let (width, mut tokenizer) = (self.config.hidden_size, Tokenizer::new(self.weights, &self.config)?);
        let mut states =
            texts.iter().map(|text| tokenizer.rows(&format!("{prefix}{text}"))).collect::<Result<Vec<_>>>()?;
        let positions = self.tensor("embeddings.position_embeddings.weight")?;
        let (kinds, norm) = (self.numbers("embeddings.token_type_embeddings.weight")?, self.norm("embeddings")?);
        for state in &mut states {
            let added = from_bf16(&positions).zip(kinds[..width].iter().cycle());
            state.iter_mut().zip(added).for_each(|(own, (position, kind))| *own += position + kind);
            norm.apply(state);
        }
        for number in 0..self.config.num_hidden_layers {
            let layer = self.layer(number)?;
            states.par_iter_mut().try_for_each(|state| layer.apply(state)).map_err(|cause| cause.to_string())?;
        }
        Ok(states.iter().map(|state| self.pooled(state)).collect())
    }

    fn pooled(&self, state: &[f32]) -> Vec<f32> {
        let (first, rest) = state.split_at(self.config.hidden_size);
        let mut vector = first.to_vec();
        for row in rest.chunks(first.len()) {
            let pairs = vector.iter_mut().zip(row);
            match self.config.usage.pooling {
                Pooling::Mean => pairs.for_each(|(sum, next)| *sum += next),
                Pooling::Max => pairs.for_each(|(most, next)| *most = most.max(*next)),
                Pooling::First => break,
            }
        }
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        vector.iter().map(|x| x / length).collect()
    }

    fn layer(&self, number: usize) -> Result<Layer> {
        let part = |name: &str| format!("encoder.layer.{number}.{name}");
        let dense = |name: &str| self.dense(&part(name));
        Ok(Layer {
            heads: self.config.num_attention_heads,
            projections: [dense("attention.self.query")?, dense("attention.self.key")?, dense("attention.self.value")?],
            attended: (dense("attention.output.dense")?, self.norm(&part("attention.output"))?),
            inner: dense("intermediate.dense")?,
            output: (dense("output.dense")?, self.norm(&part("output"))?),
        })
    }

    fn dense(&self, part: &str) -> Result<Dense> {
        let (bias, weights) = (self.numbers(&format!("{part}.bias"))?, self.tensor(&format!("{part}.weight"))?);
        let Some(scales) = self.weights.tensor(&format!("{part}.weight.steps"))? else {
            return Ok(Dense::float(&Vec::from_iter(from_bf16(&weights)), bias));
        };
        Ok(Dense::quantized(
            &Vec::from_iter(weights.into_iter().map(u8::cast_signed)),
            from_bf16(&scales).collect(),
            bias,
        ))
    }

    fn norm(&self, part: &str) -> Result<Norm> {
        let [gain, bias] = ["weight", "bias"].map(|name| self.numbers(&format!("{part}.LayerNorm.{name}")));
        Ok(Norm { gain: gain?, bias: bias?, epsilon: self.config.layer_norm_eps })
    }

    fn numbers(&self, name: &str) -> Result<Vec<f32>> {
        Ok(from_bf16(&self.tensor(name)?).collect())
    }

    fn tensor(&self, name: &str) -> Result<Vec<u8>> {
        Ok(self.weights.tensor(name)?.ok_or(DAMAGED)?)
    }
}
