//! `enum` and `const`, and `x-extensible-enum`, which warns readers that more values will come.

use std::collections::BTreeSet;

use super::{Rule, Sink};
use crate::maintain::diff::{
    Bump,
    document::{canonical, items},
    members::Member,
    report::code,
};

const ADDED: Rule = Rule::breaks_replies("value-added");
pub(super) const REMOVED: Rule = Rule::breaks_requests("value-removed");
const RESTRICTED: Rule = Rule::breaks_requests("values-restricted");
const FREED: Rule = Rule::breaks_replies("values-freed");
const EXTENDED: Rule = Rule::always("values-extended", Bump::Minor).widening();
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, RESTRICTED, FREED, EXTENDED];

const EXTENSIBLE: &str = "x-extensible-enum";

pub fn check(sink: &mut impl Sink, old: &Member, new: &Member) {
    let is_open = |member: &Member| member.schema.first(EXTENSIBLE).is_some_and(|mark| mark != false);
    let (added, freed) = if is_open(old) { (EXTENDED, EXTENDED) } else { (ADDED, FREED) };
    compare(sink, old.values.as_ref(), new.values.as_ref(), [added, freed]);
    if old.values.is_some() && new.values.is_some() && !is_open(old) && is_open(new) {
        sink.report(FREED, "More values may now come.");
    }
    let known = |member: &Member| {
        let list = member.schema.first(EXTENSIBLE).filter(|list| list.is_array())?;
        Some(BTreeSet::from_iter(items(list).map(|known| canonical(known.get("value").unwrap_or(known)))))
    };
    if known(old).or(known(new)).is_some() {
        let [was, is] = [old, new].map(|member| known(member).or(member.values.clone()));
        compare(sink, was.as_ref(), is.as_ref(), [EXTENDED; 2]);
    }
}

fn compare(
    sink: &mut impl Sink,
    old: Option<&BTreeSet<String>>,
    new: Option<&BTreeSet<String>>,
    [added, freed]: [Rule; 2],
) {
    match (old, new) {
        (None, None) => {}
        (None, Some(new)) => {
            sink.report(RESTRICTED, format!("It must now be {}.", Vec::from_iter(new.iter().map(code)).join(" or ")))
        }
        (Some(_), None) => sink.report(freed, "It is no longer limited to listed values."),
        (Some(old), Some(new)) => {
            old.difference(new).for_each(|value| sink.report(REMOVED, format!("It can no longer be {}.", code(value))));
            new.difference(old).for_each(|value| sink.report(added, format!("It can now be {}.", code(value))));
        }
    }
}
