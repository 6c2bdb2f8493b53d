//! Tests of the SDK alone.

mod citations;
mod ctx;
mod render;
