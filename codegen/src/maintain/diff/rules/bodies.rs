//! Whether a request has a body, and in which media types.

use super::{Direction, Place, Rule};
use crate::{
    maintain::diff::{Bump, report::code},
    model::Body,
};

const ADDED: Rule = Rule::always("body-added", Bump::Minor);
const REMOVED: Rule = Rule::always("body-removed", Bump::Major);
const REQUIRED: Rule = Rule::always("body-required", Bump::Major);
const OPTIONAL: Rule = Rule::always("body-optional", Bump::Minor);
const MEDIA_ADDED: Rule = Rule::always("media-type-added", Bump::Minor);
const MEDIA_REMOVED: Rule = Rule::always("media-type-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, REQUIRED, OPTIONAL, MEDIA_ADDED, MEDIA_REMOVED];

pub fn check(place: &mut Place, old: Option<&Body>, new: Option<&Body>) {
    place.go(Direction::Request, "body".into());
    match (old.map(|body| body.required), new.map(|body| body.required)) {
        (None | Some(false), Some(true)) => place.report(REQUIRED, "A body is now required."),
        (None, Some(false)) => place.report(ADDED, "It now takes a body."),
        (Some(_), None) => place.report(REMOVED, "It no longer takes a body, so `with_body` is gone."),
        (Some(true), Some(false)) => place.report(OPTIONAL, "The body is now optional."),
        _ => {}
    }
    let (Some(old), Some(new)) = (old, new) else { return };
    for lost in old.accepted.iter().filter(|each| !new.accepted.contains(each)) {
        place.report(MEDIA_REMOVED, format!("It no longer takes {}.", code(lost)));
    }
    for gained in new.accepted.iter().filter(|each| !old.accepted.contains(each)) {
        place.report(MEDIA_ADDED, format!("It now takes {}.", code(gained)));
    }
}
