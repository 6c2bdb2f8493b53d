//! A document as the wire's rules read it: its references followed, and its wording set aside.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::read::pointer_segment;

/// How often a reference may lead straight to another.
const MAX_STEPS: usize = 128;
/// The keys that only explain.
const WORDING: [&str; 7] = ["title", "summary", "description", "example", "examples", "externalDocs", "$comment"];
/// The keys whose own keys are names that the API chose, and no keywords.
const NAMING: [&str; 6] = ["properties", "patternProperties", "dependentSchemas", "headers", "parameters", "mapping"];

pub(super) struct Document<'a> {
    pub root: &'a Value,
    /// What a reference may name other than by a pointer from the root.
    anchors: HashMap<String, Vec<&'a Value>>,
}

impl<'a> Document<'a> {
    pub fn of(root: &'a Value) -> Self {
        let (mut anchors, mut pending) = (HashMap::<_, Vec<_>>::new(), vec![root]);
        while let Some(value) = pending.pop() {
            pending.extend(items(value));
            for (key, inner) in entries(value) {
                match (key, inner) {
                    ("$anchor" | "$dynamicAnchor", Value::String(name)) => {
                        anchors.entry(format!("#{name}")).or_default().push(value)
                    }
                    ("$id", Value::String(id)) => anchors.entry(id.clone()).or_default().push(value),
                    ("$defs" | "definitions", _) => entries(inner).for_each(|(name, schema)| {
                        anchors.entry(format!("#/{key}/{}", pointer_segment(name))).or_default().push(schema)
                    }),
                    _ => {}
                }
                pending.push(inner);
            }
        }
        Self { root, anchors }
    }

    /// What `reference` names. Where several schemas claim the name, all count, so that a change to any is seen.
    pub fn targets(&self, reference: &str) -> Vec<&'a Value> {
        let pointer = reference.strip_prefix('#').map(|it| percent_decode_str(it).decode_utf8_lossy());
        match pointer.and_then(|pointer| self.root.pointer(&pointer)) {
            Some(target) => vec![target],
            None => self.anchors.get(reference).cloned().unwrap_or_default(),
        }
    }

    /// The object that `value` is or refers to. A reference that leads nowhere is given back.
    pub fn follow(&self, value: &'a Value) -> &'a Value {
        let target = |from: &&'a Value| self.targets(from["$ref"].as_str()?).pop();
        std::iter::successors(Some(value), target).take(MAX_STEPS).last().unwrap_or(value)
    }

    /// A hash of `value` and of all that it refers to, less wording. Equal hashes have one meaning.
    pub fn meaning(&self, value: &'a Value) -> u64 {
        let (mut sum, mut seen, mut pending) = (0_u64, HashSet::new(), vec![(value, "")]);
        while let Some((value, name)) = pending.pop() {
            let mut references = Vec::new();
            sum = sum.wrapping_add(hash((name, unworded(value, false, &mut references))));
            for reference in references.into_iter().filter(|reference| seen.insert(*reference)) {
                pending.extend(self.targets(reference).into_iter().map(|target| (target, reference)));
            }
        }
        sum
    }
}

fn unworded<'a>(value: &'a Value, of_names: bool, references: &mut Vec<&'a str>) -> u64 {
    references.extend(["$ref", "$dynamicRef"].iter().filter_map(|key| value[key].as_str()));
    match value {
        Value::Object(_) => {
            let entry = |(key, inner): (&str, &'a Value)| match key {
                "const" | "enum" | "default" if !of_names => hash((key, canonical(inner))),
                _ => hash((key, unworded(inner, !of_names && NAMING.contains(&key), references))),
            };
            entries(value).filter(|(key, _)| of_names || !is_remark(key)).map(entry).fold(1, u64::wrapping_add)
        }
        Value::Array(items) => hash(Vec::from_iter(items.iter().map(|item| unworded(item, false, references)))),
        scalar => hash(canonical(scalar)),
    }
}

/// A hash of one keyword as it is written, less wording.
pub(super) fn spelling(key: &str, value: &Value) -> u64 {
    hash((key, unworded(value, NAMING.contains(&key), &mut Vec::new())))
}

pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Whether a key is wording or an extension. The extensions that mean something have rules of their own.
pub(super) fn is_remark(key: &str) -> bool {
    WORDING.contains(&key) || key.starts_with("x-")
}

/// A value as JSON that is the same for any order of keys, and for `1` and `1.0`.
pub(super) fn canonical(value: &Value) -> String {
    match value {
        Value::Object(_) => {
            let fields = entries(value).map(|(key, inner)| format!("{}:{}", Value::from(key), canonical(inner)));
            format!("{{{}}}", Vec::from_iter(BTreeSet::from_iter(fields)).join(","))
        }
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(canonical)).join(",")),
        _ => value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.to_string(), |number| number.to_string()),
    }
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, inner)| (key.as_str(), inner))
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).filter_map(Value::as_str)
}

/// Each key of either side, with what each side has under it.
pub(super) fn side_by_side<K: Ord, T>(
    old: impl IntoIterator<Item = (K, T)>,
    new: impl IntoIterator<Item = (K, T)>,
) -> impl Iterator<Item = (K, Option<T>, Option<T>)> {
    let mut both = std::collections::BTreeMap::<K, (Option<T>, Option<T>)>::new();
    old.into_iter().for_each(|(key, was)| both.entry(key).or_insert((None, None)).0 = Some(was));
    new.into_iter().for_each(|(key, is)| both.entry(key).or_insert((None, None)).1 = Some(is));
    both.into_iter().map(|(key, (was, is))| (key, was, is))
}

/// An object of a document that is no schema, such as an operation, a parameter or a reply.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub document: &'a Document<'a>,
    pub value: &'a Value,
}

impl<'a> Node<'a> {
    pub fn root(document: &'a Document<'a>) -> Self {
        Self { document, value: document.root }
    }

    fn with(self, value: &'a Value) -> Self {
        Self { value: self.document.follow(value), ..self }
    }

    pub fn get(self, key: &str) -> Self {
        self.with(&self.value[key])
    }

    pub fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        entries(self.value).map(move |(key, value)| (key, self.with(value)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        items(self.value).map(move |value| self.with(value))
    }

    pub fn text(self, key: &str) -> &'a str {
        self.value[key].as_str().unwrap_or_default()
    }

    pub fn is(self, key: &str) -> bool {
        self.value[key] == true || self.value[key] == "true"
    }
}
