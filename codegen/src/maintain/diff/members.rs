//! Sees every schema as a union, and finds which member of the new one stands for each of the old.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use super::{
    document::{canonical, hash, items, spelling},
    report::code,
    schema::{BOOLEAN, Branch, CLASH, LIST, NULL, NUMBER, OBJECT, Schema, TEXT, Types, type_of},
};

/// The JSON types, each of which is compared by itself.
pub(super) const KINDS: [Types; 7] = [NULL, BOOLEAN, NUMBER, TEXT, LIST, OBJECT, CLASH];

/// The values of one JSON type that one branch of a schema allows.
pub(super) struct Member<'a> {
    pub schema: Schema<'a>,
    pub kind: Types,
    /// All the types of its branch.
    pub types: Types,
    /// The only values that it allows.
    pub values: Option<BTreeSet<String>>,
    /// How many other members of a `oneOf` might take one of its values too, which the `oneOf` then refuses.
    pub rivals: usize,
    name: Option<&'a str>,
    traits: Traits<'a>,
}

/// What tells a member from the others of its union.
#[derive(Default)]
struct Traits<'a> {
    spelling: u64,
    declared: BTreeSet<&'a str>,
    required: BTreeSet<&'a str>,
    /// The types of each field, and its values if they are listed.
    fields: BTreeMap<&'a str, (Types, Option<BTreeSet<String>>)>,
    closed: bool,
}

impl<'a> Member<'a> {
    /// The members of `schema` that are of this JSON type.
    pub fn all(schema: &Schema<'a>, branches: &[Branch<'a>], kind: Types) -> Vec<Self> {
        let of = |branch: &Branch<'a>| {
            let schema = schema.with(branch.parts.clone());
            let values = listed(&schema, branch.types, kind);
            let Branch { types, name, .. } = *branch;
            let member = Self { schema, kind, types, values, rivals: 0, name, traits: Traits::default() };
            member.values.as_ref().is_none_or(|values| !values.is_empty()).then_some(member)
        };
        let branches = branches.iter().filter(|branch| branch.types & kind != 0);
        let (mut all, choices): (Vec<_>, Vec<_>) = branches.filter_map(|it| Some((of(it)?, &it.choices))).unzip();
        if all.len() < 2 {
            return all;
        }
        all.iter_mut().for_each(Self::study);
        for i in 0..all.len() {
            let compete = |j: &usize| choices[i].iter().any(|a| choices[*j].iter().any(|b| a.0 == b.0 && a.1 != b.1));
            all[i].rivals = (0..all.len()).filter(compete).filter(|&j| !all[i].excludes(&all[j])).count();
        }
        // A union of constants is an `enum`.
        let is_list =
            |it: &Self| it.rivals == 0 && it.values.is_some() && it.schema.has_only(&["type", "enum", "const"]);
        let (lists, mut all): (Vec<_>, Vec<_>) = all.into_iter().partition(is_list);
        let mut seen = HashSet::new();
        all.retain(|member| member.rivals > 0 || seen.insert(member.traits.spelling));
        all.extend(lists.into_iter().reduce(|mut joined, next| {
            joined.values.get_or_insert_default().extend(next.values.into_iter().flatten());
            joined.schema.parts.extend(next.schema.parts);
            joined.types |= next.types;
            joined
        }));
        all
    }

    fn study(&mut self) {
        let schema = &self.schema;
        let limits = schema.parts.iter().flat_map(|part| schema.limits(part));
        let limits = limits.filter(|(key, _)| self.kind != NULL || ["not", "if", "then", "else"].contains(key));
        let limits = limits.filter(|(key, _)| !["type", "enum", "const"].contains(key));
        let values = hash((self.types & self.kind, self.values.as_ref().filter(|_| self.kind != NULL)));
        self.traits.spelling = limits.map(|(key, value)| spelling(key, value)).fold(values, u64::wrapping_add);
        if self.kind != OBJECT {
            return;
        }
        let field = |name: &&'a str| {
            let branches = schema.field(name).0.branches()?;
            let each = branches.iter().map(|it| listed(&schema.with(it.parts.clone()), it.types, it.types));
            let each =
                each.zip(&branches).map(|(values, it)| values.or((it.types == NULL).then(|| ["null".into()].into())));
            let values = each.collect::<Option<Vec<_>>>().map(|all| all.into_iter().flatten().collect());
            let kinds = |it: &Branch<'a>| {
                let has = |kind: &Types| {
                    it.types & kind != 0
                        && listed(&schema.with(it.parts.clone()), it.types, *kind).is_none_or(|all| !all.is_empty())
                };
                KINDS.into_iter().filter(has).sum::<Types>()
            };
            Some((*name, (branches.iter().map(kinds).fold(0, |a, b| a | b), values)))
        };
        (self.traits.declared, self.traits.required) = (schema.declared(), schema.required());
        self.traits.fields = self.traits.declared.iter().filter_map(field).collect();
        self.traits.closed = schema.other_field(None).is_nothing() && schema.first("patternProperties").is_none();
    }

    /// The shared fields that no value could have for both.
    fn clashes(&self, other: &Self) -> impl Iterator<Item = &'a str> {
        let clash = |(name, (types, values)): (&&'a str, &(Types, Option<BTreeSet<String>>))| {
            let (other_types, others) = other.traits.fields.get(name)?;
            (types & other_types == 0 || are_apart(values, others)).then_some(*name)
        };
        self.traits.fields.iter().filter_map(clash)
    }

    /// Whether it is sure that no value is both. A discriminator sends each value to one member.
    fn excludes(&self, other: &Self) -> bool {
        let needs = |name| self.traits.required.contains(name) || other.traits.required.contains(name);
        let refuses = |a: &Self, b: &Self| a.traits.closed && !b.traits.required.is_subset(&a.traits.declared);
        are_apart(&self.values, &other.values)
            || self.kind == OBJECT && self.schema.first("discriminator").is_some()
            || self.clashes(other).any(needs)
            || refuses(self, other)
            || refuses(other, self)
    }

    /// Whether it allows every value of its JSON type.
    pub fn is_free(&self) -> bool {
        self.types & self.kind == self.kind && self.rivals == 0 && self.schema.has_only(&["type"])
    }

    pub fn describe(&self) -> String {
        self.name
            .and_then(|name| name.rsplit('/').next())
            .map_or_else(|| format!("one kind of {}", noun(self.kind)), code)
    }

    /// How surely `other` is this member in another contract; `None` if its tag says that it is not.
    fn likeness(&self, other: &Self) -> Option<impl Ord + use<>> {
        let (own, others) = (&self.traits, &other.traits);
        let is_tag = |name| [own, others].iter().all(|it| it.fields[name].1.as_ref().is_some_and(|it| it.len() == 1));
        let same_name = self.name.is_some() && self.name == other.name;
        let shared = own.declared.intersection(&others.declared).count();
        let rank = (
            own.spelling == others.spelling,
            same_name,
            self.types & self.kind == other.types & other.kind,
            (
                self.values == other.values,
                self.values.is_some() == other.values.is_some() && !are_apart(&self.values, &other.values),
            ),
            (own.declared == others.declared, shared, own.required == others.required, own.fields == others.fields),
            self.schema.first("format") == other.schema.first("format"),
        );
        (same_name || !self.clashes(other).any(is_tag)).then_some(rank)
    }
}

