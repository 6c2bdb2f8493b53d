//! One layer of BERT, on rten's kernels. A state has a row of numbers for each token of a text.

use rten_gemm::{
    BiasVector, GemmError, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, GemmUninitOptions, PackedBMatrix,
    QuantParams,
};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{ApproxGelu, MinMax, Normalize, NormalizeOptions, Quantize, Softmax, Sum, SumSquareSub};

type Result<T> = std::result::Result<T, GemmError>;

pub struct Layer {
    pub heads: usize,
    /// For queries, keys and values.
    pub projections: [Dense; 3],
    pub attended: (Dense, Norm),
    pub inner: Dense,
    pub output: (Dense, Norm),
}

impl Layer {
    pub fn apply(&self, state: &mut [f32]) -> Result<()> {
        let finish = |(dense, norm): &(Dense, Norm), input: &[f32], state: &mut [f32]| {
            state.iter_mut().zip(dense.apply(input)?).for_each(|(own, added)| *own += added);
            norm.apply(state);
            Ok(())
        };
        finish(&self.attended, &self.attend(state)?, state)?;
        let mut inner = self.inner.apply(state)?;
        ApproxGelu {}.map_mut(&mut inner);
        finish(&self.output, &inner, state)
    }

    /// Multi-head self-attention.
    fn attend(&self, state: &[f32]) -> Result<Vec<f32>> {
        let [queries, keys, values] = self.projections.each_ref().map(|dense| dense.apply(state));
        let (queries, keys, mut values) = (queries?, keys?, values?);
        let width = self.attended.1.gain.len();
        let (rows, size, gemm) = (state.len() / width, width / self.heads, GemmExecutor::<f32>::new());
        let (mut attention, mut context) = (vec![0.0; rows * rows], vec![0.0; rows * size]);
        for start in (0..width).step_by(size) {
            let head = |all| {
                Matrix::from_slice_with_strides([rows, size], all, [width, 1]).map_err(|_| GemmError::KSizeMismatch)
            };
            let (query, key, value) = (head(&queries[start..])?, head(&keys[start..])?, head(&values[start..])?);
            let scaled = GemmOptions { alpha: (size as f32).sqrt().recip(), ..GemmOptions::default() };
            gemm.gemm(&mut attention, GemmInputA::Unpacked(query), GemmInputB::Unpacked(key.transposed()), scaled)?;
            attention.chunks_mut(rows).for_each(|row| _ = Softmax::new_mut(row).dispatch());
            let attention = GemmInputA::Unpacked(Matrix::from_data([rows, rows], &attention[..]));
            gemm.gemm(&mut context, attention, GemmInputB::Unpacked(value), GemmOptions::default())?;
            for (row, context) in values.chunks_mut(width).zip(context.chunks(size)) {
                row[start..start + size].copy_from_slice(context);
            }
        }
        Ok(values)
    }
}

pub struct Norm {
    pub gain: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    pub fn apply(&self, state: &mut [f32]) {
        let width = self.gain.len();
        for row in state.chunks_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.gain),
                element_bias: Some(&self.bias),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

pub struct Dense {
    weights: Packed,
    inputs: usize,
    bias: Vec<f32>,
}

enum Packed {
    Float(PackedBMatrix<f32>),
    /// With the scale of each output's weights.
    Quantized(PackedBMatrix<i8>, Vec<f32>),
}

impl Dense {
    /// `weights` has a row for each output.
    pub fn float(weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        let matrix = Matrix::from_data([bias.len(), inputs], weights);
        Self { weights: Packed::Float(GemmExecutor::<f32>::new().prepack_b(matrix.transposed())), inputs, bias }
    }

    /// From what [`quantize`] gave.
    pub fn quantized(weights: &[i8], scales: Vec<f32>, bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        let packed = GemmExecutor::<u8, i8, i32>::new().prepack_b(Matrix::from_data([inputs, bias.len()], weights));
        Self { weights: Packed::Quantized(packed, scales), inputs, bias }
    }

