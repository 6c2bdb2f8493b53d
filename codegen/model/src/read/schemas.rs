//! Turns schemas into shapes and named types.
//!
//! A struct or union gets its name when first met and its body later, from a queue, so cycles need
//! no special case and long chains of references use no stack.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    sync::LazyLock,
};

use serde_json::Value;

use super::{
    Names,
    lower::{self, Node, Payload, Schema},
    media, pointer_segment,
    type_names::TypeNames,
    unions,
};
use crate::{
    ident::{self, Scope},
    model::{Api, Audience, Definition, Field, IntegerEnum, Kind, Member, Shape, Type, Variant},
};

const MAX_ALIAS_DEPTH: usize = 128;

/// Where a schema stands, and what to call it if it needs a name.
#[derive(Clone)]
pub(super) struct Site {
    pub name: String,
    pub pointer: String,
    /// `name` belongs to a component and is already claimed.
    claimed: bool,
}

impl Site {
    pub fn new(name: String, pointer: String) -> Self {
        Self { name, pointer, claimed: false }
    }

    pub fn child(&self, name: &str, step: &str) -> Self {
        Self::new(format!("{}{name}", self.name), format!("{}/{step}", self.pointer))
    }
}

pub(super) struct Reader<'a> {
    names: &'a Names,
    components: BTreeMap<&'a str, (&'a Node<'a>, String)>,
    type_names: TypeNames<'a>,
    /// By address; `None` while a schema is being read.
    seen: HashMap<*const Schema<'a>, Option<Shape>>,
    depth: usize,
    queue: VecDeque<(&'a Schema<'a>, Site)>,
    pub types: BTreeMap<String, Type>,
    /// The wire names of each struct's fields, as the document orders them.
    orders: HashMap<String, Vec<&'a str>>,
    integer_enums: BTreeMap<String, IntegerEnum>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(all: &'a BTreeMap<String, Node<'a>>, names: &'a Names) -> Self {
        let mut type_names = TypeNames::new(names, all.keys());
        let named = |(key, node): (&'a String, _)| {
            // The lowering ends the keys that it makes up with a `#`.
            let name = if key.ends_with('#') { type_names.derived(key) } else { type_names.given(key) };
            (key.as_str(), (node, name))
        };
        let components = all.iter().map(named).collect();
        let mut reader = Self {
            names,
            components,
            type_names,
            seen: HashMap::new(),
            depth: 0,
            queue: VecDeque::new(),
            types: BTreeMap::new(),
            orders: HashMap::new(),
            integer_enums: BTreeMap::new(),
            warnings: Vec::new(),
        };
        all.keys().for_each(|key| _ = reader.component(key));
        reader.drain();
        reader
    }

    pub fn finish(mut self, api: &mut Api) {
        self.drain();
        unions::infer_tags(&mut self.types);
        (api.types, api.integer_enums) = (self.types, self.integer_enums);
        api.shortened = self.type_names.shortened;
        api.warnings.extend(self.warnings);
    }

    /// Gives the body of a webhook or callback a type, which is public though no operation uses it.
    pub fn payload(&mut self, Payload { name, schema, at }: &'a Payload<'a>) {
        self.drain();
        let mut shape = self.shape(schema, &Site::new(ident::camel(&format!("{name} payload")), at.clone()));
        self.drain();
        while let Kind::List(inner) | Kind::Map(inner) = shape.kind {
            shape = *inner;
        }
        if let Kind::Named(key) = &shape.kind
            && let Some(named) = self.types.get_mut(key).filter(|named| named.audience != Audience::Public)
        {
            named.audience = Audience::Public;
            named.docs = format!("What `{name}` delivers.\n\n{}", named.docs).trim_end().into();
        }
    }

    /// Whether a body is JSON. Its schema counts too: a file is not, and `*/*` may be.
    pub fn is_json(&self, media_type: &str, schema: &'a Node<'a>) -> bool {
        let schema = self.resolve(schema);
        let is_string = schema.type_name == Some("string");
        match media::essence(media_type) {
            "*/*" | "application/*" => schema.is_typed() && !is_string,
            _ => media::is_json(media_type) && !(is_string && schema.limits.format.as_deref() == Some("binary")),
        }
    }

    pub fn is_text(&self, schema: &'a Node<'a>) -> bool {
        let schema = self.resolve(schema);
        schema.type_name == Some("string") && !matches!(schema.limits.format.as_deref(), Some("binary" | "byte"))
    }

    /// Where the document has this field of the struct that `owner` names.
    pub fn position(&self, owner: &Shape, field: &str) -> Option<usize> {
        let Kind::Named(owner) = &owner.kind else { return None };
        self.orders.get(owner)?.iter().position(|name| *name == field)
    }

    /// Defines every type that has been named so far.
    pub fn drain(&mut self) {
        while let Some((schema, site)) = self.queue.pop_front() {
            let definition = if self.properties(schema).is_empty() {
                self.union(schema, &site)
            } else {
                self.structure(schema, &site)
            };
            self.define(schema, &site, definition);
        }
    }

    pub fn shape(&mut self, node: &'a Node<'a>, site: &Site) -> Shape {
        if self.depth >= MAX_ALIAS_DEPTH {
            return self.untyped(site, "its references go round in a circle or nest too deep");
        }
        self.depth += 1;
        let shape = match node {
            Node::Component(key) => self.component(key),
            Node::Inline(schema) => match self.seen.get(&(&**schema as *const _)) {
                Some(Some(shape)) => shape.clone(),
                Some(None) => self.untyped(site, "it contains itself without being an object"),
                None => {
                    self.seen.insert(&**schema, None);
                    let shape = self.first_reading(schema, site);
                    self.seen.insert(&**schema, Some(shape.clone()));
                    shape
                }
            },
        };
        self.depth -= 1;
        shape
    }

    fn component(&mut self, key: &str) -> Shape {
        let (node, name) = self.components[key].clone();
        let pointer = format!("#/components/schemas/{}", pointer_segment(key));
        self.shape(node, &Site { name, pointer, claimed: true })
    }

    fn first_reading(&mut self, schema: &'a Schema<'a>, site: &Site) -> Shape {
        let typed = |nodes: &'a [Node<'a>]| Vec::from_iter(nodes.iter().filter(|node| self.resolve(node).is_typed()));
        let (parts, members) = (typed(&schema.all_of), typed(&schema.either));
        let nulls = schema.either.iter().filter(|member| self.resolve(member).is_null).count();
        // An `allOf` that requires more of an object is a new object, though it adds no field.
        let rules = schema.all_of.iter().map(|part| self.resolve(part)).filter(|part| !part.is_typed());
        let stricter = rules.chain([schema]).any(|rule| !rule.required.is_empty());
        let mut shape = if let Some(reason) = &schema.untyped {
            self.untyped(site, reason)
        } else if let ([only], true) = (&parts[..], schema.properties.is_empty() && !stricter) {
            self.shape(only, site)
        } else if !self.properties(schema).is_empty() {
            self.enqueue(schema, site)
        } else if let Some(values) = schema.strings() {
            self.enumeration(schema, &values, site)
        } else if let Some(first) = parts.first() {
            self.shape(first, site)
        } else if members.is_empty() || members.len() + nulls < schema.either.len() {
            match self.plain(schema, site) {
                Shape { kind: Kind::Any, .. } if !members.is_empty() => {
                    self.untyped(site, "one of its members can be any value")
                }
                plain => plain,
            }
        } else if let [only] = members[..] {
            self.shape(only, site)
        } else {
            self.several(schema, &members, site)
        };
        if nesting(&shape) > MAX_ALIAS_DEPTH {
            shape = self.untyped(site, "its lists and maps nest too deep");
        }
        shape.nullable |= schema.nullable || nulls > 0;
        shape.default = schema.default.cloned().or(shape.default);
        let rules = schema.all_of.iter().map(|part| self.resolve(part)).chain([schema]);
        shape.limits = rules.fold(shape.limits, |inner, own| lower::both(own.limits.clone(), inner));
        if !matches!(shape.kind, Kind::Named(_)) && !schema.values.is_empty() {
            if matches!(shape.kind, Kind::Integer | Kind::Any) {
                self.integer_enumeration(schema, site, &mut shape);
            }
            shape.limits.values = schema.values.iter().copied().cloned().collect();
        }
        shape
    }

    fn integer_enumeration(&mut self, schema: &Schema<'_>, site: &Site, shape: &mut Shape) {
        let numbers: Option<Vec<_>> = schema.values.iter().map(|value| value.as_i64()).collect();
        let Some(numbers) = numbers.filter(|numbers| numbers.len() > 1) else { return };
        let (mut scope, mut seen) = (Scope::reserving(&["Unrecognized"]), BTreeSet::new());
        let variant = |(index, number): (usize, i64)| {
            (
                scope.claim(ident::camel(
                    schema.value_names.get(index).and_then(Value::as_str).unwrap_or(&number.to_string()),
                )),
                number,
            )
        };
        let variants =
            numbers.into_iter().enumerate().filter(|(_, number)| seen.insert(*number)).map(variant).collect();
        let (name, docs) = (self.claim(site).name, schema.description.unwrap_or_default().into());
        (shape.kind, shape.integer_enum) = (Kind::Integer, Some(name.clone()));
        self.integer_enums.insert(name, IntegerEnum { docs, variants });
    }

    fn plain(&mut self, schema: &'a Schema<'a>, site: &Site) -> Shape {
        let implied = schema.items.as_ref().map(|_| "array").or(schema.open.map(|_| "object"));
        Shape::of(match schema.type_name.or(implied) {
            Some("string") => Kind::String,
            Some("integer") => Kind::Integer,
            Some("number") => Kind::Number,
            Some("boolean") => Kind::Boolean,
            Some("array") => {
                let item = schema.items.as_ref().map(|item| self.shape(item, &site.child("Item", "items")));
                Kind::List(item.unwrap_or_default().into())
            }
            Some("object") => {
                let site = site.child("Value", "additionalProperties");
                Kind::Map(schema.additional.as_ref().map(|value| self.shape(value, &site)).unwrap_or_default().into())
            }
            Some(unknown) => return self.untyped(site, &format!("{unknown:?} is not a JSON type")),
            None => Kind::Any,
        })
    }

    /// A union of strings is an enum or plain text; any other needs a type of its own.
    fn several(&mut self, schema: &'a Schema<'a>, members: &[&'a Node<'a>], site: &Site) -> Shape {
        let all: Vec<_> = members.iter().map(|member| self.resolve(member)).collect();
        let nullable = all.iter().any(|member| member.nullable);
        if let Some(lists) = all.iter().map(|member| member.strings()).collect::<Option<Vec<_>>>() {
            Shape { nullable, ..self.enumeration(schema, &lists.concat(), site) }
        } else if all.iter().all(|member| member.type_name == Some("string") || member.strings().is_some()) {
            Shape { nullable, ..Shape::of(Kind::String) }
        } else {
            self.enqueue(schema, site)
        }
    }

    fn enumeration(&mut self, schema: &Schema<'_>, values: &[&str], site: &Site) -> Shape {
        // Names are claimed in sorted order, so that reordering the values renames nothing.
        let mut scope = Scope::reserving(&["Unrecognized"]);
        let mut idents: BTreeMap<_, _> =
            BTreeSet::from_iter(values).into_iter().map(|&value| (value, scope.claim(ident::camel(value)))).collect();
        let variant = |value: &&str| Some(Variant { ident: idents.remove(*value)?, value: (*value).into() });
        let definition = Definition::Enum(values.iter().filter_map(variant).collect());
        let site = self.claim(site);
        self.define(schema, &site, definition);
        Shape::of(Kind::Named(site.name))
    }

    fn structure(&mut self, schema: &'a Schema<'a>, site: &Site) -> Definition {
        let required: BTreeSet<_> = self.parts(schema).iter().flat_map(|part| &part.required).copied().collect();
        let mut scope = Scope::reserving(&["new", "extra"]);
        let mut fields = Vec::new();
        // Any part may mark a field, also one that leaves its type to another.
        let marked = |mark: fn(&Schema<'_>) -> bool| -> BTreeSet<_> {
            let declared = self.parts(schema).into_iter().flat_map(|part| &part.properties);
            let mut names = BTreeSet::new();
            for (name, node) in declared.rev() {
                if self.is_marked(node, mark) {
                    names.insert(*name);
                } else if self.resolve(node).is_typed() {
                    names.remove(name);
                }
            }
            names
        };
        let (read_only, write_only) = (marked(|it| it.read_only), marked(|it| it.write_only));
        for (name, node) in self.properties(schema) {
            let site = site.child(&ident::camel(name), &format!("properties/{}", pointer_segment(name)));
            fields.push(Field {
                name: name.into(),
                ident: scope.claim(ident::snake(name)),
                docs: self.docs(node),
                required: required.contains(name),
                read_only: read_only.contains(name),
                write_only: write_only.contains(name),
                shape: self.shape(node, &site),
            });
        }
        let closed = schema.open == Some(false);
        let order: Vec<_> = self.parts(schema).iter().rev().flat_map(|part| &part.properties).map(|it| it.0).collect();
        let mut needed: Vec<_> = fields.iter().filter(|field| field.required && !field.shape.nullable).collect();
        // `new` fills in a constant by itself.
        let is_constant = |field: &Field| match &field.shape.kind {
            Kind::Named(name) => self.types.get(name).is_some_and(|named| named.definition.constant().is_some()),
            _ => false,
        };
        needed.retain(|field| !field.read_only && !is_constant(field));
        needed.sort_by_key(|field| order.iter().position(|name| *name == field.name));
        let needed = needed.into_iter().map(|field| field.ident.clone()).collect();
        let arguments = self.names.constructor(&site.name, &fields, needed);
        self.orders.insert(site.name.clone(), order);
        Definition::Struct { fields, arguments, closed }
    }

    fn union(&mut self, schema: &'a Schema<'a>, site: &Site) -> Definition {
        let discriminator = schema.discriminator.as_ref();
        let mut scope = Scope::reserving(&["Unrecognized"]);
        let mut members: Vec<Member> = Vec::new();
        for (index, node) in schema.either.iter().enumerate() {
            if self.resolve(node).is_null {
                continue;
            }
            let title = self.resolve(node).title;
            let label = title.map_or_else(|| format!("Variant{}", index + 1), ident::camel);
            let site = site.child(&label, &format!("oneOf/{index}"));
            let shape = self.shape(node, &site);
            let tags = match (node, discriminator) {
                (Node::Component(key), Some(discriminator)) => unions::declared_tags(discriminator, key),
                _ => Vec::new(),
            };
            let ident = match &shape.kind {
                Kind::Named(name) if *name == site.name => label,
                other => unions::variant_name(other),
            };
            if members.iter().all(|member| member.shape != shape) {
                members.push(Member { ident: scope.claim(ident), shape, tags });
            }
        }
        Definition::Union { members, tag: discriminator.map(|discriminator| discriminator.property.into()) }
    }

    /// The type of a reply that has one of these shapes, depending on its status or media type.
    pub fn either(&mut self, shapes: &[Shape], site: &Site) -> Shape {
        if shapes.iter().any(|shape| shape.kind == Kind::Any) {
            return self.untyped(site, "its replies have different types");
        }
        let members = unions::of_replies(shapes, &site.name);
        let (name, definition) = (self.claim(site).name, Definition::Union { members, tag: None });
        let named =
            Type { name: name.clone(), docs: String::new(), definition, audience: Audience::Private, sent: false };
        self.types.insert(name.clone(), named);
        Shape::of(Kind::Named(name))
    }

    /// The properties of `schema` and of all that it extends; a later typed one wins.
    fn properties(&self, schema: &'a Schema<'a>) -> BTreeMap<&'a str, &'a Node<'a>> {
        let mut merged = BTreeMap::new();
        for (name, node) in self.parts(schema).into_iter().rev().flat_map(|part| &part.properties) {
            if !merged.contains_key(name) || self.resolve(node).is_typed() {
                merged.insert(*name, node);
            }
        }
        merged
    }

    /// `schema` and everything in its `allOf`, at any depth, most specific first.
    fn parts(&self, schema: &'a Schema<'a>) -> Vec<&'a Schema<'a>> {
        let (mut parts, mut visited, mut pending) = (Vec::new(), BTreeSet::new(), vec![schema]);
        while let Some(schema) = pending.pop() {
            if visited.insert(schema as *const Schema<'_>) {
                pending.extend(schema.all_of.iter().map(|part| self.resolve(part)));
                parts.push(schema);
            }
        }
        parts
    }

    /// Whether `node` has a mark, or only wraps a schema that has: a reference with a remark beside it, or with `null`.
    fn is_marked(&self, node: &'a Node<'a>, mark: fn(&Schema<'_>) -> bool) -> bool {
        let mut schema = self.resolve(node);
        for _ in 0..MAX_ALIAS_DEPTH {
            let within = schema.all_of.iter().chain(&schema.either).map(|part| self.resolve(part));
            let typed: Vec<_> = within.filter(|part| part.is_typed()).collect();
            let mut rules = schema.all_of.iter().map(|part| self.resolve(part)).filter(|part| !part.is_typed());
            match typed[..] {
                _ if mark(schema) || rules.any(mark) => return true,
                [only] if schema.properties.is_empty() => schema = only,
                _ => break,
            }
        }
        false
    }

    pub fn docs(&self, node: &'a Node<'a>) -> String {
        self.resolve(node).description.unwrap_or_default().into()
    }

    /// The schema that `node` is or names. Names that go round in a circle name any value.
    fn resolve(&self, mut node: &'a Node<'a>) -> &'a Schema<'a> {
        static ANY: LazyLock<Schema<'static>> = LazyLock::new(Schema::default);
        for _ in 0..MAX_ALIAS_DEPTH {
            match node {
                Node::Inline(schema) => return schema,
                Node::Component(key) => node = self.components[&**key].0,
            }
        }
        &ANY
    }

    fn enqueue(&mut self, schema: &'a Schema<'a>, site: &Site) -> Shape {
        let site = self.claim(site);
        let shape = Shape::of(Kind::Named(site.name.clone()));
        self.queue.push_back((schema, site));
        shape
    }

    fn claim(&mut self, site: &Site) -> Site {
        let name = if site.claimed { site.name.clone() } else { self.type_names.derived(&site.name) };
        Site { name, ..site.clone() }
    }

    fn define(&mut self, schema: &Schema<'_>, site: &Site, definition: Definition) {
        // An inline type is as visible as whatever uses it, which `classify_types` works out.
        let is_component = site.pointer.starts_with("#/components/") && site.pointer.matches('/').count() == 3;
        let audience = if is_component && !schema.private { Audience::Public } else { Audience::Private };
        let docs = schema.description.unwrap_or_default().into();
        self.types.insert(site.name.clone(), Type { name: site.name.clone(), docs, definition, audience, sent: false });
    }

    fn untyped(&mut self, site: &Site, reason: &str) -> Shape {
        self.warnings.push(format!("{}: left untyped, because {reason}", site.pointer));
        Shape::default()
    }
}

/// How many lists and maps lie within each other. References can chain them past any limit on the document.
fn nesting(shape: &Shape) -> usize {
    match &shape.kind {
        Kind::List(inner) | Kind::Map(inner) => 1 + nesting(inner),
        _ => 0,
    }
}
