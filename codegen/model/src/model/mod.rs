//! The one model of an API: resolved, named and sorted. Emitters never see OpenAPI.

mod audience;
mod operation;
mod paging;
mod reply_fields;
mod security;
mod types;

use std::collections::{BTreeMap, BTreeSet};

pub use audience::Audience;
pub use operation::{Body, Input, Location, Operation, Output, Reply, Traits};
pub use paging::{PageStyle, Paging};
pub use security::{Flow, Scheme, Security, SignIn};
pub use types::{Definition, Field, IntegerEnum, Kind, Limits, Member, Shape, Type, Variant};

/// The operations and types of a contract.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Api {
    /// The contract's title.
    pub title: String,
    /// The contract's version.
    pub version: String,
    /// The addresses that are given in full, with each variable at its default.
    pub servers: Vec<String>,
    /// The security schemes, by name.
    pub schemes: BTreeMap<String, Scheme>,
    /// The security of an operation that has none of its own.
    pub security: Security,
    /// What each area is about, by its Rust name.
    pub areas: BTreeMap<String, String>,
    /// The operations by path and method, then the commands of the doors.
    pub operations: Vec<Operation>,
    /// The named types, by Rust name.
    pub types: BTreeMap<String, Type>,
    /// The enums of whole numbers, by Rust name. To all but the SDK they are integers.
    pub integer_enums: BTreeMap<String, IntegerEnum>,
    /// The names of the types whose derived names were too long, by those.
    pub shortened: BTreeMap<String, String>,
    /// The formats that stay text in Rust, though there is a type for them.
    pub text_formats: BTreeSet<String>,
    /// What could not be typed or applied, each with its place.
    pub warnings: Vec<String>,
}

impl Api {
    /// Marks each `DELETE` as destructive. A program asks before those, and few documents say more than the method does.
    pub fn ask_before_deleting(&mut self) {
        for operation in self.operations.iter_mut().filter(|operation| operation.method == "DELETE") {
            operation.traits.destructive = true;
        }
    }

    /// The operation with this `area.method` name or `METHOD /path` route.
    pub fn operation(&self, name: &str) -> Option<&Operation> {
        self.operations.iter().find(|operation| operation.id() == name || operation.route() == name)
    }

    /// The definition that `shape` names, if it names one.
    pub fn definition(&self, shape: &Shape) -> Option<&Definition> {
        match &shape.kind {
            Kind::Named(name) => Some(&self.types.get(name)?.definition),
            _ => None,
        }
    }

    /// The fields of the struct that `shape` names; none for any other shape.
    pub fn fields(&self, shape: &Shape) -> &[Field] {
        match self.definition(shape) {
            Some(Definition::Struct { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// The names of the types that `roots` mention, directly or through other types.
    pub fn reachable<'a>(&'a self, roots: impl IntoIterator<Item = &'a Shape>) -> BTreeSet<&'a str> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(shape) = pending.pop() {
            match &shape.kind {
                Kind::List(item) | Kind::Map(item) => pending.push(item),
                Kind::Named(name) if found.insert(name.as_str()) => {
                    pending.extend(self.types.get(name).into_iter().flat_map(|named| named.definition.shapes()));
                }
                _ => {}
            }
        }
        found
    }

    /// Works out, for each type, whether it is ever sent and who may see it.
    pub fn classify_types(&mut self) {
        let owned = |names: BTreeSet<&str>| names.into_iter().map(String::from).collect::<BTreeSet<_>>();
        let used_by = |audience| {
            let declared: Vec<_> = (self.types.values().filter(|named| named.audience == audience))
                .map(|named| Shape::of(Kind::Named(named.name.clone())))
                .collect();
            let operations = self.operations.iter().filter(|operation| operation.audience == audience);
            let used = operations.flat_map(|operation| operation.sent().chain(operation.received()));
            owned(self.reachable(used.chain(&declared)))
        };
        let (public, internal) = (used_by(Audience::Public), used_by(Audience::Internal));
        let sent = owned(self.reachable(self.operations.iter().flat_map(Operation::sent)));
        for (name, named) in &mut self.types {
            named.sent = sent.contains(name);
            if public.contains(name) {
                named.audience = Audience::Public;
            } else if internal.contains(name) {
                named.audience = Audience::Internal;
            }
        }
    }
}
