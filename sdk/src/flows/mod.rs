//! The jobs that take several requests.

pub mod citations;
pub mod projects;
pub mod proposals;
