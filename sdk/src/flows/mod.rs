//! The jobs that take several requests.

pub mod card_files;
pub mod cards;
pub mod citations;
pub mod copying;
pub mod ctx;
pub mod download;
pub mod facts;
pub mod import;
pub mod installation;
pub mod narrowing;
pub mod organization;
#[cfg(feature = "private-api")]
pub mod overview;
pub mod pages;
pub mod projects;
pub mod proposals;
pub mod push;
pub mod remember;
pub mod reviews;
mod revision;
pub mod runs;
pub mod search;
mod signed;
pub mod skills;
#[cfg(feature = "private-api")]
pub mod sources;
pub mod spelling;
mod survey;
pub mod sync;
pub mod trash;
pub mod tree;
pub mod upload;
pub mod wait;
