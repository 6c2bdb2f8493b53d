//! What is assumed for a value that is absent. A request that stays the same must go on meaning the same.

use super::{Rule, Sink};
use crate::maintain::diff::{Bump, document::canonical, findings::Findings, report::code, schema::Schema};

const ADDED: Rule = Rule::breaks_requests("default-added");
const CHANGED: Rule = Rule::always("default-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, CHANGED];

pub fn check(findings: &mut Findings, old: &Schema, new: &Schema) {
    let [was, is] = [old, new].map(|schema| schema.first("default").map(canonical));
    if was != is && !findings.view.present {
        let rule = if was.is_none() { ADDED } else { CHANGED };
        let [was, is] = [was, is].map(|default| default.map_or_else(|| "unstated".into(), code));
        findings.report(rule, format!("The default was {was} and is now {is}."));
    }
}