    pub fn apply(&self, input: &[f32]) -> Result<Vec<f32>> {
        let (rows, outputs) = (input.len() / self.inputs, self.bias.len());
        let mut output = Vec::with_capacity(rows * outputs);
        match &self.weights {
            Packed::Float(weights) => {
                output.resize(rows * outputs, 0.0);
                let options = GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() };
                let input = GemmInputA::Unpacked(Matrix::from_data([rows, self.inputs], input));
                GemmExecutor::<f32>::new().gemm(&mut output, input, GemmInputB::Packed(weights), options)?;
            }
            Packed::Quantized(weights, scales) => {
                let gemm = GemmExecutor::<u8, i8, i32>::new();
                // Some processors add two products in 16 bits, which only inputs of 7 bits cannot overflow.
                let top = if gemm.may_saturate() { 126.0 } else { 254.0 };
                let (mut bytes, mut zeros, mut row_scales) = (Vec::with_capacity(input.len()), Vec::new(), Vec::new());
                let mut room = Vec::<u8>::with_capacity(self.inputs);
                for row in input.chunks(self.inputs) {
                    let (least, most) = MinMax::new(row).dispatch();
                    let scale = ((most.max(0.0) - least.min(0.0)) / top).max(f32::MIN_POSITIVE);
                    let zero = (-least.min(0.0) / scale).round() as u8;
                    bytes.extend_from_slice(
                        Quantize::new(row, &mut room.spare_capacity_mut()[..row.len()], scale.recip(), zero).dispatch(),
                    );
                    zeros.push(zero);
                    row_scales.push(scale);
                }
                let mut room = Vec::<i32>::with_capacity(rows * outputs);
                let input = GemmInputA::Unpacked(Matrix::from_data([rows, self.inputs], &bytes[..]));
                let options = GemmUninitOptions {
                    a_quant: Some(QuantParams { zero_point: &zeros }),
                    ..GemmUninitOptions::default()
                };
                let sums = gemm.gemm_uninit(
                    &mut room.spare_capacity_mut()[..rows * outputs],
                    input,
                    GemmInputB::Packed(weights),
                    options,
                )?;
                for (sums, row_scale) in sums.chunks(outputs).zip(row_scales) {
                    output.extend(
                        sums.iter()
                            .zip(scales)
                            .zip(&self.bias)
                            .map(|((sum, scale), bias)| *sum as f32 * scale * row_scale + bias),
                    );
                }
            }
        }
        Ok(output)
    }
}

/// Rounds `weights`, which has a row for each of its `outputs`, to bytes with a column for each. Also gives the scale
/// of each output, which is rounded by `kept` first.
pub fn quantize(weights: &[f32], outputs: usize, kept: impl Fn(f32) -> f32) -> (Vec<i8>, Vec<f32>) {
    let inputs = weights.len() / outputs;
    let scale = |row: &[f32]| kept(row.iter().fold(1e-20_f32, |most, weight| most.max(weight.abs())) / 126.0);
    let scales: Vec<_> = weights.chunks(inputs).map(scale).collect();
    let byte = |at: usize| (weights[at % outputs * inputs + at / outputs] / scales[at % outputs]).round() as i8;
    ((0..weights.len()).map(byte).collect(), scales)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantized_weights_give_nearly_the_exact_result() {
        let numbers = |count: usize, seed: usize| {
            Vec::from_iter((0..count).map(|at| ((at * at + seed) % 37) as f32 / 18.0 - 1.0))
        };
        let (weights, bias, input) = (numbers(5 * 64, 1), numbers(5, 2), numbers(3 * 64, 3));
        let (bytes, scales) = quantize(&weights, 5, |scale| scale);
        let rounded = Dense::quantized(&bytes, scales, bias.clone()).apply(&input).unwrap();
        for (at, rounded) in rounded.iter().enumerate() {
            let products = weights[at % 5 * 64..][..64].iter().zip(&input[at / 5 * 64..]).map(|(a, b)| a * b);
            let exact = products.sum::<f32>() + bias[at % 5];
            assert!((exact - rounded).abs() < 0.15, "{rounded} is not {exact}");
        }
        assert_eq!(rounded.len(), 3 * 5);
    }
}
