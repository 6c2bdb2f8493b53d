//! The credential and scope that an operation needs.

use super::{Place, Rule};
use crate::{
    maintain::diff::{Bump, report::code},
    model::{Api, Operation, Scheme},
};

const SCOPE_REQUIRED: Rule = Rule::always("scope-required", Bump::Major);
const SCOPE_DROPPED: Rule = Rule::always("scope-dropped", Bump::Minor);
const CREDENTIAL_REQUIRED: Rule = Rule::always("credential-required", Bump::Major);
const CREDENTIAL_DROPPED: Rule = Rule::always("credential-dropped", Bump::Minor);
const CREDENTIAL_CHANGED: Rule = Rule::always("credential-changed", Bump::Major);
pub(super) const RULES: &[Rule] =
    &[SCOPE_REQUIRED, SCOPE_DROPPED, CREDENTIAL_REQUIRED, CREDENTIAL_DROPPED, CREDENTIAL_CHANGED];

pub fn check(place: &mut Place, (old_api, old): (&Api, &Operation), (new_api, new): (&Api, &Operation)) {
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
        (true, true) => {}
        (false, false) => {
            let now = ways(new_api, new);
            let still_works =
                |was: &Way<'_>| now.is_empty() || now.iter().any(|is| is.iter().all(|it| was.contains(it)));
            match ways(old_api, old) {
                before if before.is_empty() && !still_works(&Vec::new()) => {
                    place.report(CREDENTIAL_REQUIRED, "It now needs a credential.")
                }
                before => before.iter().filter(|was| !still_works(was)).for_each(|was| {
                    let names: Vec<_> = was.iter().map(|(name, _)| code(name)).collect();
                    place.report(
                        CREDENTIAL_CHANGED,
                        format!("{} no longer lets a caller in as before.", names.join(" with ")),
                    );
                }),
            }
        }
    }
}

/// Schemes that are needed together, each by its name, which its method and variable have.
type Way<'a> = Vec<(&'a str, Option<&'a Scheme>)>;

fn ways<'a>(api: &'a Api, operation: &'a Operation) -> Vec<Way<'a>> {
    let ways = operation.security.as_ref().unwrap_or(&api.security).iter();
    ways.map(|way| way.iter().map(|name| (name.as_str(), api.schemes.get(name))).collect()).collect()
}
