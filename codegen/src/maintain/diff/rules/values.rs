//! `enum` and `const`. Generated enums keep unknown values, so a new one breaks no reader.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Place, Rule};
use crate::{
    maintain::diff::{Bump, members::Member, report::code},
    model::Definition,
};

const ADDED: Rule = Rule::always("value-added", Bump::Minor);
const REMOVED: Rule = Rule::breaks_requests("value-removed");
const RESTRICTED: Rule = Rule::breaks_requests("values-restricted");
const FREED: Rule = Rule::always("values-freed", Bump::Minor);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, RESTRICTED, FREED];

pub fn check(place: &mut Place, old: Member, new: Member) {
    let (old, new) = (listed(old), listed(new));
    match (old.is_empty(), new.is_empty()) {
        (true, true) => {}
        (true, false) => place.report(RESTRICTED, format!("It must now be {}.", Vec::from_iter(new).join(" or "))),
        (false, true) => place.report(FREED, "It is no longer limited to listed values."),
        (false, false) => {
            old.difference(&new).for_each(|value| place.report(REMOVED, format!("It can no longer be {value}.")));
            new.difference(&old).for_each(|value| place.report(ADDED, format!("It can now be {value}.")));
        }
    }
}

fn listed(member: Member) -> BTreeSet<String> {
    // `1` and `1.0` are one value.
    let spell = |value: &Value| value.as_f64().filter(|_| value.is_f64()).map_or_else(|| code(value), code);
    match member.definition() {
        Some(Definition::Enum(variants)) => variants.iter().map(|variant| code(&variant.value)).collect(),
        _ => member.shape.limits.values.iter().map(spell).collect(),
    }
}
