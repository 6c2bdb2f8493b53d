//! Pairs everything in two models and shows each pair to the rules.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{
    Change, Contract,
    members::{Matched, Member, Members},
    rules::{self, Direction, Place},
};
use crate::model::{Api, Audience, Field, Kind, Location, Operation, Shape};

pub(super) fn contracts(old: &Contract, new: &Contract) -> Vec<Change> {
    let (before, after) = (by_route(&old.api), by_route(&new.api));
    let ours = old.declared.is_some() && new.declared.is_some();
    let mut changes = Vec::new();
    for route in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (before.get(route).copied(), after.get(route).copied());
        let promised = was.is_some_and(|operation| operation.audience == Audience::Public);
        let mut walk = Walk::new(&old.api, &new.api, Place::new(&mut changes, Some(route.clone()), promised));
        rules::operations::presence(&mut walk.place, was, is);
        if let (Some(was), Some(is)) = (was, is) {
            walk.operation(was, is, ours);
            rules::errors::check(&mut walk.place, route, &old.documents, &new.documents);
        }
    }
    models(&old.api, &new.api, ours, &mut changes);
    changes
}

fn by_route(api: &Api) -> BTreeMap<String, &Operation> {
    api.operations.iter().map(|operation| (operation.route(), operation)).collect()
}

/// The public models by their Rust names, which is how users' code knows them.
fn models(old: &Api, new: &Api, ours: bool, changes: &mut Vec<Change>) {
    let (old_users, new_users) = (users(old), users(new));
    let received = old.reachable(old.operations.iter().flat_map(Operation::received));
    let public = |api: &'_ Api, name: &str| api.types.get(name).is_some_and(|named| named.audience == Audience::Public);
    for name in old.types.keys().filter(|name| public(old, name)) {
        let user = old_users.get(name.as_str());
        let shape = Shape::of(Kind::Named(name.clone()));
        let mut walk = Walk::new(old, new, Place::new(changes, user.map(|operation| operation.route()), true));
        walk.place.go(Direction::Reply, name.clone());
        let now = new.types.get(name).filter(|_| public(new, name));
        rules::models::check(&mut walk.place, old, &old.types[name], now, ours);
        if let Some(now) = now.filter(|_| received.contains(name.as_str())) {
            rules::models::options(&mut walk.place, old, &old.types[name], now);
        }
        if user.is_none() && now.is_some() {
            walk.shapes(Direction::Reply, VecDeque::from([(name.clone(), &shape, &shape)]));
        }
    }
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

/// Shapes still to compare, each with its path. A queue finds the shortest path and uses no stack.
type Pending<'a> = VecDeque<(String, &'a Shape, &'a Shape)>;

struct Walk<'a, 'c> {
    old: &'a Api,
    new: &'a Api,
    place: Place<'c>,
}

impl<'a, 'c> Walk<'a, 'c> {
    fn new(old: &'a Api, new: &'a Api, place: Place<'c>) -> Self {
        Self { old, new, place }
    }

    fn operation(&mut self, old: &'a Operation, new: &'a Operation, ours: bool) {
        rules::methods::check(&mut self.place, self.old, old, new, ours);
        // A door's command shares everything with its route, but for the arguments that it nests.
        let is_route = old.selector.is_none();
        let (mut sent, mut received) = (Pending::new(), Pending::new());
        if is_route {
            self.place.go(Direction::Request, String::new());
            rules::operations::check(&mut self.place, old, new);
            rules::access::check(&mut self.place, (self.old, old), (self.new, new));
            rules::bodies::check(&mut self.place, old.body.as_ref(), new.body.as_ref());
            sent.extend(old.body.iter().zip(&new.body).map(|(old, new)| ("body".into(), &old.shape, &new.shape)));
            let replies = rules::replies::check(&mut self.place, &old.replies, &new.replies);
            received.extend(replies.into_iter().map(|(old, new)| ("reply".into(), old, new)));
        }
        let parameters = |operation: &'a Operation| {
            let own = operation.inputs.iter().filter(move |input| match input.location {
                Location::Body => false,
                Location::Within(_) => true,
                _ => is_route,
            });
            own.map(|input| (rules::input_path(input), &input.field)).collect()
        };
        self.fields(Direction::Request, parameters(old), parameters(new), &mut sent);
        self.shapes(Direction::Request, sent);
        self.shapes(Direction::Reply, received);
    }

    fn shapes(&mut self, direction: Direction, mut pending: Pending<'a>) {
        let mut opened = BTreeSet::new();
        while let Some((path, old, new)) = pending.pop_front() {
            self.place.go(direction, path.clone());
            rules::defaults::check(&mut self.place, old, new);
            // Meeting a pair of named types once is enough, and is what ends a cycle.
            let first_visit = match (&old.kind, &new.kind) {
                (Kind::Named(old), Kind::Named(new)) => opened.insert((old, new)),
                _ => true,
            };
            let (old, new) = (Members::of(self.old, old), Members::of(self.new, new));
            let matched = Matched::of(&old, &new);
            rules::types::check(&mut self.place, &old, &new, &matched);
            for (old, new) in matched.kept {
                self.place.go(direction, path.clone());
                rules::limits::check(&mut self.place, old, new);
                rules::formats::check(&mut self.place, &old.shape.limits, &new.shape.limits);
                rules::values::check(&mut self.place, old, new);
                if first_visit {
                    self.contents(direction, &path, old, new, &mut pending);
                }
            }
        }
    }

    fn contents(
        &mut self,
        direction: Direction,
        path: &str,
        old: Member<'a>,
        new: Member<'a>,
        pending: &mut Pending<'a>,
    ) {
        match (&old.shape.kind, &new.shape.kind) {
            (Kind::List(old), Kind::List(new)) => pending.push_back((format!("{path}[]"), old, new)),
            (Kind::Map(old), Kind::Map(new)) => pending.push_back((format!("{path}.*"), old, new)),
            _ => {
                rules::fields::closure(&mut self.place, old.definition(), new.definition());
                let fields = |member: Member<'a>| {
                    let own = member.fields().iter().filter(|field| direction == Direction::Reply || !field.read_only);
                    own.map(|field| (format!("{path}.{}", field.name), field)).collect()
                };
                self.fields(direction, fields(old), fields(new), pending);
            }
        }
    }

    fn fields(
        &mut self,
        direction: Direction,
        old: BTreeMap<String, &'a Field>,
        new: BTreeMap<String, &'a Field>,
        pending: &mut Pending<'a>,
    ) {
        for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (old.get(path).copied(), new.get(path).copied());
            self.place.go(direction, path.clone());
            rules::fields::check(&mut self.place, was, is);
            pending.extend(was.zip(is).map(|(was, is)| (path.clone(), &was.shape, &is.shape)));
        }
    }
}
