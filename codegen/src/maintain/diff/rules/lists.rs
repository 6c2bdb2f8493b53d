//! The items of a list: each by its place, and those that it must contain.

use serde_json::Value;

use super::{Rule, Sink, conditions, limits};
use crate::maintain::diff::{
    findings::{Findings, Sense},
    schema::Schema,
};

const UNIQUE_REQUIRED: Rule = Rule::breaks_requests("unique-items-required");
const UNIQUE_DROPPED: Rule = Rule::breaks_replies("unique-items-dropped");
pub(super) const RULES: &[Rule] = &[UNIQUE_REQUIRED, UNIQUE_DROPPED];

pub fn check<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>) {
    match (old.is("uniqueItems"), new.is("uniqueItems")) {
        (false, true) => findings.report(UNIQUE_REQUIRED, "Its items must now all differ."),
        (true, false) => findings.report(UNIQUE_DROPPED, "Its items may now repeat."),
        _ => {}
    }
    let leading = old.parts.iter().chain(&new.parts).map(|part| Schema::leading(part).len()).max();
    for index in 0..leading.unwrap_or_default() {
        findings.go(format!("[{index}]")).compare(old.item(Some(index)), new.item(Some(index)), false);
    }
    findings.go("[]").compare(old.item(None), new.item(None), true);
    findings.go("(contains)").sense = conditions::sense(old, new, "unevaluatedItems");
    for (was, is) in conditions::paired(findings, old, new, "contains") {
        let least = |it: &Value| it["minContains"].as_f64().or(Some(1.0));
        let most = |it: &Value| it["maxContains"].as_f64();
        limits::count(findings, "number of such items", [least(was), most(was)], [least(is), most(is)]);
        // With a greatest number, an item that newly counts may be one too many.
        let sense = if most(was).or(most(is)).is_some() { Sense::Either } else { Sense::Plain };
        findings.compare_conditions(sense, old.with(was.get("contains")), new.with(is.get("contains")));
    }
    findings.go("").sense = Sense::Plain;
}
