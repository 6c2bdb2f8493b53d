//! The statuses with which an operation succeeds and fails, and the media types, headers and links of each.

use super::{Rule, Sink, bodies, media, parameters, undecided};
use crate::maintain::diff::{
    Bump,
    document::{Node, items, side_by_side},
    findings::Findings,
    report::code,
};

const ADDED: Rule = Rule::always("reply-added", Bump::Minor);
const REMOVED: Rule = Rule::always("reply-removed", Bump::Major);
const ERROR_ADDED: Rule = Rule::always("error-added", Bump::Minor);
/// The failure may live on under another status, past the code that handled it.
const ERROR_REMOVED: Rule = Rule::always("error-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, ERROR_ADDED, ERROR_REMOVED];

pub fn check<'a>(findings: &mut Findings<'a>, old: Node<'a>, new: Node<'a>) {
    let statuses = |operation: Node<'a>| {
        let listed = operation.get("responses").entries().filter(|(key, _)| !key.starts_with("x-"));
        listed.map(|(status, reply)| (status.to_lowercase().replace("xx", "XX"), reply))
    };
    let succeeds = statuses(old).any(|(status, _)| status.starts_with('2'));
    for (status, was, is) in side_by_side(statuses(old), statuses(new)) {
        let fails = status.starts_with(['4', '5']) || status == "default" && succeeds;
        let path = if fails { format!("error({status})") } else { "reply".into() };
        let rules = if fails { [ERROR_ADDED, ERROR_REMOVED] } else { [ADDED, REMOVED] };
        let presence = |findings: &mut Findings, is_new: bool, what: String| match is_new {
            true => findings.go(&path).report(rules[0], format!("It may now answer {what}.")),
            false => findings.go(&path).report(rules[1], format!("It no longer answers {what}.")),
        };
        if was.is_none() || is.is_none() {
            presence(findings, was.is_none(), code(&status));
        }
        // A new status takes over from the range, or the default, that spoke for it.
        let listed = |name: &str| statuses(old).find(|(other, _)| other == name).map(|(_, reply)| reply);
        let range = || listed(&format!("{}XX", status.get(..1)?));
        let was = was.or_else(range).or_else(|| listed("default").filter(|_| fails || !succeeds));
        let (Some(was), Some(is)) = (was, is) else { continue };
        for (name, before, after) in side_by_side(media::types(was), media::types(is)) {
            if before.is_none() || after.is_none() {
                presence(findings, before.is_none(), format!("{} with {}", code(&status), code(&name)));
            }
            if let Some((before, after)) = before.or_else(|| media::wider(was, &name)).zip(after) {
                bodies::one_type(findings, &path, before, after);
            }
        }
        parameters::headers(findings, &path, was, is);
        undecided::rest(findings.go(&path), was, is, &["content", "headers", "links"]);
        for (name, was, is) in side_by_side(was.get("links").entries(), is.get("links").entries()) {
            match was.zip(is) {
                Some((was, is)) => undecided::rest(findings.go(format!("{path}(link {name})")), was, is, &[]),
                None => presence(findings, was.is_none(), format!("{} with the link {}", code(&status), code(name))),
            }
        }
    }
    let codes =
        |it: Node<'a>| items(&it.value["x-beakr-errors"]).filter_map(|error| Some((error["code"].as_str()?, ())));
    for (name, was, is) in side_by_side(codes(old), codes(new)) {
        match (was, is) {
            (None, _) => findings.go("").report(ERROR_ADDED, format!("It may now fail with {}.", code(name))),
            (_, None) => findings.go("").report(ERROR_REMOVED, format!("It no longer lists {}.", code(name))),
            _ => {}
        }
    }
}
