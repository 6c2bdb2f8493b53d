//! Parameters and the fields of objects: which exist, and which must be there.

use super::{Place, Rule, wording};
use crate::{
    maintain::diff::Bump,
    model::{Definition, Field},
};

const ADDED: Rule = Rule::always("field-added", Bump::Minor);
const ADDED_REQUIRED: Rule = Rule::breaks_requests("required-field-added");
/// A server may ignore an input that it dropped, but its setter and flag go with it.
const REMOVED: Rule = Rule::always("field-removed", Bump::Major);
const REQUIRED: Rule = Rule::breaks_requests("field-required");
const OPTIONAL: Rule = Rule::breaks_replies("field-optional");
const CLOSED: Rule = Rule::breaks_requests("object-closed");
const OPENED: Rule = Rule::always("object-opened", Bump::Minor);
pub(super) const RULES: &[Rule] = &[ADDED, ADDED_REQUIRED, REMOVED, REQUIRED, OPTIONAL, CLOSED, OPENED];

pub fn check(place: &mut Place, old: Option<&Field>, new: Option<&Field>) {
    match (old.map(|field| field.required), new.map(|field| field.required)) {
        (None, Some(false)) => place.report(ADDED, "The field is new, and optional."),
        (None, Some(true)) => place.report(ADDED_REQUIRED, "The field is new, and required."),
        (Some(_), None) => place.report(REMOVED, "The field is gone."),
        (Some(false), Some(true)) => place.report(REQUIRED, "The field is now required."),
        (Some(true), Some(false)) => place.report(OPTIONAL, "The field is now optional."),
        _ => {}
    }
    if let (Some(old), Some(new)) = (old, new) {
        wording::check(place, "description", &old.docs, &new.docs);
    }
}

pub fn closure(place: &mut Place, old: Option<&Definition>, new: Option<&Definition>) {
    let closed = |definition| matches!(definition, Some(&Definition::Struct { closed: true, .. }));
    match (closed(old), closed(new)) {
        (false, true) => place.report(CLOSED, "The object no longer allows undeclared fields."),
        (true, false) => place.report(OPENED, "The object now allows undeclared fields."),
        _ => {}
    }
}
