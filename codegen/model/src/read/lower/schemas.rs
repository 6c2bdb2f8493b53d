//! Schemas, with the keywords of 3.0 and 3.1 read alike.

use std::mem::take;

use serde_json::Value;

use super::{Lowering, MAX_DEPTH, limits, words};
use crate::{
    model::Limits,
    read::{PRIVATE, pointer_segment},
};

/// A schema, or the key of a component.
#[derive(PartialEq)]
pub enum Node<'a> {
    Inline(Box<Schema<'a>>),
    Component(String),
}

impl<'a> Node<'a> {
    pub fn any() -> Self {
        Schema::default().into()
    }

    pub fn text() -> Self {
        Schema { type_name: Some("string"), ..Schema::default() }.into()
    }

    pub fn untyped(reason: String) -> Self {
        Schema { untyped: Some(reason), ..Schema::default() }.into()
    }
}

impl<'a> From<Schema<'a>> for Node<'a> {
    fn from(schema: Schema<'a>) -> Self {
        Self::Inline(Box::new(schema))
    }
}

#[derive(Default, PartialEq)]
pub struct Schema<'a> {
    pub type_name: Option<&'a str>,
    pub title: Option<&'a str>,
    pub description: Option<&'a str>,
    pub default: Option<&'a Value>,
    pub nullable: bool,
    pub read_only: bool,
    pub write_only: bool,
    pub private: bool,
    pub limits: Limits,
    /// `enum` or `const`, less `null`.
    pub values: Vec<&'a Value>,
    /// What the document calls each of `values`.
    pub value_names: &'a [Value],
    /// `null` is its only value.
    pub is_null: bool,
    pub properties: Vec<(&'a str, Node<'a>)>,
    pub required: Vec<&'a str>,
    /// Whether it takes keys that it does not declare, if it says.
    pub open: Option<bool>,
    /// The values of those keys.
    pub additional: Option<Node<'a>>,
    pub items: Option<Node<'a>>,
    pub all_of: Vec<Node<'a>>,
    /// `oneOf` and `anyOf`, which decode alike.
    pub either: Vec<Node<'a>>,
    pub discriminator: Option<Discriminator<'a>>,
    /// Why it has to be read as any value.
    pub untyped: Option<String>,
}

#[derive(PartialEq)]
pub struct Discriminator<'a> {
    pub property: &'a str,
    /// Each value, and the key or address of the schema that it chooses.
    pub mapping: Vec<(&'a str, String)>,
}