fn are_apart(a: &Option<BTreeSet<String>>, b: &Option<BTreeSet<String>>) -> bool {
    a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| a.is_disjoint(b))
}

/// The values of `kind` that every `enum` and `const` allows. One of no declared type was meant to be of this one.
fn listed(schema: &Schema<'_>, types: Types, kind: Types) -> Option<BTreeSet<String>> {
    let lists = schema.all("enum").map(|list| Vec::from_iter(items(list)));
    let lists = lists.chain(schema.all("const").map(|only| vec![only]));
    let fits = |own: Types| own & kind & types != 0 || own & (types | NULL) == 0 && kind != NULL;
    let sets = lists.map(|list| BTreeSet::from_iter(list.into_iter().filter(|it| fits(type_of(it))).map(canonical)));
    sets.reduce(|a, b| &a & &b)
}

pub(super) fn noun(kind: Types) -> &'static str {
    match kind {
        NULL => "null",
        BOOLEAN => "boolean",
        TEXT => "text",
        LIST => "list",
        OBJECT => "object",
        CLASH => "two types that contradict each other",
        _ => "number",
    }
}

/// The members of two schemas, side by side. Any pairing finds every break; a good one raises no false alarm.
pub(super) struct Matched<'a> {
    pub kept: Vec<(Member<'a>, Member<'a>)>,
    pub lost: Vec<Member<'a>>,
    pub gained: Vec<Member<'a>>,
}

impl<'a> Matched<'a> {
    pub fn of(mut old: Vec<Member<'a>>, mut new: Vec<Member<'a>>) -> Self {
        if old.len() == 1 && new.len() == 1 {
            return Self { kept: old.into_iter().zip(new).collect(), lost: Vec::new(), gained: Vec::new() };
        }
        // The members of a union have been studied already.
        [&mut old, &mut new].into_iter().filter(|side| side.len() == 1).flatten().for_each(Member::study);
        let mut candidates = Vec::new();
        for (i, before) in old.iter().enumerate() {
            let ranked = new.iter().enumerate().filter_map(|(j, after)| Some((Reverse(before.likeness(after)?), i, j)));
            candidates.extend(ranked);
        }
        candidates.sort();
        let [mut lost, mut gained] = [old, new].map(|side| Vec::from_iter(side.into_iter().map(Some)));
        let mut kept = Vec::new();
        for (_, i, j) in candidates {
            if lost[i].is_some() && gained[j].is_some() {
                kept.extend(lost[i].take().zip(gained[j].take()));
            }
        }
        Self { kept, lost: lost.into_iter().flatten().collect(), gained: gained.into_iter().flatten().collect() }
    }
}
