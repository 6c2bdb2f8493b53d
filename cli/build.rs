//! Runs the generator.
fn main() {}
