//! The addresses at which the API, or one operation, answers.

use super::{Rule, Sink};
use crate::maintain::diff::{
    Bump,
    document::{Node, canonical, items},
    exchange::Exchange,
    report::code,
};

const ADDED: Rule = Rule::always("server-added", Bump::Minor);
const REMOVED: Rule = Rule::always("server-removed", Bump::Major);
/// A client that is given no address calls the first.
const FIRST: Rule = Rule::always("default-server-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, FIRST];

/// Compares the servers of an operation that has, or had, its own.
pub fn own<'a>(sink: &mut impl Sink, old: Exchange<'a>, new: Exchange<'a>) {
    let own = |it: Exchange<'a>| {
        [it.operation, it.item].map(|owner| owner.get("servers")).into_iter().find(|all| all.items().next().is_some())
    };
    if own(old).or(own(new)).is_some() {
        let [was, is] = [old, new].map(|it| own(it).unwrap_or(Node::root(it.item.document).get("servers")));
        check(sink, was, is);
        if was.items().next().is_none() {
            sink.report(FIRST, "It no longer answers at the API's own address.");
        }
    }
}

pub fn check(sink: &mut impl Sink, old: Node, new: Node) {
    let [old, new] = [old, new].map(|servers| Vec::from_iter(servers.items().flat_map(addresses)));
    for lost in old.iter().filter(|address| !new.contains(address)) {
        sink.report(REMOVED, format!("{} is no longer a server.", code(lost)));
    }
    // With no server, the paths start at the root of some host.
    let has_path =
        |address: &&String| address.rsplit("://").next().is_some_and(|rest| rest.contains('/') && rest != "/");
    if let Some(first) = new.first().filter(has_path).filter(|_| old.is_empty()) {
        sink.report(FIRST, format!("The paths now start at {}.", code(first)));
    }
    for gained in new.iter().filter(|address| !old.contains(address)) {
        sink.report(ADDED, format!("{} is now a server.", code(gained)));
    }
    if let Some((was, is)) = old.first().zip(new.first()).filter(|(was, is)| was != is && new.contains(was)) {
        sink.report(FIRST, format!("The first server was {} and is now {}.", code(was), code(is)));
    }
}

/// The address with every variable at its default, then with each in turn at its other values, or left open.
fn addresses(server: Node) -> Vec<String> {
    let text = |value| canonical(value).trim_matches('"').to_owned();
    let with = |changed: &str, value: &str| {
        let url = server.get("variables").entries().fold(server.text("url").to_owned(), |url, (name, variable)| {
            let value = if name == changed { value.into() } else { text(&variable.value["default"]) };
            url.replace(&format!("{{{name}}}"), &value)
        });
        if url == "/" { url } else { url.trim_end_matches('/').to_owned() }
    };
    let mut all = vec![with("", "")];
    for (name, variable) in server.get("variables").entries() {
        all.extend(items(&variable.value["enum"]).map(|value| with(name, &text(value))));
        all.extend(variable.value.get("enum").is_none().then(|| with(name, "{}")));
    }
    all
}
