//! The jobs that take several requests.

pub mod projects;
