//! Whether a request has a body, and how the parts of a body are written.

use super::{Rule, Sink, media, parameters, undecided};
use crate::maintain::diff::{
    Bump,
    document::{Node, side_by_side},
    findings::Findings,
    schema::Schema,
};

const ADDED: Rule = Rule::always("body-added", Bump::Minor);
const REMOVED: Rule = Rule::always("body-removed", Bump::Major);
const REQUIRED: Rule = Rule::breaks_requests("body-required");
const OPTIONAL: Rule = Rule::breaks_replies("body-optional");
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, REQUIRED, OPTIONAL];

pub fn check<'a>(findings: &mut Findings<'a>, old: Node<'a>, new: Node<'a>) {
    findings.go("body");
    let [was, is] = [old, new].map(|body| body.present().map(|body| body.is("required")));
    match (was, is) {
        (None | Some(false), Some(true)) => findings.report(REQUIRED, "A body is now required."),
        (None, Some(false)) => findings.report(ADDED, "It now takes a body."),
        (Some(_), None) => findings.report(REMOVED, "It no longer takes a body."),
        (Some(true), Some(false)) => findings.report(OPTIONAL, "The body is now optional."),
        _ => {}
    }
    if was.and(is).is_some() {
        undecided::rest(findings, old, new, &["required", "content"]);
        for (was, is) in media::kept(findings, old, new) {
            one_type(findings, "body", was, is);
        }
    }
}

/// One media type that both sides have.
pub fn one_type<'a>(findings: &mut Findings<'a>, path: &str, old: Node<'a>, new: Node<'a>) {
    media::schemas(findings, path, old, new, &["encoding"]);
    let [before, after] = [old, new].map(|media| media.get("encoding"));
    let fields = Schema::within(old, "schema");
    let had = |name| {
        fields.branches().is_none_or(|all| all.into_iter().any(|it| fields.with(it.parts).declared().contains(name)))
    };
    // How a new field is written breaks nobody.
    for (name, ..) in side_by_side(before.entries(), after.entries()).filter(|it| it.1.is_some() || had(it.0)) {
        let (path, was, is) = (format!("{path}.{name}"), before.get(name), after.get(name));
        parameters::style(findings.go(&path), was, is, "form");
        undecided::rest(findings, was, is, &[&parameters::OF_A_STYLE[..], &["headers"]].concat());
        parameters::headers(findings, &path, was, is);
    }
}
