//! Pairs the requests and replies of two documents: of an operation, and of each webhook and callback.

use std::{collections::HashSet, ptr};

use super::{
    document::{Document, Node, side_by_side},
    findings::{Findings, View},
    graph::Graph,
    rules::{self, Direction, Place},
    schema::Schema,
};
use crate::model::Operation;

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// The keys of a path and of an operation that rules judge, or that only name things.
const OF_A_PATH: [&str; 3] = ["parameters", "servers", "additionalOperations"];
const OF_AN_OPERATION: [&str; 7] =
    ["operationId", "tags", "deprecated", "parameters", "requestBody", "responses", "callbacks"];

/// One request and its replies.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    /// The path, with each parameter as `{name}`.
    pub template: &'a str,
    pub item: Node<'a>,
    pub operation: Node<'a>,
}

impl<'a> Exchange<'a> {
    /// `operation`, in the first of `documents` that has it.
    pub fn find(documents: &'a [Document<'a>], operation: &'a Operation) -> Option<Self> {
        let paths = [&*operation.path, operation.path.trim_start_matches('/')];
        let items = documents.iter().flat_map(|document| paths.map(|path| Node::root(document).get("paths").get(path)));
        let mut all = items.flat_map(|item| Self::all(item, &operation.template));
        all.find(|(method, _)| *method == operation.method).map(|(_, exchange)| exchange)
    }

    /// Those of one path, by method.
    fn all(item: Node<'a>, template: &'a str) -> impl Iterator<Item = (String, Self)> {
        let usual = item.entries().filter(|(key, _)| METHODS.contains(key));
        let all = usual.chain(item.get("additionalOperations").entries());
        all.map(move |(method, operation)| (method.to_uppercase(), Self { template, item, operation }))
    }

    /// A document's webhooks, by `METHOD webhook NAME`.
    pub fn webhooks(root: Node<'a>) -> impl Iterator<Item = (String, Self)> {
        let hooks = ["x-webhooks", "webhooks"].into_iter().flat_map(move |key| root.get(key).entries());
        hooks.flat_map(|(name, item)| {
            Self::all(item, "").map(move |(method, it)| (format!("{method} webhook {name}"), it))
        })
    }

    /// Its callbacks, by name, method and address.
    fn callbacks(self) -> Vec<(String, Self)> {
        let mut all = Vec::new();
        for (name, callback) in self.operation.get("callbacks").entries() {
            for (address, item) in callback.entries().filter(|(key, _)| !key.starts_with("x-")) {
                all.extend(
                    Self::all(item, "").map(|(method, it)| (format!("callback({name} {method} {address})"), it)),
                );
            }
        }
        all
    }
}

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
