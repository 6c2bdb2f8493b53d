//! The credentials and scopes that an operation needs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Place, Rule, Sink};
use crate::{
    maintain::diff::{
        Bump,
        document::{entries, items, texts},
        exchange::Exchange,
        report::code,
    },
    model::Operation,
};

const SCOPE_REQUIRED: Rule = Rule::always("scope-required", Bump::Major);
const SCOPE_DROPPED: Rule = Rule::always("scope-dropped", Bump::Minor);
const CREDENTIAL_REQUIRED: Rule = Rule::always("credential-required", Bump::Major);
const CREDENTIAL_DROPPED: Rule = Rule::always("credential-dropped", Bump::Minor);
const CREDENTIAL_CHANGED: Rule = Rule::always("credential-changed", Bump::Major);
const CREDENTIAL_ADDED: Rule = Rule::always("credential-added", Bump::Minor);
pub(super) const RULES: &[Rule] =
    &[SCOPE_REQUIRED, SCOPE_DROPPED, CREDENTIAL_REQUIRED, CREDENTIAL_DROPPED, CREDENTIAL_CHANGED, CREDENTIAL_ADDED];

pub fn check(place: &mut Place, old: &Operation, new: &Operation, exchanges: Option<(Exchange, Exchange)>) {
    match (&old.scope, &new.scope) {
        (was, Some(is)) if *was != new.scope => {
            place.report(SCOPE_REQUIRED, format!("It now needs the scope {}.", code(is)))
        }
        (Some(was), None) => place.report(SCOPE_DROPPED, format!("It no longer needs the scope {}.", code(was))),
        _ => {}
    }
    match (old.traits.anonymous, new.traits.anonymous, exchanges) {
        (true, false, _) => place.report(CREDENTIAL_REQUIRED, "It now needs a credential."),
        (false, true, _) => place.report(CREDENTIAL_DROPPED, "It no longer needs a credential."),
        (false, false, Some((old, new))) => compare(place, &ways(old), &ways(new)),
        _ => {}
    }
}

fn compare(place: &mut Place, old: &[Way], new: &[Way]) {
    let names = |way: &Way| Vec::from_iter(way.keys().map(code)).join(" with ");
    for was in old.iter().filter(|was| !new.iter().any(|is| suffices(was, is))) {
        match new.iter().find(|is| is.keys().all(|name| was.contains_key(name))) {
            Some(is) => {
                beyond(is, was).for_each(|it| place.report(SCOPE_REQUIRED, format!("It now needs the scope {it}.")))
            }
            None if was.is_empty() => place.report(CREDENTIAL_REQUIRED, "It now needs a credential."),
            None => place.report(CREDENTIAL_CHANGED, format!("{} no longer lets a caller in.", names(was))),
        }
    }
    for is in new.iter().filter(|is| !old.iter().any(|was| suffices(is, was))) {
        match old.iter().find(|was| was.keys().eq(is.keys())) {
            Some(was) => beyond(was, is)
                .for_each(|it| place.report(SCOPE_DROPPED, format!("It no longer needs the scope {it}."))),
            None if is.is_empty() => place.report(CREDENTIAL_DROPPED, "It no longer needs a credential."),
            None => place.report(CREDENTIAL_ADDED, format!("{} now lets a caller in.", names(is))),
        }
    }
}

/// Schemes that are needed together, each by its name, which its method and variable have, and with its scopes.
type Way<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

fn ways(Exchange { operation, .. }: Exchange<'_>) -> Vec<Way<'_>> {
    let listed = operation.value.get("security").unwrap_or(&operation.document.root["security"]);
    let way = |way| entries(way).map(|(name, scopes)| (name, texts(scopes).collect())).collect();
    let ways: Vec<_> = items(listed).map(way).collect();
    if ways.is_empty() { vec![Way::new()] } else { ways }
}

fn suffices(held: &Way, needed: &Way) -> bool {
    needed.iter().all(|(name, scopes)| held.get(name).is_some_and(|held| scopes.is_subset(held)))
}

/// The scopes of `way` that `other` lacks.
fn beyond(way: &Way, other: &Way) -> impl Iterator<Item = String> {
    let lacks = |name, scope| other.get(name).is_none_or(|scopes| !scopes.contains(scope));
    way.iter().flat_map(move |(name, scopes)| scopes.iter().filter(move |scope| lacks(name, *scope))).map(code)
}
