//! Reads what the generator uses of a document into one spelling, whichever version of OpenAPI wrote it.
//!
//! References to anything but a schema are followed, and a schema that is referred to from outside `components/schemas`
//! becomes a component. A fault is noted and passed over, so that one run names them all.

mod limits;
mod operations;
mod schemas;
mod webhooks;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

pub(super) use limits::both;
pub(super) use operations::{Media, Parameter, Source};
pub(super) use schemas::{Discriminator, Node, Schema};
pub(super) use webhooks::Payload;

use super::{BUNDLED, pointer_segment};

const MAX_DEPTH: usize = 128;
const SCHEMAS: &str = "#/components/schemas/";

/// The operations and schemas of a document.
pub(super) struct Document<'a> {
    pub operations: Vec<Source<'a>>,
    pub components: BTreeMap<String, Node<'a>>,
    pub payloads: Vec<Payload<'a>>,
    /// What is wrong with it, each with its place.
    pub faults: Vec<String>,
    /// What is right, and still left out.
    pub warnings: Vec<String>,
}

pub(super) fn document(root: &Value) -> Document<'_> {
    let mut lowering = Lowering { root, ..Lowering::default() };
    let (mut operations, mut components) = (Vec::new(), BTreeMap::new());
    for (path, item) in lowering.entries(&root["paths"], "#/paths").filter(|(path, _)| !path.starts_with("x-")) {
        operations.extend(lowering.path_item(path, item, &format!("#/paths/{}", pointer_segment(path))));
    }
    for (name, schema) in lowering.written_entries(&root["components"]["schemas"], "#/components/schemas") {
        components.insert(name.clone(), lowering.schema(schema, &format!("{SCHEMAS}{}", pointer_segment(name)), 0));
    }
    let payloads = lowering.payloads(&operations);
    while let Some((name, schema, at)) = lowering.pending.pop() {
        components.insert(name, lowering.schema(schema, &at, 0));
    }
    Document { operations, components, payloads, faults: lowering.faults, warnings: lowering.warnings }
}

/// Text, or a number as YAML reads an unquoted version. Anything else is empty.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map(Into::into).or_else(|| value.as_number().map(ToString::to_string)).unwrap_or_default()
}

#[derive(Default)]
struct Lowering<'a> {
    root: &'a Value,
    /// The component name given to each schema that stands elsewhere, by its address.
    moved: HashMap<*const Value, String>,
    keys: HashSet<String>,
    pending: Vec<(String, &'a Value, String)>,
    faults: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Lowering<'a> {
    fn fault(&mut self, at: &str, problem: impl std::fmt::Display) {
        self.faults.push(format!("{at}: {problem}"));
    }

    fn reference(&mut self, reference: &'a str, at: &str) -> Node<'a> {
        if !reference.starts_with("#/") {
            return Node::untyped(format!("the reference {reference:?} leads outside the document"));
        }
        let Some(target) = self.target(reference, at) else { return Node::any() };
        Node::Component(match unescape(reference).strip_prefix(SCHEMAS) {
            Some(name) if !name.contains('/') && self.root["components"]["schemas"].is_object() => {
                name.replace("~1", "/").replace("~0", "~")
            }
            _ if reference.starts_with(&format!("#/{BUNDLED}/")) && reference.matches('/').count() == 2 => {
                self.moved(target, reference.rsplit('/').next().unwrap_or_default(), reference)
            }
            _ => self.moved(target, &words(reference), reference),
        })
    }

    /// The key of `schema` among the components, where it is put on first sight under these words.
    fn moved(&mut self, schema: &'a Value, words: &str, at: &str) -> String {
        let key = self.moved.entry(schema).or_insert_with(|| {
            // The tail keeps the key apart from every other one, and spells as nothing.
            let mut key = format!("{words} #");
            while self.root["components"]["schemas"].get(&key).is_some() || !self.keys.insert(key.clone()) {
                key.push('#');
            }
            self.pending.push((key.clone(), schema, at.into()));
            key
        });
        key.clone()
    }

    /// Follows `$ref` from a path item, parameter, body or response to the thing itself.
    fn follow(&mut self, mut value: &'a Value, at: &str) -> Option<&'a Value> {
        for _ in 0..MAX_DEPTH {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference, at)?,
                None => return Some(value),
            }
        }
        self.fault(at, "its references go round in a circle");
        None
    }

    fn target(&mut self, reference: &str, at: &str) -> Option<&'a Value> {
        let found = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(&unescape(pointer)));
        if found.is_none() {
            self.fault(at, format_args!("the reference {reference:?} leads to nothing in this document"));
        }
        found
    }

    /// The entries of a map. The standard lets no reference stand for a whole one, and documents have them anyway.
    fn entries(&mut self, value: &'a Value, at: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let value = self.follow(value, at).unwrap_or(&Value::Null);
        self.written_entries(value, at)
    }

    fn written_entries(
        &mut self,
        value: &'a Value,
        at: &str,
    ) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        if !value.is_object() && !value.is_null() {
            self.fault(at, "expected an object");
        }
        value.as_object().into_iter().flatten()
    }
}

/// What to call the schema that `reference` points at.
fn words(reference: &str) -> String {
    let words = reference.split('/').filter(|word| !["#", "components", "schemas", "properties"].contains(word));
    words.collect::<Vec<_>>().join(" ")
}

fn unescape(fragment: &str) -> String {
    percent_encoding::percent_decode_str(fragment).decode_utf8_lossy().into()
}
