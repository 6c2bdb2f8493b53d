//! Parameters and the fields of objects: which exist, and which must be there.

use std::collections::BTreeSet;

use super::{Rule, Sink, objects};
use crate::maintain::diff::{Bump, findings::Findings, schema::Schema};

const ADDED: Rule = Rule::always("field-added", Bump::Minor);
const ADDED_REQUIRED: Rule = Rule::breaks_requests("required-field-added");
/// A server may ignore an input that it dropped, but its setter and flag go with it.
const REMOVED: Rule = Rule::always("field-removed", Bump::Major);
const REQUIRED: Rule = Rule::breaks_requests("field-required");
const OPTIONAL: Rule = Rule::breaks_replies("field-optional");
const HIDDEN: Rule = Rule::always("field-hidden", Bump::Major);
const MARKED: Rule = Rule::always("field-marked", Bump::Minor);
pub(super) const RULES: &[Rule] = &[ADDED, ADDED_REQUIRED, REMOVED, REQUIRED, OPTIONAL, HIDDEN, MARKED];

/// The keywords under which a field may be limited though it is not declared.
const CONDITIONS: [&str; 7] = ["not", "if", "then", "else", "dependentSchemas", "dependentRequired", "dependencies"];

/// One field or parameter: on each side that has it, whether it is required, and its schema.
pub fn input<'a>(findings: &mut Findings<'a>, old: Option<(bool, Schema<'a>)>, new: Option<(bool, Schema<'a>)>) {
    match (old.as_ref().map(|it| it.0), new.as_ref().map(|it| it.0)) {
        (None, Some(false)) => findings.report(ADDED, "The field is new, and optional."),
        (None, Some(true)) => findings.report(ADDED_REQUIRED, "The field is new, and required."),
        (Some(_), None) => findings.report(REMOVED, "The field is gone."),
        (Some(false), Some(true)) => findings.report(REQUIRED, "The field is now required."),
        (Some(true), Some(false)) => findings.report(OPTIONAL, "The field is now optional."),
        _ => {}
    }
    if let Some((old, new)) = old.zip(new) {
        findings.compare(old.1, new.1, old.0 || new.0);
    }
}

pub fn check<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>) {
    let (declared, required) = ([old, new].map(Schema::declared), [old, new].map(Schema::required));
    for &name in declared.iter().chain(&required).flatten().collect::<BTreeSet<_>>() {
        findings.go(format!(".{name}"));
        let [was, is] = [0, 1].map(|i| Field::of([old, new][i], name, declared[i].contains(name)));
        let (was_required, is_required) = (required[0].contains(name), required[1].contains(name));
        let hidden = |field: &Field| findings.view.hidden.filter(|mark| field.marks.contains(mark));
        let (was_hidden, is_hidden) = (hidden(&was).is_some(), hidden(&is));
        let (was_own, is_own) = (was.declared, is.declared);
        if let Some(mark) = is_hidden {
            if was_own && !was_hidden {
                findings.report(HIDDEN, format!("The field is now `{mark}`."));
            }
        } else if was_hidden {
            input(findings, None, (is_own || is_required).then_some((is_required, is.schema)));
        } else if was_own && !is_own && !findings.view.condition {
            input(findings, Some((was_required, was.schema)), None);
        } else if !was_own && is_own && !was_required && !findings.view.condition && !could_be_sent(old, name, &was) {
            // The object allows more than it did only if it refused the field.
            if was.schema.is_nothing() {
                findings.report(if is_required { ADDED_REQUIRED } else { ADDED }.widening(), "The field is new.");
            } else {
                input(findings, None, Some((is_required, is.schema)));
            }
        } else {
            if was_own && is_own {
                objects::closure(findings, was.barred, is.barred);
                marks(findings, &was, &is);
            } else if was.barred || is.barred {
                objects::closure(findings, was.barred || was.schema.is_nothing(), is.barred || is.schema.is_nothing());
            }
            input(findings, Some((was_required, was.schema)), Some((is_required, is.schema)));
        }
    }
    findings.go("");
}

/// Whether the object gave callers a reason to use a field that it did not declare. If not, none is taken to have.
fn could_be_sent(object: &Schema, name: &str, field: &Field) -> bool {
    let quoted = serde_json::Value::from(name).to_string();
    let mut conditions = CONDITIONS.iter().flat_map(|key| object.all(key));
    let is_described = !field.schema.is_anything() || object.declared().is_empty();
    !field.schema.is_nothing() && is_described || conditions.any(|condition| condition.to_string().contains(&quoted))
}

fn marks(findings: &mut Findings, old: &Field, new: &Field) {
    for mark in old.marks.symmetric_difference(&new.marks) {
        let (rule, now) = match (new.marks.contains(mark), findings.view.hidden) {
            (true, None) => (HIDDEN, "now"),
            (true, _) => (MARKED, "now"),
            (false, _) => (MARKED, "no longer"),
        };
        findings.report(rule, format!("The field is {now} `{mark}`."));
    }
}

struct Field<'a> {
    schema: Schema<'a>,
    declared: bool,
    /// One part of an `allOf` declares it and another refuses it. It was meant to be allowed, so it is still compared.
    barred: bool,
    marks: BTreeSet<&'static str>,
}

impl<'a> Field<'a> {
    fn of(object: &Schema<'a>, name: &str, declared: bool) -> Self {
        let (own, mut others) = object.field(name);
        let barred = declared && others.is_nothing();
        others.parts.retain(|part| !barred || **part != false);
        Self { marks: own.marks(), schema: own.and(&others), declared, barred }
    }
}
