//! BERT's forward pass, averaged over each text into one vector.
//!
//! Each tensor is read from the database as its turn comes, so there is nothing to load first. That is why this is not
//! candle, which takes several times as long to load the model as this takes to encode a question.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayViewMut1, Axis, s};

use super::{Config, Weights, pieces};
use crate::{Fault, Result, store::Db};

/// The rest of a longer text is found by its keywords alone.
const MAX_PIECES: usize = 256;

/// A row for each piece of text.
type Matrix = Array2<f32>;

pub struct Encoder<'a> {
    pub(super) db: &'a Db,
    pub(super) config: Config,
}

impl Encoder<'_> {
    /// A vector of length 1 for each of `texts`, which share one pass.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Array1<f32>>> {
        let (mut state, spans) = self.look_up(texts)?;
        for layer in 0..self.config.num_hidden_layers {
            let part = |name: &str| format!("encoder.layer.{layer}.{name}");
            let attended = self.attend(&state, &spans, &part("attention.self"))?;
            state += &self.dense(&attended, &part("attention.output.dense"))?;
            self.normalize(&mut state, &part("attention.output.LayerNorm"))?;
            let inner = self.dense(&state, &part("intermediate.dense"))?.mapv_into(gelu);
            state += &self.dense(&inner, &part("output.dense"))?;
            self.normalize(&mut state, &part("output.LayerNorm"))?;
        }
        let sums = spans.into_iter().map(|span| state.slice(s![span, ..]).sum_axis(Axis(0)));
        Ok(sums.map(|sum| &sum / sum.dot(&sum).sqrt().max(f32::MIN_POSITIVE)).collect())
    }

    /// The state before the first layer, and which of its rows each text has.
    fn look_up(&self, texts: &[&str]) -> Result<(Matrix, Vec<Range<usize>>)> {
        let (mut words, mut spans, width) = (Vec::new(), Vec::new(), self.config.hidden_size);
        for text in texts {
            let start = words.len();
            words.extend(pieces::of(self.db, text, MAX_PIECES.min(self.config.max_position_embeddings))?);
            spans.push(start..words.len());
        }
        let mut state = matrix(words.into_iter().flat_map(|word| word.0).collect(), width)?;
        let positions = self.tensor("embeddings.position_embeddings", "weight", width)?;
        for span in &spans {
            state.slice_mut(s![span.clone(), ..]).scaled_add(1.0, &positions.slice(s![..span.len(), ..]));
        }
        state += &self.tensor("embeddings.token_type_embeddings", "weight", width)?.row(0);
        self.normalize(&mut state, "embeddings.LayerNorm")?;
        Ok((state, spans))
    }

    /// Gives each piece a blend of the pieces of its own text, once for each head.
    fn attend(&self, state: &Matrix, spans: &[Range<usize>], part: &str) -> Result<Matrix> {
        let project = |name| self.dense(state, &format!("{part}.{name}"));
        let (queries, keys, mut values) = (project("query")?, project("key")?, project("value")?);
        let width = self.config.hidden_size / self.config.num_attention_heads;
        for span in spans {
            for head in 0..self.config.num_attention_heads {
                let block = s![span.clone(), head * width..(head + 1) * width];
                let mut shares = queries.slice(block).dot(&keys.slice(block).t()) / (width as f32).sqrt();
                shares.rows_mut().into_iter().for_each(softmax);
                let blend = shares.dot(&values.slice(block));
                values.slice_mut(block).assign(&blend);
            }
        }
        Ok(values)
    }

    fn dense(&self, input: &Matrix, part: &str) -> Result<Matrix> {
        let weight = self.tensor(part, "weight", input.ncols())?;
        Ok(input.dot(&weight.t()) + self.tensor(part, "bias", weight.nrows())?)
    }

    fn normalize(&self, state: &mut Matrix, part: &str) -> Result<()> {
        let width = state.ncols();
        for mut row in state.rows_mut() {
            row -= row.sum() / width as f32;
            row /= (row.dot(&row) / width as f32 + self.config.layer_norm_eps).sqrt();
        }
        *state *= &self.tensor(part, "weight", width)?;
        *state += &self.tensor(part, "bias", width)?;
        Ok(())
    }

    fn tensor(&self, part: &str, kind: &str, columns: usize) -> Result<Matrix> {
        let sql = "SELECT weights FROM model_tensors WHERE name = ?";
        matrix(self.db.one::<Weights>(sql, [format!("{part}.{kind}")])?.0, columns)
    }
}

fn matrix(numbers: Vec<f32>, columns: usize) -> Result<Matrix> {
    Matrix::from_shape_vec((numbers.len() / columns, columns), numbers).map_err(Fault::internal)
}

fn softmax(mut row: ArrayViewMut1<'_, f32>) {
    let most = row.fold(f32::MIN, |most, x| most.max(*x));
    row.mapv_inplace(|x| (x - most).exp());
    row /= row.sum();
}

/// The usual approximation by `tanh`, written with `exp`, which is quicker.
fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044_715 * x * x * x)).exp())
}
