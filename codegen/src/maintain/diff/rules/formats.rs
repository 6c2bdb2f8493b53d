//! Patterns, formats, and the content that text encodes.

use std::collections::BTreeSet;

use super::{Rule, Sink};
use crate::maintain::diff::{Bump, findings::Findings, patterns, report::code, schema::Schema};

const PATTERN_TIGHTENED: Rule = Rule::breaks_requests("pattern-tightened");
const PATTERN_UNDECIDED: Rule = Rule::always("pattern-undecided", Bump::Major);
const PATTERN_LOOSENED: Rule = Rule::breaks_replies("pattern-loosened");
const PATTERN_DROPPED: Rule = Rule::breaks_replies("pattern-dropped");
const FORMAT_TIGHTENED: Rule = Rule::breaks_requests("format-tightened");
const FORMAT_LOOSENED: Rule = Rule::breaks_replies("format-loosened");
const FORMAT_REPLACED: Rule = Rule::always("format-replaced", Bump::Major);
const ENCODING: Rule = Rule::always("encoding-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[
    PATTERN_TIGHTENED,
    PATTERN_UNDECIDED,
    PATTERN_LOOSENED,
    PATTERN_DROPPED,
    FORMAT_TIGHTENED,
    FORMAT_LOOSENED,
    FORMAT_REPLACED,
    ENCODING,
];

/// Pairs of formats in which the second allows all that the first does.
const WITHIN: [(&str, &str); 3] = [("int32", "int64"), ("float", "double"), ("uri", "uri-reference")];

pub fn check(findings: &mut Findings, old: &Schema, new: &Schema) {
    let (was, is) = (old.texts("format"), new.texts("format"));
    let within = |inner: &BTreeSet<&str>, outer: &BTreeSet<&str>| {
        outer.iter().all(|&outer| inner.iter().any(|&inner| inner == outer || WITHIN.contains(&(inner, outer))))
    };
    let rule = match (within(&was, &is), within(&is, &was)) {
        (true, true) => return,
        (true, _) => FORMAT_LOOSENED,
        (_, true) => FORMAT_TIGHTENED,
        _ => FORMAT_REPLACED,
    };
    findings.report(rule, format!("The format was {} and is now {}.", describe(&was), describe(&is)));
}

pub fn text<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>) {
    let (was, is) = (old.texts("pattern"), new.texts("pattern"));
    let loosened = if is.is_empty() { PATTERN_DROPPED } else { PATTERN_LOOSENED };
    for (own, others, rule, words) in
        [(&is, &was, PATTERN_TIGHTENED, "must now"), (&was, &is, loosened, "no longer has to")]
    {
        for pattern in own.difference(others) {
            let answers = Vec::from_iter(others.iter().map(|other| patterns::includes(pattern, other)));
            if answers.contains(&None) {
                let message = format!("Its pattern is now {}. What that allows cannot be told.", describe(&is));
                findings.report(PATTERN_UNDECIDED, message);
            } else if !answers.contains(&Some(true)) && patterns::includes(pattern, "") != Some(true) {
                findings.report(rule, format!("It {words} match {}.", code(pattern)));
            }
        }
    }
    for key in ["contentEncoding", "contentMediaType"] {
        let (was, is) = (old.texts(key), new.texts(key));
        if was != is {
            findings.report(ENCODING, format!("Its `{key}` was {} and is now {}.", describe(&was), describe(&is)));
        }
    }
    findings.go("(content)").compare(old.with(old.all("contentSchema")), new.with(new.all("contentSchema")), true);
    findings.go("");
}

fn describe(all: &BTreeSet<&str>) -> String {
    if all.is_empty() { "free".into() } else { Vec::from_iter(all.iter().map(code)).join(" and ") }
}
