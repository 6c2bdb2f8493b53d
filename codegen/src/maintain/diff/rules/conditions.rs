//! `not`, `if` and the fields that depend on others, and what a change within one means for the whole.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Direction, Place, Rule, Sink, rule::Effect, types, undecided};
use crate::maintain::diff::{
    Bump,
    document::{entries, spelling, texts},
    findings::{Findings, Sense},
    report::code,
    schema::Schema,
};

const ADDED: Rule = Rule::breaks_requests("condition-added");
const REMOVED: Rule = Rule::breaks_replies("condition-removed");
const EXCLUDES_MORE: Rule = Rule::breaks_requests("exclusion-widened");
const EXCLUDES_LESS: Rule = Rule::breaks_replies("exclusion-narrowed");
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, EXCLUDES_MORE, EXCLUDES_LESS];

pub fn check<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>) {
    for (was, is) in paired(findings.go("(not)"), old, new, "not") {
        findings.compare_conditions(Sense::Negated, old.with(was.get("not")), new.with(is.get("not")));
    }
    findings.sense = sense(old, new, "unevaluatedProperties").then(sense(old, new, "unevaluatedItems"));
    for (was, is) in paired(findings.go("(if)"), old, new, "if") {
        for (key, sense) in [("if", Sense::Either), ("then", Sense::Plain), ("else", Sense::Plain)] {
            findings.go(format!("({key})")).compare_conditions(sense, old.with(was.get(key)), new.with(is.get(key)));
        }
    }
    let (before, after) = (dependents(old), dependents(new));
    for name in before.iter().chain(&after).map(|(name, _)| *name).collect::<BTreeSet<_>>() {
        let [was, is] = [&before, &after].map(|all| all.iter().filter(move |it| it.0 == name).map(|it| it.1));
        let [had, has] = [was.clone(), is.clone()].map(|all| BTreeSet::from_iter(all.flat_map(texts)));
        findings.go(format!("(with {name})"));
        has.difference(&had).for_each(|it| findings.report(ADDED, format!("It now needs {} too.", code(it))));
        had.difference(&has).for_each(|it| findings.report(REMOVED, format!("It no longer needs {}.", code(it))));
        let [was, is] = [was, is].map(|all| all.filter(|it| !it.is_array()));
        findings.compare_conditions(Sense::Plain, old.with(was), new.with(is));
    }
    findings.go("").sense = Sense::Plain;
}

/// The names and schemas that each field brings with it. Before JSON Schema 2019-09, one keyword held both.
fn dependents<'a>(schema: &Schema<'a>) -> Vec<(&'a str, &'a Value)> {
    let keys = ["dependentRequired", "dependentSchemas", "dependencies"];
    keys.iter().flat_map(|key| schema.all(key)).flat_map(entries).collect()
}

/// Beside `unevaluated*`, a condition also allows what it names.
pub fn sense(old: &Schema, new: &Schema, unevaluated: &str) -> Sense {
    if old.all(unevaluated).chain(new.all(unevaluated)).any(|it| it != true) { Sense::Either } else { Sense::Plain }
}

/// The parts that have `key` on both sides, those that are spelled alike first. Reports the rest.
pub fn paired<'a>(
    findings: &mut Findings,
    old: &Schema<'a>,
    new: &Schema<'a>,
    key: &str,
) -> Vec<(&'a Value, &'a Value)> {
    let [before, mut after] =
        [old, new].map(|it| Vec::from_iter(it.parts.iter().copied().filter(|it| it.get(key).is_some())));
    let (mut pairs, mut left) = (Vec::new(), Vec::new());
    for was in before {
        match after.iter().position(|is| spelling(key, &is[key]) == spelling(key, &was[key])) {
            Some(twin) => pairs.push((was, after.remove(twin))),
            None => left.push(was),
        }
    }
    if after.len() > left.len() {
        findings.report(ADDED, format!("It has a new `{key}` to satisfy."));
    } else if after.len() < left.len() {
        findings.report(REMOVED, format!("It has one `{key}` fewer to satisfy."));
    }
    pairs.extend(left.into_iter().zip(after));
    pairs
}

/// Reports a finding for what it means to the whole value.
pub fn tell(place: &mut Place, sense: Sense, rule: Rule, message: &str) {
    match (sense, rule.effect) {
        _ if rule.request == Bump::Patch => place.report(rule, message),
        (Sense::Negated, Effect::Widens) => place.report(EXCLUDES_MORE, format!("More is ruled out. {message}")),
        (Sense::Negated, Effect::Narrows) => place.report(EXCLUDES_LESS, format!("Less is ruled out. {message}")),
        (Sense::Negated | Sense::Either, _) => {
            place.report(undecided::UNDECIDED, format!("{message} That may allow more or less of the whole."))
        }
        (Sense::Exclusive, Effect::Widens) if place.direction == Direction::Request => {
            place.report(types::OVERLAP, format!("{message} A value may then fit two members of a `oneOf`."))
        }
        _ => place.report(rule, message),
    }
}
