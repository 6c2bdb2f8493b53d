//! The declared commands and tools, which are promised even where they call undocumented operations.

use super::{Place, Rule, Sink};
use crate::maintain::diff::{Bump, Change, Contract, report::code};

const BROKEN: Rule = Rule::always("declaration-broken", Bump::Major);
const REMOVED: Rule = Rule::always("declared-item-removed", Bump::Major);
const ADDED: Rule = Rule::always("declared-item-added", Bump::Minor);
pub(super) const RULES: &[Rule] = &[BROKEN, REMOVED, ADDED];

pub fn check(old: &Contract, new: &Contract) -> Vec<Change> {
    let mut changes = Vec::new();
    let (Some(old), Some(new)) = (&old.declared, &new.declared) else { return changes };
    let mut place = Place::new(&mut changes, None, true);
    for fault in new.faults.difference(&old.faults) {
        place.report(BROKEN, format!("A declaration stops building: {}.", code(fault)));
    }
    // Declarations that do not build have no items to compare.
    if old.faults.is_empty() && new.faults.is_empty() {
        old.beyond(new).for_each(|item| place.report(REMOVED, format!("The {item} is gone.")));
        new.beyond(old).for_each(|item| place.report(ADDED, format!("The {item} is new.")));
    }
    changes
}
