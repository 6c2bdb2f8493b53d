//! The credential and scope that an operation needs.

use super::{Place, Rule};
use crate::{
    maintain::diff::{Bump, report::code},
    model::Operation,
};

const SCOPE_REQUIRED: Rule = Rule::always("scope-required", Bump::Major);
const SCOPE_DROPPED: Rule = Rule::always("scope-dropped", Bump::Minor);
const CREDENTIAL_REQUIRED: Rule = Rule::always("credential-required", Bump::Major);
const CREDENTIAL_DROPPED: Rule = Rule::always("credential-dropped", Bump::Minor);
pub(super) const RULES: &[Rule] = &[SCOPE_REQUIRED, SCOPE_DROPPED, CREDENTIAL_REQUIRED, CREDENTIAL_DROPPED];

pub fn check(place: &mut Place, old: &Operation, new: &Operation) {
    match (&old.scope, &new.scope) {
        (was, Some(is)) if *was != new.scope => {
            place.report(SCOPE_REQUIRED, format!("It now needs the scope {}.", code(is)))
        }
        (Some(was), None) => place.report(SCOPE_DROPPED, format!("It no longer needs the scope {}.", code(was))),
        _ => {}
    }
    match (old.traits.anonymous, new.traits.anonymous) {
        (true, false) => place.report(CREDENTIAL_REQUIRED, "It now needs a credential."),
        (false, true) => place.report(CREDENTIAL_DROPPED, "It no longer needs a credential."),
        _ => {}
    }
}
