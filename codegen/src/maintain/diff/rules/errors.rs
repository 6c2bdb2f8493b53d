//! The ways in which an operation can fail. Nothing is generated from them, so they are read from the document.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Direction, Place, Rule};
use crate::{
    maintain::diff::{Bump, report::code},
    snapshot::operation_pointer,
};

const ADDED: Rule = Rule::always("error-added", Bump::Minor);
const REMOVED: Rule = Rule::always("error-removed", Bump::Minor);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED];

pub fn check(place: &mut Place, route: &str, old: &[Value], new: &[Value]) {
    place.go(Direction::Reply, String::new());
    let (old, new) = (listed(old, route), listed(new, route));
    new.difference(&old).for_each(|error| place.report(ADDED, format!("It may now fail with {}.", code(error))));
    old.difference(&new).for_each(|error| place.report(REMOVED, format!("It no longer lists {}.", code(error))));
}

/// The error statuses and codes of `route`, from the first of `documents` that has it.
fn listed<'a>(documents: &'a [Value], route: &str) -> BTreeSet<&'a str> {
    let operation = documents.iter().find_map(|document| document.pointer(&operation_pointer(route)));
    let operation = operation.unwrap_or(&Value::Null);
    let statuses = operation["responses"].as_object().into_iter().flat_map(|all| all.keys()).map(String::as_str);
    let codes = operation["x-beakr-errors"].as_array().into_iter().flatten().filter_map(|error| error["code"].as_str());
    statuses.filter(|status| status.starts_with(['4', '5'])).chain(codes).collect()
}
