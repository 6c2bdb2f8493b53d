//! The JSON types that a value may have, `null` and the members of unions included.

use super::{Rule, Sink};
use crate::maintain::diff::{
    findings::{Findings, Sense},
    members::{Matched, Member, noun},
    schema::{FRACTION, NULL, NUMBER, Types},
};

const NARROWED: Rule = Rule::breaks_requests("type-narrowed");
const WIDENED: Rule = Rule::breaks_replies("type-widened");
const NULL_REMOVED: Rule = Rule::breaks_requests("null-removed");
const NULL_ADDED: Rule = Rule::breaks_replies("null-added");
pub(super) const MEMBER_ADDED: Rule = Rule::breaks_replies("member-added");
pub(super) const OVERLAP: Rule = Rule::breaks_requests("members-overlap");
/// A `oneOf` that becomes an `anyOf` no longer rules out a value that fits two members.
const APART: Rule = Rule::breaks_replies("members-apart");
pub(super) const RULES: &[Rule] = &[NARROWED, WIDENED, NULL_REMOVED, NULL_ADDED, MEMBER_ADDED, OVERLAP, APART];

/// `sides` has each JSON type with its old and new members.
pub fn check(findings: &mut Findings, sides: &[(Types, Vec<Member>, Vec<Member>)]) {
    let (mut lost, mut gained) = (Vec::new(), Vec::new());
    for (kind, old, new) in sides {
        match (*kind, old.is_empty(), new.is_empty()) {
            (NULL, false, true) => findings.report(NULL_REMOVED, "It can no longer be null."),
            (NULL, true, false) => findings.report(NULL_ADDED, "It can now be null."),
            (_, false, true) => lost.push(noun(*kind)),
            (_, true, false) => gained.push(noun(*kind)),
            _ => {}
        }
    }
    for (rule, kinds, when) in [(NARROWED, lost, "no longer"), (WIDENED, gained, "now")] {
        if !kinds.is_empty() {
            findings.report(rule, format!("Its type can {when} be {}.", kinds.join(" or ")));
        }
    }
}

/// The members of one JSON type. `free` says of each side whether it allows all values of the type.
pub fn members(findings: &mut Findings, matched: &Matched, free: [bool; 2]) {
    for lost in matched.lost.iter().filter(|_| !free[1]) {
        findings.report(NARROWED, format!("It can no longer be {}.", lost.describe()));
    }
    for gained in matched.gained.iter().filter(|gained| !free[0] || gained.rivals > 0) {
        findings.sense = if gained.rivals > 0 { Sense::Exclusive } else { Sense::Plain };
        findings.report(MEMBER_ADDED, format!("It can now be {}.", gained.describe()));
    }
    findings.sense = Sense::Plain;
    for (was, is) in &matched.kept {
        if is.rivals > was.rivals {
            findings.report(OVERLAP, "A value may now fit two members of a `oneOf`, which refuses it.");
        } else if is.rivals < was.rivals {
            findings.report(APART, "A value that a `oneOf` refused, for fitting two members, may now pass.");
        }
    }
}

pub fn fractions(findings: &mut Findings, old: &Member, new: &Member) {
    // Listed values speak for themselves.
    match (old.types & FRACTION, new.types & FRACTION) {
        _ if old.kind != NUMBER => {}
        (FRACTION, 0) if old.values.as_ref().is_none_or(has_fraction) => {
            findings.report(NARROWED, "It must now be a whole number.")
        }
        (0, FRACTION) if new.values.as_ref().is_none_or(has_fraction) => {
            findings.report(WIDENED, "It can now be a fraction.")
        }
        _ => {}
    }
}

fn has_fraction(values: &std::collections::BTreeSet<String>) -> bool {
    values.iter().any(|value| value.contains('.'))
}
