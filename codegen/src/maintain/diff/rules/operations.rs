//! Operations that come, go, or behave differently.

use super::{Place, Rule, Sink, wording};
use crate::{
    maintain::diff::Bump,
    model::{Audience, Operation, Traits},
};

const ADDED: Rule = Rule::always("operation-added", Bump::Minor);
const REMOVED: Rule = Rule::always("operation-removed", Bump::Major);
const DOCUMENTED: Rule = Rule::always("operation-documented", Bump::Minor);
const UNDOCUMENTED: Rule = Rule::always("operation-undocumented", Bump::Major);
const BEHAVIOUR: Rule = Rule::always("behaviour-changed", Bump::Minor);
const HOOK_ADDED: Rule = Rule::always("webhook-added", Bump::Minor);
const HOOK_REMOVED: Rule = Rule::always("webhook-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, DOCUMENTED, UNDOCUMENTED, BEHAVIOUR, HOOK_ADDED, HOOK_REMOVED];

pub fn presence(place: &mut Place, old: Option<&Operation>, new: Option<&Operation>) {
    let public = |operation: &Operation| operation.audience == Audience::Public;
    match (old.map(public), new.map(public)) {
        (None, Some(_)) => place.report(ADDED, "The operation is new."),
        (Some(_), None) => place.report(REMOVED, "The operation is gone."),
        (Some(false), Some(true)) => place.report(DOCUMENTED, "The operation is now documented."),
        (Some(true), Some(false)) => {
            place.report(UNDOCUMENTED, "The operation is no longer documented, so its method is not public.");
        }
        _ => {}
    }
}

/// A webhook or a callback, by whether each side has it.
pub fn hook(sink: &mut impl Sink, old: bool, new: bool) {
    match (old, new) {
        (false, true) => sink.report(HOOK_ADDED, "The server may now make this call."),
        (true, false) => sink.report(HOOK_REMOVED, "The server no longer makes this call."),
        _ => {}
    }
}

pub fn check(place: &mut Place, old: &Operation, new: &Operation) {
    wording::check(place, "summary", &old.summary, &new.summary);
    wording::check(place, "description", &old.description, &new.description);
    let traits = |traits: Traits| {
        [
            (traits.deprecated, "deprecated"),
            (traits.destructive, "destructive"),
            (traits.reads, "a read"),
            (traits.replays, "safe to replay"),
            (traits.mints, "a source of credentials"),
        ]
    };
    for ((was, _), (is, name)) in traits(old.traits).into_iter().zip(traits(new.traits)) {
        if was != is {
            place.report(BEHAVIOUR, format!("The operation is {} {name}.", if is { "now" } else { "no longer" }));
        }
    }
    if old.traits.timeout != new.traits.timeout {
        place.report(BEHAVIOUR, "The operation has another time limit.");
    }
}
