//! The jobs that take several requests.

pub mod citations;
pub mod ctx;
pub mod pages;
pub mod projects;
pub mod proposals;
pub mod search;
