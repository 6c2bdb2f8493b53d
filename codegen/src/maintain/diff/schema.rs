//! A schema as a list of parts that all hold, and as a union of such lists.

use std::{collections::BTreeSet, ptr};

use serde_json::Value;

use super::{
    document::{Document, Node, entries, is_remark, items, texts},
    patterns,
};

/// Past these, a schema is compared only for equality.
const MAX_BRANCHES: usize = 4096;
const MAX_DEPTH: usize = 128;
const MAX_VISITS: usize = 100_000;

/// A set of JSON types.
pub(super) type Types = u8;
pub(super) const NULL: Types = 1;
pub(super) const BOOLEAN: Types = 2;
pub(super) const WHOLE: Types = 4;
pub(super) const FRACTION: Types = 8;
pub(super) const NUMBER: Types = WHOLE | FRACTION;
pub(super) const TEXT: Types = 16;
pub(super) const LIST: Types = 32;
pub(super) const OBJECT: Types = 64;
const ANY: Types = 127;
/// Types that contradict each other. That is a slip of the pen, and must not hide what else the schema says.
pub(super) const CLASH: Types = 128;

/// Schemas that all hold of one value. With none, it is any value.
#[derive(Clone)]
pub(super) struct Schema<'a> {
    pub document: &'a Document<'a>,
    /// The outermost first.
    pub parts: Vec<&'a Value>,
}

/// One way to satisfy a schema, with each `$ref` and `allOf` spelled out and each union decided.
#[derive(Clone)]
pub(super) struct Branch<'a> {
    pub parts: Vec<&'a Value>,
    pub types: Types,
    /// Each `oneOf` on the way, and the member that was taken.
    pub choices: Vec<(*const Value, usize)>,
    /// The reference by which it is known.
    pub name: Option<&'a str>,
}

impl<'a> Schema<'a> {
    /// The schema that `owner` has under `key`.
    pub fn within(owner: Node<'a>, key: &str) -> Self {
        Self { document: owner.document, parts: Vec::from_iter(owner.value.get(key)) }
    }

    /// An object that is no schema, for the rules that read the same keys of both.
    pub fn of(node: Node<'a>) -> Self {
        Self { document: node.document, parts: vec![node.value] }
    }

    pub fn with(&self, parts: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut seen = BTreeSet::new();
        Self {
            document: self.document,
            parts: parts.into_iter().filter(|it| seen.insert(ptr::from_ref(*it))).collect(),
        }
    }

