//! One file for each table of `routes.toml`, implementing the trait that is generated from it.

mod conversations;
mod documents;
pub mod door;
pub mod extensions;
mod files;
mod find;
mod folders;
mod identity;
mod lists;
mod pages;
mod profiles;
mod progress;
mod projects;
mod proposals;
mod read;
pub mod request;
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

/// Reads a model as another type with the same fields.
fn convert<T: serde::de::DeserializeOwned>(model: &impl serde::Serialize) -> Result<T> {
    serde_json::from_value(serde_json::to_value(model)?).map_err(|cause| Fault::invalid(format!("{cause}.")))
}

/// A folder as a path that ends in `/`, or is empty.
fn folder_prefix(path: &str) -> String {
    beakr_sdk::flows::spelling::composed(path)
        .split('/')
        .filter(|name| !matches!(*name, "" | "."))
        .map(|name| format!("{name}/"))
        .collect()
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

/// `line`, or if it has over `most` characters, the stretch around each match, for as many as fit.
fn around_match(line: &str, regex: &regex::Regex, most: usize) -> String {
    let (mut shown, mut end, margin) = (String::new(), 0, most / 10);
    if line.chars().nth(most).is_none() || !regex.is_match(line) {
        return beakr_sdk::text::clip(line, most);
    }
    for found in regex.find_iter(line) {
        let from = line.floor_char_boundary(found.start().saturating_sub(margin)).max(end);
        let to = line.ceil_char_boundary(found.end().min(found.start() + most) + margin).max(from);
        shown.extend([if from > end { "..." } else { "" }, &line[from..to]]);
        end = to;
        if shown.len() >= most {
            break;
        }
    }
    if end < line.len() { shown + "..." } else { shown }
}
