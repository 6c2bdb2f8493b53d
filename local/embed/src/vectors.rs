//! How a passage's vector is stored. It has length 1, and each of its numbers is a signed byte.

const SCALE: f32 = 127.0;

pub fn pack(vector: &[f32]) -> Vec<u8> {
    vector.iter().map(|x| ((x * SCALE).round() as i8).cast_unsigned()).collect()
}

pub fn unpack(stored: &[u8]) -> Vec<f32> {
    stored.iter().map(|byte| f32::from(byte.cast_signed()) / SCALE).collect()
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

/// Measures how similar passages are to one text, on a scale where unrelated ones have 0, whichever the model.
pub struct Scorer {
    packed: Vec<u8>,
    unrelated: f64,
    range: f64,
}

impl Scorer {
    pub(crate) fn new(vector: &[f32], unrelated: f64, range: f64) -> Self {
        Self { packed: pack(vector), unrelated, range: range.max(f64::EPSILON) }
    }

    /// `stored` is what [`Encoder::passages`](crate::Encoder::passages) made of a passage.
    pub fn similarity(&self, stored: &[u8]) -> f64 {
        let products =
            self.packed.iter().zip(stored).map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed()));
        (f64::from(products.sum::<i32>()) / f64::from(SCALE * SCALE) - self.unrelated) / self.range
    }
}
