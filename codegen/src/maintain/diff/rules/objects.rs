//! What an object says of the fields that it does not declare, and of their names.

use std::{collections::BTreeSet, sync::LazyLock};

use serde_json::{Value, json};

use super::{Rule, Sink, undecided};
use crate::maintain::diff::{
    Bump,
    document::entries,
    findings::{Findings, Sense},
    schema::Schema,
};

const CLOSED: Rule = Rule::breaks_requests("object-closed");
/// Any reply may gain a field, so this breaks no reader.
const OPENED: Rule = Rule::always("object-opened", Bump::Minor).widening();
pub(super) const RULES: &[Rule] = &[CLOSED, OPENED];

static TEXT: LazyLock<Value> = LazyLock::new(|| json!({"type": "string"}));

pub fn check<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>) {
    let (was, is) = (old.other_field(None), new.other_field(None));
    closure(findings, was.is_nothing(), is.is_nothing());
    if !was.is_nothing() && !is.is_nothing() {
        findings.go(".*").compare(was.clone(), is.clone(), true);
    }
    let patterns = |it: &Schema<'a>| BTreeSet::from_iter(it.all("patternProperties").flat_map(entries).map(|it| it.0));
    let (before, after) = (patterns(old), patterns(new));
    for &pattern in before.union(&after) {
        findings.go(format!(".*({pattern})")).compare(
            old.other_field(Some(pattern)),
            new.other_field(Some(pattern)),
            true,
        );
        // On the side that lacks it, another pattern may have spared its names the limits on undeclared fields.
        let (others, rest) = if before.contains(pattern) { (&after, &is) } else { (&before, &was) };
        if !others.contains(pattern) && !others.is_empty() && !rest.is_anything() {
            findings.report(undecided::UNDECIDED, "The pattern came or went, and may share names with another.");
        }
    }
    if old.first("propertyNames").or(new.first("propertyNames")).is_some() {
        let [was, is] = [old, new].map(|it| it.with(it.all("propertyNames").chain([&*TEXT])));
        findings.go("(names)").compare_conditions(Sense::Plain, was, is);
    }
    findings.go("");
}

pub fn closure(findings: &mut Findings, was_closed: bool, is_closed: bool) {
    match (was_closed, is_closed) {
        (false, true) => findings.report(CLOSED, "The object no longer allows undeclared fields."),
        (true, false) => findings.report(OPENED, "The object now allows undeclared fields."),
        _ => {}
    }
}
