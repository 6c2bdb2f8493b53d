//! Operations that come, go, or behave differently.

use super::{Direction, Place, Rule, input_path, wording};
use crate::{
    maintain::diff::Bump,
    model::{Audience, Operation, Traits},
};

const ADDED: Rule = Rule::always("operation-added", Bump::Minor);
const REMOVED: Rule = Rule::always("operation-removed", Bump::Major);
const DOCUMENTED: Rule = Rule::always("operation-documented", Bump::Minor);
const UNDOCUMENTED: Rule = Rule::always("operation-undocumented", Bump::Major);
const BEHAVIOUR: Rule = Rule::always("behaviour-changed", Bump::Minor);
const STYLE: Rule = Rule::always("parameter-style-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, DOCUMENTED, UNDOCUMENTED, BEHAVIOUR, STYLE];

pub fn presence(place: &mut Place, old: Option<&Operation>, new: Option<&Operation>) {
    let public = |operation: &Operation| operation.audience == Audience::Public;
    match (old.map(public), new.map(public)) {
        (None, Some(_)) => place.report(ADDED, "The operation is new."),
        (Some(_), None) => place.report(REMOVED, "The operation is gone."),
        (Some(false), Some(true)) => place.report(DOCUMENTED, "The operation is now documented."),
        (Some(true), Some(false)) => {
            place.report(UNDOCUMENTED, "The operation is no longer documented, so its method needs `private-api`.");
        }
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
    for was in &old.inputs {
        let path = input_path(was);
        if new.inputs.iter().any(|is| is.location != was.location && input_path(is) == path) {
            place.go(Direction::Request, path);
            place.report(STYLE, "The parameter is written differently in the query.");
        }
    }
    place.go(Direction::Request, String::new());
}
