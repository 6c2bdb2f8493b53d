//! The media types of a body, a parameter or a header.

use super::{Rule, Sink, undecided};
use crate::maintain::diff::{
    Bump,
    document::{Node, side_by_side},
    findings::Findings,
    report::code,
    schema::Schema,
};

/// Whoever receives a webhook or a header cannot ask for the media type that it knows.
const ADDED: Rule = Rule::breaks_replies("media-type-added");
const REMOVED: Rule = Rule::always("media-type-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED];

pub fn types(owner: Node<'_>) -> impl Iterator<Item = (String, Node<'_>)> {
    owner.get("content").entries().map(|(name, media)| (name.to_lowercase().replace(' ', ""), media))
}

/// The range of `owner`, such as `text/*`, that speaks for a media type which it does not list.
pub fn wider<'a>(owner: Node<'a>, name: &str) -> Option<Node<'a>> {
    let ranges = [name.split(';').next()?.to_owned(), format!("{}/*", name.split('/').next()?), "*/*".into()];
    ranges.iter().find_map(|range| types(owner).find(|(listed, _)| listed == range)).map(|(_, media)| media)
}

/// The media types that both sides have. Reports the rest.
pub fn kept<'a>(findings: &mut Findings, old: Node<'a>, new: Node<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let mut kept = Vec::new();
    for (name, was, is) in side_by_side(types(old), types(new)) {
        match (was, is) {
            (Some(was), Some(is)) => kept.push((was, is)),
            (Some(_), None) => findings.report(REMOVED, format!("It can no longer be {}.", code(name))),
            (None, is) => {
                kept.extend(wider(old, &name).zip(is));
                findings.report(ADDED, format!("It can now be {}.", code(name)));
            }
        }
    }
    kept
}

/// One media type, but for the keys that the caller has `judged`.
pub fn schemas<'a>(findings: &mut Findings<'a>, path: &str, old: Node<'a>, new: Node<'a>, judged: &[&str]) {
    undecided::rest(findings.go(path), old, new, &[&["schema", "itemSchema"], judged].concat());
    findings.compare(Schema::within(old, "schema"), Schema::within(new, "schema"), false);
    findings.go(format!("{path}[]")).compare(
        Schema::within(old, "itemSchema"),
        Schema::within(new, "itemSchema"),
        true,
    );
}
