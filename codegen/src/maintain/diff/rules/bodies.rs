//! Whether a request has a body, and in which media types.

use super::{Rule, Sink, parameters, undecided};
use crate::maintain::diff::{
    Bump,
    document::{Node, side_by_side},
    findings::Findings,
    report::code,
    schema::Schema,
};

const ADDED: Rule = Rule::always("body-added", Bump::Minor);
const REMOVED: Rule = Rule::always("body-removed", Bump::Major);
const REQUIRED: Rule = Rule::breaks_requests("body-required");
const OPTIONAL: Rule = Rule::breaks_replies("body-optional");
/// Whoever receives a webhook or a header cannot ask for the media type that it knows.
const MEDIA_ADDED: Rule = Rule::breaks_replies("media-type-added");
const MEDIA_REMOVED: Rule = Rule::always("media-type-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, REQUIRED, OPTIONAL, MEDIA_ADDED, MEDIA_REMOVED];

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
        content(findings, "body", old, new);
    }
}

/// The `content` of a body, a parameter or a header.
pub fn content<'a>(findings: &mut Findings<'a>, path: &str, old: Node<'a>, new: Node<'a>) {
    for (name, was, is) in side_by_side(media_types(old), media_types(new)) {
        match (was, is) {
            (Some(was), Some(is)) => media(findings, path, was, is),
            (Some(_), None) => findings.go(path).report(MEDIA_REMOVED, format!("It can no longer be {}.", code(name))),
            _ => findings.go(path).report(MEDIA_ADDED, format!("It can now be {}.", code(name))),
        }
    }
}

pub fn media_types(owner: Node<'_>) -> impl Iterator<Item = (String, Node<'_>)> {
    owner.get("content").entries().map(|(name, media)| (name.to_lowercase().replace(' ', ""), media))
}

/// One media type that both sides have.
pub fn media<'a>(findings: &mut Findings<'a>, path: &str, old: Node<'a>, new: Node<'a>) {
    undecided::rest(findings.go(path), old, new, &["schema", "itemSchema", "encoding"]);
    findings.compare(Schema::within(old, "schema"), Schema::within(new, "schema"), false);
    findings.go(format!("{path}[]")).compare(
        Schema::within(old, "itemSchema"),
        Schema::within(new, "itemSchema"),
        true,
    );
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
