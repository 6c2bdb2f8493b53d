//! Sees every shape as a union, and finds which member of the new one stands for each of the old.

use std::{cmp::Reverse, collections::BTreeSet};

use super::report::code;
use crate::model::{Api, Definition, Field, Kind, Shape};

/// The JSON type of a member.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum JsonType {
    Any,
    Boolean,
    Integer,
    Number,
    String,
    List,
    Object,
}

/// A shape that is not itself a union.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub api: &'a Api,
    pub shape: &'a Shape,
    tags: &'a [String],
}

impl<'a> Member<'a> {
    pub fn json_type(self) -> JsonType {
        match (&self.shape.kind, self.definition()) {
            (Kind::Any, _) => JsonType::Any,
            (Kind::Boolean, _) => JsonType::Boolean,
            (Kind::Integer, _) => JsonType::Integer,
            (Kind::Number, _) => JsonType::Number,
            (Kind::String, _) | (_, Some(Definition::Enum(_))) => JsonType::String,
            (Kind::List(_), _) => JsonType::List,
            _ => JsonType::Object,
        }
    }

    pub fn definition(self) -> Option<&'a Definition> {
        self.api.definition(self.shape)
    }

    pub fn fields(self) -> &'a [Field] {
        self.api.fields(self.shape)
    }

    pub fn name(self) -> Option<&'a str> {
        match &self.shape.kind {
            Kind::Named(name) => Some(name),
            _ => None,
        }
    }

    pub fn describe(self) -> String {
        let words = match self.json_type() {
            JsonType::Any => "any value",
            JsonType::Boolean => "a boolean",
            JsonType::Integer => "a whole number",
            JsonType::Number => "any number",
            JsonType::String => "text",
            JsonType::List => "a list",
            JsonType::Object => "an object",
        };
        self.name().map_or_else(|| words.into(), code)
    }

    /// How surely `other` is this member in another contract; `None` if it cannot be.
    fn likeness(self, other: Self) -> Option<impl Ord> {
        let types = [self.json_type(), other.json_type()];
        let numeric = types.iter().all(|each| matches!(each, JsonType::Integer | JsonType::Number));
        let same_tag = self.tags.iter().any(|tag| other.tags.contains(tag));
        let tags_differ = !same_tag && !self.tags.is_empty() && !other.tags.is_empty();
        let (own, others) = (self.fields(), other.fields());
        let shared = own.iter().filter(|field| others.binary_search_by_key(&&field.name, |f| &f.name).is_ok()).count();
        let same_fields = shared == own.len().max(others.len());
        let rank = (types[0] == types[1], same_tag, same_fields, self.shape == other.shape, shared);
        ((types[0] == types[1] || numeric) && !tags_differ).then_some(rank)
    }
}

/// What a shape can be.
pub(super) struct Members<'a> {
    pub all: Vec<Member<'a>>,
    pub nullable: bool,
}

impl<'a> Members<'a> {
    pub fn of(api: &'a Api, shape: &'a Shape) -> Self {
        let mut found = Self { all: Vec::new(), nullable: false };
        let (mut opened, mut pending) = (BTreeSet::new(), vec![Member { api, shape, tags: &[] }]);
        while let Some(member) = pending.pop() {
            found.nullable |= member.shape.nullable;
            match member.definition() {
                Some(Definition::Union { members, .. }) if opened.insert(member.name()) => {
                    pending.extend(members.iter().rev().map(|inner| Member {
                        api,
                        shape: &inner.shape,
                        tags: &inner.tags,
                    }));
                }
                Some(Definition::Union { .. }) => {}
                _ => found.all.push(member),
            }
        }
        found
    }

    pub fn has(&self, json_type: JsonType) -> bool {
        self.all.iter().any(|member| member.json_type() == json_type)
    }
}

/// The members of two shapes, side by side.
pub(super) struct Matched<'a> {
    pub kept: Vec<(Member<'a>, Member<'a>)>,
    pub lost: Vec<Member<'a>>,
    pub gained: Vec<Member<'a>>,
}

impl<'a> Matched<'a> {
    pub fn of(old: &Members<'a>, new: &Members<'a>) -> Self {
        let mut candidates = Vec::new();
        for (i, before) in old.all.iter().enumerate() {
            let ranked =
                new.all.iter().enumerate().filter_map(|(j, after)| Some((Reverse(before.likeness(*after)?), i, j)));
            candidates.extend(ranked);
        }
        candidates.sort();
        let unmatched = |members: &Members<'a>| members.all.iter().copied().map(Some).collect::<Vec<_>>();
        let (mut lost, mut gained, mut kept) = (unmatched(old), unmatched(new), Vec::new());
        for (_, i, j) in candidates {
            if lost[i].is_some() && gained[j].is_some() {
                kept.extend(lost[i].take().zip(gained[j].take()));
            }
        }
        Self { kept, lost: lost.into_iter().flatten().collect(), gained: gained.into_iter().flatten().collect() }
    }
}
