//! The network that all three tasks share: texts go in, and a row of numbers for each of their tokens comes out.

use rayon::prelude::*;

use crate::{
    config::Config,
    layer::{Dense, Layer, Norm},
    tokenizer::{Input, Tokenizer},
    weights::{DAMAGED, Result, Weights, from_bf16},
};

/// A BERT or RoBERTa that is ready to use.
pub struct Bert<'a> {
    /// What [`Model::read`](crate::Model::read) gave.
    pub config: Config,
    /// Where the rest of that model is kept.
    pub weights: Box<dyn Weights + 'a>,
}

impl Bert<'_> {
    pub(crate) fn tokenizer(&self) -> Result<Tokenizer<'_>> {
        Tokenizer::new(&*self.weights, &self.config)
    }

    /// Puts the rows of each input through the layers. They share one reading of the model, and all processors.
    pub(crate) fn run(&self, inputs: &mut [Input]) -> Result<()> {
        let width = self.config.hidden_size;
        let positions = self.tensor("embeddings.position_embeddings.weight")?;
        let (kinds, norm) = (self.numbers("embeddings.token_type_embeddings.weight")?, self.norm("embeddings")?);
        let first_kind = kinds.get(..width).ok_or(DAMAGED)?;
        let second_kind = kinds.get(width..2 * width).unwrap_or(first_kind);
        for Input { rows, second } in &mut *inputs {
            let kinds = (0..).flat_map(|token| if token < *second { first_kind } else { second_kind });
            let added = from_bf16(&positions).skip(self.config.first_position() * width).zip(kinds);
            rows.iter_mut().zip(added).for_each(|(own, (position, kind))| *own += position + kind);
            norm.apply(rows);
        }
        for number in 0..self.config.num_hidden_layers {
            let layer = self.layer(number)?;
            inputs.par_iter_mut().try_for_each(|input| layer.apply(&mut input.rows))?;
        }
        Ok(())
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

    pub(crate) fn dense(&self, part: &str) -> Result<Dense> {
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
