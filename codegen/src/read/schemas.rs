//! Turns schemas into shapes and named types.
//!
//! A struct or union gets its name when first met and its body later, from a queue, so cycles need
//! no special case and long chains of references use no stack.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use openapiv3::{AdditionalProperties, OpenAPI, ReferenceOr, Schema};
use serde_json::Value;

use super::{
    Names, PRIVATE,
    facets::{self, Facets, Node},
    lower::{ENUM_NAMES, UNTYPED},
    media, pointer_segment, unions,
};
use crate::{
    ident::{self, Scope},
    model::{Api, Audience, Definition, Field, IntegerEnum, Kind, Member, Shape, Type, Variant},
};

const MAX_ALIAS_DEPTH: usize = 128;
/// Prelude names that generated code relies on.
const RESERVED_TYPES: &[&str] =
    &["Box", "Default", "From", "FromIterator", "Into", "IntoIterator", "Option", "Some", "String", "Vec"];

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
    components: BTreeMap<&'a str, (Node<'a>, String)>,
    scope: Scope,
    /// By address; `None` while a schema is being read.
    seen: HashMap<*const Schema, Option<Shape>>,
    depth: usize,
    queue: VecDeque<(&'a Schema, Site)>,
    pub types: BTreeMap<String, Type>,
    /// The wire names of each struct's fields, as the document orders them.
    orders: HashMap<String, Vec<&'a str>>,
    integer_enums: BTreeMap<String, IntegerEnum>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a OpenAPI, names: &'a Names) -> Self {
        let mut scope = Scope::reserving(RESERVED_TYPES);
        let sorted: BTreeMap<_, _> = document.components.iter().flat_map(|all| &all.schemas).collect();
        let named =
            |(key, schema): (&'a String, _)| (key.as_str(), (Node::from(schema), scope.claim(names.type_name(key))));
        let components: BTreeMap<_, _> = sorted.into_iter().map(named).collect();
        let mut reader = Self {
            names,
            components,
            scope,
            seen: HashMap::new(),
            depth: 0,
            queue: VecDeque::new(),
            types: BTreeMap::new(),
            orders: HashMap::new(),
            integer_enums: BTreeMap::new(),
            warnings: Vec::new(),
        };
        for key in reader.components.keys().copied().collect::<Vec<_>>() {
            reader.shape(Node::Component(key), &Site::new(String::new(), String::new()));
        }
        reader.drain();
        reader
    }

    pub fn finish(mut self, api: &mut Api) {
        self.drain();
        unions::infer_tags(&mut self.types);
        (api.types, api.integer_enums) = (self.types, self.integer_enums);
        api.warnings.extend(self.warnings);
    }

    /// Whether a body is JSON. Its schema counts too: a file is not, and `*/*` may be.
    pub fn is_json(&self, media_type: &str, schema: Option<&'a ReferenceOr<Schema>>) -> bool {
        let facets = schema.map(|schema| self.facets(schema.into())).unwrap_or_default();
        let is_string = facets.type_name == Some("string");
        match media::essence(media_type) {
            "*/*" | "application/*" => facets.is_typed() && !is_string,
            _ => media::is_json(media_type) && !(is_string && facets.limits.format.as_deref() == Some("binary")),
        }
    }

    pub fn is_text(&self, schema: &'a ReferenceOr<Schema>) -> bool {
        let facets = self.facets(schema.into());
        facets.type_name == Some("string") && !matches!(facets.limits.format.as_deref(), Some("binary" | "byte"))
    }

    /// Where the document has this field of the struct that `owner` names.
    pub fn position(&self, owner: &Shape, field: &str) -> Option<usize> {
        let Kind::Named(owner) = &owner.kind else { return None };
        self.orders.get(owner)?.iter().position(|name| *name == field)
    }

    /// Defines every type that has been named so far.
    pub fn drain(&mut self) {
        while let Some((schema, site)) = self.queue.pop_front() {
            let facets = Facets::of(schema);
            let definition = if self.properties(schema).is_empty() {
                self.union(schema, &facets, &site)
            } else {
                self.structure(schema, &site)
            };
            self.define(schema, &site, definition);
        }
    }

    pub fn shape(&mut self, node: Node<'a>, site: &Site) -> Shape {
        if self.depth >= MAX_ALIAS_DEPTH {
            return self.untyped(site, "its references go round in a circle or nest too deep");
        }
        self.depth += 1;
        let shape = match node {
            Node::Component(key) => {
                let (node, name) = self.components[key].clone();
                let pointer = format!("#/components/schemas/{}", pointer_segment(key));
                self.shape(node, &Site { name, pointer, claimed: true })
            }
            Node::Inline(schema) => match self.seen.get(&(schema as *const _)) {
                Some(Some(shape)) => shape.clone(),
                Some(None) => self.untyped(site, "it contains itself without being an object"),
                None => {
                    self.seen.insert(schema, None);
                    let shape = self.first_reading(schema, site);
                    self.seen.insert(schema, Some(shape.clone()));
                    shape
                }
            },
        };
        self.depth -= 1;
        shape
    }

    fn first_reading(&mut self, schema: &'a Schema, site: &Site) -> Shape {
        let (facets, data) = (Facets::of(schema), &schema.schema_data);
        let typed = |nodes: &[Node<'a>]| -> Vec<_> {
            nodes.iter().copied().filter(|&node| self.facets(node).is_typed()).collect()
        };
        let (parts, members) = (typed(&facets.all_of), typed(&facets.either));
        // An `allOf` that requires more of an object is a new object, though it adds no field.
        let requires = |rule: &Facets| !rule.required.is_empty();
        let stricter = requires(&facets)
            || facets.all_of.iter().map(|&part| self.facets(part)).any(|part| !part.is_typed() && requires(&part));
        let mut shape = if let Some(reason) = data.extensions.get(UNTYPED) {
            self.untyped(site, reason.as_str().unwrap_or_default())
        } else if let ([only], true) = (&parts[..], facets.properties.is_empty() && !stricter) {
            self.shape(*only, site)
        } else if !self.properties(schema).is_empty() {
            self.enqueue(schema, site)
        } else if let Some(values) = facets.strings() {
            self.enumeration(schema, &values, site)
        } else if let Some(first) = parts.first() {
            self.shape(*first, site)
        } else if members.is_empty() || members.len() < facets.either.len() {
            match self.plain(&facets, site) {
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
        shape.nullable |= data.nullable;
        shape.default = data.default.clone().or(shape.default);
        let rules = facets.all_of.iter().map(|&part| self.facets(part).limits).chain([facets.limits]);
        shape.limits = rules.fold(shape.limits, |inner, own| facets::both(own, inner));
        if !matches!(shape.kind, Kind::Named(_)) && !facets.values.is_empty() {
            if matches!(shape.kind, Kind::Integer | Kind::Any) {
                self.integer_enumeration(schema, &facets.values, site, &mut shape);
            }
            shape.limits.values = facets.values;
        }
        shape
    }

    fn integer_enumeration(&mut self, schema: &Schema, values: &[Value], site: &Site, shape: &mut Shape) {
        let numbers: Option<Vec<_>> = values.iter().map(Value::as_i64).collect();
        let Some(numbers) = numbers.filter(|numbers| numbers.len() > 1) else { return };
        let names = schema.schema_data.extensions.get(ENUM_NAMES).unwrap_or(&Value::Null);
        let (mut scope, mut seen) = (Scope::reserving(&["Unrecognized"]), BTreeSet::new());
        let variant = |(index, number): (usize, i64)| {
            (scope.claim(ident::camel(names[index].as_str().unwrap_or(&number.to_string()))), number)
        };
        let variants =
            numbers.into_iter().enumerate().filter(|(_, number)| seen.insert(*number)).map(variant).collect();
        let (name, docs) = (self.claim(site).name, schema.schema_data.description.clone().unwrap_or_default());
        (shape.kind, shape.integer_enum) = (Kind::Integer, Some(name.clone()));
        self.integer_enums.insert(name, IntegerEnum { docs, variants });
    }

    fn plain(&mut self, facets: &Facets<'a>, site: &Site) -> Shape {
        let implied = facets.items.map(|_| "array").or(facets.additional.map(|_| "object"));
        Shape::of(match facets.type_name.or(implied) {
            Some("string") => Kind::String,
            Some("integer") => Kind::Integer,
            Some("number") => Kind::Number,
            Some("boolean") => Kind::Boolean,
            Some("array") => {
                let item = facets.items.map(|item| self.shape(item, &site.child("Item", "items")));
                Kind::List(item.unwrap_or_default().into())
            }
            Some("object") => Kind::Map(Box::new(match facets.additional {
                Some(AdditionalProperties::Schema(value)) => {
                    self.shape((&**value).into(), &site.child("Value", "additionalProperties"))
                }
                _ => Shape::default(),
            })),
            Some(unknown) => return self.untyped(site, &format!("{unknown:?} is not a JSON type")),
            None => Kind::Any,
        })
    }

    /// A union of strings is an enum or plain text; any other needs a type of its own.
    fn several(&mut self, schema: &'a Schema, members: &[Node<'a>], site: &Site) -> Shape {
        let all: Vec<_> = members.iter().map(|&member| self.facets(member)).collect();
        let nullable = members.iter().filter_map(|&member| self.resolve(member)).any(|each| each.schema_data.nullable);
        if let Some(lists) = all.iter().map(Facets::strings).collect::<Option<Vec<_>>>() {
            Shape { nullable, ..self.enumeration(schema, &lists.concat(), site) }
        } else if all.iter().all(|member| member.type_name == Some("string") || member.strings().is_some()) {
            Shape { nullable, ..Shape::of(Kind::String) }
        } else {
            self.enqueue(schema, site)
        }
    }

    fn enumeration(&mut self, schema: &Schema, values: &[&str], site: &Site) -> Shape {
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

    fn structure(&mut self, schema: &'a Schema, site: &Site) -> Definition {
        let required: BTreeSet<_> =
            self.parts(schema).iter().flat_map(|part| part.required).map(String::as_str).collect();
        let mut scope = Scope::reserving(&["new", "extra"]);
        let mut fields = Vec::new();
        for (name, node) in self.properties(schema) {
            let site = site.child(&ident::camel(name), &format!("properties/{}", pointer_segment(name)));
            fields.push(Field {
                name: name.into(),
                ident: scope.claim(ident::snake(name)),
                docs: self.docs(node),
                required: required.contains(name),
                read_only: self.resolve(node).is_some_and(|schema| schema.schema_data.read_only),
                write_only: self.resolve(node).is_some_and(|schema| schema.schema_data.write_only),
                shape: self.shape(node, &site),
            });
        }
        let closed = matches!(Facets::of(schema).additional, Some(AdditionalProperties::Any(false)));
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

    fn union(&mut self, schema: &'a Schema, facets: &Facets<'a>, site: &Site) -> Definition {
        let discriminator = schema.schema_data.discriminator.as_ref();
        let mut scope = Scope::reserving(&["Unrecognized"]);
        let mut members: Vec<Member> = Vec::new();
        for (index, &node) in facets.either.iter().enumerate() {
            let title = self.resolve(node).and_then(|member| member.schema_data.title.as_deref());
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
        Definition::Union { members, tag: discriminator.map(|discriminator| discriminator.property_name.clone()) }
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
    fn properties(&self, schema: &'a Schema) -> BTreeMap<&'a str, Node<'a>> {
        let mut merged = BTreeMap::new();
        for (name, node) in self.parts(schema).into_iter().rev().flat_map(|part| part.properties) {
            if !merged.contains_key(name) || self.facets(node).is_typed() {
                merged.insert(name, node);
            }
        }
        merged
    }

    /// `schema` and everything in its `allOf`, at any depth, most specific first.
    fn parts(&self, schema: &'a Schema) -> Vec<Facets<'a>> {
        let (mut parts, mut visited, mut pending) = (Vec::new(), BTreeSet::new(), vec![schema]);
        while let Some(schema) = pending.pop() {
            if visited.insert(schema as *const Schema) {
                let facets = Facets::of(schema);
                pending.extend(facets.all_of.iter().filter_map(|&part| self.resolve(part)));
                parts.push(facets);
            }
        }
        parts
    }

    pub fn docs(&self, node: Node<'a>) -> String {
        self.resolve(node).and_then(|schema| schema.schema_data.description.clone()).unwrap_or_default()
    }

    fn facets(&self, node: Node<'a>) -> Facets<'a> {
        self.resolve(node).map(Facets::of).unwrap_or_default()
    }

    fn resolve(&self, mut node: Node<'a>) -> Option<&'a Schema> {
        for _ in 0..MAX_ALIAS_DEPTH {
            match node {
                Node::Inline(schema) => return Some(schema),
                Node::Component(key) => node = self.components[key].0,
            }
        }
        None
    }

    fn enqueue(&mut self, schema: &'a Schema, site: &Site) -> Shape {
        let site = self.claim(site);
        let shape = Shape::of(Kind::Named(site.name.clone()));
        self.queue.push_back((schema, site));
        shape
    }

    fn claim(&mut self, site: &Site) -> Site {
        let name = if site.claimed { site.name.clone() } else { self.scope.claim(self.names.type_name(&site.name)) };
        Site { name, ..site.clone() }
    }

    fn define(&mut self, schema: &Schema, site: &Site, definition: Definition) {
        let data = &schema.schema_data;
        // An inline type is as visible as whatever uses it, which `classify_types` works out.
        let is_component = site.pointer.starts_with("#/components/") && site.pointer.matches('/').count() == 3;
        let audience =
            if is_component && !data.extensions.contains_key(PRIVATE) { Audience::Public } else { Audience::Private };
        let docs = data.description.clone().unwrap_or_default();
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