    /// What each part has under `key`.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(key))
    }

    pub fn first(&self, key: &str) -> Option<&'a Value> {
        self.all(key).find(|value| !value.is_null())
    }

    pub fn is(&self, key: &str) -> bool {
        self.all(key).any(|flag| flag == true)
    }

    pub fn texts(&self, key: &str) -> BTreeSet<&'a str> {
        self.all(key).filter_map(Value::as_str).collect()
    }

    /// The keywords of `part` that limit a value by themselves. A reference that leads nowhere is one.
    pub fn limits(&self, part: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value)> {
        entries(part).filter(|(key, value)| match *key {
            "$ref" | "$dynamicRef" => value.as_str().is_none_or(|it| self.document.targets(it).is_empty()),
            "x-extensible-enum" => true,
            // These say nothing more once a schema is taken apart, or limit no value.
            "allOf" | "anyOf" | "oneOf" | "nullable" | "default" | "deprecated" | "readOnly" | "writeOnly" => false,
            "$id" | "$schema" | "$anchor" | "$dynamicAnchor" | "$defs" | "definitions" | "$vocabulary" => false,
            _ => !is_remark(key),
        })
    }

    /// Whether no keyword limits a value but these.
    pub fn has_only(&self, keys: &[&str]) -> bool {
        self.parts.iter().all(|part| self.limits(part).all(|(key, _)| keys.contains(&key)))
    }

    pub fn is_nothing(&self) -> bool {
        self.parts.iter().any(|part| *part == false)
    }

    /// Whether it plainly allows every value.
    pub fn is_anything(&self) -> bool {
        !self.is_nothing() && self.parts.iter().all(|part| entries(part).all(|(key, _)| is_remark(key)))
    }

    /// `None` if there are too many.
    pub fn branches(&self) -> Option<Vec<Branch<'a>>> {
        let mut expansion = Expansion { schema: self, open: Vec::new(), visits: 0 };
        let start = vec![Branch { parts: Vec::new(), types: ANY, choices: Vec::new(), name: None }];
        self.parts.iter().try_fold(start, |so_far, part| both(so_far, expansion.of(part)?))
    }

    /// Those of `readOnly` and `writeOnly` that each value but `null` has.
    pub fn marks(&self) -> BTreeSet<&'static str> {
        let mut branches = self.branches().unwrap_or_default();
        branches.retain(|branch| branch.types != NULL);
        let has = |mark: &&str| branches.iter().all(|branch| branch.parts.iter().any(|part| part[mark] == true));
        ["readOnly", "writeOnly"].into_iter().filter(|mark| !branches.is_empty() && has(mark)).collect()
    }

    pub fn declared(&self) -> BTreeSet<&'a str> {
        self.all("properties").flat_map(entries).map(|(name, _)| name).collect()
    }

    pub fn required(&self) -> BTreeSet<&'a str> {
        self.all("required").flat_map(texts).collect()
    }

    /// What holds of the field `name`: first what names it or its pattern, then what holds of fields not named.
    pub fn field(&self, name: &str) -> (Self, Self) {
        let named = |part: &'a Value| {
            let patterns =
                entries(&part["patternProperties"]).filter(|it| patterns::matches(it.0, name) != Some(false));
            Vec::from_iter(part["properties"].get(name).into_iter().chain(patterns.map(|(_, schema)| schema)))
        };
        self.slot(named, |part| part.get("additionalProperties"), "unevaluatedProperties")
    }

    /// What holds of an undeclared field that matches `pattern`, or no pattern.
    pub fn other_field(&self, pattern: Option<&str>) -> Self {
        let named = |part: &'a Value| Vec::from_iter(pattern.and_then(|it| part["patternProperties"].get(it)));
        let (named, others) = self.slot(named, |part| part.get("additionalProperties"), "unevaluatedProperties");
        named.and(&others)
    }

    /// The leading items that have a schema each. Before JSON Schema 2020-12, `items` listed them.
    pub fn leading(part: &'a Value) -> &'a [Value] {
        part["prefixItems"].as_array().or(part["items"].as_array()).map_or(&[], Vec::as_slice)
    }

    /// What holds of the item at `index`, or of those after the leading ones.
    pub fn item(&self, index: Option<usize>) -> Self {
        let named = |part| Vec::from_iter(index.and_then(|index| Self::leading(part).get(index)));
        let later = |part: &'a Value| part.get(if part["items"].is_array() { "additionalItems" } else { "items" });
        let (named, others) = self.slot(named, later, "unevaluatedItems");
        named.and(&others)
    }

    pub fn and(&self, other: &Self) -> Self {
        self.with(self.parts.iter().chain(&other.parts).copied())
    }

    fn slot(
        &self,
        named: impl Fn(&'a Value) -> Vec<&'a Value>,
        other: impl Fn(&'a Value) -> Option<&'a Value>,
        unevaluated: &str,
    ) -> (Self, Self) {
        // `unevaluated*` sees what its own part takes in, and nothing of the parts around that.
        let is_evaluated = |owner: &'a Value| {
            let inner = self.with([owner]).branches().unwrap_or_default().into_iter().flat_map(|branch| branch.parts);
            let mut taken = inner.filter(|part| self.parts.iter().any(|own| ptr::eq(*own, *part)));
            taken.any(|part| !named(part).is_empty() || other(part).is_some())
        };
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for &part in &self.parts {
            let found = named(part);
            if found.is_empty() {
                others.extend(other(part).or_else(|| part.get(unevaluated).filter(|_| !is_evaluated(part))));
            }
            own.extend(found);
        }
        (self.with(own), self.with(others))
    }
}

struct Expansion<'s, 'a> {
    schema: &'s Schema<'a>,
    /// The schemas that are being taken apart. One that extends itself gains nothing by it.
    open: Vec<&'a Value>,
    visits: usize,
}

impl<'a> Expansion<'_, 'a> {
    fn of(&mut self, node: &'a Value) -> Option<Vec<Branch<'a>>> {
        self.visits += 1;
        let lone = |parts, types| Branch { parts, types, choices: Vec::new(), name: None };
        if self.visits > MAX_VISITS || self.open.len() > MAX_DEPTH {
            return None;
        } else if *node == false {
            return Some(Vec::new());
        } else if self.open.iter().any(|open| ptr::eq(*open, node)) {
            return Some(vec![lone(Vec::new(), ANY)]);
        }
        self.open.push(node);
        let mut all = vec![lone(vec![node], declared_types(node))];
        for reference in ["$ref", "$dynamicRef"].iter().filter_map(|key| node[key].as_str()) {
            all.iter_mut().for_each(|branch| branch.name = Some(reference));
            for target in self.schema.document.targets(reference) {
                all = both(all, self.of(target)?)?;
            }
        }
        for part in items(&node["allOf"]) {
            all = both(all, self.of(part)?)?;
        }
        for key in ["anyOf", "oneOf"].into_iter().filter(|key| node[key].is_array()) {
            all = both(all, self.union(&node[key], key == "oneOf")?)?;
        }
        if node["nullable"] == true {
            all.push(lone(Vec::new(), NULL));
        }
        self.open.pop();
        Some(all)
    }

    fn union(&mut self, members: &'a Value, exclusive: bool) -> Option<Vec<Branch<'a>>> {
        let (mut all, mut untyped) = (Vec::new(), 0);
        for (index, member) in items(members).enumerate() {
            let mut branches = self.of(member)?;
            let of_objects = |branch: &Branch<'a>| {
                self.schema.with(branch.parts.clone()).has_only(&["properties", "required", "additionalProperties"])
            };
            if exclusive {
                untyped += usize::from(matches!(&branches[..], [only] if only.types == ANY && of_objects(only)));
                branches.iter_mut().for_each(|branch| branch.choices.push((members, index)));
            }
            all.extend(branches);
        }
        // What is no object satisfies each member that speaks only of objects, and two are one too many.
        if untyped > 1 && all.iter().any(|branch| branch.types & OBJECT != 0) {
            all.iter_mut().filter(|branch| branch.types & OBJECT != 0).for_each(|branch| branch.types = OBJECT);
        }
        Some(all)
    }
}

fn both<'a>(outer: Vec<Branch<'a>>, inner: Vec<Branch<'a>>) -> Option<Vec<Branch<'a>>> {
    if outer.len() * inner.len() > MAX_BRANCHES {
        return None;
    }
    let agree = outer.iter().any(|a| inner.iter().any(|b| a.types & b.types != 0));
    let join = |a: &Branch<'a>, b: &Branch<'a>| Branch {
        parts: a
            .parts
            .iter()
            .chain(b.parts.iter().filter(|it| !a.parts.iter().any(|own| ptr::eq(*own, **it))))
            .copied()
            .collect(),
        types: if agree && (a.types | b.types) & CLASH == 0 { a.types & b.types } else { CLASH },
        choices: [&a.choices[..], &b.choices].concat(),
        name: if inner.len() > 1 { b.name.or(a.name) } else { a.name.or(b.name) },
    };
    Some(outer.iter().flat_map(|a| inner.iter().map(|b| join(a, b))).filter(|branch| branch.types != 0).collect())
}

/// The types that this `type` names; none for a name that JSON Schema lacks.
pub(super) fn named_types(name: &str) -> Types {
    match name {
        "null" => NULL,
        "boolean" => BOOLEAN,
        "integer" => WHOLE,
        "number" => NUMBER,
        "string" => TEXT,
        "array" => LIST,
        "object" => OBJECT,
        _ => 0,
    }
}

fn declared_types(node: &Value) -> Types {
    let name = |name: &Value| name.as_str().map_or(NULL, named_types);
    let named = node["type"].as_str().map_or_else(|| items(&node["type"]).map(name).fold(0, |a, b| a | b), named_types);
    if named == 0 { ANY } else { named }
}

pub(super) fn type_of(value: &Value) -> Types {
    match value {
        Value::Null => NULL,
        Value::Bool(_) => BOOLEAN,
        Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() != 0.0) => FRACTION,
        Value::Number(_) => WHOLE,
        Value::String(_) => TEXT,
        Value::Array(_) => LIST,
        Value::Object(_) => OBJECT,
    }
}