impl Schema<'_> {
    /// Whether it says anything about the type, rather than only adding a rule such as `required`.
    pub fn is_typed(&self) -> bool {
        let lists = [self.values.len(), self.properties.len(), self.all_of.len(), self.either.len()];
        self.type_name.is_some() || self.items.is_some() || self.open.is_some() || lists != [0; 4]
    }

    /// The values of a string enum.
    pub fn strings(&self) -> Option<Vec<&str>> {
        let textual = !self.values.is_empty() && matches!(self.type_name, None | Some("string"));
        self.values.iter().map(|value| value.as_str()).collect::<Option<_>>().filter(|_| textual)
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn schema(&mut self, source: &'a Value, at: &str, depth: usize) -> Node<'a> {
        match source {
            Value::Object(_) if depth < MAX_DEPTH => return self.object(source, at, depth),
            Value::Object(_) => self.fault(at, format_args!("schemas nest more than {MAX_DEPTH} deep")),
            Value::Bool(_) | Value::Null => {}
            _ => self.fault(at, "a schema must be an object or a boolean"),
        }
        Node::any()
    }

    fn object(&mut self, source: &'a Value, at: &str, depth: usize) -> Node<'a> {
        let mut schema = Schema::default();
        let reference = source["$ref"].as_str();
        for (key, value) in source.as_object().into_iter().flatten() {
            let value = match key.as_str() {
                "required" | "allOf" | "anyOf" | "oneOf" => self.follow(value, at).unwrap_or(&Value::Null),
                _ => value,
            };
            let mut nested = |value, step: &str| self.schema(value, &format!("{at}/{key}{step}"), depth + 1);
            match (key.as_str(), value) {
                ("title", Value::String(text)) if reference.is_none() => schema.title = Some(text),
                ("description", Value::String(text)) => schema.description = Some(text),
                ("default", _) if !value.is_null() => schema.default = Some(value),
                ("nullable", Value::Bool(true)) => schema.nullable = true,
                ("readOnly", Value::Bool(true)) => schema.read_only = true,
                ("writeOnly", Value::Bool(true)) => schema.write_only = true,
                (PRIVATE, Value::Bool(_)) => schema.private = true,
                ("x-enum-varnames" | "x-enumNames", Value::Array(names)) => schema.value_names = names,
                ("required", Value::Array(names)) => schema.required = names.iter().filter_map(Value::as_str).collect(),
                ("discriminator", _) => schema.discriminator = self.discriminator(value),
                ("items", Value::Object(_)) => schema.items = Some(nested(value, "")),
                ("additionalProperties", Value::Bool(open)) => schema.open = Some(*open),
                ("additionalProperties", Value::Object(_)) => {
                    (schema.open, schema.additional) = (Some(true), Some(nested(value, "")));
                }
                ("properties", _) if value["$ref"].is_string() => schema.properties = self.borrowed(value, at),
                ("properties", Value::Object(properties)) => {
                    let named = |(name, value): (&'a String, _)| {
                        (&**name, nested(value, &format!("/{}", pointer_segment(name))))
                    };
                    schema.properties = properties.iter().map(named).collect();
                }
                ("allOf" | "anyOf" | "oneOf", Value::Array(members)) => {
                    let members = (0..).zip(members).map(|(index, member)| nested(member, &format!("/{index}")));
                    match key.as_str() {
                        "allOf" => schema.all_of.extend(members),
                        "oneOf" => _ = schema.either.splice(..0, members),
                        _ => schema.either.extend(members),
                    }
                }
                _ => {}
            }
        }
        self.uniform_members(source, &mut schema, at, depth);
        schema.read_types(source);
        if let Some(reference) = reference {
            let target = self.reference(reference, at);
            if schema == Schema::default() {
                return target;
            }
            // 3.0 ignores what stands beside a `$ref`, and its authors mean it all the same.
            schema.all_of.insert(0, target);
        } else if !schema.is_typed() && !schema.is_null {
            let keyword =
                ["not", "if", "$dynamicRef", "$recursiveRef"].into_iter().find(|key| source.get(key).is_some());
            schema.untyped = keyword.map(no_single_type);
        }
        schema.into()
    }

    /// The properties that a reference stands for. Each becomes a component, as they may lead back here.
    fn borrowed(&mut self, reference: &'a Value, at: &str) -> Vec<(&'a str, Node<'a>)> {
        let home = reference["$ref"].as_str().unwrap_or_default();
        let properties = self.entries(reference, &format!("{at}/properties"));
        let moved = |(name, schema): (&'a String, _)| {
            let at = format!("{home}/{}", pointer_segment(name));
            (&**name, Node::Component(self.moved(schema, &words(&at), &at)))
        };
        properties.map(moved).collect()
    }

    /// Types a tuple, or a map with patterned keys, where every value is alike.
    fn uniform_members(&mut self, source: &'a Value, schema: &mut Schema<'a>, at: &str, depth: usize) {
        let mut uniform = |keyword: &str, values: Vec<&'a Value>| match values
            .first()
            .filter(|first| values.iter().all(|value| value == *first))
        {
            Some(value) => Some(self.schema(value, &format!("{at}/{keyword}"), depth + 1)),
            None => source.get("type").map(|_| Node::untyped(no_single_type(keyword))),
        };
        let tuple = source.get("prefixItems").or(source.get("items")).and_then(Value::as_array);
        if let Some(values) = tuple.filter(|_| schema.items.is_none()) {
            schema.items = uniform("prefixItems", values.iter().collect());
        }
        let patterned = source["patternProperties"].as_object().filter(|_| source.get("properties").is_none());
        if let Some(values) = patterned.filter(|_| schema.additional.is_none()) {
            schema.additional = uniform("patternProperties", values.values().collect());
            schema.open = schema.additional.as_ref().map(|_| true).or(schema.open);
        }
    }

    /// A mapping's references become the keys that their schemas have as components.
    fn discriminator(&mut self, source: &'a Value) -> Option<Discriminator<'a>> {
        let (property, mut mapping) = (source["propertyName"].as_str()?, Vec::new());
        for (tag, target) in source["mapping"].as_object().into_iter().flatten() {
            let Some(target) = target.as_str() else { continue };
            // A mapping that leads nowhere chooses nothing, and costs nothing else.
            let faults = self.faults.len();
            let moved = self.reference(target, "");
            self.faults.truncate(faults);
            mapping.push((&**tag, if let Node::Component(key) = moved { key } else { target.into() }));
        }
        Some(Discriminator { property, mapping })
    }
}

impl<'a> Schema<'a> {
    /// `null` among the types, values or members becomes `nullable`, and several types become a union.
    fn read_types(&mut self, source: &'a Value) {
        let listed = source["type"].as_array().map_or(std::slice::from_ref(&source["type"]), Vec::as_slice);
        let mut types = Vec::new();
        for name in listed.iter().filter_map(Value::as_str) {
            types.extend(Some(name).filter(|name| *name != "null" && !types.contains(name)));
        }
        let values = source.get("const").map(std::slice::from_ref).or(source["enum"].as_array().map(Vec::as_slice));
        let values = values.unwrap_or_default();
        let typed_null = listed.iter().any(|name| name == "null");
        self.is_null = (typed_null && types.is_empty()) || values == [Value::Null];
        // 3.0 has no type for `null`, so a member that says only `nullable` stands for it.
        let is_remark = |key: &String| ["nullable", "description", "title"].contains(&&**key) || key.starts_with("x-");
        self.is_null |= self.nullable && source.as_object().is_some_and(|all| all.keys().all(is_remark));
        self.values = values.iter().filter(|value| !value.is_null() && !self.is_null).collect();
        let members = self.either.len();
        self.either.retain(|member| !matches!(member, Node::Inline(member) if member.is_null));
        self.nullable |=
            typed_null || self.either.len() < members || (source["type"].is_null() && values.contains(&Value::Null));
        if types.len() < 2 || members > 0 || !self.all_of.is_empty() {
            self.type_name = types.first().copied().filter(|_| types.len() == 1);
            self.limits = limits::of(source, self.type_name);
            return;
        }
        let values = take(&mut self.values);
        for name in types {
            let (type_name, values) = (Some(name), values.clone());
            let mut member = Schema { type_name, limits: limits::of(source, type_name), values, ..Schema::default() };
            member.value_names = self.value_names;
            match name {
                "array" => member.items = self.items.take(),
                "object" => {
                    (member.properties, member.required) = (take(&mut self.properties), take(&mut self.required));
                    (member.open, member.additional) = (self.open.take(), self.additional.take());
                }
                _ => {}
            }
            self.either.push(member.into());
        }
        (self.items, self.open, self.additional, self.properties, self.required) = Default::default();
    }
}

fn no_single_type(keyword: &str) -> String {
    format!("its `{keyword}` has no single Rust type")
}
