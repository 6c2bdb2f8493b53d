//! Pairs the parameters, bodies, replies and callbacks of two operations or webhooks.

use std::{collections::HashSet, ptr};

use super::{
    document::side_by_side,
    exchange::{Exchange, METHODS},
    findings::{Findings, View},
    graph::Graph,
    rules::{self, Direction, Place},
    schema::Schema,
};

/// The keys of a path and of an operation that rules judge, or that only name things.
const OF_A_PATH: [&str; 3] = ["parameters", "servers", "additionalOperations"];
const OF_AN_OPERATION: [&str; 7] =
    ["operationId", "tags", "deprecated", "parameters", "requestBody", "responses", "callbacks"];

/// Compares two operations, or if the server is the one that `calls`, two webhooks.
pub(super) fn compare<'a>(graph: &mut Graph<'a>, place: &mut Place, old: Exchange<'a>, new: Exchange<'a>, calls: bool) {
    let (mut pending, mut seen) = (vec![(String::new(), old, new, calls)], HashSet::new());
    while let Some((prefix, old, new, calls)) = pending.pop() {
        let is_own = prefix.is_empty() && !calls;
        // Documents disagree on whose reading and writing the marks mean in a webhook, so there they hide nothing.
        let findings = |mark| Findings::new(View { hidden: is_own.then_some(mark), ..View::default() });
        let (mut request, mut reply) = (findings("readOnly"), findings("writeOnly"));
        let [was, is] = [old, new].map(|it| Schema::of(it.operation));
        rules::undecided::rest(&mut request, old.item, new.item, &[&METHODS[..], &OF_A_PATH].concat());
        rules::servers::own(&mut request, old, new);
        if is_own {
            rules::lifecycle::promises(&mut request, &was, &is);
        } else {
            rules::lifecycle::check(&mut request, &was, &is);
            rules::wording::of(&mut request, &was, &is);
        }
        let access: &[_] = if is_own { &["servers", "security"] } else { &["servers"] };
        rules::undecided::rest(&mut request, old.operation, new.operation, &[&OF_AN_OPERATION[..], access].concat());
        rules::parameters::check(&mut request, old, new);
        rules::bodies::check(&mut request, old.operation.get("requestBody"), new.operation.get("requestBody"));
        rules::replies::check(&mut reply, old.operation, new.operation);
        for (name, was, is) in side_by_side(old.callbacks(), new.callbacks()) {
            rules::operations::hook(request.go(&name), was.is_some(), is.is_some());
            let key = |(was, is): &(Exchange, Exchange)| ([was, is].map(|it| ptr::from_ref(it.operation.value)), calls);
            let unseen = was.zip(is).filter(|both| seen.insert(key(both)));
            pending.extend(unseen.map(|(was, is)| (format!("{prefix}{name}."), was, is, !calls)));
        }
        let (out, back) =
            if calls { (Direction::Reply, Direction::Request) } else { (Direction::Request, Direction::Reply) };
        place.prefix = prefix;
        graph.report(place, out, request);
        graph.report(place, back, reply);
    }
    place.prefix.clear();
}
