//! Compares each pair of schemas once, and reports what it finds to every operation that reaches the pair.

use std::{
    collections::{HashMap, HashSet},
    ptr,
};

use serde_json::Value;

use super::{
    findings::{Below, Findings, Pair, Sense, View},
    members::{KINDS, Matched, Member},
    rules::{self, Direction, Place, Rule},
    schema::{LIST, NULL, NUMBER, OBJECT, Schema, TEXT, Types},
};

/// Schemas that extend each other can combine in more ways than they have parts. Past this, only equality is compared.
const MAX_PAIRS: usize = 1_000_000;

type Key = ([Vec<*const Value>; 2], View, Option<(Types, Types)>);

#[derive(Default)]
pub(super) struct Graph<'a> {
    index: HashMap<Key, usize>,
    vertices: Vec<Vertex<'a>>,
}

#[derive(Default)]
struct Vertex<'a> {
    /// Until it is compared.
    pair: Option<Pair<'a>>,
    found: Vec<Below<(Rule, String)>>,
    next: Vec<Below<usize>>,
    /// Nothing differs in it or below it.
    same: bool,
}

impl<'a> Graph<'a> {
    /// Reports `findings` and all below them. A queue finds the shortest path to each, and uses no stack.
    pub fn report(&mut self, place: &mut Place, direction: Direction, findings: Findings<'a>) {
        let root = self.settle(findings);
        self.vertices.push(root);
        // Each has the place in the queue of the one that led to it, and the step that did.
        let mut queue = vec![(self.vertices.len() - 1, Sense::Plain, None::<(usize, usize)>)];
        let (mut seen, mut differs, mut at) = (HashSet::new(), false, 0);
        while let Some(&(id, sense, from)) = queue.get(at) {
            if let Some(pair) = self.vertices[id].pair.take() {
                self.vertices[id] = self.settle(judge(&pair, self.index.len() > MAX_PAIRS));
            }
            let vertex = &self.vertices[id];
            for Below { path, sense: inner, what: (rule, message) } in &vertex.found {
                let back = std::iter::successors(from, |&(earlier, _)| queue[earlier].2);
                let steps = back.map(|(earlier, step)| &*self.vertices[queue[earlier].0].next[step].path);
                place.go(direction, Vec::from_iter(steps).into_iter().rev().chain([&**path]).collect());
                rules::conditions::tell(place, sense.then(*inner), *rule, message);
                differs = true;
            }
            for (step, below) in vertex.next.iter().enumerate().filter(|(_, below)| !self.vertices[below.what].same) {
                let sense = sense.then(below.sense);
                queue.extend(seen.insert((below.what, sense)).then_some((below.what, sense, Some((at, step)))));
            }
            at += 1;
        }
        queue.iter().for_each(|&(id, ..)| self.vertices[id].same = !differs);
    }

    fn settle(&mut self, Findings { found, next, .. }: Findings<'a>) -> Vertex<'a> {
        let number = |Below { path, sense, what: pair }: Below<Pair<'a>>| {
            let parts = [&pair.old, &pair.new].map(|it| it.parts.iter().map(|part| ptr::from_ref(*part)).collect());
            let what = *self.index.entry((parts, pair.view, pair.members)).or_insert_with(|| {
                self.vertices.push(Vertex { pair: Some(pair), ..Vertex::default() });
                self.vertices.len() - 1
            });
            Below { path, sense, what }
        };
        Vertex { next: next.into_iter().map(number).collect(), found, ..Vertex::default() }
    }
}

fn judge<'a>(Pair { old, new, view, members }: &Pair<'a>, is_late: bool) -> Findings<'a> {
    let mut findings = Findings::new(*view);
    if let Some((kind, counted)) = *members {
        keywords(&mut findings, old, new, kind, counted);
    } else if let Some((before, after)) = old.branches().zip(new.branches()).filter(|_| !is_late) {
        let sides = KINDS.map(|kind| (kind, Member::all(old, &before, kind), Member::all(new, &after, kind)));
        rules::types::check(&mut findings, &sides);
        for (_, before, after) in sides.into_iter().filter(|it| !it.1.is_empty() && !it.2.is_empty()) {
            let free = [&before, &after].map(|side| side.iter().any(Member::is_free));
            let matched = Matched::of(before, after);
            rules::types::members(&mut findings, &matched, free);
            matched.kept.iter().for_each(|(was, is)| member(&mut findings, was, is));
        }
    } else {
        rules::undecided::too_large(&mut findings, old, new);
    }
    findings
}

fn member<'a>(findings: &mut Findings<'a>, old: &Member<'a>, new: &Member<'a>) {
    findings.sense = if old.rivals + new.rivals > 0 { Sense::Exclusive } else { Sense::Plain };
    let kind = old.kind;
    if kind != NULL {
        rules::types::fractions(findings, old, new);
        rules::values::check(findings, old, new);
        rules::defaults::check(findings, &old.schema, &new.schema);
        rules::lifecycle::check(findings, &old.schema, &new.schema);
        rules::wording::of(findings, &old.schema, &new.schema);
    }
    // A keyword for a type that the value never has, such as `minItems` on text, was still meant as a limit.
    let counted = if kind == NULL {
        0
    } else {
        kind | !KINDS.iter().filter(|&it| it & (old.types | new.types) != 0).sum::<Types>()
    };
    let counted = if kind == NUMBER { counted & !NUMBER | old.types & new.types & NUMBER } else { counted };
    // Without what only wraps or explains it, a type is one pair wherever it is used.
    let bare = |it: &Schema<'a>| it.with(it.parts.iter().copied().filter(|part| it.limits(part).next().is_some()));
    let view = View { present: false, ..findings.view };
    let pair = Pair { old: bare(&old.schema), new: bare(&new.schema), view, members: Some((kind, counted)) };
    findings.push(Sense::Plain, pair);
    findings.sense = Sense::Plain;
}

fn keywords<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>, kind: Types, counted: Types) {
    if kind != NULL {
        rules::limits::check(findings, old, new, counted);
        rules::formats::check(findings, old, new);
        rules::undecided::keywords(findings, old, new);
    }
    if counted & TEXT != 0 {
        rules::formats::text(findings, old, new);
    }
    if counted & LIST != 0 {
        rules::lists::check(findings, old, new);
    }
    if counted & OBJECT != 0 {
        rules::fields::check(findings, old, new);
        rules::objects::check(findings, old, new);
        rules::discriminators::check(findings, old, new);
    }
    rules::conditions::check(findings, old, new);
}
