//! The model as the records of a catalog, which `beakr-catalog` reads.

pub mod commands;
mod operations;
pub mod schema;

pub use beakr_catalog::{Writer, keys, reference};
pub use operations::{offered, operations, output_name, route, sparse, write_offered};
