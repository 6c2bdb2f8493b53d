//! One file for each table of `routes.toml`, implementing the trait that is generated from it.

mod conversations;
mod documents;
pub mod door;
mod files;
mod find;
mod folders;
mod identity;
mod pages;
mod profiles;
mod progress;
mod projects;
mod proposals;
mod read;
mod research;
mod rows;
mod uploads;
mod write;
mod write_rows;

use crate::{Fault, Result};

/// Refuses an input that selects by something the engine does not have, since ignoring it would widen the answer.
fn without<const N: usize>(inputs: [(&str, bool); N]) -> Result<()> {
    match inputs.into_iter().find(|(_, given)| *given) {
        Some((name, _)) => Err(Fault::not_provided(name)),
        None => Ok(()),
    }
}

/// A count that the caller chose, or `default`, kept from 1 to `most`.
fn count(given: Option<i64>, default: usize, most: usize) -> usize {
    given.map_or(default, |given| given.clamp(1, most as i64) as usize)
}

fn offset(given: Option<i64>) -> usize {
    given.unwrap_or(0).clamp(0, i32::MAX.into()) as usize
}

/// `1 file`, `2 files`.
fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
