//! The security schemes. Each has a constructor in the client, whether or not an operation names it.

use super::{Direction, Place, Rule, Sink, undecided};
use crate::maintain::diff::{
    Bump,
    document::{Node, side_by_side},
    report::code,
};

const ADDED: Rule = Rule::always("scheme-added", Bump::Minor);
const REMOVED: Rule = Rule::always("scheme-removed", Bump::Major);
const CHANGED: Rule = Rule::always("scheme-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, CHANGED];

const OF_A_SCHEME: [&str; 6] = ["type", "scheme", "in", "name", "openIdConnectUrl", "oauth2MetadataUrl"];
const OF_A_FLOW: [&str; 4] = ["authorizationUrl", "deviceAuthorizationUrl", "tokenUrl", "refreshUrl"];

pub fn check<'a>(place: &mut Place, old: Node<'a>, new: Node<'a>) {
    let schemes = |root: Node<'a>| root.get("components").get("securitySchemes").entries();
    for (name, was, is) in side_by_side(schemes(old), schemes(new)) {
        place.go(Direction::Request, format!("security.{name}"));
        let Some((was, is)) = both(place, "The scheme", was, is) else { continue };
        settings(place, was, is, &OF_A_SCHEME, &["flows", "bearerFormat", "deprecated"]);
        for (flow, was, is) in side_by_side(was.get("flows").entries(), is.get("flows").entries()) {
            if flow.starts_with("x-") {
                continue;
            }
            place.go(Direction::Request, format!("security.{name}.{flow}"));
            let Some((was, is)) = both(place, "The flow", was, is) else { continue };
            settings(place, was, is, &OF_A_FLOW, &["scopes"]);
            for (scope, was, is) in side_by_side(was.get("scopes").entries(), is.get("scopes").entries()) {
                both(place, &format!("The scope {}", code(scope)), was, is);
            }
        }
    }
}

fn both<T>(place: &mut Place, what: &str, old: Option<T>, new: Option<T>) -> Option<(T, T)> {
    match (&old, &new) {
        (None, _) => place.report(ADDED, format!("{what} is new.")),
        (_, None) => place.report(REMOVED, format!("{what} is gone.")),
        _ => {}
    }
    old.zip(new)
}

fn settings<'a>(place: &mut Place, old: Node<'a>, new: Node<'a>, keys: &[&str], others: &[&str]) {
    for &key in keys {
        let (was, is) = (old.text(key), new.text(key));
        let ignores_case = !key.ends_with("Url") && (key != "name" || new.text("in") == "header");
        match (was, is) {
            _ if was == is || ignores_case && was.eq_ignore_ascii_case(is) => {}
            ("", _) if key.ends_with("Url") => place.report(ADDED, format!("Its `{key}` is new.")),
            (_, "") => place.report(CHANGED, format!("Its `{key}` is gone.")),
            _ => place.report(CHANGED, format!("Its `{key}` is now {}.", code(is))),
        }
    }
    undecided::rest(place, old, new, &[keys, others].concat());
}
