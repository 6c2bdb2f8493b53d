//! Pairs the operations, webhooks and models of two contracts, and shows each pair to the rules.

use std::collections::BTreeMap;

use super::{
    Change, Contract, calls,
    document::{Document, Node, side_by_side},
    exchange::Exchange,
    findings::{Findings, View},
    graph::Graph,
    rules::{self, Direction, Place},
    schema::Schema,
};
use crate::model::{Api, Audience, Input, Location, Operation};

pub(super) fn contracts(old: &Contract, new: &Contract) -> Vec<Change> {
    let [before, after] = [old, new].map(|side| Vec::from_iter(side.documents.iter().map(Document::of)));
    let ours = old.declared.is_some() && new.declared.is_some();
    let differs = old.documents != new.documents;
    let (mut changes, mut graph) = (Vec::new(), Graph::default());
    for (was, is) in operations(&old.api, &new.api) {
        let promised = was.is_some_and(|operation| operation.audience == Audience::Public);
        let place = &mut Place::new(&mut changes, is.or(was).map(Operation::route), promised);
        rules::operations::presence(place, was, is);
        let (Some(was), Some(is)) = (was, is) else { continue };
        rules::methods::check(place, (&old.api, was), (&new.api, is), ours);
        // A door's command shares everything with its route, but for the arguments that it nests.
        if was.selector.is_some() {
            let mut findings = Findings::new(View::default());
            for (path, was, is) in side_by_side(nested(&old.api, &before, was), nested(&new.api, &after, is)) {
                rules::fields::input(findings.go(path), was, is);
            }
            graph.report(place, Direction::Request, findings);
            continue;
        }
        place.go(Direction::Request, String::new());
        rules::operations::check(place, was, is);
        let exchanges = Exchange::find(&before, was).zip(Exchange::find(&after, is));
        rules::access::check(place, was, is, exchanges);
        if let Some((was, is)) = exchanges.filter(|_| differs) {
            calls::compare(&mut graph, place, was, is, false);
        }
    }
    if differs && let Some((before, after)) = before.first().map(Node::root).zip(after.first().map(Node::root)) {
        let place = &mut Place::new(&mut changes, None, true);
        rules::servers::check(place, before.get("servers"), after.get("servers"));
        rules::schemes::check(place, before, after);
        for (name, was, is) in side_by_side(Exchange::webhooks(before), Exchange::webhooks(after)) {
            let place = &mut Place::new(&mut changes, Some(name), true);
            rules::operations::hook(place, was.is_some(), is.is_some());
            was.zip(is).into_iter().for_each(|(was, is)| calls::compare(&mut graph, place, was, is, true));
        }
    }
    models(&old.api, &new.api, ours, &mut changes);
    changes
}

/// By route, and those that are left by what the wire sees of it, which is not the names of path parameters.
fn operations<'a>(old: &'a Api, new: &'a Api) -> Vec<(Option<&'a Operation>, Option<&'a Operation>)> {
    let by_route = |api: &'a Api| api.operations.iter().map(|operation| (operation.route(), operation));
    let unnamed = |operation: &Operation| {
        let literals = operation.template.split(['{', '}']).step_by(2);
        (operation.method.clone(), Vec::from_iter(literals).join("{}"), operation.selector.clone())
    };
    let (mut pairs, mut left) = (Vec::new(), BTreeMap::<_, (Vec<_>, Vec<_>)>::new());
    for (_, was, is) in side_by_side(by_route(old), by_route(new)) {
        match (was, is) {
            (Some(was), None) => left.entry(unnamed(was)).or_default().0.push(was),
            (None, Some(is)) => left.entry(unnamed(is)).or_default().1.push(is),
            both => pairs.push(both),
        }
    }
    for (lost, gained) in left.into_values() {
        pairs.extend((0..lost.len().max(gained.len())).map(|i| (lost.get(i).copied(), gained.get(i).copied())));
    }
    pairs
}

/// The arguments that a door's command nests: whether each is required, and its schema in the type that declares all.
fn nested<'a>(api: &Api, documents: &'a [Document<'a>], command: &Operation) -> Vec<(String, (bool, Schema<'a>))> {
    let inputs = Vec::from_iter(command.inputs.iter().filter(|input| matches!(input.location, Location::Within(_))));
    let components = documents.iter().flat_map(|it| Node::root(it).get("components").get("schemas").entries());
    let mut declaring = components.map(|(name, schema)| (name, schema.get("properties"))).filter(|(name, fields)| {
        let shapes = api.types.get(*name).map(|named| named.definition.shapes()).unwrap_or_default();
        inputs.iter().all(|it| fields.value.get(&it.field.name).is_some() && shapes.contains(&&it.field.shape))
    });
    let Some((_, fields)) = declaring.next() else { return Vec::new() };
    let argument = |it: &&Input| (rules::input_path(it), (it.field.required, Schema::within(fields, &it.field.name)));
    inputs.iter().map(argument).collect()
}

/// The public models by their Rust names, which is how users' code knows them.
fn models(old: &Api, new: &Api, ours: bool, changes: &mut Vec<Change>) {
    let (old_users, new_users) = (users(old), users(new));
    let public = |api: &'_ Api, name: &str| api.types.get(name).is_some_and(|named| named.audience == Audience::Public);
    for name in old.types.keys().filter(|name| public(old, name)) {
        let user = old_users.get(name.as_str());
        let place = &mut Place::new(changes, user.map(|operation| operation.route()), true);
        place.go(Direction::Reply, name.clone());
        let now = new.types.get(name).filter(|_| public(new, name));
        rules::models::check(place, (old, &old.types[name]), (new, now), ours);
        if let Some(now) = now.filter(|_| user.is_none()) {
            rules::models::grown(place, &old.types[name], now);
        }
    }
    rules::models::numbers(&mut Place::new(changes, None, true), old, new);
    // A model that an operation uses is reported through that operation.
    let added = |name: &&String| public(new, name) && !public(old, name) && !new_users.contains_key(name.as_str());
    for name in new.types.keys().filter(added) {
        rules::models::added(&mut Place::new(changes, None, true), name);
    }
}

/// The first public operation that uses each type.
fn users(api: &Api) -> BTreeMap<&str, &Operation> {
    let public = api.operations.iter().rev().filter(|operation| operation.audience == Audience::Public);
    let uses = |operation| {
        let names = api.reachable(Operation::sent(operation).chain(operation.received()));
        names.into_iter().map(move |name| (name, operation))
    };
    public.flat_map(uses).collect()
}
