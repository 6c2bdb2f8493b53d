//! Parameters and headers: which exist, and how each is written.

use super::{Rule, Sink, fields, lifecycle, media, undecided, wording};
use crate::maintain::diff::{
    Bump,
    document::{Node, side_by_side},
    exchange::Exchange,
    findings::Findings,
    schema::Schema,
};

const STYLE: Rule = Rule::always("parameter-style-changed", Bump::Major);
const EMPTY_REFUSED: Rule = Rule::breaks_requests("empty-value-refused");
const EMPTY_ALLOWED: Rule = Rule::breaks_replies("empty-value-allowed");
pub(super) const RULES: &[Rule] = &[STYLE, EMPTY_REFUSED, EMPTY_ALLOWED];

pub(super) const OF_A_STYLE: [&str; 3] = ["style", "explode", "allowReserved"];
const OF_A_PARAMETER: [&str; 7] = ["name", "in", "required", "deprecated", "allowEmptyValue", "schema", "content"];

pub fn check<'a>(findings: &mut Findings<'a>, old: Exchange<'a>, new: Exchange<'a>) {
    // The operation's own come last, and so replace those of its path.
    let keyed = |exchange: Exchange<'a>| {
        let all = [exchange.item, exchange.operation].into_iter().flat_map(|owner| owner.get("parameters").items());
        all.map(move |parameter| {
            let mut slots = exchange.template.split(['{', '}']).skip(1).step_by(2);
            let slot = slots.position(|slot| parameter.text("in") == "path" && slot == parameter.text("name"));
            (slot.ok_or_else(|| path(parameter)), parameter)
        })
    };
    let [before, after] = [old, new].map(|it| Vec::from_iter(it.template.split(['{', '}']).skip(1).step_by(2)));
    if before.iter().zip(&after).any(|(was, is)| was != is && after.contains(was)) {
        findings.go("path").report(undecided::UNDECIDED, "Its parameters have traded places, or only their names.");
    }
    for (_, was, is) in side_by_side(keyed(old), keyed(new)) {
        pair(findings, &is.or(was).map(path).unwrap_or_default(), was, is);
    }
}

fn path(parameter: Node) -> String {
    match (parameter.text("in"), parameter.text("name")) {
        ("header", name) => format!("header.{}", name.to_lowercase()),
        ("", "") => parameter.text("$ref").into(),
        (place, name) => format!("{place}.{name}"),
    }
}

/// The headers of a reply, or of one part of a body.
pub fn headers<'a>(findings: &mut Findings<'a>, path: &str, old: Node<'a>, new: Node<'a>) {
    let keyed = |owner: Node<'a>| owner.get("headers").entries().map(|(name, header)| (name.to_lowercase(), header));
    for (name, was, is) in side_by_side(keyed(old), keyed(new)) {
        pair(findings, &format!("{path}(header {name})"), was, is);
    }
}

fn pair<'a>(findings: &mut Findings<'a>, path: &str, old: Option<Node<'a>>, new: Option<Node<'a>>) {
    let input = |it: Node<'a>| (it.is("required") || it.text("in") == "path", Schema::within(it, "schema"));
    fields::input(findings.go(path), old.map(input), new.map(input));
    let (Some(old), Some(new)) = (old, new) else { return };
    style(findings, old, new, if matches!(new.text("in"), "query" | "cookie") { "form" } else { "simple" });
    match (old.is("allowEmptyValue"), new.is("allowEmptyValue")) {
        (true, false) => findings.report(EMPTY_REFUSED, "It can no longer be empty."),
        (false, true) => findings.report(EMPTY_ALLOWED, "It can now be empty."),
        _ => {}
    }
    lifecycle::check(findings, &Schema::of(old), &Schema::of(new));
    wording::of(findings, &Schema::of(old), &Schema::of(new));
    undecided::rest(findings, old, new, &[&OF_A_PARAMETER[..], &OF_A_STYLE].concat());
    for (was, is) in media::kept(findings, old, new) {
        media::schemas(findings, path, was, is, &[]);
    }
}

pub fn style(findings: &mut Findings, old: Node, new: Node, usual: &str) {
    let written = |it: Node| {
        let style = it.value["style"].as_str().unwrap_or(usual).to_owned();
        let explodes = it.value["explode"].as_bool().unwrap_or(style == "form" || style == "cookie");
        let keeps_reserved =
            ["allowReserved", "x-ms-skip-url-encoding", "x-multi-segment"].iter().any(|key| it.is(key));
        (style, explodes, keeps_reserved)
    };
    if written(old) != written(new) {
        findings.report(STYLE, "The value is written differently.");
    }
}
