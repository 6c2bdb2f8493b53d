//! Where an encoder reads its model, and the form that numbers have there.

/// A failure of the [`Weights`], as they reported it, or damage in what they hold.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Gives back, by name, what a [`Model`](crate::Model) held.
pub trait Weights {
    /// One of its `tensors`.
    fn tensor(&self, name: &str) -> Result<Option<Vec<u8>>>;
    /// The row of one of its `tokens`.
    fn token(&self, token: &str) -> Result<Option<Vec<u8>>>;
}

pub const DAMAGED: &str = "the model is damaged";

/// Numbers are stored as bfloat16, the upper half of each, because every search has to read them.
pub fn to_bf16(weight: f32) -> [u8; 2] {
    (((weight.to_bits() + 0x8000) >> 16) as u16).to_le_bytes()
}

pub fn from_bf16(halves: &[u8]) -> impl Iterator<Item = f32> {
    halves.as_chunks().0.iter().map(|half| f32::from_bits(u32::from(u16::from_le_bytes(*half)) << 16))
}
